package mcpclient_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// These tests hold the guards around what the server sends.

const logLine = `{"level":"info","data":1}`

func rootsAfter(wait func(context.Context)) mcpclient.CallOption {
	return mcpclient.OnListRoots(func(ctx context.Context, _ *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
		wait(ctx)
		return &mcp.ListRootsResult{}, nil
	})
}

func untilCancelled(ctx context.Context) { <-ctx.Done() }

func countLogs(n *int) mcpclient.CallOption {
	return mcpclient.OnLog(func(context.Context, *mcp.LoggingMessageNotificationParams) { *n++ })
}

func countProgress(n *int) mcpclient.CallOption {
	return mcpclient.OnProgress(func(context.Context, *mcp.ProgressNotificationParams) { *n++ })
}

func TestServerThatFloodsAndDoesNotReadGetsFewAnswers(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, f := p.connect(session)
		p.stall("")
		for i := range 3000 {
			f.ask(fmt.Sprint(i), "ping", "{}")
		}
		synctest.Wait()
		require.Less(t, len(p.frames), 1100)

		before := p.logged()
		require.NoError(t, c.Close())
		require.Equal(t, before, p.logged(), "answers that Close cuts short are no fault")
	})
}

func TestIDThatIsInUseIsRefused(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		_, f := p.connect(session, rootsAfter(untilCancelled))
		f.ask("a", "roots/list", "{}").ask("a", "roots/list", "{}")
		require.Equal(t, "-32600", p.expect("").at("error", "code"))
	})
}

func TestRequestsThatHaveEndedTakeNoRoom(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		_, f := p.connect(session, mcpclient.WithMaxInFlight(1), rootsAfter(untilCancelled))
		for range 1100 {
			f.ask("a", "roots/list", "{}").notify("cancelled", `{"requestId":"a"}`)
			p.expectSilence()
			f.ask("b", "ping", "{}")
			require.Equal(t, "{}", p.expect("").at("result"))
			synctest.Wait()
		}
	})
}

func TestQuestionDuringTheHandshakeGoesToTheClientsHandler(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c := p.dial(mcpclient.WithRevision(session), mcpclient.OnElicit(accept))
		f := p.expect("initialize").ask("q", "elicitation/create", form)
		require.Equal(t, `"accept"`, p.expect("").at("result", "action"))
		f.result(initialized(session))
		c.must(t)
	})
}

func TestCallsOwnHandlerEndsWithItsContext(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		ctx, cancel := context.WithCancel(t.Context())
		stopped := false
		_, request := p.call(ctx, c, rootsAfter(func(ctx context.Context) { <-ctx.Done(); stopped = true }))
		request.ask("q", "roots/list", "{}")
		cancel()
		synctest.Wait()
		require.True(t, stopped)
	})
}

func TestWithdrawnQuestionDoesNotHoldUpTheTimeout(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		release := make(chan struct{})
		defer close(release)
		c, _ := p.connect(session, rootsAfter(func(context.Context) { <-release }))
		call, request := p.call(t.Context(), c)
		request.ask("q", "roots/list", "{}").notify("cancelled", `{"requestId":"q"}`)
		require.ErrorContains(t, call.failure(), "timed out after 1m0s")
	})
}

func TestAnswerThatMeetsALostSessionHasItChecked(t *testing.T) {
	run(t, func(_ *testing.T, p *peer) {
		_, f := p.connect(session)
		p.refuseAnswers(mcpclient.ErrSessionLost)
		f.ask("q", "ping", "{}")
		p.expect("ping")
	})
}

func TestAnswerThatTimesOutIsNotSentAgain(t *testing.T) {
	run(t, func(_ *testing.T, p *peer) {
		_, f := p.connect(session)
		p.stall("")
		f.ask("q", "ping", "{}")
		p.expect("")
		time.Sleep(time.Hour)
		p.expectSilence()
	})
}

func TestBatchIsAnsweredAsOne(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		_, f := p.connect(mcp.Revision20250326, rootsAfter(untilCancelled))
		f.send(`[{"jsonrpc":"2.0","id":1,"method":"roots/list"},{"jsonrpc":"2.0","id":2,"method":"no"},` +
			`{"jsonrpc":"2.0","method":"notifications/x"},{"jsonrpc":"2.0","id":3,"method":"ping"}]`)
		p.expectSilence()
		f.notify("cancelled", `{"requestId":1}`)
		var ids []string
		for response := range p.expect("").Items() {
			ids = append(ids, response.Get("id").String())
		}
		require.Equal(t, []string{"2", "3"}, ids)
	})
}

func TestUselessItemOfABatchIsLoggedInPart(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		_, f := p.connect(mcp.Revision20250326)
		f.send(`[{"noise":"%s"},{"jsonrpc":"2.0","method":"notifications/x"}]`, strings.Repeat("x", 10_000))
		require.Contains(t, p.logged(), "skipped input")
		require.Less(t, len(p.logged()), 1000)
	})
}

func TestErrorOnARequestsOwnStreamIsThatRequests(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		for _, id := range []string{"null", `"server-error"`} {
			other, otherRequest := p.call(t.Context(), c)
			call, request := p.call(t.Context(), c)
			failure := []byte(`{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32600,"message":"no"}}`)
			request.own.Deliver(failure)
			require.ErrorContains(t, call.failure(), "-32600")
			request.own.Deliver(failure)
			require.True(t, other.pending())
			otherRequest.result(done)
			other.must(t)
		}
	})
}

func TestAnswerOnTheSharedStreamFreesACallThatReadsItsOwn(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		p.stall("tools/call")
		began := time.Now()
		p.works(c)
		require.Less(t, time.Since(began), time.Second)
	})
}

func TestLogGoesToACallOnlyWhileItIsAlone(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		var clients, calls int
		c, _ := p.connect(modern, countLogs(&clients))
		listening := start(func() (*mcpclient.Subscription, error) { return c.Listen(t.Context(), mcp.SubscriptionFilter{}) })
		p.expect("subscriptions/listen").acknowledge()
		listening.must(t)

		_, request := p.call(t.Context(), c, countLogs(&calls))
		request.notify("message", logLine)
		p.call(t.Context(), c, countLogs(&calls))
		request.notify("message", logLine)
		synctest.Wait()
		require.Equal(t, []int{1, 1}, []int{clients, calls})

		request.result(done).send(`{"jsonrpc":"2.0","error":{"code":-32600,"message":"not about the listen"}}`)
		synctest.Wait()
		_, request = p.call(t.Context(), c, countLogs(&calls))
		request.notify("message", logLine)
		synctest.Wait()
		require.Equal(t, 2, calls, "the error should have ended the second call")
	})
}

func TestProgressGoesByItsToken(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		var clients, calls int
		c, _ := p.connect(session, countProgress(&clients))
		call, request := p.call(t.Context(), c, countProgress(&calls))
		request.own.Deliver([]byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"other","progress":1}}`))
		request.result(done)
		call.must(t)
		request.progress(2) // as for a task
		synctest.Wait()
		require.Equal(t, []int{2, 0}, []int{clients, calls})
	})
}

func TestCallsOwnHandlersDoNotStartAfterItHasReturned(t *testing.T) {
	run(t, func(t *testing.T, p *peer) {
		c, _ := p.connect(session)
		started := 0
		call, request := p.call(t.Context(), c, mcpclient.OnLog(func(context.Context, *mcp.LoggingMessageNotificationParams) {
			started++
			time.Sleep(time.Hour)
		}))
		request.notify("message", logLine).notify("message", logLine)
		require.ErrorIs(t, call.failure(), mcpclient.ErrTimeout)
		request.own.Deliver([]byte(`{"jsonrpc":"2.0","method":"notifications/message","params":` + logLine + `}`))
		time.Sleep(24 * time.Hour)
		synctest.Wait()
		require.Equal(t, 1, started)
	})
}
