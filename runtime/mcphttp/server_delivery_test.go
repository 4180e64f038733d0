package mcphttp_test

// These tests follow a response or a change to a client that is hard to reach.

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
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

func TestOthersTrafficEvictsNoUnsentResult(t *testing.T) {
	s, anonymous := startFixture(t)
	p, other := anonymous.Open("2025-11-25"), anonymous.Open("2025-11-25")
	s.Proceed <- struct{}{}
	call := p.Post(raw.Call(1, "steps", `{"count":1,"close":true}`))
	call.Logs(1, 1)
	require.NoError(t, raw.Receive(t, s.Ended))
	flood := other.Post(raw.Call(1, "flood", `{"count":1100}`))
	first := flood.Event().ID
	flood.Rest()
	assert.Contains(t, p.Get(call.LastID).Rest(), `"done"`)
	assert.Contains(t, other.Get(first).Message().String(), "no longer stored", "a stream with a hole ends in an error")
}

func TestLargeResultsReachAClientThatPollsAndALegacyOne(t *testing.T) {
	if testing.Short() {
		t.Skip("messages of 17 MiB are too slow for -short")
	}
	s, _ := startFixture(t)
	text, large := strings.Repeat("x", 17<<20), tool.For[struct{}, *mcp.CallToolResult]("large", "Is large.")
	mcpserver.AddTool(s.Server.Server, large, func(_ context.Context, call *mcpserver.Call, _ struct{}) (*mcp.CallToolResult, error) {
		call.CloseStream()
		return mcpserver.Text(text), nil
	})
	for revision, transport := range map[mcp.Revision]*mcphttp.Transport{
		mcp.Revision20251125: mcphttp.NewTransport(s.MCP),
		mcp.Revision20241105: mcphttp.NewTransport(s.SSE, mcphttp.WithLegacySSE()),
	} {
		c, err := mcpclient.Connect(t.Context(), transport, mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithRevision(revision))
		require.NoError(t, err)
		var calls sync.WaitGroup
		for range 5 { // Together they are more than is kept of sent events.
			calls.Go(func() {
				if result, err := mcpclient.CallTool(t.Context(), c, large, struct{}{}); assert.NoError(t, err, revision) {
					assert.Equal(t, len(text), len(result.Content[0].(*mcp.TextContent).Text))
				}
			})
		}
		calls.Wait()
		require.NoError(t, c.Close())
	}
}

func TestShutdownWaitsForAClientBetweenTwoPolls(t *testing.T) {
	for name, comesBack := range map[string]bool{"it comes back": true, "it stays away": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := raw.NewServer()
				h := mcphttp.NewHandler(s.Server, mcphttp.WithPollInterval(time.Minute))
				session := recordInitialize(h)
				first := recordPost(h, session, raw.Call(1, "steps", `{"close":true}`))
				start, done, want := time.Now(), make(chan error), 65*time.Second
				go func() { done <- h.Shutdown(t.Context()) }()
				s.Proceed <- struct{}{}
				if comesBack {
					want = time.Minute
					time.Sleep(want)
					assert.Contains(t, recordGet(h, session, first).Body.String(), `"done"`)
				}
				require.NoError(t, <-done)
				assert.Equal(t, want, time.Since(start))
			})
		})
	}
}

func TestShutdownLetsAWaitingHandlerHaveItsNextRound(t *testing.T) {
	s, p := startFixture(t)
	listen := p.Stateless("subscriptions/listen", "", `"notifications":{}`)
	asked := p.Stateless("tools/call", "ask", `"name":"ask"`).Message()
	done := make(chan error)
	go func() { done <- s.Handler.Shutdown(t.Context()) }()
	listen.Rest()
	p.Stateless("tools/call", "ask", `"name":"ask"`).Refused(503, -32603)
	assert.Equal(t, "file:///r", raw.Text(p.Stateless("tools/call", "ask", raw.NextRound("ask", asked, "file:///r")).Message()))
	require.NoError(t, raw.Receive(t, done))
}

func TestWithoutAFlusherResultsArriveAndTheRestFailsClearly(t *testing.T) {
	s, _ := startFixture(t)
	hide := func(h http.Handler) string {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h.ServeHTTP(struct{ http.ResponseWriter }{w}, r)
		}))
		t.Cleanup(web.Close)
		return web.URL
	}
	anonymous := raw.New(t, hide(s.Handler))
	for _, revision := range sessionRevisions {
		p := anonymous.Open(revision)
		s.Proceed <- struct{}{}
		call := p.Post(raw.Call(1, "steps", `{"count":1}`))
		call.Logs(1, 2)
		assert.Equal(t, "done", raw.Text(call.Message()))
		assert.Contains(t, p.Post(raw.Call(2, "ask", "{}")).Rest(), "Flush")
		assert.Contains(t, p.Get("").Refused(405, -32600).String(), "Flush")
	}
	anonymous.Stateless("subscriptions/listen", "", `"notifications":{}`).Refused(500, -32603)
	anonymous.At(hide(s.Handler.SSE())).Get("").Refused(500, -32603)
}

func TestAChangeBetweenTwoStreamsArrives(t *testing.T) {
	s, anonymous := startFixture(t)
	for _, revision := range sessionRevisions {
		p := anonymous.Open(revision)
		p.Post(subscribeTo("test:a")).Message()
		s.ToolsChanged()
		first := p.Get("")
		assert.Contains(t, first.Message().String(), "tools/list_changed", "a change before the first stream")
		require.NoError(t, first.Body.Close())
		s.ResourceUpdated("test:a")
		assert.Contains(t, p.Get(first.LastID).Message().String(), "test:a")

		p = anonymous.Open(revision)
		first = p.Get("")
		if revision == "2025-11-25" {
			first.Event() // It has an id from the start, and so is expected to say what it got.
		}
		require.NoError(t, first.Body.Close())
		s.ResourcesChanged()
		assert.Contains(t, p.Get(first.LastID).Message().String(), "resources/list_changed")
	}
}

func TestASubResourceIsAnnouncedOnlyToThoseWhoMayHaveIt(t *testing.T) {
	s, p := startFixture(t, mcphttp.WithAuthentication(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(mcpserver.ContextWithAuthorizer(r.Context(), func(op mcpserver.Operation) error {
				if strings.HasSuffix(op.URI, "secret") {
					return assert.AnError
				}
				return nil
			})))
		})
	}))
	p = p.Open("2025-06-18")
	p.Post(subscribeTo("file:///a")).Message()
	stream := p.Get("")
	s.ResourceUpdated("file:///a/secret")
	s.ResourceUpdated("file:///a/open")
	assert.Equal(t, `"file:///a/open"`, raw.At(stream.Message(), "params", "uri"))
}

// expiringTokens is authentication whose tokens are the times at which they expire.
func expiringTokens(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expiry, _ := time.Parse(time.RFC3339, r.Header.Get("Token"))
		next.ServeHTTP(w, r.WithContext(mcpserver.ContextWithPrincipal(r.Context(), &mcpserver.Principal{Subject: "ann", Expiry: expiry})))
	})
}

// firstEvent is a recorder that also passes on what was first flushed.
type firstEvent struct {
	*httptest.ResponseRecorder
	flushed chan string
}

func (w firstEvent) Flush() {
	select {
	case w.flushed <- w.Body.String():
	default:
	}
}

func TestStreamsEndWithTheirTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := raw.NewServer()
		h := mcphttp.NewHandler(s.Server, mcphttp.WithAuthentication(expiringTokens))
		defer h.Shutdown(context.Background()) //nolint:errcheck // nothing is in flight
		request := func(method, target, body string, lifetime time.Duration, header ...string) *http.Request {
			r := httptest.NewRequest(method, target, strings.NewReader(body))
			for i := 0; i < len(header); i += 2 {
				r.Header.Set(header[i], header[i+1])
			}
			r.Header.Set("Token", time.Now().Add(lifetime).Format(time.RFC3339))
			return r
		}
		lasts := func(h http.Handler, w http.ResponseWriter, r *http.Request) time.Duration {
			start := time.Now()
			h.ServeHTTP(w, r)
			return time.Since(start)
		}
		session := recordInitialize(h)
		assert.Equal(t, time.Minute, lasts(h, httptest.NewRecorder(), request("GET", "/", "", time.Minute, "Mcp-Session-Id", session)))

		id, _, _ := strings.Cut(strings.TrimPrefix(recordPost(h, session, raw.Call(1, "steps", `{"close":true}`)).Body.String(), "id: "), "\n")
		assert.Equal(t, time.Minute, lasts(h, httptest.NewRecorder(), request("GET", "/", "", time.Minute, "Mcp-Session-Id", session, "Last-Event-ID", id)))
		s.Proceed <- struct{}{}

		w := httptest.NewRecorder()
		listen := raw.Request(1, "subscriptions/listen", `{"notifications":{},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientCapabilities":{}}}`)
		assert.Equal(t, time.Minute, lasts(h, w, request("POST", "/", listen, time.Minute, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen")))
		assert.NotContains(t, w.Body.String(), `"id":1`, "without a response, the client listens again")

		legacy := firstEvent{httptest.NewRecorder(), make(chan string, 1)}
		go func() {
			_, endpoint, _ := strings.Cut(strings.TrimSpace(<-legacy.flushed), "data: ")
			h.SSE().ServeHTTP(httptest.NewRecorder(), request("POST", "/"+endpoint, rawPing, time.Hour))
		}()
		assert.Equal(t, time.Hour, lasts(h.SSE(), legacy, request("GET", "/", "", time.Minute)), "a newer token prolongs it")
	})
}
