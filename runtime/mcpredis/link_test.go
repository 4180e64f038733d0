package mcpredis_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpredis"
)

// link is the network between one replica and a test's Redis.
type link struct {
	options redis.UniversalOptions

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// link returns a link that waits for pace after every 32 KiB, and has TLS if encrypted.
func (r *redisServer) link(encrypted bool, pace time.Duration) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	l := &link{options: redis.UniversalOptions{Addrs: []string{listener.Addr().String()}}}
	if encrypted {
		web := httptest.NewTLSServer(nil) // only for its certificate
		web.Close()
		listener = tls.NewListener(listener, &tls.Config{Certificates: web.TLS.Certificates})
		l.options.TLSConfig = &tls.Config{RootCAs: web.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	}
	var running sync.WaitGroup
	carry := func(to, from net.Conn) {
		running.Go(func() {
			_, _ = io.Copy(slowWriter{to, pace}, struct{ io.Reader }{from})
			_ = to.Close()
		})
	}
	running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.mu.Lock()
			if far, err := net.Dial("unix", r.Options().Addr); err != nil {
				_ = near.Close()
			} else if l.conns = append(l.conns, near, far); l.down {
				l.closeLocked()
			} else {
				carry(near, far)
				carry(far, near)
			}
			l.mu.Unlock()
		}
	})
	r.t.Cleanup(func() {
		assert.NoError(r.t, listener.Close())
		l.setDown(true)
		running.Wait()
	})
	return l
}

type slowWriter struct {
	to   io.Writer
	pace time.Duration
}

func (w slowWriter) Write(p []byte) (int, error) {
	time.Sleep(w.pace * time.Duration(len(p)) / (32 << 10))
	return w.to.Write(p)
}

// setDown closes all connections, and says whether new ones fail too.
func (l *link) setDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
	l.closeLocked()
}

func (l *link) closeLocked() {
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
}

func (l *link) store(t *testing.T, opts ...mcpredis.Option) *mcpredis.Store {
	store := mcpredis.New(l.options, opts...)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}
