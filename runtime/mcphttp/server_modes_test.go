package mcphttp_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestWithoutSessionsAnyProcessServesAnyRequest(t *testing.T) {
	_, first := startFixture(t, mcphttp.WithoutSessions())
	s, p := startFixture(t, mcphttp.WithoutSessions())
	for _, revision := range sessionRevisions[1:] {
		opened := first.Post(raw.Initialize(revision))
		assert.NotRegexp(t, `"(listChanged|subscribe)":true`, raw.At(opened.Message(), "result", "capabilities"))
		assert.Empty(t, opened.Header.Get("Mcp-Session-Id"))

		if revision != "2025-03-26" {
			p.Header = []string{"MCP-Protocol-Version", revision}
		} else {
			assert.JSONEq(t, "["+rawPong+"]", p.Post("["+rawPing+"]").Rest())
		}
		p.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Accepted()
		s.Proceed <- struct{}{}
		call := p.Post(raw.Call(1, "steps", `{"count":1,"close":true}`))
		call.Logs(1, 2)
		assert.Equal(t, "done", raw.Text(call.Message()))
		assert.Empty(t, call.LastID, "nothing can be resumed")
		require.NoError(t, raw.Receive(t, s.Ended))

		for _, request := range []string{raw.Call(2, "ask", "{}"), subscribeTo("test:a"), raw.Request(3, "logging/setLevel", `{"level":"debug"}`)} {
			response := p.Post(request)
			assert.Equal(t, http.StatusOK, response.StatusCode)
			assert.Contains(t, response.Rest(), "keeps no session")
		}
	}
	assert.Contains(t, p.Do(http.MethodGet, nil, "Mcp-Session-Id", "old").Refused(405, -32600).String(), "keeps no sessions")
	assert.Contains(t, p.At(s.SSE).Get("").Refused(501, -32603).String(), "keeps no sessions")

	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(s.MCP), mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithRevision(mcp.Revision20251125))
	require.NoError(t, err)
	defer c.Close()
	assert.NoError(t, c.Ping(t.Context()))
}

func TestStatelessRequestsAndListensHaveSeparateLimits(t *testing.T) {
	s, anonymous := startFixture(t, mcphttp.WithMaxInFlight(1), mcphttp.WithMaxStatelessInFlight(2))
	listen := func(user string) *raw.Response {
		return anonymous.Stateless("subscriptions/listen", "", `"notifications":{}`, "User", user)
	}
	listen("ann").Message()
	listen("ann").Refused(429, -32603)
	listen("bob").Message()
	refused := listen("eve")
	refused.Refused(429, -32603)
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))

	defer whileWaiting(s, func() {
		anonymous.Stateless("tools/list", "", "", "User", "ann").Refused(429, -32603)
		s.Proceed <- struct{}{}
	})()
	assert.Equal(t, "done", raw.Text(anonymous.Stateless("tools/call", "steps", `"name":"steps"`, "User", "ann").Message()))
}

func TestACancellationMayOvertakeItsCall(t *testing.T) {
	s, p := startFixture(t)
	p = p.Open("2025-11-25")
	p.Post(raw.Cancel(1)).Accepted()
	assert.Contains(t, p.Post(raw.Call(1, "steps", "{}")).Rest(), "cancelled")
	assert.Empty(t, s.Waiting)
}

func TestAHandlerReadsItsRequestsHeaders(t *testing.T) {
	s, p := startFixture(t)
	mcpserver.AddTool(s.Server.Server, tool.For[struct{}, *mcp.CallToolResult]("tenant", "Names the tenant."),
		func(ctx context.Context, _ *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
			return mcpserver.Text(mcpserver.HeaderFrom(ctx, "x-tenant")), nil
		})
	assert.Equal(t, "a", raw.Text(p.Stateless("tools/call", "tenant", `"name":"tenant"`, "X-Tenant", "a").Message()))
	assert.Equal(t, "b", raw.Text(p.Open("2025-11-25").Post(raw.Call(1, "tenant", "{}"), "X-Tenant", "b").Message()))
	legacy, stream := p.At(s.SSE).OpenLegacy()
	legacy.Post(raw.Call(1, "tenant", "{}"), "X-Tenant", "c").Accepted()
	assert.Equal(t, "c", raw.Text(stream.Message()))
}

func TestAProgramLearnsWhenSessionsOpenAndEnd(t *testing.T) {
	s, anonymous := startFixture(t)
	events := s.SessionEvents()
	expect := func(id string, ended bool) string {
		t.Helper()
		event := raw.Receive(t, events)
		require.Equal(t, ended, event.Ended)
		require.Contains(t, event.ID, id)
		require.True(t, ended || event.Session.Revision != "")
		return event.ID
	}
	p := anonymous.Open("2025-11-25")
	expect(p.Session, false)
	p.Post(subscribeTo("test:a")).Message()
	p.Do(http.MethodDelete, nil)
	expect(p.Session, true)

	_, unused := anonymous.At(s.SSE).Connect()
	require.NoError(t, unused.Body.Close())
	_, stream := anonymous.At(s.SSE).OpenLegacy()
	id := expect("", false)
	require.NoError(t, stream.Body.Close())
	expect(id, true)

	p = anonymous.Open("2025-06-18")
	expect(p.Session, false)
	require.NoError(t, s.Handler.Shutdown(t.Context()))
	expect(p.Session, true)
	assert.Empty(t, events)
}

func TestAProgramLearnsWhenASessionExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := raw.NewServer()
		events, h := s.SessionEvents(), mcphttp.NewHandler(s.Server)
		defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
		id, start := recordInitialize(h), time.Now()
		<-events
		assert.Equal(t, mcpserver.SessionEvent{ID: id, Ended: true}, <-events)
		assert.Equal(t, 30*time.Minute, time.Since(start))
	})
}
