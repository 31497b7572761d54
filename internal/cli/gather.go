package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/internal/cli/source"
)

func (a *App) gatherCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gather [FILE]",
		Short: "Save one archive for a support case, with no Secrets",
		Long: `Save the objects, Events and logs that a support case needs, and no Secrets.
FILE must not exist, and defaults to kata-gather-TIME.tar.gz.
The other commands read the archive with --cluster.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			now := a.Now()
			name := "kata-gather-" + now.UTC().Format("20060102-150405") + ".tar.gz"
			if len(args) > 0 {
				name = args[0]
			}
			live, err := a.connect()
			if err != nil {
				return err
			}
			archive, err := live.Gather(cmd.Context(), now)
			if err != nil {
				return err
			}
			if err := save(name, archive); err != nil {
				return err
			}
			return a.print(&report.Gathered{File: name, Summary: archive.Summary})
		},
	}
}

func save(name string, archive *source.Archive) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(archive.Write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
