package mcphttp_test

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

// asker has a resource whose handler asks twice, and reports how that ended.
type asker struct {
	runs       atomic.Int32
	ended      chan error
	repeatable bool
}

func (a *asker) server() *raw.Server {
	s := raw.NewServer()
	s.AddResource(mcp.Resource{Name: "r", URI: "a:r"}, func(ctx context.Context, call *mcpserver.Call, _ string) (*mcp.ReadResourceResult, error) {
		if a.runs.Add(1); a.repeatable {
			call.DeclareRepeatable()
		}
		_, err := call.ListRoots(ctx, "first")
		if err == nil {
			_, err = call.ListRoots(ctx, "second")
		}
		a.ended <- err
		return mcpserver.ResourceText("", "final"), err
	})
	return s
}

func readAsked(ctx context.Context, t *testing.T, transport mcpclient.Transport, answer func(*mcpclient.Client) error) (c *mcpclient.Client, err error) {
	c, err = mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "c", Version: "1"},
		mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			return &mcp.ListRootsResult{}, answer(c)
		}))
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	_, err = c.ReadResource(ctx, &mcp.ReadResourceRequestParams{URI: "a:r"})
	return c, err
}

func serveOnLoopback(t *testing.T, h http.HandlerFunc) mcpclient.Transport {
	web := httptest.NewServer(h)
	t.Cleanup(web.Close)
	return mcphttp.NewTransport(web.URL)
}

func TestAHandlerIsReleasedWhenItsCallIsGivenUp(t *testing.T) {
	for name, serve := range map[string]func(*testing.T, *asker) mcpclient.Transport{
		"http": func(t *testing.T, a *asker) mcpclient.Transport {
			return mcphttp.NewTransport(raw.Start(t, a.server()).MCP)
		},
		"replicas": func(t *testing.T, a *asker) mcpclient.Transport {
			store := mcphttp.WithStore(sharedMemory())
			home, other := raw.Start(t, a.server(), store), raw.Start(t, a.server(), store)
			return serveOnLoopback(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Mcp-Method") == abandon.Method {
					other.Handler.ServeHTTP(w, r)
				} else {
					home.Handler.ServeHTTP(w, r)
				}
			})
		},
		"pipe": func(t *testing.T, a *asker) mcpclient.Transport {
			near, far := net.Pipe()
			go stdio.ServeStreams(t.Context(), a.server().Server, far, far) //nolint:errcheck // It ends with the test.
			return stdio.Streams(near, near)
		},
	} {
		for _, way := range []string{"cancel", "fail", "close"} {
			t.Run(name+"/"+way, func(t *testing.T) {
				a, asked := &asker{ended: make(chan error, 9)}, 0
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var ended error
				_, err := readAsked(ctx, t, serve(t, a), func(c *mcpclient.Client) error {
					switch asked++; {
					case asked == 1:
						return nil
					case way == "fail":
						return errors.New("no answer")
					case way == "cancel":
						cancel()
					default:
						_ = c.Close()
					}
					ended = raw.Receive(t, a.ended) // even while this handler is busy
					return nil
				})
				require.Error(t, err)
				if way == "fail" {
					ended = raw.Receive(t, a.ended)
				}
				assert.ErrorIs(t, ended, context.Canceled)
				assert.EqualValues(t, 1, a.runs.Load())
			})
		}
	}
}

func TestOnlyItsCallerAbandonsACall(t *testing.T) {
	_, p := startFixture(t)
	first := p.Stateless("tools/call", "ask", `"name":"ask"`, "User", "ann").Message()
	offer := `"requestState":` + raw.At(first, "result", "_meta", abandon.Method)
	assert.NotEmpty(t, raw.At(p.Stateless(abandon.Method, "", offer, "User", "bob").Message(), "result"))
	assert.Equal(t, "a:b", raw.Text(p.Stateless("tools/call", "ask", raw.NextRound("ask", first, "a:b"), "User", "ann").Message()))
}

func TestNothingIsAbandonedWithoutAnOffer(t *testing.T) {
	a, requests := &asker{ended: make(chan error, 9), repeatable: true}, new(atomic.Int32)
	h := raw.Start(t, a.server()).Handler
	c, err := readAsked(t.Context(), t, serveOnLoopback(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		h.ServeHTTP(w, r)
	}), func(*mcpclient.Client) error { return errors.New("no answer") })
	require.Error(t, err)
	require.NoError(t, c.Close())
	assert.EqualValues(t, 2, requests.Load(), "server/discover and the first round")
}

func TestAReadThatCanAskIsNotSentAgain(t *testing.T) {
	for _, lost := range []string{`"first"`, `"second"`, `"final"`} {
		a := &asker{ended: make(chan error, 9)}
		s := a.server()
		h := raw.Start(t, s).Handler
		_, err := readAsked(t.Context(), t, serveOnLoopback(t, func(w http.ResponseWriter, r *http.Request) {
			response := httptest.NewRecorder()
			if h.ServeHTTP(response, r); strings.Contains(response.Body.String(), lost) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			maps.Copy(w.Header(), response.Header())
			_, _ = response.Body.WriteTo(w)
		}), func(*mcpclient.Client) error { return nil })
		require.ErrorIs(t, err, mcpclient.ErrConnectionLost, lost)
		assert.NotContains(t, err.Error(), "requestState")
		assert.EqualValues(t, 1, a.runs.Load(), lost)
		if lost == `"second"` {
			assert.ErrorIs(t, raw.Receive(t, a.ended), mcpserver.ErrCancelled, "the first round's offer still holds")
		}
		require.NoError(t, s.Shutdown(t.Context()))
	}
}

func sharedMemory() mcphttp.Store {
	return replica.NewMemory(replica.MemoryLimits{Sessions: 9, SessionBytes: 1 << 20, SentBytes: 1 << 20, UnsentBytes: 1 << 20})
}
