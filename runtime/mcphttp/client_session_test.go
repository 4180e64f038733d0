package mcphttp_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

func TestClientStartsOneNewSessionForAllWaitingCalls(t *testing.T) {
	const calls = 20
	m := newMock(t, mcp.Revision20250326)
	c := m.connect()
	require.NoError(t, errors.Join(c.SetLevel(t.Context(), mcp.LoggingLevelInfo), c.Subscribe(t.Context(), "a:1")))
	var arrived, callers sync.WaitGroup
	arrived.Add(calls)
	m.on("tools/call", func(r mockRequest) {
		if r.session() != "s1" {
			r.result(mockDone)
			return
		}
		arrived.Done()
		arrived.Wait()
		r.write(404, "application/json", `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"no such session"}}`)
	})
	errs := make([]error, calls)
	for i := range calls {
		callers.Go(func() { errs[i] = callMockTool(t, c) })
	}
	callers.Wait()
	require.NoError(t, errors.Join(errs...))

	transcript := m.transcript(mockRequest.session)[6+calls:]
	require.Equal(t, []string{"initialize", "notifications/initialized s2", "GET s2", "logging/setLevel s2", "resources/subscribe s2", "tools/call s2"}, transcript[:6])
	require.Len(t, transcript, 5+calls)
}

func TestClientGivesUpOnAServerThatForgetsEverySession(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	c := m.connect(mcpclient.OnListRoots(nil))
	m.on("tools/call", mockStatus(404))
	require.ErrorIs(t, callMockTool(t, c), mcpclient.ErrSessionLost)
	require.Len(t, m.requests("tools/call"), 2)

	require.NoError(t, c.Ping(t.Context()))
	m.on("notifications/roots/list_changed", func(r mockRequest) {
		if r.session() == "s3" {
			r.w.WriteHeader(404)
		}
	})
	require.NoError(t, c.RootsChanged(t.Context()))
	require.Len(t, m.requests("notifications/roots/list_changed"), 2)
}

func mockLog(n int) string {
	return fmt.Sprintf(`data: {"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":%d}}`+"\n\n", n)
}

func collectLogs(logs chan<- string) mcpclient.CallOption {
	return mcpclient.OnLog(func(_ context.Context, m *mcp.LoggingMessageNotificationParams) { logs <- m.Data.String() })
}

func TestClientResumesACall(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithoutServerStream()))
	require.NoError(t, err)
	m.on("tools/call", func(r mockRequest) { r.stream("id: 1\nretry: 1\n" + mockLog(1) + "id: cut\ndata: {") })
	m.on("GET", func(r mockRequest) {
		switch len(m.requests("GET")) {
		case 1:
			r.w.WriteHeader(503)
		case 2:
			r.stream(": nothing yet\n\n")
		case 3:
			r.stream("id: 2\n" + mockLog(2))
		default:
			r.stream("data: " + m.requests("tools/call")[0].response(mockDone) + "\n\n")
		}
	})
	logs := make(chan string, 10)
	require.NoError(t, callMockTool(t, c, collectLogs(logs)))
	require.Len(t, logs, 2)
	require.Equal(t, []string{"tools/call", "GET 1", "GET 1", "GET 1", "GET 2"},
		m.transcript(func(r mockRequest) string { return r.Header.Get("Last-Event-ID") })[3:])
}

func TestClientDoesNotReplayACallWhoseSessionEnds(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	c := m.connect()
	m.on("tools/call", func(r mockRequest) { r.stream("id: 1\nretry: 1\n\n") })
	m.on("GET", func(r mockRequest) {
		r.write(404, "application/json", `{"jsonrpc":"2.0","error":{"code":-32001,"message":"no such session"}}`)
	})
	err := callMockTool(t, c)
	require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
	require.NotErrorAs(t, err, new(*jsonrpc.Error))
	require.Len(t, m.requests("tools/call"), 1)
}

func TestIdleClientKeepsItsStreamAndItsSession(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	m.on("ping", func(r mockRequest) {
		if r.session() == "s1" {
			r.w.WriteHeader(404)
			return
		}
		r.result("{}")
	})
	m.on("GET", func(r mockRequest) {
		switch {
		case r.session() == "s2":
			r.stream(mockLog(3))
			r.hold()
		case len(m.requests("GET")) == 1:
			r.stream("retry: 1\nid: a\n" + mockLog(1))
		case r.Header.Get("Last-Event-ID") == "a":
			r.stream("id: b\n" + mockLog(2))
		default:
			r.w.WriteHeader(404)
		}
	})
	logs := make(chan string, 10)
	m.connect(collectLogs(logs))
	require.Equal(t, []string{"1", "2", "3"}, []string{<-logs, <-logs, <-logs})
}

func TestClientTakesAResponseFromTheServersStream(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	responses := make(chan string, 1)
	m.on("GET", func(r mockRequest) {
		r.stream(":\n")
		for range 2 {
			r.stream("data: " + <-responses + "\n\n")
		}
		r.hold()
	})
	c := m.connect()
	for _, post := range []func(mockRequest){mockStatus(202), mockRequest.hold} {
		m.on("tools/call", func(r mockRequest) { responses <- r.response(mockDone); post(r) })
		require.NoError(t, callMockTool(t, c, mcpclient.WithTimeout(0)))
	}
}

func TestClientGivesAQuestionToTheCallWhoseStreamHadIt(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	answers := map[string]chan string{`"a"`: make(chan string, 1), `"b"`: make(chan string, 1)}
	var both, callers sync.WaitGroup
	both.Add(2)
	m.on("POST", func(r mockRequest) { answers[r.body.Get("id").String()] <- r.body.Get("result").String() })
	m.on("tools/call", func(r mockRequest) {
		both.Done()
		both.Wait()
		name := r.body.Get("params").Get("name").String()
		r.stream(`data: {"jsonrpc":"2.0","method":"roots/list","id":` + name + "}\n\n")
		r.stream("data: " + r.response(`{"content":[],"structuredContent":`+<-answers[name]+`}`) + "\n\n")
	})
	c := m.connect()
	for _, name := range []string{"a", "b"} {
		callers.Go(func() {
			result, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: name},
				mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
					return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: "file:///" + name}}}, nil
				}))
			if err != nil || !strings.Contains(result.StructuredContent.String(), "file:///"+name) {
				t.Errorf("call %s: %v, %v", name, result, err)
			}
		})
	}
	callers.Wait()
}

func TestLegacyEndpointIsUsedUnchanged(t *testing.T) {
	for endpoint, want := range map[string]string{
		"/messages?s=1":                  "/messages?s=1",
		"messages?s=1":                   "/team/a/messages?s=1",
		"../b%2Fc/?z=%7e&a=1+2&a&key=;x": "/team/b%2Fc/?z=%7e&a=1+2&a&key=;x",
		"ORIGIN//m?s=1":                  "//m?s=1",
	} {
		t.Run(endpoint, func(t *testing.T) {
			var m legacyMock
			m = newLegacyMock(t, func(string) string { return strings.Replace(endpoint, "ORIGIN", m.URL, 1) })
			require.NoError(t, callMockTool(t, m.connect()))
			const sse = " /team/a/sse?key=1"
			require.Equal(t, []string{
				"server/discover" + sse, "initialize" + sse, "GET" + sse,
				"initialize " + want, "notifications/initialized " + want, "tools/call " + want,
			}, m.transcript(func(r mockRequest) string { return r.RequestURI }))
		})
	}
}

func TestLegacyEndpointAtAnotherOrigin(t *testing.T) {
	var m legacyMock
	other := newMock(t, mcp.Revision20241105)
	other.on("initialize", func(r mockRequest) { m.answer(r, mockInitialized(mcp.Revision20241105)) })
	m = newLegacyMock(t, func(string) string { return other.URL + "/messages" })

	_, err := m.dial(mcphttp.NewTransport(m.URL + "/sse"))
	require.ErrorContains(t, err, "is at another origin")
	require.Empty(t, other.requests("*"))

	m = newLegacyMock(t, func(string) string { return other.URL + "/messages" })
	_, err = m.dial(mcphttp.NewTransport(m.URL+"/sse", mcphttp.WithLegacySSE(), mcphttp.WithEndpointOrigins(other.URL)))
	require.NoError(t, err)
	require.Len(t, m.requests("*"), 1, "only the GET")
}

func TestLegacyClientInitializesAfterReconnecting(t *testing.T) {
	m := newLegacyMock(t, mockEndpoint)
	reconnected := make(chan struct{})
	c := m.connect(mcpclient.OnReconnect(func() { close(reconnected) }))
	require.NoError(t, c.Subscribe(t.Context(), "a:1"))
	m.on("tools/call", func(mockRequest) { m.events <- "" })
	require.ErrorIs(t, callMockTool(t, c), mcpclient.ErrConnectionLost)
	<-reconnected
	require.NoError(t, c.Ping(t.Context()))
	require.Equal(t, []string{"tools/call s1", "GET", "initialize s2", "notifications/initialized s2", "resources/subscribe s2", "ping s2"},
		m.transcript(func(r mockRequest) string { return r.URL.Query().Get("s") })[6:])
}

func TestLegacyClientTakesALargeEvent(t *testing.T) {
	for limit, want := range map[int]error{2 << 20: nil, 1 << 20: jsonrpc.ErrTooLarge} {
		m := newLegacyMock(t, mockEndpoint)
		m.on("tools/call", func(r mockRequest) { m.answer(r, `{"content":[],"a":"`+strings.Repeat("x", 2_000_000)+`"}`) })
		c := m.connect(mcpclient.WithMaxMessageBytes(limit))
		require.ErrorIs(t, callMockTool(t, c), want)
		require.NoError(t, c.Ping(t.Context()))
	}
}

func TestLegacyServerThatStreamsOnAnyMethod(t *testing.T) {
	m := newLegacyMock(t, mockEndpoint)
	stream := func(r mockRequest) { r.stream("event: endpoint\ndata: /unused\n\n"); r.hold() }
	m.on("server/discover", stream)
	m.on("initialize", func(r mockRequest) {
		if r.URL.Path == "/messages" {
			m.answer(r, mockInitialized(mcp.Revision20241105))
		} else {
			stream(r)
		}
	})
	require.NoError(t, callMockTool(t, m.connect()))
}

func TestClientSaysWhyAServerIsNotMCP(t *testing.T) {
	m := newMock(t, mcp.Revision20251125)
	m.on("initialize", func(r mockRequest) { http.NotFound(r.w, r.Request) })
	m.on("GET", func(r mockRequest) { r.write(200, "text/html", "<html>") })
	_, err := m.dial(mcphttp.NewTransport(m.URL))
	require.ErrorContains(t, err, "404 page not found")
	require.ErrorContains(t, err, "did not answer the GET with an event stream")

	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}
	_, err = m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(&http.Client{Transport: &http.Transport{DialContext: refuse}})))
	require.ErrorIs(t, err, mcpclient.ErrUnavailable)
	require.ErrorContains(t, err, "connection refused")
}
