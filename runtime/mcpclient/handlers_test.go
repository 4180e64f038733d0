package mcpclient_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func inputRequired(method, params, state string) string {
	return fmt.Sprintf(`{"resultType":"input_required","inputRequests":{"q":{"method":%q,"params":%s}}%s}`, method, params, state)
}

// question asks the client something during a call, as the revision does, and
// returns the answer and the request that is left to be answered.
func (p *peer) question(rev mcp.Revision, request frame, method, params string) (string, frame) {
	p.t.Helper()
	if rev != modern {
		request.ask("q", method, params)
		return p.expect("").at("result"), request
	}
	request.result(inputRequired(method, params, ""))
	retry := p.expect("tools/call")
	return retry.at("params", "inputResponses", "q"), retry
}

type userKey struct{}

func TestHandlersWorkInBothEras(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev, mcpclient.OnElicit(accept),
			mcpclient.OnElicitURL(func(context.Context, *mcp.ElicitRequestURLParams) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: mcp.ElicitActionDecline}, nil
			}),
			mcpclient.OnCreateMessage(func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
				return &mcp.CreateMessageResult{Role: mcp.RoleAssistant, Model: "m", Content: []mcp.SamplingMessageContentBlock{&mcp.TextContent{}}}, nil
			}),
			mcpclient.OnListRoots(func(ctx context.Context, _ *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
				return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: fmt.Sprint("file:///", ctx.Value(userKey{}))}}}, nil
			}))
		call, request := p.call(context.WithValue(t.Context(), userKey{}, "ann"), c)
		for _, q := range [][3]string{
			{"elicitation/create", form, `{"action":"accept","content":{"name":"Bo","n":9007199254740993}}`},
			{"elicitation/create", `{"mode":"url","message":"?","url":"https://example.com","elicitationId":"e"}`, `{"action":"decline"}`},
			{"sampling/createMessage", `{"messages":[],"maxTokens":1}`, `{"role":"assistant","model":"m","content":{"type":"text","text":""}}`},
			{"roots/list", `{}`, `{"roots":[{"uri":"file:///ann"}]}`},
		} {
			var answer string
			answer, request = p.question(rev, request, q[0], q[1])
			require.Equal(t, wire.MustRaw(q[2]).Canonical(), wire.MustRaw(answer).Canonical())
		}
		request.result(done)
		call.must(t)
	})
}

func TestCapabilitiesFollowFromHandlers(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		declared := mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapability{URL: &mcp.JSONObject{}}}
		c := p.dial(mcpclient.WithCapabilities(declared), mcpclient.OnListRoots(nil))
		const base = `{"elicitation":{"url":{}},"roots":{}}`
		capabilities := func(f frame) string { return f.at("params", "_meta", metaKey+"clientCapabilities") }
		require.JSONEq(t, base, capabilities(p.greet(modern)))

		_, request := p.call(t.Context(), c.must(t), mcpclient.OnElicit(accept), mcpclient.OnCreateMessage(nil))
		require.JSONEq(t, `{"elicitation":{"form":{},"url":{}},"roots":{},"sampling":{}}`, capabilities(request.result(done)))
		_, request = p.call(t.Context(), c.value)
		require.JSONEq(t, base, capabilities(request.result(done)))
	})
}

func TestCallsOwnHandlers(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		var seen []string
		call, request := p.call(t.Context(), c, mcpclient.OnElicit(accept), mcpclient.WithPassThrough(),
			mcpclient.OnProgress(func(_ context.Context, n *mcp.ProgressNotificationParams) {
				time.Sleep(time.Second)
				seen = append(seen, fmt.Sprint(n.Progress))
			}),
			mcpclient.OnAnyNotification(func(_ context.Context, method string, _ wire.Raw) { seen = append(seen, method) }))
		answer, request := p.question(rev, request.progress(1), "elicitation/create", form)
		require.JSONEq(t, `{"action":"accept","content":{"name":"Bo"}}`, answer)
		request.notify("message", `{"level":"info","data":1}`).progress(2).result(done).progress(3)
		call.must(t)
		require.Equal(t, []string{"1", "notifications/message", "2"}, seen)
		require.Equal(t, rev == session, strings.Contains(p.logged(), "whose capability the session lacks"))
	})
}

func TestQuestionIsNeverGivenToTheWrongCall(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session, mcpclient.WithCapabilities(mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapability{Form: &mcp.JSONObject{}}}))
		p.call(t.Context(), c, mcpclient.OnElicit(accept))
		_, request := p.call(t.Context(), c)
		request.ask("q", "elicitation/create", form)
		require.Contains(t, p.expect("").at("error", "message"), "no handler")
		require.Empty(t, p.logged())
	})
}

func TestRoundsOfInput(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.OnElicit(accept))
		call, first := p.call(t.Context(), c, mcpclient.WithMaxRounds(3))
		first.result(inputRequired("elicitation/create", form, `,"requestState":"\u0041"`))
		retry := p.expect("tools/call")
		require.NotEqual(t, first.at("id"), retry.at("id"))
		require.Equal(t, `"\u0041"`, retry.at("params", "requestState"))

		retry.result(`{"resultType":"input_required","requestState":"wait"}`)
		retry = p.expect("tools/call")
		require.Equal(t, `"wait"`, retry.at("params", "requestState")+retry.at("params", "inputResponses"))

		_, retry = p.question(modern, retry, "elicitation/create", form)
		require.Empty(t, retry.at("params", "requestState"))
		retry.result(inputRequired("elicitation/create", form, ""))
		require.ErrorIs(t, call.failure(), mcpclient.ErrTooManyRounds)

		call, first = p.call(t.Context(), c)
		first.result(inputRequired("roots/list", "{}", ""))
		require.ErrorIs(t, call.failure(), mcpclient.ErrNoHandler)
		require.ErrorContains(t, call.err, "OnListRoots")
	})
}

func TestFailingHandlers(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, f := p.connect(session, mcpclient.OnLog(func(context.Context, *mcp.LoggingMessageNotificationParams) { panic("in log") }),
			mcpclient.OnElicit(func(_ context.Context, f *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
				switch f.Message {
				case "panic":
					panic("in form")
				case "code":
					return nil, jsonrpc.Errorf(-1, "declined")
				case "error":
					return nil, errors.New("no terminal")
				}
				return &mcp.ElicitResult{Action: "shrug"}, nil
			}))
		f.notify("message", `{"level":"info","data":1}`).notify("message", `{}`)
		for message, code := range map[string]string{`"panic"`: "-32603", `"code"`: "-1", `"error"`: "-32603", `"invalid"`: "-32603", `5`: "-32602"} {
			f.ask("q", "elicitation/create", strings.Replace(form, `"?"`, message, 1))
			require.Equal(t, code, p.expect("").at("error", "code"), message)
		}
		f.ask("q", "unheard/of", "{}")
		require.Equal(t, "-32601", p.expect("").at("error", "code"))
		f.send(`{"jsonrpc":"2.0","id":"q","method":5}`)
		require.Equal(t, "-32600", p.expect("").at("error", "code"))
		p.works(c)
		for _, want := range []string{"in log", "in form", "shrug", "invalid notification"} {
			require.Contains(t, p.logged(), want)
		}
	})
}

func TestHandlersErrorReachesTheServerOnlyIfItWasMadeForIt(t *testing.T) {
	upstream := fmt.Errorf("secret: %w", &jsonrpc.PeerError{Err: jsonrpc.Errorf(7, "upstream")})
	const internal = `{"code":-32603,"message":"internal error"}`
	for _, row := range []struct {
		err     error
		gateway bool
		want    string
	}{{errors.New("secret"), false, internal}, {upstream, false, internal}, {upstream, true, `{"code":7,"message":"upstream"}`}} {
		run(t, func(t *testing.T, p *peer) {
			opts := []mcpclient.Option{mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) { return nil, row.err })}
			if row.gateway {
				opts = append(opts, mcpclient.WithPassThrough())
			}
			c, f := p.connect(session, opts...)
			f.ask("q", "roots/list", "{}")
			require.JSONEq(t, row.want, p.expect("").at("error"))
			require.Equal(t, !row.gateway, strings.Contains(p.logged(), "secret"))

			call, request := p.call(t.Context(), c)
			request.fail(7, "null")
			require.ErrorAs(t, call.failure(), new(*jsonrpc.PeerError))
		})
	}
}

func TestServerCancelsItsRequest(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		stopped := make(chan struct{})
		_, f := p.connect(session, mcpclient.WithMaxInFlight(1), mcpclient.OnListRoots(func(ctx context.Context, _ *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			<-ctx.Done()
			close(stopped)
			return nil, ctx.Err()
		}))
		f.ask("a", "roots/list", "{}").ask("b", "roots/list", "{}")
		require.Contains(t, p.expect("").at("error", "message"), "limit of 1 requests")
		f.notify("cancelled", `{"requestId":"a"}`)
		<-stopped
		p.expectSilence()
	})
}

func TestHandlersMayUseTheClient(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		var c *mcpclient.Client
		result := make(chan error)
		c, f := p.connect(session, mcpclient.OnNotification(mcp.NotificationToolListChanged, func(ctx context.Context, _ *mcp.ToolListChangedNotificationParams) {
			_, err := c.ListTools(ctx, nil)
			result <- errors.Join(err, c.Close())
		}))
		f.notify("tools/list_changed", "{}")
		p.expect("tools/list").notify("tools/list_changed", "{}").result(`{"tools":[]}`)
		require.NoError(t, <-result)
	})
}

func TestBacklogIsBounded(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		release, seen, gaps := make(chan struct{}), 0, 0
		c, f := p.connect(session, mcpclient.OnReconnect(func() { gaps++ }), mcpclient.WithMaxBacklogBytes(10_000), mcpclient.OnAnyNotification(func(context.Context, string, wire.Raw) {
			<-release
			seen++
		}))
		for range 100 {
			f.notify("big", `{"a":"`+strings.Repeat("x", 1000)+`"}`)
		}
		p.works(c)
		close(release)
		require.Equal(t, 1, strings.Count(p.logged(), "dropping notifications"))
		require.InDelta(t, 8, seen, 1)
		require.Equal(t, 1, gaps)
	})
}

func TestUndeclaredPartsOfACapabilityAreInvalidParams(t *testing.T) {
	const link = `{"mode":"url","message":"?","url":"https://example.com","elicitationId":"e"}`
	sampled := mcpclient.OnCreateMessage(func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
		return nil, jsonrpc.Errorf(7, "sampled")
	})
	withTools := []string{`{"messages":[],"maxTokens":1,"tools":[]}`, `{"messages":[],"maxTokens":1,"toolChoice":{}}`}
	run(t, func(t *testing.T, p *peer) {
		code := func(f frame, method, params string) string {
			f.ask("q", method, params)
			return p.expect("").at("error", "code")
		}
		_, f := p.connect(session, mcpclient.OnElicit(accept), sampled)
		require.Equal(t, "-32602", code(f, "elicitation/create", link))
		for _, params := range withTools {
			require.Equal(t, "-32602", code(f, "sampling/createMessage", params))
		}
	})
	run(t, func(t *testing.T, p *peer) {
		_, f := p.connect(session, sampled, mcpclient.WithCapabilities(mcp.ClientCapabilities{Sampling: &mcp.SamplingCapability{Tools: &mcp.JSONObject{}}}))
		f.ask("q", "sampling/createMessage", withTools[0])
		require.Equal(t, "7", p.expect("").at("error", "code"))
	})
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.OnElicit(accept), sampled)
		call, request := p.call(t.Context(), c)
		request.result(inputRequired("elicitation/create", link, ""))
		require.ErrorIs(t, call.failure(), mcpclient.ErrNoHandler)
		call, request = p.call(t.Context(), c)
		request.result(inputRequired("sampling/createMessage", withTools[0], ""))
		require.ErrorContains(t, call.failure(), "has not declared sampling with tools")
	})
}

func TestRoots(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, f := p.connect(session, mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
			return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: "file:///a"}, {URI: "/b"}}}, nil
		}))
		f.ask("q", "roots/list", "{}")
		require.Equal(t, "-32603", p.expect("").at("error", "code"))
		require.Contains(t, p.logged(), "/roots/1/uri must start with file://")
		require.NoError(t, c.RootsChanged(t.Context()))
		require.Empty(t, p.expect("notifications/roots/list_changed").at("id"))
	})
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		require.NoError(t, c.RootsChanged(t.Context()))
		p.expectSilence()
	})
}

func TestStatelessClientSendsNoResponses(t *testing.T) {
	run(t, func(_ *testing.T, p *peer) {
		c, f := p.connect(modern, mcpclient.OnElicit(accept))
		f.ask("a", "ping", "{}").ask("b", "elicitation/create", form).send(`{"jsonrpc":"2.0","id":"c","method":5}`)
		p.expectSilence()
		p.works(c)
	})
}

func TestInputStaysWithItsCall(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.OnElicit(accept))
		call, request := p.call(t.Context(), c)
		request.result(inputRequired("elicitation/create", form, `,"requestState":"s"`))
		retry := p.expect("tools/call")
		_, other := p.call(t.Context(), c) // with the same params value
		require.Empty(t, other.at("params", "requestState")+other.at("params", "inputResponses"))
		retry.result(done)
		call.must(t)
	})
}

func TestBatchFromTheServer(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(mcp.Revision20250326)
		seen := 0
		call, request := p.call(t.Context(), c, mcpclient.OnLog(func(context.Context, *mcp.LoggingMessageNotificationParams) { seen++ }))
		request.send(`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}},`+
			`{"jsonrpc":"2.0","id":%s,"result":%s}]`, request.Get("id"), done)
		call.must(t)
		require.Equal(t, 1, seen)
		require.JSONEq(t, `[{"jsonrpc":"2.0","id":"a","result":{}}]`, p.expect("").at())
		p.expectSilence()
	})
}
