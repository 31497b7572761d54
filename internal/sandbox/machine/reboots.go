package machine

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/katagate/katagate/internal/sandbox/fsutil"
)

// recordReboots puts a machine's count where other processes can read it.
func recordReboots(dir, node string, count int) error {
	return fsutil.WriteFile(filepath.Join(dir, node), filepath.Dir(dir), fmt.Appendln(nil, count), 0o644)
}

// ReadReboots returns each node's reboots from a fleet's RebootsDir.
func ReadReboots(dir string) (map[string]int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	counts := make(map[string]int, len(entries))
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if counts[entry.Name()], err = strconv.Atoi(strings.TrimSpace(string(data))); err != nil {
			return nil, fmt.Errorf("reboots of %s: %w", entry.Name(), err)
		}
	}
	return counts, nil
}
