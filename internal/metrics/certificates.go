package metrics

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
)

// certificates reads its folder at each handshake. Handshakes are rare, and so
// files that come late or rotate need no watch. controller-runtime's own watcher
// looks for them only at the start.
type certificates struct {
	dir string
	log logr.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// complaint is the last problem that was logged.
	complaint string
}

// get returns the files' certificate, else the last good one, else a self-signed one.
func (c *certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dir != "" {
		c.load()
	}
	if c.current != nil {
		return c.current, nil
	}
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("katagate-metrics", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	c.log.Info("Serving metrics with a self-signed certificate")
	c.current = &pair
	return c.current, nil
}

func (c *certificates) load() {
	pair, err := tls.LoadX509KeyPair(filepath.Join(c.dir, corev1.TLSCertKey), filepath.Join(c.dir, corev1.TLSPrivateKeyKey))
	switch {
	case err == nil:
		c.current, c.complaint = &pair, ""
	case !errors.Is(err, fs.ErrNotExist) && err.Error() != c.complaint:
		c.complaint = err.Error()
		c.log.Error(err, "Cannot use the metrics certificate", "folder", c.dir)
	}
}
