package probe

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/katagate/katagate/internal/text"
)

// Where each shim looks when the handler names no configuration.
const adminConfig = "/etc/kata-containers/configuration.toml"

var (
	packagedConfigs = []string{
		"/usr/share/kata-containers/defaults/configuration.toml", // the RPM's
		"/usr/share/defaults/kata-containers/configuration.toml", // upstream's
	}
	rustConfigs = []string{
		"/etc/kata-containers/runtime-rs/configuration.toml",
		"/usr/share/defaults/kata-containers/runtime-rs/configuration.toml",
		"/opt/kata/share/defaults/kata-containers/runtime-rs/configuration.toml",
	}
)

// kataConfig is the part of Kata's configuration that names files on the host.
type kataConfig struct {
	// file is the main file, as the handler or the shim names it.
	file string
	// vmm is the name of the hypervisor table in force, and traits what it needs.
	vmm    string
	traits hypervisorTraits
	hypervisorTable
}

// hypervisorTable is one [hypervisor.NAME], merged over all files.
type hypervisorTable struct {
	path, jailer, kernel, initrd, image, firmware, firmwareVolume setting
	machineType, sharedFS, virtioFSDaemon                         setting
	confidentialGuest, disableVhostNet                            bool
}

// setting is a value with its origin, so that a message can say what to edit.
type setting struct {
	key, value, source string
}

func (h hypervisorTable) with(t table) hypervisorTable {
	h.path.read(t, "path")
	h.jailer.read(t, "jailer_path")
	h.kernel.read(t, "kernel")
	h.initrd.read(t, "initrd")
	h.image.read(t, "image")
	h.firmware.read(t, "firmware")
	h.firmwareVolume.read(t, "firmware_volume")
	h.machineType.read(t, "machine_type")
	h.sharedFS.read(t, "shared_fs")
	h.virtioFSDaemon.read(t, "virtio_fs_daemon")
	t.readBool("confidential_guest", &h.confidentialGuest)
	t.readBool("disable_vhost_net", &h.disableVhostNet)
	return h
}

func (s *setting) read(t table, key string) {
	s.key = key
	if _, ok := t.values[t.spelling(key)]; ok {
		s.source = t.doc.file
		t.readString(key, &s.value)
	}
}

func (r *round) checkKataConfig() (string, error) {
	shim := r.resolvedShim()
	// Both shims have the same file name. Only the folder tells them apart.
	rust := strings.Contains(shim, "/runtime-rs/") || strings.Contains(r.handler.config, "/runtime-rs/")
	name := r.handler.config
	if name == "" {
		candidates := configCandidates(shim, rust)
		i := slices.IndexFunc(candidates, r.host.has)
		if i < 0 {
			return "", fmt.Errorf("no Kata configuration at %s", strings.Join(candidates, " or "))
		}
		name = candidates[i]
	}
	main, err := r.host.payload(name)
	if err != nil {
		return "", r.handler.blame(err)
	}
	// The drop-ins are beside the file that a link leads to, not beside the link.
	dropIns, err := kataDropIns(r.host, path.Join(path.Dir(main.resolved), "config.d"), rust)
	if err != nil {
		return "", err
	}
	if r.kata, err = loadKata(r.host, append([]string{name}, dropIns...), rust); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, for %s", name, r.kata.vmm), nil
}

// resolvedShim is where the shim really is, as far as that can be told. The
// shim's own check reports what is wrong with it.
func (r *round) resolvedShim() string {
	name, _ := r.shimPath()
	if f, err := r.host.stat(name); err == nil {
		return f.resolved
	}
	return name
}

// configCandidates lists the files that a shim tries. The first found wins whole.
func configCandidates(shim string, rust bool) []string {
	switch {
	case rust:
		return rustConfigs
	case strings.HasPrefix(shim, "/opt/"):
		// kata-deploy's build has its own prefix, and never looks in /usr.
		return []string{adminConfig, path.Join(path.Dir(shim), "../share/defaults/kata-containers/configuration.toml")}
	default:
		return append([]string{adminConfig}, packagedConfigs...)
	}
}

// kataDropIns lists every entry of config.d, whatever its suffix.
func kataDropIns(h host, folder string, rust bool) ([]string, error) {
	entries, err := h.list(folder)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(folder, entry.Name())
		if rust && entry.Type() == fs.ModeSymlink {
			return nil, fmt.Errorf("%s is a link, and runtime-rs takes only plain files there", names[i])
		}
	}
	return names, nil
}

// loadKata merges the main file and its drop-ins key by key.
func loadKata(h host, files []string, rust bool) (kataConfig, error) {
	var chosen string
	tables := map[string]hypervisorTable{}
	for _, name := range files {
		top, err := h.parse(name)
		if err != nil {
			return kataConfig{}, err
		}
		top.doc.exact = rust
		top.section("runtime").readString("hypervisor_name", &chosen)
		hypervisors := top.section("hypervisor")
		for _, vmm := range hypervisors.names() {
			tables[vmm] = tables[vmm].with(hypervisors.entry(vmm))
		}
		if top.doc.err != nil {
			return kataConfig{}, top.doc.err
		}
	}
	vmm, err := chooseHypervisor(files[0], slices.Sorted(maps.Keys(tables)), chosen)
	if err != nil {
		return kataConfig{}, err
	}
	traits, known := knownHypervisors[vmm]
	if !known {
		return kataConfig{}, unsuref("%s configures the hypervisor %q, which the probe does not know", files[0], vmm)
	}
	return kataConfig{file: files[0], vmm: vmm, traits: traits, hypervisorTable: tables[vmm]}, nil
}

// chooseHypervisor picks among the tables. Only configurations for runtime-rs
// name one; the Go runtime ends up with any of them.
func chooseHypervisor(file string, tables []string, chosen string) (string, error) {
	switch {
	case len(tables) == 0:
		return "", fmt.Errorf("%s has no [hypervisor.NAME] table", file)
	case slices.Contains(tables, chosen):
		return chosen, nil
	case chosen != "":
		return "", fmt.Errorf("%s: runtime.hypervisor_name is %q, but the tables are for %s", file, chosen, text.List(tables, 3))
	case len(tables) > 1:
		return "", unsuref("%s and its config.d configure %s, and Kata may use any; keep one", file, text.List(tables, 3))
	default:
		return tables[0], nil
	}
}
