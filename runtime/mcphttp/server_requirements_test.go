package mcphttp_test

// These tests hold requirements of the specification that no feature's own tests touch.

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestMissingCapabilityHasStatus400(t *testing.T) {
	_, p := startFixture(t)
	response := p.Post(raw.Request(1, "tools/call", `{"name":"ask","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{}}}`),
		"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "ask").Refused(400, -32021)
	assert.JSONEq(t, `{"roots":{}}`, raw.At(response, "error", "data", "requiredCapabilities"))
}

func TestNameHeaderMirrorsPromptsAndResources(t *testing.T) {
	s, p := startFixture(t)
	s.AddPrompt(mcp.Prompt{Name: "p"}, func(context.Context, *mcpserver.Call, map[string]string) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{}, nil
	})
	for _, c := range []struct{ method, members, name, encoded string }{
		{"prompts/get", `"name":"p"`, "p", "=?base64?cA==?="},
		{"resources/read", `"uri":"test:a"`, "test:a", "=?base64?dGVzdDph?="},
	} {
		for _, name := range []string{c.name, c.encoded} {
			assert.NotEmpty(t, raw.At(p.Stateless(c.method, name, c.members).Message(), "result"), name)
		}
		for _, name := range []string{"", "other", "=?BASE64?" + c.encoded[len("=?base64?"):]} {
			p.Stateless(c.method, name, c.members).Refused(400, -32020)
		}
	}
}

func TestEachStreamHasItsOwnMessagesAndEventIDs(t *testing.T) {
	s, anonymous := startFixture(t)
	for _, revision := range []string{"2025-03-26", "2025-06-18", "2025-11-25"} {
		p := anonymous.Open(revision)
		changes := p.Get("")
		p.Post(raw.Request(3, "resources/subscribe", `{"uri":"test:a"}`)).Message()
		seen := map[string]bool{}
		next := func(stream *raw.Response, want string) {
			t.Helper()
			require.Contains(t, stream.Message().String(), want)
			require.NotEmpty(t, stream.LastID)
			require.False(t, seen[stream.LastID], "the id %s is used twice", stream.LastID)
			seen[stream.LastID] = true
		}

		one, two := p.Post(raw.Call(1, "steps", `{"count":1}`)), p.Post(raw.Call(2, "ask", "{}"))
		next(one, "notifications/message")
		question := two.Message()
		seen[two.LastID] = true
		require.NoError(t, one.Body.Close())

		s.ResourceUpdated("test:a")
		next(changes, "notifications/resources/updated")
		p.Post(raw.Roots(question, "file:///two")).Accepted()
		next(two, "file:///two")
		assert.Empty(t, two.Rest())

		s.Proceed <- struct{}{}
		resumed := p.Get(one.LastID)
		next(resumed, `"data":2`)
		next(resumed, `"done"`)
		assert.Empty(t, resumed.Rest())

		s.ResourceUpdated("test:a")
		next(changes, "notifications/resources/updated") // so it carried neither response
	}
}

func TestOriginAndRevisionAreCheckedForEveryHTTPMethod(t *testing.T) {
	s, anonymous := startFixture(t)
	p := anonymous.Open("2025-11-25")
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		p.Do(method, nil, "Origin", "https://other.example").Refused(403, -32600)
		p.Do(method, nil, "MCP-Protocol-Version", "1999-01-01").Refused(400, -32022)
	}
	p.Post(raw.Cancel(1), "MCP-Protocol-Version", "nonsense").Refused(400, -32022)
	anonymous.At(s.SSE).Do(http.MethodGet, nil, "Origin", "https://other.example").Refused(403, -32600)
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest(), "no refused DELETE ended the session")
}

func TestARevisionThatIsTurnedOffIsUnsupported(t *testing.T) {
	p := raw.New(t, raw.Start(t, raw.NewServer(mcpserver.WithRevisions("2025-11-25", "2026-07-28"))).MCP)
	response := p.Post(raw.Request(1, "tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2025-06-18"}}`),
		"MCP-Protocol-Version", "2025-06-18", "Mcp-Method", "tools/list").Refused(400, -32022)
	var supported []string
	require.NoError(t, response.Get("error").Get("data").Get("supported").Decode(&supported))
	assert.ElementsMatch(t, []string{"2025-11-25", "2026-07-28"}, supported)
	assert.Equal(t, `"2025-06-18"`, raw.At(response, "error", "data", "requested"))
}

func TestAServerWithoutSessionsRefusesOlderClients(t *testing.T) {
	p := raw.New(t, raw.Start(t, raw.NewServer(mcpserver.WithRevisions("2026-07-28"))).MCP)
	p.Post(raw.Initialize("2025-11-25")).Refused(400, -32022)
	p.Post(raw.Request(1, "tools/list", "{}")).Refused(400, -32020)
	p.Do(http.MethodGet, nil, "Mcp-Session-Id", "abc").Refused(405, -32600)
}

func TestParamHeadersAreCheckedForToolsThatAreLookedUp(t *testing.T) {
	s := mcpserver.New(mcp.Implementation{Name: "g", Version: "1"}, mcpserver.WithToolLookup(raw.NewServer().Tool))
	mcpserver.Handle(s, mcp.MethodCallTool, func(context.Context, *mcpserver.Call, *mcp.CallToolRequestParams) (*mcp.CallToolResult, error) {
		return mcpserver.Text("ran"), nil
	})
	p := raw.New(t, raw.Start(t, &raw.Server{Server: s}).MCP)
	const params = `"name":"mirror","arguments":{"region":"us"}`
	p.Stateless("tools/call", "mirror", params, "Mcp-Param-Region", "eu").Refused(400, -32020)
	assert.Equal(t, "ran", raw.Text(p.Stateless("tools/call", "mirror", params, "Mcp-Param-Region", "us").Message()))
}
