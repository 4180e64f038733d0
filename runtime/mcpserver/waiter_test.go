package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// interview asks twice under one key, and reports how it ended.
func interview(starts *atomic.Int32, ended chan<- error) func(context.Context, call) (result, error) {
	return func(ctx context.Context, c call) (_ result, err error) {
		starts.Add(1)
		defer func() { ended <- err }()
		var all []string
		for i := range 2 {
			if err := c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: float64(i)}); err != nil {
				return nil, err
			}
			name, err := askName(ctx, c, "who")
			if err != nil {
				return nil, err
			}
			all = append(all, name)
		}
		return mcpserver.Text(strings.Join(all, " ")), ctx.Err()
	}
}

// stateless returns a call of a tool, from a client that takes forms, over a
// transport that cannot respond early.
func stateless(params string) mcpserver.Exchange {
	return mcpserver.Exchange{ID: wire.IntID(1), Method: "tools/call", Peer: &storedPeer{}, Params: wire.MustRaw(linepeer.With(params,
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`))}
}

// serveOnce serves a request whose context ends with it, as over HTTP.
func serveOnce(ctx context.Context, s *mcpserver.Server, params string) wire.Raw {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, _ := s.Serve(ctx, nil, stateless(params))
	return wire.MustRaw(string(response))
}

// answering returns the params that answer the one question of a response.
func answering(response wire.Raw, name string) (params string) {
	for key := range at(response, "result/inputRequests").Members() {
		params = fmt.Sprintf(`{"name":"t","requestState":%s,"inputResponses":{%q:%s}}`, at(response, "result/requestState"), key, accept(name))
	}
	return params
}

func TestAHandlerAndItsMiddlewareRunOnce(t *testing.T) {
	linepeer.Each(t, mcp.Revision20250618, func(t *testing.T, rev mcp.Revision) {
		var starts atomic.Int32
		seen := make(chan string, 3)
		p := linepeer.Open(t, withTool(t, interview(&starts, make(chan error, 3)), mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler {
			return func(ctx context.Context, c call, params wire.Raw) (wire.Raw, error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				result, err := next(ctx, c, params)
				if c.Method() == "tools/call" {
					seen <- text(result, "content/0/text")
				}
				return result, err
			}
		})), rev)
		got := p.Converse("tools/call", `{"name":"t","_meta":{"progressToken":1}}`, names("Ada", "Bo"))
		assert.Equal(t, "Ada Bo", text(got.Response, "result/content/0/text"))
		assert.Len(t, got.Notifications, 2)
		assert.EqualValues(t, 1, starts.Load())
		require.Len(t, seen, 1)
		assert.Equal(t, "Ada Bo", <-seen)
		p.Quiet()
	})
}

func TestAHandlerOutlivesItsRequestsAndNeverStartsAgain(t *testing.T) {
	var starts atomic.Int32
	handler := interview(&starts, make(chan error, 2))
	here, there := withTool(t, handler, mcpserver.WithStateKeys(key(1))), withTool(t, handler, mcpserver.WithStateKeys(key(1)))
	ctx := mcpserver.ContextWithDelivery(t.Context(), &mcpserver.Delivery{Replica: "here"})
	first := serveOnce(ctx, here, callT)
	assert.Equal(t, "here", mcpserver.WaitingAt(wire.MustRaw(answering(first, "Ada"))))
	assert.Empty(t, mcpserver.WaitingAt(wire.MustRaw(callT)))
	failed(t, serveOnce(ctx, there, answering(first, "Ada")), -32602, "another replica")

	again := serveOnce(ctx, here, linepeer.With(callT, `"requestState":`+at(first, "result/requestState").String()))
	assert.Equal(t, text(first, "result/inputRequests"), text(again, "result/inputRequests"), "without an answer, the question is repeated")
	second := serveOnce(ctx, here, answering(again, "Ada"))
	stale := serveOnce(ctx, here, resumed(callT, text(second, "result/requestState")))
	assert.Equal(t, text(second, "result/inputRequests"), text(stale, "result/inputRequests"), "the first question's key does not answer the second")
	last := answering(stale, "Bo")
	assert.Equal(t, "Ada Bo", text(serveOnce(ctx, here, last), "result/content/0/text"))
	failed(t, serveOnce(ctx, here, last), -32602, "has ended")
	assert.EqualValues(t, 1, starts.Load())
	linepeer.Wait(t, here.NoneWaiting())
}

func TestParkEndsAHandlersRepetition(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		var starts atomic.Int32
		p := linepeer.Open(t, withTool(t, repeatable(func(ctx context.Context, c call) (result, error) {
			_, early := askName(ctx, c, "before")
			r, err := mcpserver.Park(ctx, c, "work", interview(&starts, make(chan error, 3)))
			if err = errors.Join(early, err); err == nil {
				_, err = askName(ctx, c, "after")
			}
			return r, err
		})), rev)
		got := p.Converse("tools/call", callT, names("Zed", "Ada", "Bo", "Cy"))
		assert.Equal(t, "Ada Bo", text(got.Response, "result/content/0/text"))
		assert.EqualValues(t, 1, starts.Load())
	})
}

func TestRememberAfterAQuestionDeclaresNothing(t *testing.T) {
	var starts atomic.Int32
	got := as(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		starts.Add(1)
		_, err1 := askName(ctx, c, "first")
		_, err2 := mcpserver.Remember(c, "k", func() (int, error) { return 1, nil })
		r, err3 := greet(ctx, c)
		return r, errors.Join(err1, err2, err3)
	}), "").Converse("tools/call", callT, names("Ada", "Bo"))
	assert.Equal(t, "Bo", text(got.Response, "result/content/0/text"))
	assert.EqualValues(t, 1, starts.Load())
}

func TestAnAbandonedHandlerIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan error, 2)
		s := withTool(t, func(ctx context.Context, c call) (result, error) {
			_, err := greet(context.WithoutCancel(ctx), c)
			<-ctx.Done()
			ended <- err
			return nil, err
		}, mcpserver.WithAnswerTimeout(time.Second))
		p := as(t, s, "")
		first := p.Call("tools/call", callT)
		require.ErrorContains(t, linepeer.Wait(t, ended), "in time")
		failed(t, p.Call("tools/call", answering(first, "Ada")), -32602, "has expired")

		p.Result("tools/call", callT)
		serveOnce(t.Context(), s, callT)
		require.NoError(t, s.Shutdown(t.Context()))
		require.Len(t, ended, 2, "Shutdown waits for them")
		require.ErrorContains(t, <-ended, "shut down")
	})
}

func TestAPanicBetweenRoundsIsLogged(t *testing.T) {
	var book logBook
	s := withTool(t, func(ctx context.Context, c call) (result, error) {
		_, err := greet(ctx, c)
		panic(err)
	}, book.option())
	serveOnce(t.Context(), s, callT)
	require.NoError(t, s.Shutdown(t.Context()))
	assert.Contains(t, book.String(), "the handler panicked")
}

func TestNothingWaitsAfterShutdown(t *testing.T) {
	s := withTool(t, greet)
	require.NoError(t, s.Shutdown(t.Context()))
	failed(t, as(t, s, "").Call("tools/call", callT), -32603, "shut down")
	failed(t, serveOnce(t.Context(), s, callT), -32603, "shut down")
}

func TestOneClientsAbandonedQuestionsCostNoOtherItsPlace(t *testing.T) {
	user := func(name string) context.Context {
		return mcpserver.ContextWithPrincipal(t.Context(), &mcpserver.Principal{Subject: name})
	}
	from := func(address string) context.Context {
		return mcpserver.ContextWithDelivery(t.Context(), &mcpserver.Delivery{Address: address})
	}
	for _, test := range []struct {
		patient context.Context
		greedy  func(i int) context.Context
	}{
		{user("ada"), func(int) context.Context { return user("eve") }},
		{from("127.0.0.1:1"), func(i int) context.Context { return from(fmt.Sprint("127.0.0.2:", i)) }},
	} {
		s := withTool(t, greet, mcpserver.WithMaxParked(4))
		before, oldest := serveOnce(test.patient, s, callT), serveOnce(test.greedy(0), s, callT)
		for i := range 20 {
			serveOnce(test.greedy(i), s, callT)
		}
		large := `{"name":"t","arguments":{"a":"` + strings.Repeat("a", 200<<10) + `"}}`
		failed(t, serveOnce(test.greedy(0), s, large), -32603, "limit of 4 waiting")
		after := serveOnce(test.patient, s, callT)
		for _, response := range []wire.Raw{before, after} {
			assert.Equal(t, "Ada", text(serveOnce(test.patient, s, answering(response, "Ada")), "result/content/0/text"))
		}
		failed(t, serveOnce(test.greedy(0), s, answering(oldest, "Eve")), -32602, "no call waits")
	}
}

func TestCancellingARoundCancelsItsHandler(t *testing.T) {
	for _, questions := range []int{0, 1} {
		ctx, cancel := context.WithCancelCause(t.Context())
		s := withTool(t, func(ctx context.Context, c call) (result, error) {
			for range questions {
				_, _ = greet(ctx, c)
			}
			cancel(errors.New("hung up"))
			<-ctx.Done()
			return mcpserver.Text(context.Cause(ctx).Error()), nil
		})
		params := callT
		if questions > 0 {
			params = answering(serveOnce(t.Context(), s, callT), "Ada")
		}
		assert.Equal(t, "hung up", text(serveOnce(ctx, s, params), "result/content/0/text"))
	}
}

func TestAResultThatComesBetweenRoundsIsKept(t *testing.T) {
	impatience, giveUp := context.WithCancel(t.Context())
	s := withTool(t, func(_ context.Context, c call) (result, error) {
		_, err := greet(impatience, c)
		return mcpserver.Text(fmt.Sprint("went on: ", err)), nil
	})
	p := as(t, s, "")
	first := p.Call("tools/call", callT)
	giveUp()
	linepeer.Wait(t, s.NoneWaiting())
	assert.Equal(t, "went on: context canceled", text(p.Result("tools/call", answering(first, "Ada")), "content/0/text"))
}

func TestAHandlerMayAskFromSeveralGoroutines(t *testing.T) {
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		got := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			var group sync.WaitGroup
			all, errs := make([]string, 5), make([]error, 5)
			for i := range all {
				group.Go(func() { all[i], errs[i] = askName(ctx, c, "who") })
			}
			group.Wait()
			slices.Sort(all)
			return mcpserver.Text(strings.Join(all, "")), errors.Join(errs...)
		}), rev).Converse("tools/call", callT, names("a", "b", "c", "d", "e"))
		assert.Equal(t, "abcde", text(got.Response, "result/content/0/text"))
	})
}
