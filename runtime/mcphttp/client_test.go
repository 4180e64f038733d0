package mcphttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestClientSessionHeaders(t *testing.T) {
	m := newMock(t, mcp.Revision20250618)
	c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(nil), mcphttp.WithHeader("X-Key", "k"), mcphttp.WithHeader("Accept", "text/html")))
	require.NoError(t, err)
	require.NoError(t, callMockTool(t, c))
	require.NoError(t, c.Close())
	require.Equal(t, []string{
		"server/discover k " + string(slices.Max(mcp.Revisions())), "initialize k", "notifications/initialized k 2025-06-18 s1",
		"GET k 2025-06-18 s1", "tools/call k 2025-06-18 s1", "DELETE k 2025-06-18 s1",
	}, m.transcript(func(r mockRequest) string {
		return r.Header.Get("X-Key") + " " + r.Header.Get("Mcp-Protocol-Version") + " " + r.session()
	}))
	call := m.requests("tools/call")[0]
	require.Equal(t, []string{"application/json"}, call.Header["Content-Type"])
	require.Equal(t, []string{"application/json, text/event-stream"}, call.Header["Accept"])
	require.Equal(t, []string{"text/event-stream"}, m.requests("GET")[0].Header["Accept"])
}

func TestClientFallsBackWhateverTheProbeMeets(t *testing.T) {
	for name, probe := range map[string]func(mockRequest){
		"403":  mockStatus(403),
		"404":  mockStatus(404),
		"500":  mockStatus(500),
		"202":  mockStatus(202),
		"page": func(r mockRequest) { r.write(200, "text/html", "<html>") },
		"error": func(r mockRequest) {
			r.write(400, "application/json", `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"no session"}}`)
		},
		"reset":   func(mockRequest) { panic(http.ErrAbortHandler) },
		"silence": mockRequest.hold,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, mcp.Revision20250326)
			m.on("server/discover", probe)
			require.Equal(t, mcp.Revision20250326, m.connect(mcpclient.WithProbeTimeout(200*time.Millisecond)).Revision())
		})
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestClientThatIsTurnedAwayTriesOnce(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	m.on("server/discover", func(r mockRequest) {
		r.w.Header().Set("WWW-Authenticate", "Bearer")
		r.write(401, "text/plain", "log in\n")
	})
	_, err := m.dial(mcphttp.NewTransport(m.URL))
	require.EqualError(t, err, "connecting: server/discover: HTTP status 401 Unauthorized: `log in`")
	var status *mcphttp.StatusError
	require.ErrorAs(t, err, &status)
	require.Equal(t, "Bearer", status.Header.Get("WWW-Authenticate"))
	require.Len(t, m.requests("*"), 1)

	denied, tries := errors.New("the user said no"), 0
	_, err = m.dial(mcphttp.NewTransport(m.URL+"?token=secret", mcphttp.WithHTTPClient(&http.Client{
		Transport: roundTripFunc(func(*http.Request) (*http.Response, error) { tries++; return nil, denied }),
	})))
	require.ErrorIs(t, err, denied)
	require.ErrorIs(t, err, mcpclient.ErrUnavailable)
	require.NotContains(t, err.Error(), "secret")
	require.Equal(t, 1, tries)
}

func TestClientWaitsForALogin(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	const probeTimeout = 200 * time.Millisecond
	c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(&http.Client{
		Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			defer mcpclient.PauseTimeout(r.Context())()
			time.Sleep(2 * probeTimeout)
			return m.Client().Transport.RoundTrip(r)
		}),
	})), mcpclient.WithProbeTimeout(probeTimeout))
	require.NoError(t, err)
	require.Equal(t, mcp.Revision20260728, c.Revision())
}

func TestClientRefusesBadArguments(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	for want, transport := range map[string]*mcphttp.Transport{
		"must start with http://": mcphttp.NewTransport("localhost/mcp"),
		"invalid port":            mcphttp.NewTransport("http://127.0.0.1:x"),
		`the header "X-A"`:        mcphttp.NewTransport(m.URL, mcphttp.WithHeader("X-A", "1\r\nX-B: 2")),
		`the URL "any"`:           mcphttp.NewTransport(m.URL, mcphttp.WithEndpointOrigins("any")),
	} {
		_, err := m.dial(transport)
		require.ErrorContains(t, err, want)
	}
	require.Empty(t, m.requests("*"))
}

func TestClientReturnsAnErrorThatHasNoID(t *testing.T) {
	for _, rev := range []mcp.Revision{mcp.Revision20241105, mcp.Revision20251125, mcp.Revision20260728} {
		t.Run(string(rev), func(t *testing.T) {
			var m *mockServer
			var c *mcpclient.Client
			if rev == mcp.Revision20241105 {
				legacy := newLegacyMock(t, mockEndpoint)
				m, c = legacy.mockServer, legacy.connect()
			} else {
				m = newMock(t, rev)
				c = m.connect()
			}
			for _, id := range []string{`"id":null,`, ``, `"id":"server-error",`} {
				body := `{"jsonrpc":"2.0",` + id + `"error":{"code":-32000,"message":"quota used up","data":7}}`
				for _, status := range []int{200, 400, 500} {
					for media, text := range map[string]string{"application/json": body, "text/event-stream": "data: " + body + "\n\n"} {
						m.on("tools/call", func(r mockRequest) { r.write(status, media, text) })
						var got *jsonrpc.Error
						require.ErrorAs(t, callMockTool(t, c), &got, "%d %s", status, text)
						require.Equal(t, "quota used up 7", got.Message+" "+got.Data.String())
					}
				}
			}
			require.NoError(t, c.Ping(t.Context()))
			require.LessOrEqual(t, len(m.requests("notifications/initialized")), 1, "the connection should have lived")
		})
	}
}

func TestClientFailsACallThatIsNotAnswered(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	c := m.connect(mcpclient.WithMaxMessageBytes(10_000))
	long := `{"content":[],"a":"` + strings.Repeat("x", 10_000) + `"}`
	for want, fault := range map[string]struct {
		kind   error
		answer func(mockRequest)
	}{
		"but the peer answered with id": {jsonrpc.ErrInvalidResponse, func(r mockRequest) {
			r.stream(fmt.Sprintf("data: {\"jsonrpc\":\"2.0\",\"id\":\"%s\",\"result\":{}}\n\n", r.body.Get("id")))
			r.hold()
		}},
		`"id":999`:       {jsonrpc.ErrInvalidResponse, func(r mockRequest) { r.write(200, "application/json", `{"jsonrpc":"2.0","id":999,"result":{}}`) }},
		"<html>":         {jsonrpc.ErrInvalidResponse, func(r mockRequest) { r.write(200, "text/html", "<html>") }},
		"status 202":     {jsonrpc.ErrInvalidResponse, mockStatus(202)},
		"503":            {mcpclient.ErrUnavailable, mockStatus(503)},
		"10000 bytes":    {jsonrpc.ErrTooLarge, func(r mockRequest) { r.result(long) }},
		"of 10000 bytes": {jsonrpc.ErrTooLarge, func(r mockRequest) { r.stream("data: " + long); r.hold() }},
		"stream ended":   {mcpclient.ErrConnectionLost, func(r mockRequest) { r.stream(": bye\n\n") }},
		"POST":           {mcpclient.ErrConnectionLost, func(mockRequest) { panic(http.ErrAbortHandler) }},
	} {
		before := len(m.requests("tools/call"))
		m.on("tools/call", fault.answer)
		err := callMockTool(t, c)
		require.ErrorIs(t, err, fault.kind)
		require.ErrorContains(t, err, want)
		require.Len(t, m.requests("tools/call"), before+1, "it may have run, so it must not be sent again")
		require.NoError(t, c.Ping(t.Context()))
	}
}

func TestClientAcceptsHarmlessVariation(t *testing.T) {
	for name, route := range map[string]struct {
		method string
		handle func(mockRequest)
	}{
		"notification 204":    {"notifications/initialized", mockStatus(204)},
		"notification null":   {"notifications/initialized", func(r mockRequest) { r.write(200, "application/json", "null") }},
		"notification empty":  {"notifications/initialized", func(r mockRequest) { r.write(200, "application/json", "") }},
		"notification stream": {"notifications/initialized", func(r mockRequest) { r.stream(":\n"); r.hold() }},
		"GET 400":             {"GET", mockStatus(400)},
		"GET 404":             {"GET", mockStatus(404)},
		"GET 406":             {"GET", mockStatus(406)},
		"GET page":            {"GET", func(r mockRequest) { r.write(200, "text/html", "<html>") }},
		"GET without headers": {"GET", mockRequest.hold},
		"DELETE 405":          {"DELETE", mockStatus(405)},
		"JSON as text":        {"tools/call", func(r mockRequest) { r.write(200, "text/plain", "\ufeff"+r.response(mockDone)) }},
		"primed stream": {"tools/call", func(r mockRequest) {
			r.stream("id: p0\nretry: 500\ndata:\n\nid: p1\ndata: " + r.response(mockDone) + "\n\n")
		}},
		"comments": {"tools/call", func(r mockRequest) {
			r.stream(": still here\n\nevent: message\n: mid-event\ndata: " + r.response(mockDone) + "\n\n")
		}},
		"several data lines": {"tools/call", func(r mockRequest) {
			r.stream("data: " + strings.ReplaceAll(r.response(mockDone), ",", ",\r\ndata:") + "\r\n\r\n")
		}},
		"stream left open": {"tools/call", func(r mockRequest) { r.stream("data: " + r.response(mockDone) + "\n\n"); r.hold() }},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, mcp.Revision20251125)
			m.on(route.method, route.handle)
			require.NoError(t, callMockTool(t, m.connect()))
			require.Len(t, m.requests("initialize"), 1)
		})
	}
}

func TestClientRedirects(t *testing.T) {
	m, other := newMock(t, mcp.Revision20251125), newMock(t, mcp.Revision20251125)
	c := m.connect()
	redirect := func(status int, to string) error {
		m.on("tools/call", func(r mockRequest) {
			if r.URL.Path == "/mcp" {
				http.Redirect(r.w, r.Request, to, status)
			} else if r.session() == "s1" {
				r.result(mockDone)
			}
		})
		return callMockTool(t, c)
	}
	require.NoError(t, redirect(307, "/mcp/"))
	require.NoError(t, redirect(308, "/mcp/"))
	require.ErrorContains(t, redirect(301, "/mcp/"), "status 301, which would turn the POST into a GET; connect to "+m.URL+"/mcp/")
	require.ErrorContains(t, redirect(307, "/mcp"), "10 redirects")
	err := redirect(307, other.URL)
	require.ErrorContains(t, err, "another origin")
	require.ErrorIs(t, err, mcpclient.ErrUnavailable)
	require.Empty(t, other.requests("*"))
}

func TestClientMirrorsArgumentsInHeaders(t *testing.T) {
	const schema = `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`
	m := newMock(t, mcp.Revision20260728)
	m.on("tools/list", func(r mockRequest) {
		r.result(`{"tools":[{"name":"bad","inputSchema":{"type":"object","x-mcp-header":"A"}},{"name":"größe","inputSchema":` + schema + `}]}`)
	})
	m.on("tools/call", func(r mockRequest) {
		if r.Header.Get("Mcp-Param-Region") == "" {
			r.write(400, "application/json", `{"jsonrpc":"2.0","error":{"code":-32020,"message":"no header"}}`)
			return
		}
		r.result(mockDone)
	})
	c, arguments := m.connect(), wire.MustRaw(`{"region":"a\r\nb"}`)
	_, err := mcpclient.CallTool(t.Context(), c, tool.Unchecked(mcp.Tool{Name: "typed", InputSchema: wire.MustRaw(schema)}), arguments)
	require.NoError(t, err)
	_, err = c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "größe", Arguments: arguments})
	require.NoError(t, err)
	require.ErrorIs(t, callMockTool(t, c), &jsonrpc.Error{Code: jsonrpc.CodeHeaderMismatch})
	_, err = c.CallRaw(t.Context(), "tasks/get", wire.Raw{}, mcpclient.WithRoutingName("task-1"))
	require.NoError(t, err)

	const name, region = "=?base64?Z3LDtsOfZQ==?=", "=?base64?YQ0KYg==?="
	require.Equal(t, []string{
		"server/discover", "tools/call typed " + region,
		"tools/call " + name, "tools/list", "tools/call " + name + " " + region,
		"tools/call t", "tools/list", "tasks/get task-1",
	}, m.transcript(func(r mockRequest) string {
		require.Equal(t, r.route, r.Header.Get("Mcp-Method"))
		return r.Header.Get("Mcp-Name") + " " + r.Header.Get("Mcp-Param-Region")
	}))
	page, err := c.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, page.Tools, 1)
}

func TestClientMirrorsEachKindOfValue(t *testing.T) {
	typed := tool.Unchecked(mcp.Tool{Name: "t", InputSchema: wire.MustRaw(`{"type":"object","properties":{"in":{"properties":{
		"v":{"type":["string","integer","boolean","null"],"x-mcp-header":"V"}}}}}`)})
	m := newMock(t, mcp.Revision20260728)
	c := m.connect(mcpclient.WithRevision(mcp.Revision20260728))
	for i, row := range [][]string{
		{`{"v":-7}`, "-7"}, {`{"v":4.2e1}`, "42"}, {`{"v":false}`, "false"}, {`{"v":""}`, ""},
		{`{"v":"=?base64?x?="}`, "=?base64?PT9iYXNlNjQ/eD89?="}, {`{"v":null}`}, {`{}`},
	} {
		_, err := mcpclient.CallTool(t.Context(), c, typed, wire.MustRaw(`{"in":`+row[0]+`}`))
		require.NoError(t, err)
		require.ElementsMatch(t, row[1:], m.requests("tools/call")[i].Header["Mcp-Param-V"], row[0])
	}

	// The mock's answer fits neither method, and only the requests matter.
	_, _ = c.ReadResource(t.Context(), &mcp.ReadResourceRequestParams{URI: "a:b"})
	_, _ = c.GetPrompt(t.Context(), &mcp.GetPromptRequestParams{Name: "p"})
	require.Equal(t, "a:b", m.requests("resources/read")[0].Header.Get("Mcp-Name"))
	require.Equal(t, "p", m.requests("prompts/get")[0].Header.Get("Mcp-Name"))
	for _, r := range m.requests("*") {
		require.Equal(t, "2026-07-28", r.Header.Get("Mcp-Protocol-Version"))
	}
}

func TestClientCancels(t *testing.T) {
	for rev, notices := range map[mcp.Revision]int{mcp.Revision20251125: 1, mcp.Revision20260728: 0} {
		m := newMock(t, rev)
		ctx, cancel := context.WithCancel(t.Context())
		heard := make(chan struct{}, 2)
		m.on("tools/call", func(r mockRequest) { cancel(); r.hold(); heard <- struct{}{} })
		m.on("notifications/cancelled", func(mockRequest) { heard <- struct{}{} })
		c := m.connect()
		_, err := c.CallTool(ctx, nil)
		require.ErrorIs(t, err, context.Canceled)
		for range 1 + notices {
			<-heard
		}
		require.NoError(t, c.Ping(t.Context()))
		require.Len(t, m.requests("notifications/cancelled"), notices)
	}
}

func TestStatelessClientRecovery(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	var lists atomic.Int32
	m.on("tools/list", func(r mockRequest) {
		if lists.Add(1) == 1 {
			r.stream("id: 1\n\n")
			return
		}
		r.result(`{"tools":[]}`)
	})
	m.on("tools/call", func(r mockRequest) {
		r.write(404, "application/json", `{"jsonrpc":"2.0","error":{"code":-32601,"message":"no such method"}}`)
	})
	c := m.connect()
	_, err := c.ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.ErrorIs(t, callMockTool(t, c), &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound})
	require.NoError(t, c.Close())
	require.Equal(t, []string{"server/discover", "tools/list", "tools/list", "tools/call"}, m.transcript(mockRequest.session))
}
