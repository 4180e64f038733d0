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
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func TestIDOfAnotherTypeFailsTheCallAtOnce(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		call, request := p.call(t.Context(), c)
		request.send(`{"jsonrpc":"2.0","id":"%s","result":%s}`, request.Get("id"), done)
		require.False(t, call.pending())
		require.EqualError(t, call.err, `tools/call: invalid response: the request had id 2, but the peer answered with id "2"`)
		require.ErrorAs(t, call.err, new(*jsonrpc.IDMismatchError))
		p.works(c)
	})
}

func TestErrorWithoutAnIDOnASharedStream(t *testing.T) {
	const noID = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"garbled"}}`
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		first, request := p.call(t.Context(), c)
		second, _ := p.call(t.Context(), c)
		request.send(noID)
		require.True(t, first.pending() && second.pending())
		request.result(done).send(noID)
		first.must(t)
		require.ErrorContains(t, second.failure(), "garbled")
		p.works(c)
	})
}

func TestStrayInputIsSkipped(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		call, request := p.call(t.Context(), c)
		request.send(`cache warmed`).send(`{"id":2,"level":"info"}`).send(`{"jsonrpc":"2.0","id":null,"result":{}}`).
			send(`{"jsonrpc":"2.0","id":99,"result":{}}`).notify("progress", `{"progressToken":"made-up","progress":1}`).
			notify("unheard_of", `{}`).notify("cancelled", `{"requestId":2}`)
		require.True(t, call.pending())
		request.send(`[{"jsonrpc":"2.0","id":2.0,"result":%s}]`, done)
		call.must(t)
		require.Equal(t, 4, strings.Count(p.logged(), "skipped input"))
		p.expectSilence()
	})
}

func TestSilenceTimesOutAndCancels(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		call, request := p.call(t.Context(), c)
		request.send("Enter your password:")
		require.ErrorIs(t, call.failure(), mcpclient.ErrTimeout)
		require.ErrorIs(t, call.err, context.DeadlineExceeded)
		require.EqualError(t, call.err, "tools/call: timed out after 1m0s; the last input that was skipped: `Enter your password:`")
		require.Equal(t, request.at("id"), p.expect("notifications/cancelled").at("params", "requestId"))

		call, request = p.call(t.Context(), c, mcpclient.WithTimeout(0))
		time.Sleep(24 * time.Hour)
		request.result(done)
		call.must(t)
	})
}

func TestProgressRenewsTheTimeoutUpToACeiling(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		seen := 0
		call, request := p.call(t.Context(), c, mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) { seen++ }))
		for i := 0; call.pending(); i++ {
			request.progress(i)
			time.Sleep(45 * time.Second)
		}
		require.ErrorContains(t, call.err, "timed out after 10m0s")
		require.Equal(t, 14, seen)
	})
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session, mcpclient.WithMaxTimeout(100*time.Second))
		call, request := p.call(t.Context(), c, mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) {}))
		time.Sleep(45 * time.Second)
		request.progress(1)
		require.ErrorContains(t, call.failure(), "timed out after 1m40s")
	})
}

func TestTimeoutIsPausedWhileTheClientAnswers(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session, mcpclient.OnElicit(func(ctx context.Context, f *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
			time.Sleep(time.Hour)
			return accept(ctx, f)
		}))
		call, request := p.call(t.Context(), c)
		request.ask("q", "elicitation/create", form)
		require.Equal(t, `"accept"`, p.expect("").at("result", "action"))
		require.ErrorContains(t, call.failure(), "timed out after 1h1m0s")
	})
}

func TestResponseThatCrossesACancellation(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		ctx, cancel := context.WithCancelCause(t.Context())
		call, request := p.call(ctx, c)
		bored := errors.New("bored")
		cancel(bored)
		require.ErrorIs(t, call.failure(), context.Canceled)
		require.ErrorIs(t, call.err, bored)
		require.Equal(t, request.at("id"), p.expect("notifications/cancelled").at("params", "requestId"))
		request.fail(-32800, "null")
		p.works(c)
		require.Empty(t, p.logged())

		_, err := c.CallTool(ctx, aTool)
		require.ErrorIs(t, err, context.Canceled)
		p.expectSilence()
	})
}

func TestCloseEndsCalls(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		call, _ := p.call(t.Context(), c)
		require.NoError(t, c.Close())
		require.ErrorIs(t, call.failure(), mcpclient.ErrClosed)
		require.ErrorIs(t, c.Ping(t.Context()), mcpclient.ErrClosed)
		require.ErrorIs(t, c.Subscribe(t.Context(), "a:b"), mcpclient.ErrClosed)
	})
}

func TestUnusableResults(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.WithMaxDepth(10))
		for result, want := range map[string]string{
			`{"content":5}`:                      "/content",
			`{"content":[],"resultType":"task"}`: `the resultType "task" is unknown`,
			`{"resultType":"input_required"}`:    "neither inputRequests nor requestState",
			`{"a":[[[[[[[[[[[]]]]]]]]]]]}`:       "10",
			`{"content":[`:                       "not JSON",
		} {
			call, request := p.call(t.Context(), c)
			request.result(result)
			require.ErrorIs(t, call.failure(), jsonrpc.ErrInvalidResponse)
			require.ErrorContains(t, call.err, want)
		}
	})
}

func TestWhatTheRevisionLacksIsNotSent(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(mcp.Revision20250618)
		_, err := mcpclient.Call(t.Context(), c, mcp.MethodListTasks, nil)
		require.ErrorAs(t, err, new(*wire.RevisionError))
		_, err = mcpclient.Call(t.Context(), c, mcp.MethodListRoots, nil)
		require.ErrorAs(t, err, new(*wire.RevisionError))
		_, err = c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "t", Task: &mcp.TaskMetadata{}})
		require.ErrorAs(t, err, new(*wire.RevisionError))
		_, err = c.CallRaw(t.Context(), "x", wire.MustRaw(`[]`))
		require.ErrorContains(t, err, "params must be an object")
		require.ErrorContains(t, c.SetLevel(t.Context(), "loud"), "loud")
		p.expectSilence()
	})
}

func TestRelayedCallLosesNothing(t *testing.T) {
	const (
		meta   = `{"traceparent":"00-1","progressToken":"theirs","` + metaKey + `protocolVersion":"2099-01-01","` + metaKey + `clientCapabilities":{"roots":{}}}`
		params = `{"name":"t","arguments":{"z":9007199254740993,"a":1.0},"novel":[1],"_meta":` + meta + `}`
		result = `{"content":[{"type":"hologram","n":1e400}],"novel":true,"resultType":"task"}`
	)
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		want := `{"traceparent":"00-1","progressToken":"theirs"}`
		if rev == modern {
			want = fmt.Sprintf(`{"traceparent":"00-1","progressToken":"theirs","%[1]sprotocolVersion":"2026-07-28","%[1]sclientCapabilities":{},"%[1]sclientInfo":{"name":"test","version":"1"}}`, metaKey)
		}
		check := func(request frame) frame {
			require.JSONEq(t, want, request.at("params", "_meta"))
			require.Equal(t, `{"z":9007199254740993,"a":1.0}[1]`, request.at("params", "arguments")+request.at("params", "novel"))
			return request
		}

		raw := start(func() (wire.Raw, error) {
			return c.CallRaw(t.Context(), "tools/call", wire.MustRaw(params), mcpclient.WithResultTypes("task"))
		})
		check(p.expect("tools/call")).result(result)
		require.Equal(t, result, raw.must(t).String())

		typed := new(mcp.CallToolRequestParams)
		require.NoError(t, wire.MustRaw(params).Decode(typed))
		call := start(func() (*mcp.CallToolResult, error) { return c.CallTool(t.Context(), typed) })
		check(p.expect("tools/call")).fail(7, `{"n":9007199254740993}`)
		peerErr, ok := errors.AsType[*jsonrpc.Error](call.failure())
		require.True(t, ok)
		require.Equal(t, `{"n":9007199254740993}`, peerErr.Data.String())
		require.Equal(t, "2099-01-01", typed.Meta.GetProtocolVersion(), "the caller's params were changed")
	})
}

// TestEveryStatelessMethod fails when a revision adds a method that is not here.
func TestEveryStatelessMethod(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern)
		ctx := t.Context()
		calls := map[string]func() (any, error){
			"server/discover":          func() (any, error) { return nil, c.Ping(ctx) },
			"tools/list":               func() (any, error) { return c.ListTools(ctx, nil) },
			"tools/call":               func() (any, error) { return c.CallTool(ctx, nil) },
			"prompts/list":             func() (any, error) { return c.ListPrompts(ctx, nil) },
			"prompts/get":              func() (any, error) { return c.GetPrompt(ctx, nil) },
			"resources/list":           func() (any, error) { return c.ListResources(ctx, nil) },
			"resources/templates/list": func() (any, error) { return c.ListResourceTemplates(ctx, nil) },
			"resources/read":           func() (any, error) { return c.ReadResource(ctx, nil) },
			"subscriptions/listen":     func() (any, error) { return c.Listen(ctx, mcp.SubscriptionFilter{}) },
			"completion/complete": func() (any, error) {
				return c.Complete(ctx, &mcp.CompleteRequestParams{Ref: &mcp.PromptReference{Name: "p"}})
			},
		}
		require.NoError(t, c.SetLevel(ctx, mcp.LoggingLevelInfo))
		require.NoError(t, c.RootsChanged(ctx))
		for _, m := range mcp.Methods() {
			if use, ok := m.In(modern); ok && !m.Notification && use.Direction&wire.ClientToServer != 0 {
				require.Contains(t, calls, m.Name)
				call := start(calls[m.Name])
				require.Equal(t, `"info"`, p.expect(m.Name).fail(7, "null").at("params", "_meta", metaKey+"logLevel"))
				require.ErrorIs(t, call.failure(), &jsonrpc.Error{Code: 7})
			}
		}
	})
}

func TestTypedTool(t *testing.T) {
	type count struct {
		N int64 `json:"n"`
	}
	next := tool.For[count, count]("next", "")
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		answer := func(result string) (count, error) {
			call := start(func() (count, error) { return mcpclient.CallTool(t.Context(), c, next, count{1}) })
			require.JSONEq(t, `{"name":"next","arguments":{"n":1}}`, p.expect("tools/call").result(result).at("params"))
			return call.wait()
		}
		out, err := answer(`{"content":[],"structuredContent":{"n":2}}`)
		require.NoError(t, err)
		require.Equal(t, count{2}, out)
		_, err = answer(`{"content":[],"structuredContent":{"n":"2"}}`)
		require.ErrorIs(t, err, jsonrpc.ErrInvalidResponse)
		_, err = answer(`{"content":[],"isError":true}`)
		require.ErrorAs(t, err, new(*tool.ResultError))
		require.NotErrorIs(t, err, jsonrpc.ErrInvalidResponse)
	})
}

func TestStructuredContentOfALaterRevision(t *testing.T) {
	runIn(t, mcp.Revisions()[2:], func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		call := start(func() ([]int, error) {
			return mcpclient.CallTool(t.Context(), c, tool.For[struct{}, []int]("t", ""), struct{}{})
		})
		p.expect("tools/call").result(`{"content":[],"structuredContent":[1,2]}`)
		require.Equal(t, []int{1, 2}, call.must(t))

		broken, request := p.call(t.Context(), c)
		request.result(`{"content":5,"structuredContent":[1,2]}`)
		require.ErrorIs(t, broken.failure(), jsonrpc.ErrInvalidResponse)
	})
}

func TestResourceNotFound(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		read := func() (*mcp.ReadResourceResult, error) { return c.ReadResource(t.Context(), nil) }
		for code, missing := range map[int]bool{-32002: true, -32602: true, -32603: false} {
			call := start(read)
			p.expect("resources/read").fail(code, "null")
			require.Equal(t, missing, errors.Is(call.failure(), mcpclient.ErrResourceNotFound), code)
			require.ErrorIs(t, call.err, &jsonrpc.Error{Code: int64(code)})
		}
		other, request := p.call(t.Context(), c)
		request.fail(-32602, "null")
		require.NotErrorIs(t, other.failure(), mcpclient.ErrResourceNotFound)
		if rev == modern {
			call := start(read)
			p.expect("resources/read").result(`{"resultType":"input_required","requestState":"s"}`)
			p.expect("resources/read").fail(-32602, "null")
			require.NotErrorIs(t, call.failure(), mcpclient.ErrResourceNotFound, "it may be the state that is refused")
		}
	})
}

func TestIDsAndProgressTokensAreUnique(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		c, _ := p.connect(rev)
		// The caller's token is one that the client would choose soon.
		own := &mcp.CallToolRequestParams{Name: "t", Meta: &mcp.RequestMetaObject{ProgressToken: wire.IntToken(4)}}
		start(func() (*mcp.CallToolResult, error) { return c.CallTool(t.Context(), own) })
		requests := []frame{p.expect("tools/call")}
		for range 4 {
			_, request := p.call(t.Context(), c, mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) {}))
			requests = append(requests, request)
		}
		ids, tokens := map[string]bool{}, map[string]bool{}
		for _, r := range requests {
			ids[r.at("id")], tokens[r.at("params", "_meta", "progressToken")] = true, true
		}
		require.Len(t, ids, len(requests))
		require.Len(t, tokens, len(requests))

		_, err := c.CallTool(t.Context(), own)
		require.ErrorContains(t, err, "another call in flight has the progress token 4")
		p.expectSilence()
	})
}

func TestTaskIsNotCancelledByNotification(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		_, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "t", Task: &mcp.TaskMetadata{}})
		require.ErrorIs(t, err, mcpclient.ErrTimeout)
		p.expect("tools/call")
		p.expectSilence()
	})
}
