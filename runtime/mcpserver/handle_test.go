package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func custom(name string) wire.Method[wire.Raw, wire.Raw] {
	info := wire.MethodInfo{Name: name, Uses: []wire.MethodUse{{Direction: wire.ClientToServer}}}
	return wire.Method[wire.Raw, wire.Raw]{MethodInfo: info, Params: wire.RawCodec, Result: wire.RawCodec}
}

func TestCustomMethods(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		s := newServer(t)
		mcpserver.Handle(s, custom("x/echo"), func(_ context.Context, _ call, params wire.Raw) (wire.Raw, error) {
			return params.Get("reply"), nil
		})
		s.HandleUnknown(func(_ context.Context, c call, _ wire.Raw) (wire.Raw, error) {
			return wire.RawOf(map[string]string{"method": c.Method()})
		})
		p := linepeer.Open(t, s, rev)
		got := p.Result("x/echo", `{"reply":{"n":18446744073709551616}}`)
		assert.Equal(t, "18446744073709551616", text(got, "n"))
		assert.Equal(t, rev >= mcp.Revision20260728, text(got, "resultType") == "complete")
		failed(t, p.Call("x/echo", `{"reply":[]}`), -32603, "not valid")
		failed(t, p.Call("x/echo", `{}`), -32603, "not valid")
		assert.Equal(t, "x/other", text(p.Result("x/other", "{}"), "method"))
		failed(t, p.Call("tools/list", "{}"), -32601, "tools/list")
	})
}

func TestAMethodCanBeReplacedInOneRevisionWithAnotherResultType(t *testing.T) {
	s := newServer(t)
	asTask := custom("tools/call")
	asTask.Uses[0].Revision = mcp.Revision20260728
	mcpserver.Handle(s, asTask, func(context.Context, call, wire.Raw) (wire.Raw, error) {
		return wire.MustRaw(`{"resultType":"task","taskId":"7"}`), nil
	})
	addTool(s, "t", returning(mcpserver.Text("plain")))
	assert.JSONEq(t, `{"resultType":"task","taskId":"7","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"test","version":"1"}}}`,
		linepeer.Open(t, s, mcp.Revision20260728).Result("tools/call", callT).String())
	assert.Equal(t, "plain", text(linepeer.Open(t, s, mcp.Revision20251125).Result("tools/call", callT), "content/0/text"))
}

func TestMiddleware(t *testing.T) {
	seen := make(chan string, 10)
	trace := func(name string) mcpserver.Middleware {
		return func(next mcpserver.Handler) mcpserver.Handler {
			return func(ctx context.Context, c call, params wire.Raw) (wire.Raw, error) {
				if c.Method() != "tools/call" {
					return next(ctx, c, params)
				}
				seen <- fmt.Sprintln(name, c.ID(), text(params, "name"), text(c.Meta(), "traceparent"))
				return next(ctx, c, wire.MustRaw(callT))
			}
		}
	}
	p := linepeer.Open(t, withTool(t, greet, mcpserver.WithMiddleware(trace("outer")), mcpserver.WithMiddleware(trace("inner"))), mcp.Revision20251125)
	got := p.Converse("tools/call", `{"name":"alias","_meta":{"traceparent":"00"}}`, names("Ada"))
	assert.Equal(t, "Ada", text(got.Response, "result/content/0/text"))
	require.Len(t, seen, 2, "each sees the call once")
	assert.Equal(t, "outer 2 alias 00\n", <-seen)
	assert.Equal(t, "inner 2 t 00\n", <-seen)
}

func TestFaultsAreLoggedAndHidden(t *testing.T) {
	for name, test := range map[string]struct {
		handler func(context.Context, call) (result, error)
		cause   string
	}{
		"panic":       {func(context.Context, call) (result, error) { panic("a secret") }, "a secret"},
		"bad base64":  {returning(&mcp.CallToolResult{Content: []mcp.ContentBlock{&mcp.ImageContent{Data: "!"}}}), "/content/0/data"},
		"nil block":   {returning(&mcp.CallToolResult{Content: []mcp.ContentBlock{nil}}), "/content/0"},
		"no question": {func(context.Context, call) (result, error) { return nil, mcpserver.ErrInputRequired }, "nothing was asked"},
	} {
		t.Run(name, func(t *testing.T) {
			linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
				var book logBook
				p := linepeer.Open(t, withTool(t, test.handler, book.option()), rev)
				response := p.Call("tools/call", callT)
				failed(t, response, -32603, "internal error")
				assert.NotContains(t, response.String(), test.cause)
				assert.Contains(t, book.String(), test.cause)
				p.Quiet()
			})
		})
	}
}

func TestAnOrdinaryErrorStaysOnTheServer(t *testing.T) {
	var book logBook
	s := newServer(t, book.option())
	cause := errors.New(`Get "https://ann:hunter2@billing.example/v1?key=hunter2": refused`)
	s.AddPrompt(mcp.Prompt{Name: "p"}, func(context.Context, call, map[string]string) (*mcp.GetPromptResult, error) { return nil, cause })
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(context.Context, call, string) (*mcp.ReadResourceResult, error) { return nil, cause })
	s.HandleSubscribe(func(context.Context, call, string) error { return cause })
	p := linepeer.Open(t, s, mcp.Revision20251125)
	for _, method := range []string{"prompts/get", "resources/read", "resources/subscribe"} {
		assert.JSONEq(t, `{"code":-32603,"message":"internal error"}`, text(p.Call(method, `{"name":"p","uri":"a:b"}`), "error"))
	}
	assert.Contains(t, book.String(), `https://billing.example/v1\": refused`)
	assert.NotContains(t, book.String(), "hunter2")
}

func TestOnlyAHandlersOwnErrorIsAProtocolError(t *testing.T) {
	upstream := fmt.Errorf("charged, but not shipped: %w", &jsonrpc.PeerError{Err: jsonrpc.Errorf(7, "theirs")})
	respond := func(err error, opts ...mcpserver.Option) wire.Raw {
		return as(t, withTool(t, func(context.Context, call) (result, error) { return nil, err }, opts...), "").Call("tools/call", callT)
	}
	got := respond(upstream)
	assert.Equal(t, "true", text(got, "result/isError"))
	assert.Contains(t, text(got, "result/content/0/text"), "charged, but not shipped: theirs")
	failed(t, respond(errors.Join(upstream, jsonrpc.Errorf(8, "mine"))), 8, "mine")
	failed(t, respond(upstream, mcpserver.WithPassThrough()), 7, "theirs")
	forwarded, _ := errors.AsType[*jsonrpc.Error](upstream)
	failed(t, respond(forwarded), 7, "theirs")
}

func TestAMissingResultIsNotMadeUp(t *testing.T) {
	s := newServer(t)
	s.AddPrompt(mcp.Prompt{Name: "p"}, func(context.Context, call, map[string]string) (*mcp.GetPromptResult, error) { return nil, nil })
	s.AddResource(mcp.Resource{URI: "a:b", Name: "b"}, func(context.Context, call, string) (*mcp.ReadResourceResult, error) { return nil, nil })
	mcpserver.AddTool(s, tool.For[struct{}, *query]("p", ""), func(context.Context, call, struct{}) (*query, error) { return nil, nil })
	p := as(t, s, "")
	for _, method := range []string{"prompts/get", "resources/read", "tools/call"} {
		failed(t, p.Call(method, `{"name":"p","uri":"a:b"}`), -32603, "not valid")
	}
}

func TestProgress(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		calls := make(chan call, 2)
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			calls <- c
			for _, n := range []float64{0, 2, 2, 1, 2.5} {
				assert.NoError(t, c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: n, ProgressToken: wire.IntToken(9)}))
			}
			return nil, nil
		}), rev)
		var got []string
		for _, n := range p.Converse("tools/call", `{"name":"t","_meta":{"progressToken":"1"}}`, nil).Notifications {
			got = append(got, at(n, "params").Canonical().String())
		}
		require.Len(t, got, 3)
		for i, n := range []string{"0", "2", "2.5"} {
			assert.JSONEq(t, `{"progressToken":"1","progress":`+n+`}`, got[i])
		}
		require.ErrorIs(t, (<-calls).Progress(t.Context(), &mcp.ProgressNotificationParams{Progress: 3}), mcpserver.ErrCallEnded)
		assert.Empty(t, p.Converse("tools/call", callT, nil).Notifications, "no token, no progress")
	})
}

func TestLogLevels(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			assert.Error(t, c.Log(ctx, "loud", "x"))
			for _, level := range []mcp.LoggingLevel{mcp.LoggingLevelDebug, mcp.LoggingLevelInfo, mcp.LoggingLevelError} {
				assert.NoError(t, c.Log(ctx, level, string(level)))
			}
			return nil, nil
		}), rev)
		logged := func(params string) (data []string) {
			for _, n := range p.Converse("tools/call", params, nil).Notifications {
				data = append(data, text(n, "params/data"))
			}
			return data
		}
		if rev >= mcp.Revision20260728 {
			assert.Equal(t, []string{"error"}, logged(`{"name":"t","_meta":{"io.modelcontextprotocol/logLevel":"warning"}}`))
			assert.Empty(t, logged(callT))
			return
		}
		assert.Equal(t, []string{"info", "error"}, logged(callT))
		p.Result("logging/setLevel", `{"level":"warning"}`)
		failed(t, p.Call("logging/setLevel", `{"level":"loud"}`), -32602, "/level")
		assert.Equal(t, []string{"error"}, logged(callT))
	})
}

func TestRequestsToTheClientNeedASession(t *testing.T) {
	linepeer.Each(t, mcp.Revision20241105, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			_, err := mcpserver.Request(ctx, c, mcp.MethodPing, nil)
			_, refused := errors.AsType[*wire.RevisionError](err)
			assert.Equal(t, rev >= mcp.Revision20260728, refused)
			assert.Equal(t, rev >= mcp.Revision20260728, err != nil)
			var wrongWay *wire.RevisionError
			assert.ErrorAs(t, mcpserver.Notify(ctx, c, mcp.NotificationInitialized, nil), &wrongWay)
			return nil, nil
		}), rev)
		got := p.Converse("tools/call", callT, func(wire.Raw) string { return "{}" })
		assert.Equal(t, rev < mcp.Revision20260728, len(got.Questions) == 1)
	})
}

func TestOneHandlerCompletesItsCapability(t *testing.T) {
	s := newServer(t)
	mcpserver.Handle(s, mcp.MethodReadResource, func(ctx context.Context, c call, p *mcp.ReadResourceRequestParams) (*mcp.ReadResourceResult, error) {
		return readText(ctx, c, p.URI)
	})
	p := linepeer.Open(t, s, mcp.Revision20251125)
	assert.Equal(t, "[]", text(p.Result("resources/list", "{}"), "resources"))
	p.Result("resources/subscribe", `{"uri":"a:b"}`)
	assert.Equal(t, "text of a:b", text(p.Result("resources/read", `{"uri":"a:b"}`), "contents/0/text"))
}

func TestMiddlewareCanAnswerNowAndRunTheHandlerLater(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		finished := make(chan wire.Raw)
		p := linepeer.Open(t, withTool(t, returning(mcpserver.Text("late")), mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler {
			return func(ctx context.Context, c call, params wire.Raw) (wire.Raw, error) {
				if c.Method() != "tools/call" {
					return next(ctx, c, params)
				}
				go func() {
					late, err := next(context.WithoutCancel(ctx), c, params)
					assert.NoError(t, err)
					finished <- late
				}()
				return wire.MustRaw(`{"task":{"taskId":"7"}}`), nil
			}
		})), rev)
		assert.Equal(t, "7", text(p.Result("tools/call", callT), "task/taskId"))
		assert.Equal(t, "late", text(linepeer.Wait(t, finished), "content/0/text"))
	})
}
