package probe

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const containerdFile = "/etc/containerd/config.toml"

// The plugin that holds the handlers, by version of the configuration.
const (
	criPluginV1 = "cri"
	criPluginV2 = "io.containerd.grpc.v1.cri"
	criPluginV3 = "io.containerd.cri.v1.runtime"
)

// containerdConfig is what containerd would load if it started now.
type containerdConfig struct {
	// version is the main file's.
	version int64
	// handlers are merged key by key, as containerd 2 does.
	handlers map[string]containerdHandler
	// lastHandlers are those of lastFile, the last with a table for the plugin.
	// They are all that containerd 1 keeps.
	lastHandlers map[string]containerdHandler
	lastFile     string
	emptyFiles   []string
}

type containerdHandler struct {
	source, runtimeType, runtimePath, configPath string
}

// loadContainerd reads the main file, which is optional, and then its imports,
// breadth first and each once.
func loadContainerd(h host) (runtimeConfig, error) {
	config := &containerdConfig{handlers: map[string]containerdHandler{}}
	if !h.has(containerdFile) {
		return config, nil
	}
	files := []string{containerdFile}
	for i := 0; i < len(files); i++ {
		top, err := h.parse(files[i])
		if err != nil {
			return nil, err
		}
		imports := top.stringList("imports")
		if err := config.apply(top); err != nil {
			return nil, err
		}
		if files, err = appendImports(h, files, files[i], imports); err != nil {
			return nil, err
		}
	}
	return config, nil
}

func appendImports(h host, files []string, parent string, imports []string) ([]string, error) {
	if len(imports) > maxEntries {
		return nil, tooMany(parent)
	}
	for _, name := range imports {
		if !path.IsAbs(name) {
			name = path.Dir(parent) + "/" + name
		}
		matches := []string{path.Clean(name)}
		if strings.Contains(matches[0], "*") {
			var err error
			if matches, err = h.glob(matches[0]); err != nil {
				return nil, fmt.Errorf("imports of %s: %w", parent, err)
			}
		} else if !h.has(matches[0]) {
			return nil, fmt.Errorf("%s imports %s, which %w", parent, matches[0], errMissing)
		}
		for _, match := range matches {
			if !slices.Contains(files, match) {
				files = append(files, match)
			}
		}
		if len(files) > maxEntries {
			return nil, tooMany(containerdFile)
		}
	}
	return files, nil
}

func (c *containerdConfig) apply(top table) error {
	file := top.doc.file
	if len(top.values) == 0 {
		c.emptyFiles = append(c.emptyFiles, file)
	}
	var version int64
	top.readInt("version", &version)
	c.version = cmp.Or(c.version, version)
	if version > c.version {
		return fmt.Errorf("%s has version %d, above the %d of %s, which containerd refuses", file, version, c.version, containerdFile)
	}
	for _, plugin := range top.stringList("disabled_plugins") {
		if slices.Contains([]string{criPluginV1, criPluginV2, criPluginV3}, plugin) {
			return fmt.Errorf("%s lists %q in disabled_plugins, so containerd serves no pods", file, plugin)
		}
	}
	for _, name := range c.plugins(version) {
		plugin := top.section("plugins").entry(name)
		if !plugin.exists() {
			continue
		}
		c.lastFile, c.lastHandlers = file, map[string]containerdHandler{}
		runtimes := plugin.section("containerd").section("runtimes")
		for _, handler := range runtimes.names() {
			c.handlers[handler] = c.handlers[handler].with(runtimes.entry(handler))
			c.lastHandlers[handler] = containerdHandler{}.with(runtimes.entry(handler))
		}
	}
	return top.doc.err
}

// plugins names the tables that count in a file of the given version.
// containerd migrates an older file's tables, and ignores them in a newer one.
func (c *containerdConfig) plugins(version int64) []string {
	var names []string
	if c.version < 2 {
		names = append(names, criPluginV1)
	}
	if version < 3 {
		names = append(names, criPluginV2)
	}
	if c.version >= 3 {
		names = append(names, criPluginV3)
	}
	return names
}

func (h containerdHandler) with(t table) containerdHandler {
	h.source = t.doc.file
	t.readString("runtime_type", &h.runtimeType)
	t.readString("runtime_path", &h.runtimePath)
	t.section("options").readString("ConfigPath", &h.configPath)
	return h
}

func (c *containerdConfig) summary() string {
	return "containerd's files in " + path.Dir(containerdFile) + " load"
}

func (c *containerdConfig) defines(name string) bool {
	_, ok := c.handlers[name]
	return ok
}

func (c *containerdConfig) handler(name string) (handler, error) {
	h, ok := c.handlers[name]
	if !ok {
		plugin := criPluginV2
		if c.version >= 3 {
			plugin = criPluginV3
		}
		where := fmt.Sprintf("%s or its imports, under %s", containerdFile, plugin)
		return handler{}, noHandler("containerd", name, where, slices.Sorted(maps.Keys(c.handlers)), c.emptyFiles)
	}
	// Both major versions read a version 2 file, and the files do not say which runs.
	if c.version < 3 && h != c.lastHandlers[name] {
		return handler{}, unsuref("containerd 1 keeps only the CRI settings of %s, and 2 merges them; define all of handler %q there", c.lastFile, name)
	}
	shim := shimOfType(h.runtimeType)
	if shim == "" {
		return handler{}, fmt.Errorf("handler %q in %s has runtime_type %q; expected one like io.containerd.kata.v2", name, h.source, h.runtimeType)
	}
	return handler{source: h.source, shim: cmp.Or(h.runtimePath, shim), config: h.configPath, ifMissing: "pods cannot start"}, nil
}

// shimOfType turns io.containerd.kata.v2 into containerd-shim-kata-v2. A type
// may also be the shim's own path. An invalid one gives "".
func shimOfType(runtimeType string) string {
	if path.IsAbs(runtimeType) {
		return runtimeType
	}
	parts := strings.Split(runtimeType, ".")
	if len(parts) < 2 || strings.Contains(runtimeType, "/") {
		return ""
	}
	return "containerd-shim-" + strings.Join(parts[len(parts)-2:], "-")
}
