package mcpredis_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestMain(m *testing.M) {
	logging.Disable()
	if url := os.Getenv(replicaVariable); url != "" {
		serveReplica(url)
	}
	// go-redis lets this goroutine sleep for a second before it sees that its pool is closed.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/redis/go-redis/v9/internal/pool.(*ConnPool).tryDial"))
}

// redisServer is a real server of the test's own, on a Unix socket.
type redisServer struct {
	*redis.Client
	t       *testing.T
	url     string
	args    []string
	process *exec.Cmd
}

// startRedis starts a server, which keeps its data across restarts if durable.
func startRedis(t *testing.T, durable bool, args ...string) *redisServer {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		program, err = exec.LookPath("valkey-server")
	}
	if err != nil && os.Getenv("MCPGEN_REQUIRE_REDIS") == "" {
		t.Skip("needs redis-server or valkey-server on PATH; .ci/checks/redis installs one")
	}
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "redis") // t.TempDir can be too long for a socket's path
	require.NoError(t, err)
	socket := filepath.Join(dir, "socket")
	r := &redisServer{
		Client: redis.NewClient(&redis.Options{Network: "unix", Addr: socket, MaxRetries: -1, DialerRetries: 1, PoolSize: 1000}),
		t:      t,
		url:    "unix://mcp:secret@" + socket,
		args:   []string{program, "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", ""},
	}
	r.args = slices.Concat(r.args, args, []string{"--user", "mcp", "on", ">secret", "~app:*"}, manualACL(t))
	if durable {
		r.args = append(r.args, "--appendonly", "yes", "--appendfsync", "no") // with everysec, a slow disk delays writes
	}
	t.Cleanup(func() {
		r.kill()
		assert.NoError(t, r.Close())
		assert.NoError(t, os.RemoveAll(dir))
	})
	r.start()
	return r
}

func (r *redisServer) start() {
	r.process = exec.Command(r.args[0], r.args[1:]...)
	require.NoError(r.t, r.process.Start())
	eventually(r.t, "Redis starts", func() bool { return r.Ping(context.Background()).Err() == nil })
}

func (r *redisServer) kill() { kill(r.process) }

func kill(process *exec.Cmd) {
	if process != nil && process.Process != nil {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
}

// eventually polls for what another process signals in no other way.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(raw.Patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain until %s", what)
	}
}

func (r *redisServer) store(opts ...mcpredis.Option) *mcpredis.Store {
	store, err := mcpredis.Open(r.url, opts...)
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
