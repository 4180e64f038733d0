package mcpclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The extensions in this file use only the public API. They are the outlines of
// tasks, of a cache and of tracing.

// jobs lets a server answer a tool call with a job, for which the call then waits.
func jobs() mcpclient.Extension {
	wait := func(ctx context.Context, r *mcpclient.Request, id wire.Raw) (wire.Raw, error) {
		for poll := (wire.Raw{}).With("jobId", id); ; {
			job, err := r.Client().CallRaw(ctx, "jobs/get", poll, mcpclient.PartOf(r))
			if err != nil || !job.Get("result").IsZero() {
				return job.Get("result"), err
			}
			var answer wire.Raw
			if method, asks := job.Get("method").Text(); asks {
				if answer, err = r.Answer(ctx, method, job.Get("params")); err != nil {
					return wire.Raw{}, err
				}
			}
			poll = poll.With("answer", answer)
			select {
			case <-time.After(time.Hour):
			case <-ctx.Done():
				return wire.Raw{}, context.Cause(ctx)
			}
		}
	}
	return mcpclient.Extension{
		ID:          "example.com/jobs",
		ResultTypes: []string{"job"},
		Methods:     map[string]mcpclient.MethodRules{"jobs/get": {RoutingMember: "jobId", ReadOnly: true}},
		Middleware: []mcpclient.Middleware{func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
				result, err := next(ctx, r, params)
				if id := result.Get("jobId"); r.Method() == "tools/call" && !id.IsZero() {
					return wait(ctx, r, id)
				}
				return result, err
			}
		}},
	}
}

// toolCache keeps the list of tools until it changes, or may have.
func toolCache() mcpclient.Extension {
	var cached sync.Map
	return mcpclient.Extension{
		Observers: map[string]func(*mcpclient.Client, wire.Raw){
			mcp.NotificationToolListChanged.Name: func(c *mcpclient.Client, _ wire.Raw) { cached.Delete(c) },
		},
		OnGap: func(c *mcpclient.Client) { cached.Delete(c) },
		Middleware: []mcpclient.Middleware{func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
				if r.Method() != "tools/list" {
					return next(ctx, r, params)
				}
				if page, ok := cached.Load(r.Client()); ok {
					return page.(wire.Raw), nil
				}
				page, err := next(ctx, r, params)
				if err == nil {
					cached.Store(r.Client(), page)
				}
				return page, err
			}
		}},
	}
}

// tracing marks each message in its _meta, and records how it ended.
func tracing(spans *[]string) mcpclient.Option {
	return mcpclient.WithMiddleware(func(next mcpclient.Handler) mcpclient.Handler {
		return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
			result, err := next(ctx, r, params.With("_meta", params.Get("_meta").With("traceparent", wire.StringOf("00-1"))))
			*spans = append(*spans, fmt.Sprintf("%s id=%s notification=%t failed=%t", r.Method(), r.ID().Raw(), r.IsNotification(), err != nil))
			return result, err
		}
	})
}

const aJob = `{"resultType":"job","jobId":"j1"}`

func TestTypedCallWaitsForAnExtensionsJob(t *testing.T) {
	runIn(t, eras, func(t *testing.T, p *peer, rev mcp.Revision) {
		var spans []string
		c, _ := p.connect(rev, tracing(&spans), mcpclient.WithExtension(jobs()))
		progress := 0
		call := start(func() (string, error) {
			return mcpclient.CallTool(t.Context(), c, tool.For[struct{}, string]("t", ""), struct{}{}, mcpclient.OnElicit(accept), countProgress(&progress))
		})
		request := p.expect("tools/call").result(aJob)
		require.Equal(t, `"00-1"`, request.at("params", "_meta", "traceparent"))
		if rev == modern {
			require.Equal(t, `{"example.com/jobs":{}}`, request.at("params", "_meta", metaKey+"clientCapabilities", "extensions"))
		}

		poll := p.expect("jobs/get")
		require.Equal(t, "j1", poll.own.RoutingName)
		request.progress(1)
		poll.progress(2).result(`{"method":"elicitation/create","params":` + form + `}`)
		poll = p.expect("jobs/get") // an hour later, past every timeout
		require.Equal(t, `"Bo"`, poll.at("params", "answer", "content", "name"))
		poll.result(`{"result":` + done + `}`)

		require.Equal(t, "done", call.must(t))
		require.Equal(t, 2, progress)
		require.Equal(t, []string{
			"jobs/get id=3 notification=false failed=false", "jobs/get id=4 notification=false failed=false", "tools/call id=2 notification=false failed=false",
		}, spans)
	})
}

func TestExtensionsReadIsSentAgainAndCloseEndsItsWait(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.WithExtension(jobs()))
		call, request := p.call(t.Context(), c)
		request.result(aJob)
		p.expect("jobs/get").in.Lost(io.EOF)
		p.greet(modern)
		p.expect("jobs/get").result(`{}`)
		require.True(t, call.pending())
		require.NoError(t, c.Close())
		require.False(t, call.pending())
		require.ErrorIs(t, call.err, mcpclient.ErrClosed)
	})
}

func TestResultTypeThatNoMiddlewareTakesIsAnError(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(modern, mcpclient.WithExtension(jobs()))
		list := start(func() (*mcp.ListPromptsResult, error) { return c.ListPrompts(t.Context(), nil) })
		p.expect("prompts/list").result(`{"resultType":"job","prompts":[]}`)
		require.ErrorIs(t, list.failure(), jsonrpc.ErrInvalidResponse)

		handle := start(func() (wire.Raw, error) {
			return c.CallRaw(t.Context(), "x", wire.Raw{}, mcpclient.WithResultTypes("job"))
		})
		p.expect("x").result(aJob)
		require.Equal(t, aJob, handle.must(t).String())
	})
}

func TestExtensionsThatClashAreRefused(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		for want, other := range map[string]mcpclient.Extension{"added twice": {ID: jobs().ID}, `result type "job"`: {ResultTypes: []string{"job"}}} {
			require.ErrorContains(t, p.dial(mcpclient.WithExtension(jobs()), mcpclient.WithExtension(other)).failure(), want)
		}
	})
}

func TestExtensionBringsCapabilitiesAndHandlers(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		p.dial(mcpclient.WithRevision(session), mcpclient.WithExtension(mcpclient.Extension{
			ID: "a/b", Capabilities: mcp.ClientCapabilities{Tasks: &mcp.ClientTasksCapability{}}, Handlers: []mcpclient.CallOption{mcpclient.OnElicit(accept)},
		}))
		f := p.expect("initialize").ask("q", "elicitation/create", form)
		require.JSONEq(t, `{"extensions":{"a/b":{}},"tasks":{},"elicitation":{"form":{}}}`, f.at("params", "capabilities"))
		require.Equal(t, `"accept"`, p.expect("").at("result", "action"))
	})
}

func TestCacheIsNeverStale(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		stuck := make(chan struct{})
		defer close(stuck)
		dialing := p.dial(mcpclient.WithExtension(toolCache()), mcpclient.OnReconnect(func() { <-stuck }))
		p.greet(modern)
		listen := p.expect("subscriptions/listen").acknowledge()
		c := dialing.must(t)
		listsOnce := func() {
			t.Helper()
			list := func() (*mcp.ListToolsResult, error) { return c.ListTools(t.Context(), nil) }
			first := start(list)
			p.expect("tools/list").result(`{"tools":[]}`)
			first.must(t)
			start(list).must(t)
		}
		listsOnce()
		listen.fail(-32603, "null")
		listen = p.expect("subscriptions/listen")
		listsOnce() // during the gap
		listen.acknowledge()
		listsOnce()
		listen.notify("tools/list_changed", `{`+listen.subscription()+`}`) // while the program's handler is stuck
		listsOnce()
	})
}

func TestMiddlewareSeesEachMessageOnce(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		var spans []string
		c, _ := p.connect(modern, tracing(&spans), mcpclient.OnElicit(accept))
		call, request := p.call(t.Context(), c)
		_, request = p.question(modern, request, "elicitation/create", form)
		require.Equal(t, `"00-1"`, request.result(done).at("params", "_meta", "traceparent"))
		call.must(t)

		require.NoError(t, c.NotifyRaw(t.Context(), "notifications/x", wire.Raw{}))
		require.Equal(t, `{"_meta":{"traceparent":"00-1"}}`, p.expect("notifications/x").at("params"))

		p.refuseToOpen(mcpclient.ErrUnavailable)
		request.in.Lost(io.EOF)
		_, err := c.CallTool(t.Context(), aTool)
		require.ErrorIs(t, err, mcpclient.ErrUnavailable)
		require.Equal(t, []string{
			"tools/call id=3 notification=false failed=false", "notifications/x id= notification=true failed=false", "tools/call id= notification=false failed=true",
		}, spans)
	})
}

func TestMiddlewareMayCallNextAgainAfterTheServerChanges(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		var spans []string
		retry := mcpclient.WithMiddleware(func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
				if result, err := next(ctx, r, params); !errors.Is(err, mcpclient.ErrConnectionLost) {
					return result, err
				}
				return next(ctx, r, params)
			}
		})
		c := p.dial(retry, tracing(&spans))
		p.greet(modern)
		call, request := p.call(t.Context(), c.must(t))
		request.in.Lost(io.EOF)
		p.expect("server/discover").fail(-32601, "null")
		p.greet(session)
		require.JSONEq(t, `{"name":"t","_meta":{"traceparent":"00-1"}}`, p.expect("tools/call").result(done).at("params"))
		call.must(t)
		synctest.Wait()
		require.Len(t, spans, 2, "the first middleware is the outermost")
	})
}
