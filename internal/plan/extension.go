package plan

import (
	"cmp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
)

const (
	defaultExtension = "sandboxed-containers"
	okdExtension     = "kata-containers"
)

func (p *pass) extensionFor(pool string) *ExtensionConfig {
	for i := range p.Extensions {
		if p.Extensions[i].Pool == pool {
			return &p.Extensions[i]
		}
	}
	return nil
}

func (p *pass) isKataExtension(name string) bool {
	return name == defaultExtension || name == okdExtension || (name != "" && name == p.Options.Extension)
}

// keepExtension writes the pool's MachineConfig if it is not as it should be.
func (p *pass) keepExtension(pool *pool, inUse bool) {
	have := p.extensionFor(pool.Name)
	want := ExtensionConfig{Name: p.extensionConfigName(pool), Pool: pool.Name, Ours: true, Intact: true}

	// Another spelling renders another config and reboots every member, so the
	// one in use stays unless the admin overrides it.
	spellings := slices.Clone(p.Rendered[pool.Target].Extensions)
	if have != nil {
		spellings = append(spellings, have.Extension)
	}
	if i := slices.IndexFunc(spellings, p.isKataExtension); i >= 0 {
		want.Extension = spellings[i]
	}
	pendingOverride := have != nil && have.Extension == p.Options.Extension
	if p.Options.Extension != "" && (!inUse || pendingOverride || p.holdReboots() == nil && !p.deleting) {
		want.Extension = p.Options.Extension
	}
	want.Extension = cmp.Or(want.Extension, p.Options.Extension, defaultExtension)

	if have == nil || *have != want {
		p.plan.Configs.WriteExtensions = append(p.plan.Configs.WriteExtensions, want)
	}
}

// extensionConfigName keeps the old operator's name for the one pool that it
// would have used, and tells the others apart by a suffix.
func (p *pass) extensionConfigName(pool *pool) string {
	if have := p.extensionFor(pool.Name); have != nil {
		return have.Name
	}
	if rendered := pool.renderedExtensionConfig(); rendered != "" {
		return rendered
	}
	plain := katav1.PoolName
	if len(p.plan.Status.ImpliedPools) > 0 {
		plain = masterPool
	}
	taken := p.ForeignExtensionRole != "" || slices.ContainsFunc(p.Extensions, func(c ExtensionConfig) bool { return c.Name == katav1.ExtensionConfigName })
	if pool.Name == plain && !taken {
		return katav1.ExtensionConfigName
	}
	return katav1.ExtensionConfigName + "-" + pool.Name
}

// renderedExtensionConfig names our MachineConfig if the pool's target holds it.
func (pool *pool) renderedExtensionConfig() string {
	for _, source := range pool.Sources {
		if source == katav1.ExtensionConfigName || source == katav1.ExtensionConfigName+"-"+pool.Name {
			return source
		}
	}
	return ""
}
