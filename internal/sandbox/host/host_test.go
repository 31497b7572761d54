package host_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/sandbox/clusterfile"
	"github.com/katagate/katagate/internal/sandbox/host"
)

var withExtension = host.Config{Extensions: []string{"sandboxed-containers"}}

func newHost(t *testing.T, platform clusterfile.Platform, node clusterfile.Node) *host.Host {
	h, err := host.New(t.TempDir(), platform, node)
	require.NoError(t, err)
	return h
}

func startKata(h *host.Host) error {
	_, err := h.StartSandbox("kata")
	return err
}

func TestEachFaultBreaksKataUntilCleared(t *testing.T) {
	for fault, want := range map[clusterfile.Fault]string{
		clusterfile.NoKVM:      "/dev/kvm",
		clusterfile.NoHandler:  "no handler",
		clusterfile.NoInitrd:   "kata.initrd",
		clusterfile.LateInitrd: "kata.initrd",
	} {
		t.Run(string(fault), func(t *testing.T) {
			h := newHost(t, clusterfile.OpenShift, clusterfile.Node{OS: clusterfile.RHCOS, Fault: fault})
			require.NoError(t, h.Apply(withExtension))
			_, err := h.Boot("id")
			require.NoError(t, err)
			require.ErrorContains(t, startKata(h), want)

			require.NoError(t, h.SetFault(clusterfile.NoFault))
			assert.NoError(t, startKata(h))
		})
	}
}

func TestRemovalLeavesOnlyTheCache(t *testing.T) {
	h := newHost(t, clusterfile.OpenShift, clusterfile.Node{OS: clusterfile.RHCOS})
	require.NoError(t, h.Apply(withExtension))
	require.NoError(t, h.Apply(host.Config{}))
	assert.Equal(t, []string{"crun", "runc"}, h.Handlers())
	assert.FileExists(t, h.Root()+"/var/cache/kata-containers/osbuilder-images/kata.initrd")
}

func TestWhereTheExtensionCannotBeHad(t *testing.T) {
	arm := newHost(t, clusterfile.OpenShift, clusterfile.Node{OS: clusterfile.RHCOS, Arch: clusterfile.ARM64})
	require.ErrorContains(t, arm.CanApply(withExtension), "aarch64")
	require.ErrorContains(t, arm.CanApply(host.Config{Extensions: []string{"kata"}}), "no such extension")

	rhel := newHost(t, clusterfile.OpenShift, clusterfile.Node{OS: clusterfile.RHEL})
	require.NoError(t, rhel.CanApply(withExtension))
	require.NoError(t, rhel.Apply(withExtension))
	assert.Error(t, startKata(rhel))
}

func TestKataDeployWorksWithEitherRuntime(t *testing.T) {
	for platform, system := range map[clusterfile.Platform]clusterfile.OS{
		clusterfile.Kubernetes: clusterfile.Ubuntu,
		clusterfile.OpenShift:  clusterfile.RHCOS,
	} {
		h := newHost(t, platform, clusterfile.Node{OS: system})
		require.Error(t, startKata(h), platform)
		require.NoError(t, h.InstallKataDeploy(), platform)
		require.NoError(t, startKata(h), platform)
		assert.Subset(t, h.Handlers(), []string{"kata", "kata-qemu", "runc"}, platform)
	}
}
