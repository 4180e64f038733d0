// Package redisrig starts real Redis or Valkey servers for tests.
package redisrig

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Server is a server of one test's own, on a Unix socket. Its client has every right.
type Server struct {
	*redis.Client
	// URL connects as a user with only the rights that were given to [Start].
	URL string

	tb      testing.TB
	args    []string
	process *exec.Cmd
}

// Start starts a server with more arguments, and ends it with the test. If none is installed the test is skipped.
func Start(tb testing.TB, rights []string, args ...string) *Server {
	program, err := exec.LookPath("redis-server")
	if err != nil {
		program, err = exec.LookPath("valkey-server")
	}
	if err != nil && os.Getenv("MCPGEN_REQUIRE_REDIS") == "" {
		tb.Skip("needs redis-server or valkey-server on PATH; .ci/checks/redis installs one")
	}
	require.NoError(tb, err)
	dir, err := os.MkdirTemp("", "redis") // TempDir can be too long for a socket's path
	require.NoError(tb, err)
	socket := filepath.Join(dir, "socket")
	s := &Server{
		Client: redis.NewClient(&redis.Options{Network: "unix", Addr: socket, MaxRetries: -1, DialerRetries: 1, PoolSize: 1000}),
		URL:    "unix://mcp:secret@" + socket,
		tb:     tb,
		args:   append([]string{program, "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", ""}, args...),
	}
	s.args = append(append(s.args, "--user", "mcp", "on", ">secret"), rights...)
	tb.Cleanup(func() {
		s.Kill()
		assert.NoError(tb, errors.Join(s.Close(), os.RemoveAll(dir)))
	})
	s.Restart()
	return s
}

// Rights returns what pages of the manual grant the Redis user, for a test two folders below
// the root. A command that the manual lacks then makes the test fail.
func Rights(tb testing.TB, pages ...string) (rights []string) {
	for _, page := range pages {
		manual, err := os.ReadFile("../../docs/" + page)
		require.NoError(tb, err)
		rules := regexp.MustCompile("(?s)ACL SETUSER mcp (?:on >PASSWORD )?(.*?)```").FindSubmatch(manual)
		require.NotNil(tb, rules)
		rights = append(rights, strings.Fields(string(rules[1]))...)
	}
	return rights
}

// Restart starts a server that has been killed, and waits until it has loaded its data.
func (s *Server) Restart() {
	s.process = exec.Command(s.args[0], s.args[1:]...)
	require.NoError(s.tb, s.process.Start())
	for deadline := time.Now().Add(30 * time.Second); s.DBSize(context.Background()).Err() != nil; time.Sleep(5 * time.Millisecond) {
		require.True(s.tb, time.Now().Before(deadline), "waited in vain until Redis starts")
	}
}

// Kill ends the server at once.
func (s *Server) Kill() { Kill(s.process) }

// Kill ends a process that a test has started, if it has, and waits for it.
func Kill(process *exec.Cmd) {
	if process != nil && process.Process != nil {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
}
