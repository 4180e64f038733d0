package mcpserver_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

const (
	laterID      = "com.example/later"
	declareLater = `{"elicitation":{},"extensions":{"com.example/later":{}}}`
)

// later is an extension in the manner of tasks, with room for one task. Replicas
// share it, and the task passes between them only as JSON.
type later struct {
	stored  chan []byte
	events  chan wire.Raw // what the task has to say: a message, or its outcome
	answers chan wire.Raw
}

func newLater() *later {
	return &later{stored: make(chan []byte, 1), events: make(chan wire.Raw, 8), answers: make(chan wire.Raw, 1)}
}

func (l *later) extension() mcpserver.Extension {
	return mcpserver.Extension{
		ID:          laterID,
		ResultTypes: []string{"later"},
		Capabilities: func(r mcp.Revision) (c mcp.ServerCapabilities) {
			if r == mcp.Revision20251125 {
				c.Tasks = &mcp.ServerTasksCapability{}
			}
			return c
		},
		Register: func(s *mcpserver.Server) {
			mcpserver.Handle(s, custom("later/next"), l.next)
			mcpserver.HandleNotification(s, wire.Notification[wire.Raw]{MethodInfo: custom("later/answer").MethodInfo, Params: wire.RawCodec},
				func(_ context.Context, _ call, answer wire.Raw) error {
					l.answers <- answer
					return nil
				})
		},
		Middleware: []mcpserver.Middleware{l.postpone, mcpserver.AmendResult(mcp.MethodListTools, func(_ context.Context, c call, list *mcp.ListToolsResult) error {
			for i := range list.Tools {
				if !c.ClientExtension(laterID).IsZero() {
					list.Tools[i].Title = new("Later")
				}
			}
			return nil
		})},
	}
}

// postpone asks a question of its own, and then stores the call.
func (l *later) postpone(next mcpserver.Handler) mcpserver.Handler {
	return func(ctx context.Context, c call, params wire.Raw) (wire.Raw, error) {
		if c.Method() != "tools/call" || c.IsDetached() || c.ClientExtension(laterID).IsZero() {
			return next(ctx, c, params)
		}
		name, err := askName(ctx, c, "task")
		if err != nil {
			return wire.Raw{}, err
		}
		record, err := json.Marshal(c.Detach(ctx, params))
		l.stored <- record
		return wire.MustRaw(`{"resultType":"later"}`).With("name", wire.StringOf(name)), err
	}
}

// next passes on the task's notifications, and returns its question or outcome.
func (l *later) next(ctx context.Context, c call, _ wire.Raw) (wire.Raw, error) {
	if err := c.RequireExtension(laterID); err != nil {
		return wire.Raw{}, err
	}
	for {
		event := <-l.events
		if text(event, "notification") == "" {
			return event, nil
		}
		if err := c.Forward(ctx, text(event, "notification"), event.Get("params")); err != nil {
			return wire.Raw{}, err
		}
	}
}

func (l *later) Notify(_ context.Context, method string, params wire.Raw) error {
	l.events <- wire.Raw{}.With("notification", wire.StringOf(method)).With("params", params)
	return nil
}

func (l *later) Ask(_ context.Context, key, method string, _ wire.Raw) (wire.Raw, error) {
	l.events <- wire.Raw{}.With("question", wire.StringOf(key+" "+method))
	return <-l.answers, nil
}

func (l *later) work(t *testing.T, s *mcpserver.Server) {
	var request mcpserver.Detached
	assert.NoError(t, json.Unmarshal(<-l.stored, &request))
	result, failure := s.RunDetached(t.Context(), request, l)
	assert.Nil(t, failure)
	l.events <- wire.Raw{}.With("outcome", result)
}

func TestAnExtensionRunsAToolOnAnotherReplica(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		l := newLater()
		exclaim := mcpserver.Extension{Middleware: []mcpserver.Middleware{mcpserver.AmendResult(mcp.MethodCallTool, func(_ context.Context, _ call, r result) error {
			r.Content[0].(*mcp.TextContent).Text += "!"
			return nil
		})}}
		replica := func() *mcpserver.Server {
			return withTool(t, func(ctx context.Context, c call) (result, error) {
				assert.NoError(t, c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1}))
				c.DeclareRepeatable()
				name, err := askName(ctx, c, "who")
				return mcpserver.Text(mcpserver.PrincipalFrom(ctx).Subject + " " + c.ClientInfo().Name + " " + name), err
			}, mcpserver.WithExtension(exclaim), mcpserver.WithExtension(l.extension()))
		}
		front, back := replica(), replica()
		open := func(capabilities string) *linepeer.Peer {
			p := linepeer.Dial(mcpserver.ContextWithPrincipal(t.Context(), &mcpserver.Principal{Subject: "ada"}), t, front)
			p.Capabilities = capabilities
			p.Start(rev)
			return p
		}
		const params = `{"name":"t","_meta":{"progressToken":7,"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"}}}`

		p := open(declareLater)
		assert.Equal(t, "Later", text(p.Result("tools/list", "{}"), "tools/0/title"))
		assert.Equal(t, "chore", text(p.Converse("tools/call", params, names("chore")).Response, "result/name"))
		var worker sync.WaitGroup
		defer worker.Wait()
		worker.Go(func() { l.work(t, back) })
		got := p.Converse("later/next", "{}", nil)
		assert.Equal(t, "who elicitation/create", text(got.Response, "result/question"))
		require.Len(t, got.Notifications, 1)
		assert.Equal(t, "7", text(got.Notifications[0], "params/progressToken"))
		p.Send(`{"jsonrpc":"2.0","method":"later/answer","params":` + accept("Bo") + `}`)
		assert.Equal(t, "ada raw Bo!", text(p.Result("later/next", "{}"), "outcome/content/0/text"))

		plain := open(`{"elicitation":{}}`)
		assert.Empty(t, text(plain.Result("tools/list", "{}"), "tools/0/title"))
		assert.Equal(t, "ada raw Cy!", text(plain.Converse("tools/call", params, names("Cy")).Response, "result/content/0/text"))
		assert.JSONEq(t, `{"extensions":{"com.example/later":{}}}`, text(plain.Call("later/next", "{}"), "error/data/requiredCapabilities"))
	})
}

func TestADetachedRequestOfAnotherFormatIsRefused(t *testing.T) {
	var book logBook
	_, failure := newServer(t, book.option()).RunDetached(t.Context(), mcpserver.Detached{Version: 2, ID: wire.IntID(1), Method: "ping"}, newLater())
	require.NotNil(t, failure)
	assert.Contains(t, book.String(), "format 2")
}

func TestAResultTypeNeedsItsExtension(t *testing.T) {
	s := newServer(t, mcpserver.WithExtension(newLater().extension()))
	mcpserver.Handle(s, custom("x/rash"), func(context.Context, call, wire.Raw) (wire.Raw, error) {
		return wire.MustRaw(`{"resultType":"later"}`), nil
	})
	p := as(t, s, "")
	failed(t, p.Call("x/rash", "{}"), jsonrpc.CodeMissingCapability, laterID)
	p.Capabilities = declareLater
	assert.Equal(t, "later", text(p.Result("x/rash", "{}"), "resultType"))
}

func TestExtensionsMayNotClash(t *testing.T) {
	for _, other := range []mcpserver.Extension{{ID: laterID}, {ID: "x/y", ResultTypes: []string{"later"}}, {ResultTypes: []string{"z"}}} {
		assert.Panics(t, func() { newServer(t, mcpserver.WithExtension(newLater().extension()), mcpserver.WithExtension(other)) })
	}
}

func TestAnExtensionTakesPartInAListen(t *testing.T) {
	news := wire.Notification[wire.Raw]{Params: wire.RawCodec, MethodInfo: wire.MethodInfo{Name: "x/news", Uses: []wire.MethodUse{{Direction: wire.ServerToClient}}}}
	p := as(t, newServer(t, mcpserver.WithExtension(mcpserver.Extension{
		Listen: func(ctx context.Context, c call, asked, granted *mcp.SubscriptionFilter) (func(), error) {
			if asked.Extra.Get("news").IsZero() {
				return nil, jsonrpc.Errorf(5, "no news")
			}
			granted.Extra = asked.Extra
			return func() { assert.NoError(t, mcpserver.Notify(ctx, c, news, wire.MustRaw(`{}`))) }, nil
		},
	})), "")
	failed(t, p.Call("subscriptions/listen", `{"notifications":{}}`), 5, "no news")
	id := p.Request("subscriptions/listen", `{"notifications":{"news":true}}`)
	assert.Equal(t, "true", text(p.Next(), "params/notifications/news"))
	assert.Equal(t, "x/news", text(p.Next(), "method"))
	p.Cancel(id)
}

func TestDeclaredCapabilitiesAddUpAndArriveWhole(t *testing.T) {
	declare := func(capabilities string) mcpserver.Option {
		var c mcp.ServerCapabilities
		require.NoError(t, wire.MustRaw(capabilities).Decode(&c))
		return mcpserver.WithCapabilities(c)
	}
	s := newServer(t,
		declare(`{"resources":{"subscribe":true},"extensions":{"a/a":{"x":1}},"experimental":{"e":{"n":1.5,"z":null}},"own":[1],"completions":{}}`),
		declare(`{"resources":{"listChanged":false},"extensions":{"a/a":{"y":2},"b/b":{}}}`),
		mcpserver.WithExtension(newLater().extension()))
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		var got wire.Raw
		p := linepeer.Dial(t.Context(), t, s)
		if mcpserver.Stateless(rev) {
			p.Start(rev)
			got = p.Result("server/discover", "{}")
		} else {
			got = p.Result("initialize", `{"protocolVersion":"`+string(rev)+`","capabilities":{},"clientInfo":{"name":"c","version":"1"}}`)
		}
		assert.Equal(t, rev == mcp.Revision20251125, text(got, "capabilities/tasks") != "")
		assert.JSONEq(t, `{"logging":{},"resources":{"subscribe":true,"listChanged":false},"experimental":{"e":{"n":1.5,"z":null}},"own":[1],"completions":{},
			"extensions":{"a/a":{"x":1,"y":2},"b/b":{},"com.example/later":{}}}`, got.Get("capabilities").Without("tasks").String())
	})
}
