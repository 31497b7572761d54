package metrics

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

func TestTheCertificateFollowsItsFiles(t *testing.T) {
	dir := t.TempDir()
	var logged []string
	c := &certificates{dir: dir, log: funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{})}
	served := func() string {
		pair, err := c.get(nil)
		require.NoError(t, err)
		return pair.Leaf.DNSNames[0]
	}
	issue := func(host string) (key []byte) {
		chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600))
		return key
	}
	keyFile := filepath.Join(dir, "tls.key")

	assert.Equal(t, "katagate-metrics", served(), "self-signed")

	require.NoError(t, os.WriteFile(keyFile, issue("late"), 0o600))
	assert.Equal(t, "late", served())

	key := issue("rotated")
	assert.Equal(t, []string{"late", "late"}, []string{served(), served()}, "the key does not match yet")
	require.NoError(t, os.WriteFile(keyFile, key, 0o600))
	assert.Equal(t, "rotated", served())

	require.NoError(t, os.Remove(keyFile))
	assert.Equal(t, "rotated", served())

	require.Len(t, logged, 2)
	assert.Contains(t, logged[0], "self-signed")
	assert.Contains(t, logged[1], "does not match")
}
