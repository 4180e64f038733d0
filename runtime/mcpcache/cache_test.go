package mcpcache

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	public  = `"ttlMs":60000,"cacheScope":"public"`
	private = `"ttlMs":60000,"cacheScope":"private"`
)

var methods = []string{listTools, listPrompts, listResources, listTemplates, readResource}

// peer is a scripted server. It numbers its results, so that a test can tell a new
// one from one that was kept.
type peer struct {
	*mcpclient.Client
	t       *testing.T
	hints   string
	legacy  bool
	answer  func(m *mcpclient.Message) string // a response's "result" or "error" member, or "" for the usual
	inbox   atomic.Pointer[mcpclient.Inbox]
	results atomic.Int64
}

func (p *peer) Open(_ context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	p.inbox.Store(in)
	return mcpclient.Conn{Close: func() error { return nil }, Send: func(_ context.Context, m *mcpclient.Message) error {
		var body string
		switch {
		case m.ID.IsZero():
			return nil
		case m.Method == "server/discover":
			body = `"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{},` + public + `}`
		case m.Method == "initialize":
			body = `"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"s","version":"1"}}`
		case p.answer != nil:
			body = p.answer(m)
		}
		if body == "" {
			body = fmt.Sprintf(`"result":{"resultType":"complete","n":%d,"tools":[{"name":"a","inputSchema":{"type":"object"}}],%s}`, p.results.Add(1), p.hints)
		}
		in.Deliver(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, wire.MustRaw(string(m.Data)).Get("id"), body))
		return nil
	}}, nil
}

func (p *peer) connect(t *testing.T, c *Cache) *peer {
	revision := mcp.Revision20260728
	if p.legacy {
		revision = mcp.Revision20251125
	}
	client, err := mcpclient.Connect(t.Context(), p, mcp.Implementation{Name: "c", Version: "1"},
		c.ClientOption(), mcpclient.WithRevision(revision), mcpclient.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	p.t, p.Client = t, client
	return p
}

func (p *peer) notify(method string) {
	p.inbox.Load().Deliver(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/%s","params":{"uri":"file:///a/part"}}`, method))
}

// sent makes a call, and reports whether it reached the server.
func (p *peer) sent(method, params string) bool { return p.sentWith(p.t.Context(), method, params) }

func (p *peer) sentWith(ctx context.Context, method, params string) bool {
	before := p.results.Load()
	_, err := p.CallRaw(ctx, method, wire.MustRaw(params))
	require.NoError(p.t, err)
	return p.results.Load() > before
}

func constant(context.Context) string { return "me" }

func TestHintsDecideHowLongAResultIsKept(t *testing.T) {
	fallback := []Option{WithCredentials(constant), WithFallbackTTL(time.Second)}
	for _, c := range []struct {
		hints string
		opts  []Option
		kept  time.Duration
	}{
		{public, nil, time.Minute},
		{private, nil, 0},
		{private, fallback, time.Minute},
		{`"ttlMs":60000,"cacheScope":"other"`, nil, 0},
		{`"ttlMs":0,"cacheScope":"public"`, fallback, 0},
		{`"ttlMs":-5,"cacheScope":"public"`, fallback, 0},
		{`"ttlMs":"5","cacheScope":"public"`, fallback, 0},
		{`"ttlMs":1e30,"cacheScope":"public"`, nil, maxTTL},
		{`"old":true`, fallback[:1], 0},
		{`"old":true`, fallback[1:], 0},
		{`"old":true`, fallback, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := (&peer{hints: c.hints, legacy: strings.Contains(c.hints, "old")}).connect(t, New(c.opts...))
			for _, method := range methods {
				require.True(t, p.sent(method, `{}`))
				if c.kept > 0 {
					time.Sleep(c.kept - time.Nanosecond)
					assert.False(t, p.sent(method, `{}`), "%s, before it expires", c.hints)
					time.Sleep(time.Nanosecond)
				}
				assert.True(t, p.sent(method, `{}`), "%s, once it has expired", c.hints)
			}
		})
	}
}

func TestAKeptResultHasTheTimeThatIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := (&peer{hints: public}).connect(t, New())
		p.sent(listTools, `{}`)
		time.Sleep(45 * time.Second)
		result, err := p.CallRaw(t.Context(), listTools, wire.Raw{})
		require.NoError(t, err)
		assert.Equal(t, "15000", result.Get("ttlMs").String())
	})
}

func TestOnlyTheSameRequestIsAnswered(t *testing.T) {
	p := (&peer{hints: public}).connect(t, New())
	for _, params := range []string{`{}`, `{"cursor":""}`, `{"cursor":"2"}`, `{"_meta":{"example.com/tenant":"b"}}`} {
		assert.True(t, p.sent(listTools, params), params)
		assert.False(t, p.sent(listTools, params), params)
	}
	assert.False(t, p.sent(listTools, `{"_meta":{"traceparent":"00-1","progressToken":7}}`))
	for range 2 {
		assert.True(t, p.sent("tools/call", `{"name":"a"}`))
		assert.True(t, p.sent(readResource, `{"uri":"a:","requestState":"s"}`))
		assert.True(t, p.sent(readResource, `{"uri":"a:","inputResponses":{}}`))
	}
}

func TestAChangeOrAGapDropsWhatIsKeptAndWhatIsInFlight(t *testing.T) {
	notify := func(method string) func(*peer) { return func(p *peer) { p.notify(method) } }
	for name, c := range map[string]struct {
		event func(*peer)
		stale []string
	}{
		"tools":       {notify("tools/list_changed"), []string{listTools}},
		"prompts":     {notify("prompts/list_changed"), []string{listPrompts}},
		"resources":   {notify("resources/list_changed"), []string{listResources, listTemplates, readResource}},
		"part":        {notify("resources/updated"), []string{readResource}},
		"listen":      {notify("subscriptions/acknowledged"), []string{readResource}},
		"stream lost": {func(p *peer) { p.inbox.Load().StreamLost(errors.New("cut")) }, methods},
		"missed":      {func(p *peer) { p.inbox.Load().Missed() }, methods},
	} {
		t.Run(name, func(t *testing.T) {
			kept, racing := (&peer{hints: public}).connect(t, New()), (&peer{hints: public}).connect(t, New())
			var stale, staleInFlight []string
			for _, method := range methods {
				kept.sent(method, `{"uri":"file:///a"}`)
				c.event(kept)
				if kept.sent(method, `{"uri":"file:///a"}`) {
					stale = append(stale, method)
				}
				racing.answer = func(*mcpclient.Message) string { c.event(racing); return "" }
				racing.sent(method, `{"uri":"file:///a"}`)
				if racing.answer = nil; racing.sent(method, `{"uri":"file:///a"}`) {
					staleInFlight = append(staleInFlight, method)
				}
			}
			assert.Equal(t, c.stale, stale)
			assert.Equal(t, c.stale, staleInFlight)
		})
	}
}

func TestNothingOutlivesAConnectionOrPrecedesASubscription(t *testing.T) {
	p := (&peer{hints: public, legacy: true}).connect(t, New())
	p.sent(readResource, `{"uri":"a:"}`)
	require.NoError(t, p.Subscribe(t.Context(), "a:"))
	assert.True(t, p.sent(readResource, `{"uri":"a:"}`))

	p.sent(listTools, `{}`)
	kept := fmt.Sprint(p.results.Load())
	p.inbox.Load().Lost(errors.New("exited"))
	result, err := p.CallRaw(t.Context(), listTools, wire.Raw{})
	require.NoError(t, err)
	assert.NotEqual(t, kept, result.Get("n").String())
}

func TestAClosedClientGetsNothing(t *testing.T) {
	p := (&peer{hints: public}).connect(t, New())
	p.sent(listTools, `{}`)
	require.NoError(t, p.Close())
	_, err := p.ListTools(t.Context(), nil)
	assert.ErrorIs(t, err, mcpclient.ErrClosed)
}

func TestAResultOfSeveralRoundsIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := (&peer{hints: public, answer: func(m *mcpclient.Message) string {
			if m.Params.Get("requestState").IsZero() {
				return `"result":{"resultType":"input_required","requestState":"s",` + public + `}`
			}
			return ""
		}}).connect(t, New())
		_, err := p.CallRaw(t.Context(), readResource, wire.MustRaw(`{"uri":"a:"}`), mcpclient.WithResultTypes("input_required"))
		require.NoError(t, err)
		assert.True(t, p.sent(readResource, `{"uri":"a:"}`))
		assert.True(t, p.sent(readResource, `{"uri":"a:"}`))
	})
}

func TestARefusalDropsTheListThatLedToIt(t *testing.T) {
	for method, list := range map[string]string{listTools: listTools, "tools/call": listTools, "prompts/get": listPrompts} {
		p := (&peer{hints: public}).connect(t, New())
		p.sent(list, `{}`)
		p.answer = func(*mcpclient.Message) string { return `"error":{"code":-32602,"message":"unknown"}` }
		_, err := p.CallRaw(t.Context(), method, wire.MustRaw(`{"name":"a","cursor":"2"}`))
		require.Error(t, err)
		p.answer = nil
		assert.True(t, p.sent(list, `{}`), method)
	}
}

func TestResultsCrossNeitherClientsNorCredentials(t *testing.T) {
	user := "ann"
	cache := New(WithCredentials(func(context.Context) string { return user }))
	p := (&peer{hints: private}).connect(t, cache)
	assert.True(t, p.sent(listTools, `{}`))
	assert.False(t, p.sent(listTools, `{}`))
	assert.True(t, (&peer{hints: private}).connect(t, cache).sent(listTools, `{}`))
	for _, user = range []string{"bob", "", ""} {
		assert.True(t, p.sent(listTools, `{}`), user)
	}

	user = "ann"
	p.answer = func(*mcpclient.Message) string { user = "bob"; return "" }
	p.sent(listPrompts, `{}`)
	p.answer, user = nil, "ann"
	assert.True(t, p.sent(listPrompts, `{}`), "fetched while the login changed")

	p.hints = public
	p.sent(listResources, `{}`)
	user = "bob"
	assert.False(t, p.sent(listResources, `{}`))
	assert.True(t, (&peer{hints: public}).connect(t, cache).sent(listResources, `{}`))
}

func TestMemoryIsBounded(t *testing.T) {
	cache := New(WithMaxBytes(4000))
	p := (&peer{hints: public}).connect(t, cache)
	p.sent(listTools, `{}`)
	for i := range 50 {
		p.sent(readResource, fmt.Sprintf(`{"uri":"a:%d"}`, i))
		require.False(t, p.sent(listTools, `{}`), "what is in use stays")
		require.LessOrEqual(t, cache.store.bytes, 4000)
	}
	assert.True(t, p.sent(readResource, `{"uri":"a:0"}`))

	p.hints += `,"pad":"` + strings.Repeat("x", 4000) + `"`
	p.sent(listPrompts, `{}`)
	assert.True(t, p.sent(listPrompts, `{}`))
	assert.False(t, p.sent(listTools, `{}`), "a result that cannot fit evicts nothing")

	cache.Forget(p.Client)
	assert.Zero(t, cache.store.bytes)
	assert.Empty(t, cache.store.shelves)
	assert.Panics(t, func() { WithMaxBytes(0) })
	assert.Panics(t, func() { WithFallbackTTL(-1) })
}

func TestConcurrentCallersGetFreshResultsOfTheirOwn(t *testing.T) {
	p := (&peer{hints: public}).connect(t, New())
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 100 {
				outdated := p.results.Load()
				p.notify("tools/list_changed")
				raw, err := p.CallRaw(t.Context(), listTools, wire.Raw{})
				var n int64
				assert.NoError(t, errors.Join(err, raw.Get("n").Decode(&n)))
				assert.Greater(t, n, outdated)

				if page, err := p.ListTools(t.Context(), nil); assert.NoError(t, err) {
					assert.Equal(t, "a", page.Tools[0].Name)
					page.Tools[0].Name = "changed"
				}
			}
		})
	}
	callers.Wait()
}
