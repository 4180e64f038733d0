package mcphost_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphost"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

var info = mcp.Implementation{Name: "host", Version: "1.0.0"}

// TestMain lets the test binary stand in for a server, by the role that it is given.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "":
		os.Exit(m.Run())
	case "exit":
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("KEY"))
		os.Exit(1)
	case "hang":
		fmt.Fprint(os.Stderr, os.Getpid())
		time.Sleep(time.Hour)
	case "serve":
		fmt.Fprint(os.Stderr, os.Getpid())
		s := mcpserver.New(info, mcpserver.WithInstructions(os.Getenv("KEY")+os.Getenv("PARENT_ONLY")))
		mcpserver.AddTool(s, tool.For[struct{}, struct{}]("crash", "Exits."), func(context.Context, *mcpserver.Call, struct{}) (struct{}, error) {
			fmt.Fprintln(os.Stderr, "crashed with", os.Getenv("KEY"))
			os.Exit(1)
			return struct{}{}, nil
		})
		_ = stdio.Serve(context.Background(), s)
	}
}

// pidWriter collects the process IDs that children report.
type pidWriter chan int

func (w pidWriter) Write(p []byte) (int, error) {
	if pid, err := strconv.Atoi(string(p)); err == nil {
		w <- pid
	}
	return len(p), nil
}

func TestServersFailAloneAndCloseLeavesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	t.Setenv("PARENT_ONLY", "leaked")
	handler := mcphttp.NewHandler(mcpserver.New(info))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != secret {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = io.WriteString(w, "no access to "+r.URL.Path)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	defer func() { _ = handler.Shutdown(context.Background()) }()

	self, err := os.Executable()
	require.NoError(t, err)
	child := func(role string) string {
		return fmt.Sprintf(`{"command":%q,"env":{"ROLE":%q,"KEY":"${TOKEN}"}}`, self, role)
	}
	v := variables
	v.Input = func(ctx context.Context, _ mcphost.Input) (string, error) { <-ctx.Done(); return "", ctx.Err() }
	f := load(t, filepath.Join(t.TempDir(), "mcp.json"), fmt.Sprintf(`{"mcpServers":{
		"hangs":%s, "asks":{"command":"${input:never}"}, "exits":%s, "good":%s, "crashes":%[3]s,
		"missing":{"command":"./${TOKEN}"}, "unset":{"command":"${NONE}"}, "off":{"command":"a","disabled":true},
		"web":{"url":%[4]q,"headers":{"X-Key":"${TOKEN}"}}, "refused":{"url":"%[4]s/${TOKEN}"}}}`,
		child("hang"), child("exit"), child("serve"), web.URL), v)

	log := make(logLines, 1000)
	pids := make(pidWriter, 100)
	host := mcphost.Start(t.Context(), f, info, mcphost.Options{
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Client: func(s *mcphost.Server) []mcpclient.Option {
			if s.Name == "hangs" || s.Name == "good" {
				s.Command.Stderr, s.Command.Grace = pids, 100*time.Millisecond
			}
			return nil
		},
	})
	defer func() { _ = host.Close() }()

	failures := map[string]string{"exits": "bad key ${TOKEN}", "missing": "./${TOKEN}", "unset": "NONE is not set", "refused": "401"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := 0
	for c := range host.Connections(ctx) {
		if seen++; seen > 7 {
			assert.ErrorContains(t, c.Err, "still connecting")
			assert.Contains(t, []string{"hangs", "asks"}, c.Name)
		} else if want, fails := failures[c.Name]; !fails {
			require.NoError(t, c.Err)
		} else if assert.ErrorContains(t, c.Err, want) {
			assert.NotContains(t, c.Err.Error(), "s3cret")
		}
		if seen == 7 {
			cancel()
		}
	}
	assert.Equal(t, 9, seen)
	_, err = host.Client(t.Context(), "off")
	assert.ErrorContains(t, err, "disabled")
	_, err = host.Client(t.Context(), "other")
	assert.ErrorContains(t, err, `it has ["hangs" "asks"`)

	crashes, err := host.Client(t.Context(), "crashes")
	require.NoError(t, err)
	_, err = crashes.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "crash"})
	assert.ErrorIs(t, err, mcpclient.ErrConnectionLost)
	assert.ErrorContains(t, err, "crashed with ${TOKEN}")
	assert.NoError(t, crashes.Ping(t.Context()), "it is started again")

	good, err := host.Client(t.Context(), "good")
	require.NoError(t, err)
	assert.NoError(t, good.Ping(t.Context()))
	assert.Equal(t, secret, good.Server().Instructions, "its own env, and none of the parent's")

	children := []int{<-pids, <-pids}
	require.NoError(t, host.Close())
	for _, pid := range children {
		if p, err := os.FindProcess(pid); err == nil {
			assert.Error(t, p.Signal(syscall.Signal(0)), "a child is still running")
		}
	}
	// A loss is logged beside the call that it fails, so its line may come later.
	for crashed := false; !crashed || len(log) > 0; {
		select {
		case line := <-log:
			assert.NotContains(t, line, "s3cret")
			crashed = crashed || strings.Contains(line, "crashed with ${TOKEN}")
		case <-time.After(time.Minute):
			t.Fatal("the crash was not logged")
		}
	}
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}
