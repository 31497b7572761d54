package machineconfig

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/facts"
)

// hasExtension reports whether a rendered config has Kata.
func (c cluster) hasExtension(config string) bool {
	return slices.ContainsFunc(c.Rendered[config].Extensions, c.Options.IsKataExtension)
}

// keepExtension returns the pool's MachineConfig if it is not as it should be.
func (f fleet) keepExtension(p *pool, inUse bool) []facts.ExtensionConfig {
	have, override := f.ExtensionFor(p.Name), f.Options.Extension
	want := facts.ExtensionConfig{Name: f.extensionConfigName(p), Pool: p.Name, Role: f.RoleFor(p.Name), Ours: true, Intact: true}

	// Another spelling renders another config and reboots every member, so the
	// one in use stays unless the admin overrides it.
	spellings := slices.Clone(f.Rendered[p.Target].Extensions)
	if p == f.ours {
		spellings = append(spellings, f.Rendered[f.OwnPool.Baseline.Config].Extensions...)
	}
	if have != nil {
		spellings = append(spellings, have.Extension)
	}
	if !slices.ContainsFunc(spellings, f.Options.IsKataExtension) {
		spellings = f.extensionsOnNodes(p)
	}
	i := slices.IndexFunc(spellings, f.Options.IsKataExtension)
	if i >= 0 {
		want.Extension = spellings[i]
	}
	isWritten := have != nil && have.Extension == override
	mayChange := !inUse || (f.Holds.Reboots == nil && !f.Intent.Deleting)
	if override != "" && (isWritten || mayChange) {
		want.Extension = override
	}
	want.Extension = cmp.Or(want.Extension, override, facts.DefaultExtension)

	if have != nil && *have == want {
		return nil
	}
	return []facts.ExtensionConfig{want}
}

// extensionsOnNodes is what the pool's own configs have brought to nodes, or are about to.
func (f fleet) extensionsOnNodes(p *pool) (extensions []string) {
	for _, m := range f.Members {
		for _, config := range []string{m.Node.Machine.Current, m.Node.Machine.Desired} {
			if mco.IsRenderedFor(config, p.Name) {
				extensions = append(extensions, f.Rendered[config].Extensions...)
			}
		}
	}
	return extensions
}

// extensionConfigName keeps the old operator's name for the one pool that it
// would have used, and tells the others apart by a suffix.
func (f fleet) extensionConfigName(p *pool) string {
	if have := f.ExtensionFor(p.Name); have != nil {
		return have.Name
	}
	isAnothers := func(name string) bool {
		return slices.ContainsFunc(f.Extensions, func(c facts.ExtensionConfig) bool { return c.Name == name })
	}
	if rendered := renderedExtensionConfig(&p.Pool, p.Name); rendered != "" && !isAnothers(rendered) {
		return rendered
	}
	plain := katav1.PoolName
	if len(f.Intent.Memory.ImpliedPools) > 0 {
		plain = mco.Master
	}
	taken := f.ForeignExtensionRole != "" || isAnothers(katav1.ExtensionConfigName)
	if p.Name == plain && !taken {
		return katav1.ExtensionConfigName
	}
	return katav1.ExtensionConfigName + "-" + p.Name
}

// renderedExtensionConfig names our MachineConfig for a role, if the pool's target holds it.
func renderedExtensionConfig(p *mco.Pool, role string) string {
	for _, source := range p.Sources {
		if source == katav1.ExtensionConfigName || source == katav1.ExtensionConfigName+"-"+role {
			return source
		}
	}
	return ""
}
