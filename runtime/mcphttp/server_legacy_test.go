package mcphttp_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
