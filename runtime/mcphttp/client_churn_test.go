package mcphttp_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// TestClientUnderChurn makes concurrent calls while the real server loses its
// sessions and its connections.
func TestClientUnderChurn(t *testing.T) {
	type number struct {
		N int `json:"n"`
	}
	const callers, calls = 8, 400
	echo := tool.For[number, number]("echo", "")
	quiet := slog.New(slog.DiscardHandler)
	for rev, path := range map[mcp.Revision]string{mcp.Revision20241105: "/sse", mcp.Revision20251125: "/mcp", mcp.Revision20260728: "/mcp"} {
		t.Run(string(rev), func(t *testing.T) {
			var runs [calls]atomic.Int32
			s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"}, mcpserver.WithLogger(quiet))
			mcpserver.AddTool(s, echo, func(ctx context.Context, call *mcpserver.Call, in number) (number, error) {
				runs[in.N].Add(1)
				_ = call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1})
				return in, nil
			})
			var current atomic.Pointer[mcphttp.Handler]
			restart := func() {
				h := mcphttp.NewHandler(s)
				current.Store(h)
				t.Cleanup(func() { require.NoError(t, h.Shutdown(context.Background())) })
			}
			restart()
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/sse" {
					current.Load().SSE().ServeHTTP(w, r)
				} else {
					current.Load().ServeHTTP(w, r)
				}
			}))
			defer web.Close()
			c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL+path), mcp.Implementation{Name: "c", Version: "1"},
				mcpclient.WithRevision(rev), mcpclient.WithLogger(quiet), mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) {}))
			require.NoError(t, err)
			defer c.Close()

			var next, answered atomic.Int32
			var wg sync.WaitGroup
			for range callers {
				wg.Go(func() {
					for n := int(next.Add(1)); n < calls; n = int(next.Add(1)) {
						if n%100 == 0 {
							restart()
						}
						if n%150 == 0 || n%100 == 0 && path == "/sse" {
							web.CloseClientConnections()
						}
						out, err := mcpclient.CallTool(t.Context(), c, echo, number{n})
						if err == nil && out.N == n {
							answered.Add(1)
						} else if !errors.Is(err, mcpclient.ErrConnectionLost) && !errors.Is(err, mcpclient.ErrSessionLost) {
							t.Errorf("call %d gave %v, %v", n, out, err)
						}
					}
				})
			}
			wg.Wait()
			for n := range runs {
				require.LessOrEqual(t, runs[n].Load(), int32(1), "runs of call %d", n)
			}
			require.Greater(t, answered.Load(), int32(calls/2))
			require.NoError(t, c.Ping(t.Context()))
		})
	}
}

func TestClientReusesItsConnection(t *testing.T) {
	m := newMock(t, mcp.Revision20260728)
	var opened atomic.Int32
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		opened.Add(1)
		return new(net.Dialer).DialContext(ctx, network, addr)
	}
	c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(&http.Client{Transport: &http.Transport{DialContext: dial}})))
	require.NoError(t, err)
	m.on("tools/call", func(r mockRequest) { r.write(200, "text/event-stream", "data: "+r.response(mockDone)+"\n\n") })
	const rounds = 50
	for range rounds {
		require.NoError(t, errors.Join(callMockTool(t, c), c.Ping(t.Context())))
	}
	require.Less(t, opened.Load(), int32(rounds/5))
}
