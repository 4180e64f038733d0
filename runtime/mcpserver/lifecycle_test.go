package mcpserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestInitializeNegotiates(t *testing.T) {
	for asked, want := range map[mcp.Revision]mcp.Revision{mcp.Revision20241105: mcp.Revision20241105, mcp.Revision20250326: mcp.Revision20250326, mcp.Revision20250618: mcp.Revision20250618, mcp.Revision20251125: mcp.Revision20251125, mcp.Revision20260728: mcp.Revision20251125, "1999-01-01": mcp.Revision20251125} {
		p := linepeer.Dial(t.Context(), t, newServer(t, mcpserver.WithInstructions("Be brief.")))
		got := p.Result("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"elicitation":{"form":{},"url":{}}},"clientInfo":{"name":"c","version":"1"}}`, asked))
		assert.JSONEq(t, fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"logging":{}},"serverInfo":{"name":"test","version":"1"},"instructions":"Be brief."}`, want), got.String())
	}
}

func TestInitializeHappensOnce(t *testing.T) {
	p := linepeer.Dial(t.Context(), t, newServer(t))
	failed(t, p.Call("initialize", `{"protocolVersion":"2025-06-18"}`), -32602, "/capabilities")
	failed(t, p.Call("logging/setLevel", `{"level":"info"}`), -32600, "not initialized")
	p.Start(mcp.Revision20250618)
	failed(t, p.Call("initialize", `{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"c","version":"1"}}`), -32600, "already")
}

func TestRequestBeforeInitializeIsRefusedWithItsID(t *testing.T) {
	p := linepeer.Dial(t.Context(), t, withTool(t, returning(mcpserver.Text("ran"))))
	p.Send(`{"jsonrpc":"2.0","id":"early","method":"tools/call","params":{"name":"t"}}`)
	response := p.Next()
	assert.Equal(t, `"early"`, response.Get("id").String())
	failed(t, response, -32600, "send initialize before tools/call")
	assert.Equal(t, `{}`, p.Result("ping", "{}").String())
	p.Start(mcp.Revision20241105)
	assert.Equal(t, "ran", text(p.Result("tools/call", callT), "content/0/text"))
}

func TestAssumedSessionIsTheOldestRevision(t *testing.T) {
	s := withTool(t, func(_ context.Context, c call) (result, error) {
		return mcpserver.Text(string(c.Revision())), nil
	}, mcpserver.WithAssumedSession())
	p := linepeer.Dial(t.Context(), t, s)
	assert.Equal(t, "2024-11-05", text(p.Result("tools/call", callT), "content/0/text"))
	s.RemoveTool("t")
	assert.Equal(t, "notifications/tools/list_changed", text(p.Next(), "method"))
	assert.Equal(t, "2025-11-25", text(p.Start(mcp.Revision20251125), "protocolVersion"), "the client may still initialize")
}

func TestNotificationsAreNeverAnswered(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		s := withTool(t, func(context.Context, call) (result, error) {
			t.Error("a notification ran a request's handler")
			return nil, nil
		})
		seen := make(chan struct{})
		note := wire.Notification[wire.Raw]{MethodInfo: custom("x/note").MethodInfo, Params: wire.RawCodec}
		mcpserver.HandleNotification(s, note, func(context.Context, call, wire.Raw) error {
			defer close(seen)
			panic("even so")
		})
		p := linepeer.Dial(t.Context(), t, s)
		p.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		p.Start(rev)
		for _, rest := range []string{
			`"notifications/initialized"`, `"notifications/unheard-of"`, `"tools/call","params":{"name":"t"}`,
			`"notifications/cancelled","params":{"requestId":[]}`, `"notifications/cancelled","params":{"requestId":99}`, `"x/note"`,
		} {
			p.Send(`{"jsonrpc":"2.0","method":` + rest + `}`)
		}
		linepeer.Wait(t, seen)
		p.Quiet()
	})
}

func TestOnlyListChangesReachOtherClients(t *testing.T) {
	s := withTool(t, func(ctx context.Context, c call) (result, error) {
		return mcpserver.Text("private"), errors.Join(c.Log(ctx, mcp.LoggingLevelError, "private"), c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1}))
	})
	caller, other := linepeer.Open(t, s, mcp.Revision20241105), linepeer.Open(t, s, mcp.Revision20241105)
	got := caller.Converse("tools/call", `{"name":"t","_meta":{"progressToken":1}}`, nil)
	assert.Len(t, got.Notifications, 2)
	other.Quiet()

	s.RemoveTool("t")
	for _, p := range []*linepeer.Peer{caller, other} {
		assert.Equal(t, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`, p.Next().Canonical().String())
		p.Quiet()
	}
}

func TestStatelessRequestsNeedTheirMeta(t *testing.T) {
	const version, capabilities = `"io.modelcontextprotocol/protocolVersion"`, `"io.modelcontextprotocol/clientCapabilities"`
	p := linepeer.Dial(t.Context(), t, newServer(t))
	for params, want := range map[string]string{
		`{}`:                                  "protocolVersion",
		`{"_meta":{` + capabilities + `:{}}}`: "protocolVersion",
		`{"_meta":{` + version + `:7}}`:       "protocolVersion",
		`{"_meta":{` + version + `:"2026-07-28"}}`: "clientCapabilities",
		`{"_meta":{` + version + `:"2026-07-28",` + capabilities + `:{},"io.modelcontextprotocol/logLevel":"loud"}}`: "logLevel",
	} {
		failed(t, p.Call("server/discover", params), -32602, want)
	}
	response := p.Call("server/discover", `{"_meta":{`+version+`:"2099-01-01",`+capabilities+`:{}}}`)
	failed(t, response, -32022, "2099-01-01")
	assert.JSONEq(t, `{"requested":"2099-01-01","supported":`+newestFirst(t)+`}`, text(response, "error/data"))
}

func TestEachEraHasItsOwnMethods(t *testing.T) {
	s := newServer(t)
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	p := linepeer.Open(t, s, mcp.Revision20260728)
	for _, method := range []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "tools/list", "roots/list", "no/such"} {
		failed(t, p.Call(method, "{}"), -32601, method)
	}
	p.Start(mcp.Revision20251125)
	failed(t, p.Call("subscriptions/listen", `{"notifications":{}}`), -32601, "2025-11-25")
	p.Revision = mcp.Revision20260728
	assert.Equal(t, "complete", text(p.Result("resources/list", "{}"), "resultType"), "one connection may carry both eras")
}

func TestWithRevisions(t *testing.T) {
	old := linepeer.Open(t, newServer(t, mcpserver.WithRevisions(mcp.Revision20250326, mcp.Revision20241105)), mcp.Revision20260728)
	failed(t, old.Call("server/discover", "{}"), -32601, "server/discover")
	assert.Equal(t, "2025-03-26", text(old.Start(mcp.Revision20251125), "protocolVersion"))

	modern := linepeer.Dial(t.Context(), t, newServer(t, mcpserver.WithRevisions(mcp.Revision20260728)))
	failed(t, modern.Call("initialize", `{"protocolVersion":"2025-11-25"}`), -32022, "2026-07-28")
	failed(t, modern.Call("ping", "{}"), -32602, "2026-07-28")
}

func TestCapabilitiesFollowFromHandlers(t *testing.T) {
	s := newServer(t, mcpserver.WithCapabilities(mcp.ServerCapabilities{Prompts: &mcp.PromptsCapability{}}))
	p := linepeer.Open(t, s, mcp.Revision20260728)
	assert.JSONEq(t, `{"resultType":"complete","ttlMs":0,"cacheScope":"private","capabilities":{"logging":{},"prompts":{}},
		"supportedVersions":`+newestFirst(t)+`,
		"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"test","version":"1"}}}`, p.Result("server/discover", "{}").String())
	assert.Equal(t, "[]", text(p.Result("prompts/list", "{}"), "prompts"))

	addTool(s, "t", returning(nil))
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	mcpserver.Handle(s, mcp.MethodComplete, func(context.Context, call, *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) { return nil, nil })
	assert.JSONEq(t, `{"logging":{},"prompts":{},"completions":{},"tools":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true}}`,
		text(p.Result("server/discover", "{}"), "capabilities"))
}

func TestInvalidOptionsPanic(t *testing.T) {
	for _, opt := range []mcpserver.Option{
		mcpserver.WithRevisions(), mcpserver.WithRevisions("2024"), mcpserver.WithStateKeys(), mcpserver.WithStateKeys([]byte("short")),
		mcpserver.WithPageSize(0), mcpserver.WithMaxRounds(-1), mcpserver.WithAnswerTimeout(0),
	} {
		assert.Panics(t, func() { mcpserver.New(mcp.Implementation{}, opt) })
	}
}

// storedPeer keeps its session as JSON, as a transport with replicas does.
type storedPeer struct {
	record []byte
	sent   []string
	closed int
}

func (p *storedPeer) session() *mcpserver.Session {
	var session mcpserver.Session
	if p.record != nil {
		if err := json.Unmarshal(p.record, &session); err != nil {
			panic(err)
		}
	}
	return &session
}

func (p *storedPeer) Send(_ context.Context, message []byte) error {
	p.sent = append(p.sent, string(message))
	return nil
}

func (p *storedPeer) Ask(context.Context, string, wire.Raw) (wire.Raw, error) {
	return wire.MustRaw(accept("Ada")), nil
}

func (p *storedPeer) UpdateSession(_ context.Context, update func(*mcpserver.Session)) (err error) {
	session := p.session()
	update(session)
	p.record, err = json.Marshal(session)
	return err
}

func (p *storedPeer) CloseStream() { p.closed++ }

func TestASessionMovesBetweenReplicasAsJSON(t *testing.T) {
	peer := &storedPeer{}
	onNewReplica := func(method, params string) wire.Raw {
		s := withTool(t, func(ctx context.Context, c call) (result, error) {
			name, err := askName(ctx, c, "who")
			if err != nil {
				return nil, err
			}
			c.CloseStream()
			return mcpserver.Text(fmt.Sprintln(name, c.ClientInfo().Name, c.SessionID(), c.ClientCapabilities().Elicitation != nil)), c.Log(ctx, mcp.LoggingLevelDebug, 1)
		})
		s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
		out, code := s.Serve(t.Context(), []byte("  "), mcpserver.Exchange{
			ID: wire.IntID(1), Method: method, Params: wire.MustRaw(params), Session: peer.session(), SessionID: "s1", Peer: peer,
		})
		require.Zero(t, code, "%s", out)
		return wire.MustRaw(string(out))
	}
	onNewReplica("initialize", `{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}},"clientInfo":{"name":"editor","version":"1"}}`)
	onNewReplica("logging/setLevel", `{"level":"debug"}`)
	onNewReplica("resources/subscribe", `{"uri":"a:b"}`)
	assert.Equal(t, "Ada editor s1 true\n", text(onNewReplica("tools/call", callT), "result/content/0/text"))
	assert.Len(t, peer.sent, 1)
	assert.Equal(t, 1, peer.closed)
	assert.True(t, peer.session().Wants(mcpserver.Change{Method: "notifications/resources/updated", URI: "a:b"}))
	assert.False(t, peer.session().Wants(mcpserver.Change{Method: "notifications/prompts/list_changed"}))
}

func TestTheTransportsRevisionMakesARequestStateless(t *testing.T) {
	out, code := withTool(t, returning(nil)).Serve(t.Context(), nil, mcpserver.Exchange{ID: wire.IntID(1), Method: "tools/list", Revision: mcp.Revision20260728, Peer: &storedPeer{}})
	assert.EqualValues(t, -32602, code)
	assert.Contains(t, string(out), "_meta")
}

func TestSessionSizeIsLimited(t *testing.T) {
	s := newServer(t, mcpserver.WithMaxSessionBytes(200))
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, readText)
	long := strings.Repeat("x", 200)
	p := linepeer.Dial(t.Context(), t, s)
	failed(t, p.Call("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"`+long+`","version":"1"}}`), -32602, "200 bytes")
	p.Start(mcp.Revision20251125)
	p.Result("resources/subscribe", `{"uri":"a:b"}`)
	failed(t, p.Call("resources/subscribe", `{"uri":"`+long+`"}`), -32602, "200 bytes")
	p.Start(mcp.Revision20260728)
	failed(t, p.Call("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["`+long+`"]}}`), -32602, "200 bytes")
}

func newestFirst(t *testing.T) string {
	revisions := mcp.Revisions()
	slices.Reverse(revisions)
	list, err := wire.RawOf(revisions)
	require.NoError(t, err)
	return list.String()
}
