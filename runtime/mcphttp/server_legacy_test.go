package mcphttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestLegacyEndpointKeepsQueryAndPrefix(t *testing.T) {
	s, p := startFixture(t)
	prefixed := strings.TrimSuffix(s.SSE, "/sse") + "/team/a/sse"
	for query, want := range map[string]string{
		"":                       "?sessionId=",
		"?key=a%2Fb&z=1&a=+;b":   "?key=a%2Fb&z=1&a=+;b&sessionId=",
		"?sessionId=mine":        "?sessionId=mine&sessionId=",
		"?x=%0Adata:%20evil&y=é": "?x=%0Adata:%20evil&y=%C3%A9&sessionId=",
	} {
		legacy, _ := p.At(prefixed + query).OpenLegacy()
		assert.True(t, strings.HasPrefix(legacy.URL, prefixed+want), legacy.URL)
	}
}

func TestLegacyResponseGoesOnlyToItsCaller(t *testing.T) {
	s, p := startFixture(t)
	one, oneStream := p.At(s.SSE).OpenLegacy()
	two, twoStream := p.At(s.SSE).OpenLegacy()

	one.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Accepted()
	one.Post(`{"jsonrpc":"2.0","method":"notifications/unheard_of"}`).Accepted()
	one.Post(`{"jsonrpc":"2.0","id":77,"result":{}}`).Accepted()
	s.Proceed <- struct{}{}
	one.Post(raw.Call(1, "steps", `{"count":1}`)).Accepted()
	oneStream.Logs(1, 2) // so nothing answered the three before
	assert.Equal(t, "done", raw.Text(oneStream.Message()))

	two.Post(raw.Call(1, "ask", "{}")).Accepted()
	question := twoStream.Message()
	require.Equal(t, `"roots/list"`, raw.At(question, "method"), "so it got none of the other's messages")
	two.Post(raw.Roots(question, "file:///two")).Accepted()
	assert.Equal(t, "file:///two", raw.Text(twoStream.Message()))

	s.RemoveTool("echo")
	for _, stream := range []*raw.Response{oneStream, twoStream} {
		assert.Equal(t, `"notifications/tools/list_changed"`, raw.At(stream.Message(), "method"))
		assert.Empty(t, stream.LastID, "a legacy stream cannot be resumed")
	}
}

func TestLegacyClientThatReconnectsWithoutInitializing(t *testing.T) {
	s, p := startFixture(t)
	old, stream := p.At(s.SSE).OpenLegacy()
	old.Post(raw.Call(1, "steps", "{}")).Accepted()
	raw.Receive(t, s.Waiting)
	require.NoError(t, stream.Body.Close())
	assert.Error(t, raw.Receive(t, s.Ended), "the session ends with its stream")
	old.Post(rawPing).Refused(404, -32600)

	fresh, stream := p.At(s.SSE).Connect()
	fresh.Post(raw.Call(2, "echo", `{"text":"hi"}`)).Accepted()
	response := stream.Message()
	assert.Equal(t, "2", raw.At(response, "id"))
	assert.Contains(t, raw.At(response, "error", "message"), "not initialized")
	fresh.Post(rawPing).Accepted()
	assert.JSONEq(t, rawPong, stream.Message().String())

	lenient := raw.Start(t, raw.NewServer(mcpserver.WithAssumedSession()))
	fresh, stream = p.At(lenient.SSE).Connect()
	fresh.Post(raw.Call(2, "echo", `{"text":"hi"}`)).Accepted()
	assert.Equal(t, "hi", raw.Text(stream.Message()))
}

func TestSessionsStayWithTheirTransport(t *testing.T) {
	s, p := startFixture(t)
	legacy, _ := p.At(s.SSE).OpenLegacy()
	endpoint, err := url.Parse(legacy.URL)
	require.NoError(t, err)
	p.Post(rawPing, "Mcp-Session-Id", endpoint.Query().Get("sessionId")).Refused(404, -32600)
	p.At(s.SSE+"?sessionId="+p.Open("2025-03-26").Session).Post(rawPing).Refused(404, -32600)
	p.At(s.SSE).Post(raw.Initialize("2025-11-25")).Refused(http.StatusMethodNotAllowed, -32600)
}

func TestLegacyCallOutlastsItsToken(t *testing.T) {
	for _, test := range []struct{ otherReplica, renewed bool }{{}, {otherReplica: true}, {renewed: true}} {
		synctest.Test(t, func(t *testing.T) {
			s, store := raw.NewServer(), mcphttp.WithStore(sharedMemory())
			h := mcphttp.NewHandler(s.Server, store, mcphttp.WithAuthentication(expiringTokens))
			defer h.Shutdown(context.Background()) //nolint:errcheck // nothing is in flight
			posted := h
			if test.otherReplica {
				posted = mcphttp.NewHandler(s.Server, store, mcphttp.WithAuthentication(expiringTokens))
				defer posted.Shutdown(context.Background()) //nolint:errcheck // nothing is in flight
			}
			request := func(method, target, body string) *http.Request {
				r := httptest.NewRequest(method, target, strings.NewReader(body))
				r.Header.Set("Token", time.Now().Add(time.Minute).Format(time.RFC3339))
				return r
			}
			start, stream := time.Now(), firstEvent{httptest.NewRecorder(), make(chan string, 1)}
			go func() {
				_, endpoint, _ := strings.Cut(strings.TrimSpace(<-stream.flushed), "data: ")
				post := func(body string) {
					posted.SSE().ServeHTTP(httptest.NewRecorder(), request("POST", "/"+endpoint, body))
				}
				post(raw.Initialize("2024-11-05"))
				post(raw.Call(2, "steps", "{}"))
				post(raw.Request(3, "subscriptions/listen", `{"notifications":{"toolsListChanged":true},"_meta":{`+
					`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`))
				time.Sleep(2 * time.Minute)
				s.ToolsChanged()
				if time.Sleep(time.Minute); test.renewed {
					post(rawPing)
				}
				s.Proceed <- struct{}{}
			}()
			h.SSE().ServeHTTP(stream, request("GET", "/", ""))
			lasts := 3 * time.Minute
			if test.renewed {
				lasts += time.Minute
			}
			assert.Equal(t, lasts, time.Since(start), test)
			assert.Contains(t, stream.Body.String(), `"done"`, test)
			assert.Equal(t, test.renewed, strings.Contains(stream.Body.String(), "tools/list_changed"), test)
		})
	}
}
