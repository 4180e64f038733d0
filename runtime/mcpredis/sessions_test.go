package mcpredis_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestOneReplicaReportsTheEndOfEachSession(t *testing.T) {
	r, timeout := startRedis(t, false), mcphttp.WithSessionTimeout(2*time.Second)
	a, b := r.replica(timeout), r.replica(timeout)
	ended := make(chan string, 10)
	for _, s := range []*raw.Replica{a, b} {
		s.OnSession(func(_ context.Context, event mcpserver.SessionEvent) {
			if event.Ended {
				ended <- event.ID
			}
		})
	}
	deleted := raw.New(t, a.MCP).Open("2025-11-25")
	deleted.At(b.MCP).Do(http.MethodDelete, nil)
	assert.Equal(t, deleted.Session, raw.Receive(t, ended))

	legacy, stream := raw.New(t, b.SSE).OpenLegacy()
	idle := raw.New(t, a.MCP).Open("2025-11-25")
	assert.Positive(t, r.PTTL(t.Context(), "mcp:watched:1").Val())
	require.NoError(t, a.Handler.Shutdown(t.Context()))
	assert.Equal(t, idle.Session, raw.Receive(t, ended), "although its replica has gone")
	require.NoError(t, stream.Body.Close())
	assert.Contains(t, legacy.URL, raw.Receive(t, ended))
	assert.Zero(t, r.Exists(t.Context(), "mcp:watched:1").Val(), "nothing is left to report again")
	assert.Empty(t, ended)
}

func TestACancellationMayOvertakeItsCallOnAnotherReplica(t *testing.T) {
	r := startRedis(t, false)
	a, b := r.replica(), r.replica()
	p := raw.New(t, a.MCP).Open("2025-06-18")
	changes := p.Get("")
	p.At(b.MCP).Post(raw.Cancel(1)).Accepted()
	b.ToolsChanged()
	changes.Message() // so the first replica has read the cancellation
	assert.Contains(t, p.Post(raw.Call(1, "steps", "{}")).Rest(), "cancelled")
	assert.Empty(t, a.Waiting)
}

func TestAMalformedSessionIDNeverReachesRedis(t *testing.T) {
	r := startRedis(t, false)
	p := raw.New(t, r.replica().MCP)
	r.Kill()
	p.Post(echo, "Mcp-Session-Id", "a:b").Refused(404, -32600)
}

func TestRecordsOfTheFirstReleaseOpen(t *testing.T) {
	r, ctx := startRedis(t, false), t.Context()
	require.NoError(t, r.Set(ctx, "mcp:session:OLD", `1 {"owner":"\"\"\"ann\"\"\"","state":{"revision":"2025-06-18",`+
		`"clientInfo":{"name":"c","version":"1"},"clientCapabilities":{},"subscriptions":["test:a"],"tools":true}}`, time.Minute).Err())
	require.NoError(t, r.Do(ctx, "XADD", "mcp:stream:OLD:GONE2345671", "1-0", "v", "1", "data", "more\n7\n").Err())
	require.NoError(t, r.Do(ctx, "XADD", "mcp:stream:OLD:GONE2345671", "2-0", "v", "1", "data", "last\n7\n"+`{"jsonrpc":"2.0","id":7,"result":{}}`).Err())
	p := raw.New(t, r.replica().MCP, "User", "ann")
	p.Session = "OLD"
	assert.Equal(t, "7", raw.At(p.Get("GONE2345671-1").Message(), "id"))
	changes := p.Get("")
	require.NoError(t, r.Do(ctx, "XADD", "mcp:{feed}", "*", "v", "1", "previous", r.Get(ctx, "mcp:{feed}:last").Val(), "data",
		`{"kind":"change","from":"GONE234567","change":{"method":"notifications/resources/updated","uri":"test:a"}}`).Err())
	assert.Equal(t, `"test:a"`, raw.At(changes.Message(), "params", "uri"))
}
