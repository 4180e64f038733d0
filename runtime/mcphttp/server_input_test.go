package mcphttp_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestBadInputGetsItsErrorAndTheNextRequestIsServed(t *testing.T) {
	s, anonymous := startFixture(t)
	p := anonymous.Open("2025-11-25")
	legacy, stream := anonymous.At(s.SSE).OpenLegacy()
	for _, c := range []struct {
		name, body string
		code       int
		id         string
	}{
		{"empty", "", -32700, ""},
		{"not JSON", "hello", -32700, ""},
		{"truncated", `{"jsonrpc":"2.0","id":4,"method":"pi`, -32700, "4"},
		{"two messages", rawPing + rawPing, -32700, "9"},
		{"not an object", "5", -32600, ""},
		{"wrong id type", `{"jsonrpc":"2.0","id":true,"method":"ping"}`, -32600, ""},
		{"null id", `{"jsonrpc":"2.0","id":null,"method":"ping"}`, -32600, ""},
		{"duplicate method", `{"jsonrpc":"2.0","id":"d","method":"ping","method":"tools/list"}`, -32600, `"d"`},
		{"wrong version", `{"jsonrpc":"1.0","id":4,"method":"ping"}`, -32600, "4"},
		{"deep", raw.Request(4, "ping", `{"a":`+strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)+"}"), -32600, "4"},
		{"result and error", `{"jsonrpc":"2.0","id":4,"result":{},"error":{"code":1,"message":""}}`, -32600, ""},
	} {
		t.Log(c.name)
		assert.Equal(t, c.id, raw.At(p.Post(c.body).Refused(400, c.code), "id"), c.name)
		assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
		assert.Equal(t, c.id, raw.At(legacy.Post(c.body).Refused(400, c.code), "id"), c.name)
		legacy.Post(rawPing).Accepted()
		assert.JSONEq(t, rawPong, stream.Message().String())
	}
}

type endlessLetters struct{}

func (endlessLetters) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestOversizedMessageIsRefusedWithoutBeingHeld(t *testing.T) {
	_, p := startFixture(t, mcphttp.WithMaxMessageBytes(1<<20))
	p = p.Open("2025-11-25")
	const head, tail = `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo","arguments":{"text":"`, `"}},"id":4}`
	fits := strings.Repeat("x", 1<<20-len(head+tail))
	assert.Equal(t, len(fits), len(raw.Text(p.Post(head+fits+tail).Message())))
	response := p.Post(head+fits+"x"+tail).Refused(413, -32600)
	assert.Equal(t, "4", raw.At(response, "id"))
	assert.Contains(t, raw.At(response, "error", "message"), "1048576 bytes")

	if testing.Short() {
		t.Skip("100 MB is too long for -short")
	}
	h := mcphttp.NewHandler(raw.NewServer().Server, mcphttp.WithMaxMessageBytes(1<<20))
	defer h.Shutdown(t.Context()) //nolint:errcheck // nothing is in flight
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/",
		io.MultiReader(strings.NewReader(head), io.LimitReader(endlessLetters{}, 100e6), strings.NewReader(tail))))
	runtime.ReadMemStats(&after)
	assert.Equal(t, http.StatusRequestEntityTooLarge, w.Code)
	assert.Contains(t, w.Body.String(), `"id":4`)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
	assert.JSONEq(t, rawPong, p.Post(rawPing).Rest())
}

func TestMediaTypes(t *testing.T) {
	s, p := startFixture(t)
	for _, contentType := range []string{"application/json;charset=UTF-8", "APPLICATION/json", " application/json ; x=y", ""} {
		assert.NotEmpty(t, raw.At(p.Post(raw.Initialize("2025-11-25"), "Content-Type", contentType).Message(), "result"), contentType)
	}
	p = p.Open("2025-11-25")
	assert.Equal(t, "9", raw.At(p.Post(rawPing, "Content-Type", "text/plain").Refused(415, -32600), "id"))
	p.Post(rawPing, "Content-Encoding", "gzip").Refused(415, -32600)
	assert.JSONEq(t, rawPong, p.Post("\xef\xbb\xbf"+rawPing+"\r\n").Rest())

	for accept, want := range map[string]string{
		"":                  "application/json",
		"*/*":               "application/json",
		"application/json":  "application/json",
		"Text/Event-Stream": "text/event-stream",
		"application/json;q=0, text/event-stream;q=0.5": "text/event-stream",
	} {
		r := p.Post(rawPing, "Accept", accept)
		assert.Equal(t, want, r.Header.Get("Content-Type"), accept)
		assert.JSONEq(t, rawPong, r.Message().String())
	}
	p.Post(rawPing, "Accept", "text/html").Refused(406, -32600)
	p.Do(http.MethodGet, nil, "Accept", "application/json").Refused(406, -32600)

	s.Proceed <- struct{}{}
	assert.Equal(t, "done", raw.Text(p.Post(raw.Call(1, "steps", `{"count":1,"close":true}`), "Accept", "application/json").Message()))
	assert.Contains(t, p.Post(raw.Call(1, "ask", "{}"), "Accept", "application/json").Rest(), "no stream")
}

func TestStatelessRequests(t *testing.T) {
	s, p := startFixture(t)
	r := p.Stateless("tools/call", "echo", `"name":"echo","arguments":{"text":"hi"}`, "Mcp-Session-Id", "ignored")
	assert.Equal(t, "hi", raw.Text(r.Message()))
	assert.Empty(t, r.Header.Get("Mcp-Session-Id"))
	p.Stateless("ping", "", "").Refused(404, -32601)
	p.Stateless("tools/call", "none", `"name":"none"`).Refused(200, -32602)
	p.Post(raw.Request(1, "tools/list", "{}"), "MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/list").Refused(400, -32602)
	unsupported := p.Post(raw.Request(1, "tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}`),
		"MCP-Protocol-Version", "2099-01-01").Refused(400, -32022)
	assert.Contains(t, raw.At(unsupported, "error", "data", "supported"), "2026-07-28")
	p.Post(raw.Cancel(1), "MCP-Protocol-Version", "2026-07-28").Accepted()
	p.Post(rawPong, "MCP-Protocol-Version", "2026-07-28").Refused(400, -32600)

	listen := p.Stateless("subscriptions/listen", "", `"notifications":{"toolsListChanged":true}`)
	assert.Contains(t, listen.Event().Data, "acknowledged")
	s.RemoveTool("echo")
	assert.Contains(t, listen.Event().Data, "tools/list_changed")
	assert.Empty(t, listen.LastID)
}

func TestDisconnectCancelsAStatelessRequest(t *testing.T) {
	s, p := startFixture(t)
	call := p.Post(raw.Request(1, "tools/call", `{"name":"steps","arguments":{"count":1},"_meta":{"io.modelcontextprotocol/logLevel":"info",`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`),
		"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "steps")
	call.Logs(1, 1)
	require.NoError(t, call.Body.Close())
	assert.ErrorIs(t, raw.Receive(t, s.Ended), context.Canceled)
}

func TestStatelessRequestIsAnsweredUnlessItsClientHasGone(t *testing.T) {
	s := raw.Start(t, raw.NewServer())
	post := func(ctx context.Context) string {
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(raw.Request(1, "tools/call",
			`{"name":"steps","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`)))
		r.Header = http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"steps"}}
		w := httptest.NewRecorder()
		s.Handler.ServeHTTP(w, r)
		return w.Body.String()
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Empty(t, post(gone))
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	assert.Contains(t, post(late), "deadline exceeded", "middleware's deadline is no disconnect")
}

func TestHeadersMustMirrorTheBody(t *testing.T) {
	_, p := startFixture(t)
	session := p.Open("2025-11-25").Session
	for _, c := range []struct {
		arguments string
		header    []string
		ok        bool
	}{
		{`{}`, nil, true},
		{`{}`, []string{"MCP-Protocol-Version", ""}, false},
		{`{}`, []string{"MCP-Protocol-Version", "2025-11-25", "Mcp-Session-Id", session}, false},
		{`{}`, []string{"Mcp-Method", ""}, false},
		{`{}`, []string{"Mcp-Method", "TOOLS/CALL"}, false},
		{`{}`, []string{"Mcp-Name", ""}, false},
		{`{}`, []string{"Mcp-Name", "echo"}, false},
		{`{}`, []string{"Mcp-Name", "=?base64?bWlycm9y?="}, true},
		{`{}`, []string{"Mcp-Param-Region", "eu"}, false},
		{`{}`, []string{"Mcp-Param-Unknown", "x"}, true},
		{`{"region":null}`, nil, true},
		{`{"region":"eu"}`, nil, false},
		{`{"region":"eu"}`, []string{"mcp-param-REGION", "eu"}, true},
		{`{"region":"eu"}`, []string{"Mcp-Param-Region", "us"}, false},
		{`{"region":"é"}`, []string{"Mcp-Param-Region", "é"}, false},
		{`{"region":"é"}`, []string{"Mcp-Param-Region", "=?base64?w6k=?="}, true},
		{`{"region":"é"}`, []string{"Mcp-Param-Region", "=?base64?w6k?="}, false},
		{`{"page":{"n":4.2e1}}`, []string{"Mcp-Param-N", "42"}, true},
		{`{"page":{"n":42}}`, []string{"Mcp-Param-N", "42.0"}, true},
		{`{"page":{"n":42}}`, []string{"Mcp-Param-N", "43"}, false},
	} {
		t.Log(c.arguments, c.header)
		r := p.Stateless("tools/call", "mirror", `"name":"mirror","arguments":`+c.arguments, c.header...)
		if c.ok {
			assert.Equal(t, "mirrored", raw.Text(r.Message()))
		} else {
			assert.Equal(t, "1", raw.At(r.Refused(400, -32020), "id"))
		}
	}
}

func TestHostAndOrigin(t *testing.T) {
	hosts, origins := mcphttp.WithAllowedHosts("MCP.example.com"), mcphttp.WithAllowedOrigins("https://app.example.com/")
	none := mcphttp.WithAllowedOrigins()
	for _, c := range []struct {
		option       mcphttp.HandlerOption
		loopback     bool
		host, origin string
		allowed      bool
		cors         string
	}{
		{none, true, "localhost:80", "", true, ""},
		{none, true, "[::1]:80", "http://[::1]:80", true, ""},
		{none, true, "evil.example", "", false, ""},
		{none, true, "localhost.evil.example", "", false, ""},
		{none, true, "localhost:80", "http://localhost:81", false, ""},
		{none, true, "localhost", "null", false, ""},
		{none, false, "mcp.example.com", "", true, ""},
		{none, false, "evil.example", "http://evil.example", false, ""},
		{hosts, true, "mcp.example.com:8443", "https://mcp.example.com:8443", true, ""},
		{hosts, false, "evil.example", "", false, ""},
		{mcphttp.WithAllowedHosts("*"), true, "any.example", "", true, ""},
		{mcphttp.WithAllowedHosts("*"), true, "evil.example", "http://evil.example", false, ""},
		{origins, true, "localhost", "https://app.example.com", true, "https://app.example.com"},
		{origins, true, "localhost", "http://app.example.com", false, ""},
		{origins, true, "localhost", "https://app.example.com.evil.example", false, ""},
		{mcphttp.WithAllowedOrigins("*"), true, "localhost", "https://any.example", true, "*"},
	} {
		h := mcphttp.NewHandler(raw.NewServer().Server, c.option)
		for _, endpoint := range []http.Handler{h, h.SSE()} {
			local := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}
			if c.loopback {
				local.IP = net.IPv6loopback
			}
			r := httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, local),
				http.MethodPost, "/", strings.NewReader(rawPing))
			r.Host = c.host
			r.Header.Set("Origin", c.origin)
			w := httptest.NewRecorder()
			endpoint.ServeHTTP(w, r)
			assert.Equal(t, c.allowed, w.Code != http.StatusForbidden, "%+v", c)
			assert.Equal(t, c.cors, w.Header().Get("Access-Control-Allow-Origin"), "%+v", c)
			assert.Equal(t, c.cors != "" && c.cors != "*", w.Header().Get("Access-Control-Allow-Credentials") == "true")
		}
		require.NoError(t, h.Shutdown(t.Context()))
	}
}

func TestPreflightNeedsNoCredentials(t *testing.T) {
	const origin = "https://app.example.com"
	_, p := startFixture(t, mcphttp.WithAllowedOrigins(origin), mcphttp.WithAuthentication(func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	}))
	r := p.Do(http.MethodOptions, nil, "Origin", origin, "Access-Control-Request-Headers", "authorization, mcp-param-region")
	assert.Equal(t, http.StatusNoContent, r.StatusCode)
	assert.Equal(t, "authorization, mcp-param-region", r.Header.Get("Access-Control-Allow-Headers"))
	assert.Equal(t, "GET, POST, DELETE", r.Header.Get("Access-Control-Allow-Methods"))
	r = p.Post(rawPing, "Origin", origin)
	assert.Equal(t, http.StatusUnauthorized, r.StatusCode)
	assert.Equal(t, "Mcp-Session-Id, WWW-Authenticate, Retry-After", r.Header.Get("Access-Control-Expose-Headers"))
	p.Post(rawPing, "Host", "evil.example").Refused(403, -32600)
}

func TestServerWithoutStatelessRevisionsLetsClientsFallBack(t *testing.T) {
	p := raw.New(t, raw.Start(t, raw.NewServer(mcpserver.WithRevisions("2025-06-18"))).MCP)
	assert.Contains(t, p.Stateless("server/discover", "", "").Refused(400, -32600).String(), "2025-06-18")
	response := p.Post(raw.Initialize("2025-11-25"), "MCP-Protocol-Version", "2025-11-25").Message()
	assert.Equal(t, `"2025-06-18"`, raw.At(response, "result", "protocolVersion"))
}

func TestALongIDIsRefusedInASession(t *testing.T) {
	_, p := startFixture(t)
	p = p.Open("2025-03-26")
	ping := func(n int) string { return `{"jsonrpc":"2.0","id":"` + strings.Repeat("x", n) + `","method":"ping"}` }
	assert.Equal(t, "{}", p.Post(ping(1022)).Message().Get("result").String())
	p.Post(ping(1023)).Refused(400, -32600)
	p.Post("["+ping(1023)+"]").Refused(400, -32600)
	p.Post("["+strings.Repeat(ping(1000)+",", 70)+ping(1)+"]").Refused(400, -32600)
}

func TestALimitMustBePositive(t *testing.T) {
	assert.PanicsWithValue(t, "mcphttp: WithMaxSessions needs a positive limit, and has 0", func() {
		mcphttp.NewHandler(raw.NewServer().Server, mcphttp.WithMaxSessions(0))
	})
}
