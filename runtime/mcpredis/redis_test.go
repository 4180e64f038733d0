package mcpredis_test

import (
	"net"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
	"github.com/mcpgen/mcpgen/test/redisrig"
)

func TestMain(m *testing.M) {
	logging.Disable()
	if url := os.Getenv(replicaVariable); url != "" {
		serveReplica(url)
	}
	// go-redis lets this goroutine sleep for a second before it sees that its pool is closed.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/redis/go-redis/v9/internal/pool.(*ConnPool).tryDial"))
}

// redisServer is a real server of the test's own.
type redisServer struct {
	*redisrig.Server
	t *testing.T
}

// startRedis starts a server, which keeps its data across restarts if durable.
func startRedis(t *testing.T, durable bool, args ...string) *redisServer {
	if durable {
		args = append(args, "--appendonly", "yes", "--appendfsync", "no") // with everysec, a slow disk delays writes
	}
	return &redisServer{redisrig.Start(t, append(redisrig.Rights(t, "deployment.md"), "~app:*"), args...), t}
}

// eventually polls for what another process signals in no other way.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(raw.Patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain until %s", what)
	}
}

func (r *redisServer) store(opts ...mcpredis.Option) *mcpredis.Store {
	store, err := mcpredis.Open(r.URL, opts...)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, store.Close()) })
	return store
}

var oldKey, newKey = []byte("an old key of thirty-two bytes!!"), []byte("a newer key of thirty-two bytes!")

func (r *redisServer) replica(opts ...mcphttp.HandlerOption) *raw.Replica {
	return raw.Start(r.t, raw.NewServer(mcpserver.WithStateKeys(oldKey)), append(opts, mcphttp.WithStore(r.store()))...)
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	return port
}
