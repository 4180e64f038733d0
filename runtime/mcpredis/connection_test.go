package mcpredis_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestAnIdleConnectionThatWasClosedIsNotUsed(t *testing.T) {
	r := startRedis(t, false)
	for _, encrypted := range []bool{false, true} {
		l := r.link(encrypted, 0)
		p := raw.New(t, raw.Start(t, raw.NewServer(), mcphttp.WithStore(l.store(t))).MCP).Open("2025-11-25")
		l.setDown(false)
		assert.Equal(t, "hi", raw.Text(p.Post(echo).Message()), "TLS: %v", encrypted)
	}
}

func TestALargeRecordMayTakeLongerThanTheTimeout(t *testing.T) {
	const timeout = 700 * time.Millisecond
	store := startRedis(t, false).link(false, 2*timeout/128).store(t, mcpredis.WithTimeout(timeout))
	large := mcphttp.Event{Seq: 1, Data: strings.Repeat("x", 128*32<<10)}
	require.NoError(t, store.Append(t.Context(), "s", time.Minute, large))
	events, err := store.Events(t.Context(), "s", 1)
	require.NoError(t, err)
	assert.True(t, len(events) == 1 && events[0] == large)
}

// logLines is a log's destination.
type logLines chan string

func (l logLines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func TestAFeedThatCannotBeReadIsLogged(t *testing.T) {
	r := startRedis(t, false)
	require.NoError(t, r.Do(t.Context(), "ACL", "SETUSER", "mcp", "-xread").Err())
	lines := make(logLines, 1)
	raw.Start(t, raw.NewServer(mcpserver.WithLogger(slog.New(slog.NewTextHandler(lines, nil)))), mcphttp.WithStore(r.store()))
	assert.Regexp(t, "WARN.*notices.*NOPERM.*xread", raw.Receive(t, lines))
}

func TestAClusterIsRefusedAtOnce(t *testing.T) {
	r := startRedis(t, false, "--cluster-enabled", "yes", "--bind", "127.0.0.1", "--cluster-port", freePort(t))
	_, err := mcpredis.Open(r.URL)
	require.ErrorContains(t, err, "Cluster")
	for _, options := range []redis.UniversalOptions{
		{Addrs: []string{r.Options().Addr}},
		{Addrs: []string{r.Options().Addr}, IsClusterMode: true},
		{Addrs: []string{r.Options().Addr, r.Options().Addr}},
	} {
		assert.Panics(t, func() { mcpredis.New(options) })
	}
}

func TestACallIsNotReportedLostWhileItRuns(t *testing.T) {
	r, timeout := startRedis(t, false), mcphttp.WithReplicaTimeout(1800*time.Millisecond)
	l := r.link(false, 0)
	a, b := raw.Start(t, raw.NewServer(), mcphttp.WithStore(l.store(t)), timeout), r.replica(timeout)
	p := raw.New(t, a.MCP).Open("2025-11-25")
	call := p.Post(raw.Call(1, "steps", `{"count":1,"close":true}`))
	call.Logs(1, 1)
	connected := p.Post(raw.Call(2, "steps", `{"count":1}`))
	connected.Logs(1, 1)
	l.setDown(true)

	assert.Contains(t, p.At(b.MCP).Get(call.LastID).Message().String(), "may have run")
	assert.Len(t, a.Ended, 1, "the call that nobody can reach has ended, and only that")
	a.Proceed <- struct{}{}
	a.Proceed <- struct{}{}
	assert.ErrorIs(t, raw.Receive(t, a.Ended), context.Canceled)
	assert.Contains(t, connected.Rest(), `"done"`)
}

func TestAShortCutLosesNoCall(t *testing.T) {
	r := startRedis(t, false)
	l := r.link(false, 0)
	a, b := raw.Start(t, raw.NewServer(), mcphttp.WithStore(l.store(t))), r.replica()
	p := raw.New(t, a.MCP).Open("2025-11-25")
	call := p.Post(raw.Call(1, "steps", `{"close":true}`))
	call.Event()
	l.setDown(true)
	resumed := p.At(b.MCP).Get(call.LastID)
	a.Proceed <- struct{}{}
	require.NoError(t, raw.Receive(t, a.Ended))
	l.setDown(false)
	assert.Equal(t, "done", raw.Text(resumed.Message()))
}
