package probe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/katagate/katagate/internal/probe/distribution"
)

const containerdFile = "/etc/containerd/config.toml"

// containerdConfig is what containerd would load if it started now.
type containerdConfig struct {
	layout
	host    host
	release release
	// version is the main file's, and lastVersion that of the last file with one.
	version, lastVersion int64
	lastVersionFile      string
	// merged is put together key by key, as containerd 2 does.
	merged criSettings
	// last has each plugin's table from the last file with one, which is all that
	// containerd 1 keeps.
	last map[string]*criSettings
	// needsV2 is set if containerd 1 could not use these files.
	needsV2 bool
	// shortPlugin is a plugin that some file names as version 1 did.
	shortPlugin string

	proxies             map[string]bool
	pool, poolImageSize string
	differs             []string
	emptyFiles          []string
}

// criSettings is the part of the CRI plugin's table that leads to a handler.
type criSettings struct {
	file, defaultRuntime, snapshotter string
	handlers                          map[string]containerdHandler
}

type containerdHandler struct {
	source, runtimeType, runtimePath, configPath, snapshotter, baseSpec string
	digest                                                              digest
}

// loadContainerd reads the main file and then its imports, breadth first and each once.
func loadContainerd(h host, l layout, version string) (runtimeConfig, error) {
	config := &containerdConfig{layout: l, host: h, release: releaseOf(version), last: map[string]*criSettings{}, proxies: map[string]bool{}}
	files := []string{l.file}
	switch {
	case h.has(l.file):
	case l.distribution == distribution.Ordinary:
		return config, nil
	case l.distribution == distribution.K0s:
		files = []string{k0sMerged}
	default:
		return nil, fmt.Errorf("%s %w; %s writes it when it starts", l.file, errMissing, l.distribution)
	}
	for i := 0; i < len(files); i++ {
		if files[i] == k0sMerged {
			if err := config.applyK0sDropIns(); err != nil {
				return nil, err
			}
			continue
		}
		top, err := h.parse(files[i])
		if err != nil {
			return nil, err
		}
		imports := top.stringList("imports")
		if err := config.apply(top, false); err != nil {
			return nil, err
		}
		if files, err = appendImports(h, files, files[i], imports); err != nil {
			return nil, err
		}
	}
	return config, config.validate()
}

func appendImports(h host, files []string, parent string, imports []string) ([]string, error) {
	if len(imports) > maxEntries {
		return nil, tooMany(parent)
	}
	for _, name := range imports {
		matches, err := resolveImport(h, parent, name)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if !slices.Contains(files, match) {
				files = append(files, match)
			}
		}
		if len(files) > maxEntries {
			return nil, tooMany(files[0])
		}
	}
	return files, nil
}

// resolveImport lists the files that one entry of imports stands for.
func resolveImport(h host, parent, name string) ([]string, error) {
	if !path.IsAbs(name) {
		name = path.Dir(parent) + "/" + name
	}
	name = path.Clean(name)
	if strings.Contains(name, "*") {
		matches, err := h.glob(name)
		if err != nil {
			return nil, fmt.Errorf("imports of %s: %w", parent, err)
		}
		return matches, nil
	}
	if name != k0sMerged && !h.has(name) {
		return nil, fmt.Errorf("%s imports %s, which %w", parent, name, errMissing)
	}
	return []string{name}, nil
}

// applyK0sDropIns lays the drop-ins over containerd's defaults, as k0s does.
func (c *containerdConfig) applyK0sDropIns() error {
	c.version, c.lastVersion = cmp.Or(c.version, 2), cmp.Or(c.lastVersion, 2)
	c.last[criPluginV2] = &criSettings{handlers: map[string]containerdHandler{"runc": {}}}
	files, err := c.host.glob(k0sDropIns)
	if err != nil {
		return err
	}
	for _, name := range files {
		top, err := c.host.parse(name)
		if err != nil {
			return err
		}
		if err := c.apply(top, true); err != nil {
			return err
		}
	}
	return nil
}

// apply adds one file. With premerged, no version of containerd sees it apart
// from the file before.
func (c *containerdConfig) apply(top table, premerged bool) error {
	file := top.doc.file
	if len(top.values) == 0 {
		c.emptyFiles = append(c.emptyFiles, file)
	}
	top.check(containerdKeys)
	var version int64
	top.readInt("version", &version)
	if file == c.file {
		c.version = version
	}
	if !premerged {
		if err := c.applyVersion(file, version); err != nil {
			return err
		}
	}
	if err := checkDisabledPlugins(top, version); err != nil {
		return err
	}
	plugins := top.section("plugins")
	c.applyCRI(plugins, version, premerged)
	c.applySnapshotters(plugins)
	for _, name := range top.section("proxy_plugins").names() {
		c.proxies[name] = true
	}
	return top.doc.err
}

func checkDisabledPlugins(top table, version int64) error {
	for _, plugin := range top.stringList("disabled_plugins") {
		if slices.Contains([]string{criPluginV1, criPluginV2, criPluginV3, imagesPlugin}, plugin) {
			return fmt.Errorf("%s lists %q in disabled_plugins, so containerd serves no pods", top.doc.file, plugin)
		}
		if version >= 2 && !strings.Contains(plugin, ".") {
			return fmt.Errorf("%s lists %q in disabled_plugins; from version 2 on, containerd takes only a plugin's full name", top.doc.file, plugin)
		}
	}
	return nil
}

func (c *containerdConfig) applyCRI(plugins table, version int64, premerged bool) {
	for _, name := range plugins.names() {
		if !strings.Contains(name, ".") {
			c.shortPlugin = fmt.Sprintf("[plugins.%s] in %s", name, plugins.doc.file)
		}
	}
	for _, name := range c.plugins(plugins, version) {
		plugin := plugins.entry(name)
		if !plugin.exists() {
			continue
		}
		if !premerged || c.last[name] == nil {
			c.last[name] = &criSettings{}
		}
		plugin.check(criKeys)
		c.last[name].apply(plugin)
		c.merged.apply(plugin)
		c.needsV2 = c.needsV2 || name == criPluginV3
	}
}

func (c *containerdConfig) applySnapshotters(plugins table) {
	plugins.entry(imagesPlugin).readString("snapshotter", &c.merged.snapshotter)
	for _, name := range []string{"devmapper", devmapperPlugin} {
		plugins.entry(name).readString("pool_name", &c.pool)
		plugins.entry(name).readString("base_image_size", &c.poolImageSize)
	}
	if differs := plugins.entry(diffPlugin).stringList("default"); len(differs) > 0 {
		c.differs = differs
	}
}

func (c *containerdConfig) applyVersion(file string, version int64) error {
	switch {
	case version < 0:
		return fmt.Errorf("%s has version %d, which containerd refuses", file, version)
	case !c.release.replaces && c.tooNew(file, version) != nil:
		return c.tooNew(file, version)
	case c.release.noNewerImports && c.version > 0 && version > c.version:
		return fmt.Errorf("%s has version %d, above the %d of %s, which containerd 2.3.0 to 2.3.4 refuse", file, version, c.version, c.file)
	}
	if version > 0 {
		c.lastVersion, c.lastVersionFile = version, file
	}
	c.needsV2 = c.needsV2 || version > 2
	return nil
}

func (c *containerdConfig) tooNew(file string, version int64) error {
	if limit := c.release.maxVersion; limit > 0 && version > limit {
		return fmt.Errorf("%s has version %d, and this containerd reads none above %d", file, version, limit)
	}
	return nil
}

// plugins names the tables that may hold handlers in a file of the given version.
func (c *containerdConfig) plugins(plugins table, version int64) []string {
	if c.release.replaces {
		return []string{criPluginV1, criPluginV2}
	}
	var names []string
	// The migration drops an old table's handlers if the new one has any.
	if !plugins.entry(criPluginV3).section("containerd").section("runtimes").exists() {
		if version < 2 {
			names = append(names, criPluginV1)
		}
		if version < c.release.migratesBelow {
			names = append(names, criPluginV2)
		}
	}
	return append(names, criPluginV3)
}

func (s *criSettings) apply(plugin table) {
	s.file = plugin.doc.file
	t := plugin.section("containerd")
	t.readString("default_runtime_name", &s.defaultRuntime)
	t.readString("snapshotter", &s.snapshotter)
	runtimes := t.section("runtimes")
	if s.handlers == nil {
		s.handlers = map[string]containerdHandler{}
	}
	for _, name := range runtimes.names() {
		s.handlers[name] = s.handlers[name].with(runtimes.entry(name))
	}
}

func (h containerdHandler) with(t table) containerdHandler {
	h.source, h.digest = t.doc.file, h.digest.with(t.values)
	t.check(containerdHandlerKeys)
	t.readString("runtime_type", &h.runtimeType)
	t.readString("runtime_path", &h.runtimePath)
	t.readString("snapshotter", &h.snapshotter)
	t.readString("base_runtime_spec", &h.baseSpec)
	t.section("options").readString("ConfigPath", &h.configPath)
	return h
}

// plugin names the table in which a handler belongs.
func (c *containerdConfig) plugin() string {
	switch {
	case c.release.replaces && c.lastVersion < 2:
		return criPluginV1
	case c.release.replaces, c.version < 3:
		return criPluginV2
	default:
		return criPluginV3
	}
}

// active returns the settings that this containerd ends up with.
func (c *containerdConfig) active() criSettings {
	if !c.release.replaces {
		return c.merged
	}
	return *cmp.Or(c.last[c.plugin()], &criSettings{})
}

// validate applies the rules that keep containerd from serving any pod.
func (c *containerdConfig) validate() error {
	// containerd 1 checks only the version that it ends up with.
	if err := c.tooNew(c.lastVersionFile, c.lastVersion); err != nil {
		return err
	}
	if c.release.replaces && c.lastVersion == 2 && c.shortPlugin != "" {
		return fmt.Errorf("%s keeps containerd 1 from starting with version 2; use the plugin's full name", c.shortPlugin)
	}
	active := c.active()
	name := cmp.Or(active.defaultRuntime, "runc")
	// containerd 1 forgets its built-in runc as soon as a file has any handler.
	builtIn := name == "runc" && (!c.release.replaces || len(active.handlers) == 0)
	if _, ok := active.handlers[name]; !ok && !builtIn {
		return fmt.Errorf("the default runtime %q has no table, so containerd serves no pods; define it in %s", name, active.file)
	}
	for _, name := range slices.Sorted(maps.Keys(active.handlers)) {
		if h := active.handlers[name]; h.baseSpec != "" {
			if _, err := c.host.regular(h.baseSpec); errors.Is(err, errMissing) {
				return fmt.Errorf("%w, so containerd serves no pods; see base_runtime_spec in %s", err, h.source)
			}
		}
	}
	return nil
}

func (c *containerdConfig) summary() string {
	return "containerd's files in " + path.Dir(c.file) + " load"
}

func (c *containerdConfig) defines(name string) bool {
	_, ok := c.merged.handlers[name]
	return ok
}

func (c *containerdConfig) handler(name string) (handler, error) {
	active := c.active()
	h, ok := active.handlers[name]
	if !ok {
		return handler{}, c.explainMissing(name)
	}
	// Both major versions read a version 2 file, and the files do not say which runs.
	if last := cmp.Or(c.last[criPluginV2], c.last[criPluginV1]); c.release.from == "" && !c.needsV2 && h != last.handlers[name] {
		return handler{}, unsuref("containerd 1 keeps only the CRI settings of %s, and 2 merges them; give --container-runtime-version, or define all of handler %q there", last.file, name)
	}
	shim := shimOfType(h.runtimeType)
	if shim == "" {
		return handler{}, fmt.Errorf("handler %q in %s has runtime_type %q; expected one like io.containerd.kata.v2", name, h.source, h.runtimeType)
	}
	if c.release.oneSnapshotter {
		h.snapshotter = ""
	}
	snapshotter := cmp.Or(h.snapshotter, active.snapshotter, "overlayfs")
	if err := c.checkSnapshotter(snapshotter); err != nil {
		return handler{}, fmt.Errorf("handler %q in %s uses the snapshotter %q, but %w", name, h.source, snapshotter, err)
	}
	return handler{
		source: h.source, shim: cmp.Or(h.runtimePath, shim), searchPath: c.searchPath, config: h.configPath,
		snapshotter: snapshotter, tools: c.toolsFor(snapshotter), digest: h.digest.with(snapshotter), ifMissing: "pods cannot start",
	}, nil
}

// explainMissing says why the handler is not among the active settings.
func (c *containerdConfig) explainMissing(name string) error {
	active := c.active()
	if lost, ok := c.merged.handlers[name]; ok && active.file != "" && active.file != lost.source {
		return fmt.Errorf("containerd 1 keeps only the CRI settings of %s, which lack handler %q of %s; define it there", active.file, name, lost.source)
	}
	where := fmt.Sprintf("%s or its imports, under %s", c.file, c.plugin())
	if c.defines(name) && c.lastVersion < 2 {
		where += ", as no file sets version = 2"
	}
	return noHandler("containerd", name, where, slices.Sorted(maps.Keys(active.handlers)), c.emptyFiles)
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
