package mcphttp_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const mockDone = `{"content":[{"type":"text","text":"done"}]}`

// mockServer is a server on the raw wire, for testing the client. Its routes are
// keyed by JSON-RPC method, or by HTTP method where there is none.
type mockServer struct {
	*httptest.Server
	t *testing.T

	mu       sync.Mutex
	routes   map[string]func(mockRequest)
	seen     []mockRequest
	sessions int
}

type mockRequest struct {
	*http.Request
	w     http.ResponseWriter
	route string
	body  wire.Raw
}

// newMock starts a Streamable HTTP server of the revision that answers any other
// request with mockDone.
func newMock(t *testing.T, rev mcp.Revision) *mockServer {
	m := &mockServer{t: t, routes: map[string]func(mockRequest){}}
	m.on("GET", mockStatus(http.StatusMethodNotAllowed))
	if rev == mcp.Revision20260728 {
		m.on("server/discover", func(r mockRequest) { r.result(`{"supportedVersions":["2026-07-28"],"capabilities":{}}`) })
	} else {
		m.on("server/discover", mockStatus(http.StatusBadRequest))
		m.on("initialize", func(r mockRequest) {
			r.w.Header().Set("Mcp-Session-Id", m.newSession())
			r.result(mockInitialized(rev))
		})
	}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func mockInitialized(rev mcp.Revision) string {
	return `{"protocolVersion":"` + string(rev) + `","capabilities":{},"serverInfo":{"name":"mock","version":"1"}}`
}

func mockStatus(code int) func(mockRequest) { return func(r mockRequest) { r.w.WriteHeader(code) } }

func (m *mockServer) newSession() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions++
	return fmt.Sprint("s", m.sessions)
}

// on sets a route; "*" takes what has no other.
func (m *mockServer) on(route string, handle func(mockRequest)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.routes[route] = handle
}

func (m *mockServer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	data, _ := io.ReadAll(req.Body)
	r := mockRequest{Request: req, w: w, route: req.Method}
	r.body, _ = wire.ParseRaw(data)
	if method, ok := r.body.Get("method").Text(); ok {
		r.route = method
	}
	m.mu.Lock()
	m.seen = append(m.seen, r)
	handle := m.routes[r.route]
	if handle == nil {
		handle = m.routes["*"]
	}
	m.mu.Unlock()
	switch {
	case handle != nil:
		handle(r)
	case r.isCall():
		r.result(mockDone)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

func (m *mockServer) requests(route string) []mockRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.seen), func(r mockRequest) bool { return route != "*" && r.route != route })
}

// transcript lists the requests so far, each with what detail says about it.
func (m *mockServer) transcript(detail func(mockRequest) string) (lines []string) {
	for _, r := range m.requests("*") {
		lines = append(lines, strings.TrimSpace(r.route+" "+detail(r)))
	}
	return lines
}

func (m *mockServer) dial(transport mcpclient.Transport, opts ...mcpclient.Option) (*mcpclient.Client, error) {
	c, err := mcpclient.Connect(m.t.Context(), transport, mcp.Implementation{Name: "test", Version: "1"},
		append(opts, mcpclient.WithLogger(slog.New(slog.DiscardHandler)))...)
	if err == nil {
		m.t.Cleanup(func() { require.NoError(m.t, c.Close()) })
	}
	return c, err
}

func (m *mockServer) connect(opts ...mcpclient.Option) *mcpclient.Client {
	m.t.Helper()
	c, err := m.dial(mcphttp.NewTransport(m.URL+"/mcp"), opts...)
	require.NoError(m.t, err)
	return c
}

func (r mockRequest) isCall() bool {
	return !r.body.Get("id").IsZero() && !r.body.Get("method").IsZero()
}

func (r mockRequest) session() string { return r.Header.Get("Mcp-Session-Id") }

func (r mockRequest) response(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.body.Get("id"), result)
}

func (r mockRequest) write(status int, contentType, body string) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.WriteHeader(status)
	_, _ = io.WriteString(r.w, body)
}

func (r mockRequest) result(result string) {
	r.write(http.StatusOK, "Application/JSON; charset=UTF-8", r.response(result))
}

// stream sends a piece of an event stream, in writes of 4 KiB.
func (r mockRequest) stream(text string) {
	r.w.Header().Set("Content-Type", "TEXT/event-stream; charset=utf-8")
	for piece := range slices.Chunk([]byte(text), 4<<10) {
		_, _ = r.w.Write(piece)
		r.w.(http.Flusher).Flush()
	}
}

func (r mockRequest) hold() { <-r.Context().Done() }

// legacyMock is a server of the HTTP+SSE transport, whose stream names endpoint.
type legacyMock struct {
	*mockServer
	events chan string // "" ends the stream
}

func newLegacyMock(t *testing.T, endpoint func(session string) string) legacyMock {
	m := legacyMock{newMock(t, mcp.Revision20241105), make(chan string)}
	m.on("GET", func(r mockRequest) {
		r.stream("event: endpoint\ndata: " + endpoint(m.newSession()) + "\n\n")
		for {
			select {
			case <-r.Context().Done():
				return
			case data := <-m.events:
				if data == "" {
					return
				}
				r.stream("event: message\ndata: " + data + "\n\n")
			}
		}
	})
	m.on("initialize", func(r mockRequest) {
		if strings.HasSuffix(r.URL.Path, "/sse") {
			r.w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		m.answer(r, mockInitialized(mcp.Revision20241105))
	})
	m.on("*", func(r mockRequest) { m.answer(r, mockDone) })
	return m
}

func (m legacyMock) answer(r mockRequest, result string) {
	if r.isCall() {
		m.events <- r.response(result)
	}
	r.write(http.StatusAccepted, "text/plain", "Accepted")
}

func (m legacyMock) connect(opts ...mcpclient.Option) *mcpclient.Client {
	m.t.Helper()
	c, err := m.dial(mcphttp.NewTransport(m.URL+"/team/a/sse?key=1"), opts...)
	require.NoError(m.t, err)
	return c
}

func mockEndpoint(session string) string { return "/messages?s=" + session }

func callMockTool(t *testing.T, c *mcpclient.Client, opts ...mcpclient.CallOption) error {
	_, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "t"}, opts...)
	return err
}
