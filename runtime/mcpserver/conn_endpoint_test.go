package mcpserver_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// recordingRoute keeps what an endpoint gives it, and fails as it is told to.
type recordingRoute struct {
	sent, responses     chan string
	forwarded           []jsonrpc.Kind
	sendErr, forwardErr error
	questionsClosed     int
}

func newRoute() *recordingRoute {
	return &recordingRoute{sent: make(chan string, 8), responses: make(chan string, 8)}
}

func (r *recordingRoute) Send(_ context.Context, message []byte) error {
	r.sent <- string(message)
	return r.sendErr
}

func (r *recordingRoute) Respond(response []byte, _ int64) { r.responses <- string(response) }

func (r *recordingRoute) UpdateSession(context.Context, func(*mcpserver.Session)) error { return nil }

func (r *recordingRoute) OpenQuestion(context.Context) (wire.RequestID, func(), error) {
	return wire.StringID("q"), func() { r.questionsClosed++ }, nil
}

func (r *recordingRoute) Forward(_ context.Context, m jsonrpc.Message) error {
	r.forwarded = append(r.forwarded, m.Kind)
	return r.forwardErr
}

const (
	waitMessage   = `{"jsonrpc":"2.0","id":1,"method":"x/wait"}`
	askMessage    = `{"jsonrpc":"2.0","id":1,"method":"x/ask"}`
	pingMessage   = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	cancelMessage = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	answerMessage = `{"jsonrpc":"2.0","id":"q","result":{}}`
)

// endpointRig serves x/wait, which fails with the cause of its cancellation, and
// x/ask, which logs and then pings the client.
type endpointRig struct {
	*mcpserver.Endpoint
	t *testing.T
}

func newEndpoint(t *testing.T) endpointRig {
	s := newServer(t)
	addTool(s, "t", returning(mcpserver.Text("")))
	s.HandleUnknown(func(ctx context.Context, c *mcpserver.Call, _ wire.Raw) (_ wire.Raw, err error) {
		if c.Method() == "x/wait" {
			<-ctx.Done()
			err = context.Cause(ctx)
		} else if assert.NoError(t, c.Log(ctx, mcp.LoggingLevelError, "asking")) {
			_, err = mcpserver.Request(context.WithoutCancel(ctx), c, mcp.MethodPing, nil)
		}
		if err != nil {
			return wire.Raw{}, jsonrpc.Errorf(1, "%v", err)
		}
		return wire.MustRaw("{}"), nil
	})
	return endpointRig{s.NewEndpoint(mcpserver.Limits{}), t}
}

func inSession(id string) mcpserver.Origin {
	return mcpserver.Origin{SessionID: id, Session: &mcpserver.Session{Revision: mcp.Revision20250326}}
}

// start accepts a message and runs its job until it blocks.
func (e endpointRig) start(ctx context.Context, message string, from mcpserver.Origin, route *recordingRoute) *recordingRoute {
	e.t.Helper()
	job, err := e.Accept(ctx, jsonrpc.Parse([]byte(message), 0), from, route)
	require.NoError(e.t, err)
	go job.Run()
	synctest.Wait()
	return route
}

func (e endpointRig) send(message, session string) *recordingRoute {
	e.t.Helper()
	return e.start(e.t.Context(), message, inSession(session), newRoute())
}

func (e endpointRig) refusal(message string, from mcpserver.Origin, route *recordingRoute) error {
	job, err := e.Accept(e.t.Context(), jsonrpc.Parse([]byte(message), 0), from, route)
	job.Discard()
	return err
}

func endpointTest(t *testing.T, test func(*testing.T, endpointRig)) {
	synctest.Test(t, func(t *testing.T) {
		e := newEndpoint(t)
		test(t, e)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, e.Shutdown(ctx), "nothing is left in flight")
	})
}

func TestACancellationMayOvertakeItsRequest(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		require.Equal(t, []jsonrpc.Kind{jsonrpc.Notification}, e.send(cancelMessage, "a").forwarded)
		require.Empty(t, e.send(`{"jsonrpc":"2.0","method":"notifications/cancelled"}`, "a").forwarded)
		require.Contains(t, <-e.send(pingMessage, "b").responses, `"result"`)
		err := e.refusal(waitMessage, inSession("a"), newRoute())
		require.ErrorIs(t, err, mcpserver.ErrCancelled)
		require.ErrorAs(t, err, new(*jsonrpc.Error))

		waiting := e.send(waitMessage, "a")
		require.Empty(t, e.send(cancelMessage, "a").forwarded)
		require.Empty(t, <-waiting.responses)
	})
}

func TestOnlyItsOwnSessionAnswersAQuestion(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		asking := e.send(askMessage, "a")
		require.Equal(t, []jsonrpc.Kind{jsonrpc.Response}, e.send(answerMessage, "b").forwarded)
		e.send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"m"}}`, "b")
		require.Empty(t, asking.responses)
		require.Empty(t, e.send(answerMessage, "a").forwarded)
		require.Contains(t, <-asking.responses, `"result"`)
		require.Equal(t, 1, asking.questionsClosed)
	})
}

func TestAQuestionOnAnEndpointAlwaysEnds(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		for range 2 { // The question's id is free again.
			cut := newRoute()
			cut.sendErr = mcpserver.ErrNoStream
			require.Contains(t, <-e.start(t.Context(), askMessage, inSession("a"), cut).responses, "no stream")
		}
		require.Contains(t, <-e.send(askMessage, "").responses, "keeps no session")

		asking := e.send(askMessage, "a")
		e.FailQuestions(errors.New("the feed broke"))
		require.Contains(t, <-asking.responses, "the feed broke")

		asking = e.send(askMessage, "a")
		e.CancelSession("a", errors.New("the store forgot"))
		require.Contains(t, <-asking.responses, "the store forgot")
		require.Len(t, asking.sent, 3, "a log message, the question and its withdrawal")
	})
}

func TestAnEndedSessionGetsNoResponses(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		ended, other := e.send(waitMessage, "a"), e.send(waitMessage, "b")
		e.EndSession("a")
		require.Empty(t, <-ended.responses)
		require.Empty(t, other.responses)
		e.EndSession("b")
	})
}

func TestHangingUpCancelsOnlyWithoutASession(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		ctx, hangUp := context.WithCancel(t.Context())
		timed, stop := context.WithTimeout(t.Context(), time.Second)
		defer stop()
		kept := e.start(ctx, waitMessage, inSession("a"), newRoute())
		gone := e.start(ctx, statelessRequest("x/wait"), mcpserver.Origin{}, newRoute())
		late := e.start(timed, statelessRequest("x/wait"), mcpserver.Origin{}, newRoute())
		require.Empty(t, e.start(ctx, cancelMessage, mcpserver.Origin{}, newRoute()).forwarded)
		require.Zero(t, len(gone.responses), "an id without a session names nothing")

		hangUp()
		require.Empty(t, <-gone.responses)
		require.Contains(t, <-late.responses, "deadline")
		require.Zero(t, len(kept.responses))
		e.EndSession("a")
	})
}

func TestABatchThatCannotBeForwardedLeavesNothing(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		route := newRoute()
		route.forwardErr = errors.New("the store is down")
		require.ErrorIs(t, e.refusal("["+waitMessage+","+answerMessage+"]", inSession("a"), route), route.forwardErr)
		require.ErrorIs(t, e.refusal(cancelMessage, inSession("a"), route), route.forwardErr)
		require.Empty(t, route.responses)
	})
}

func TestCancellingAJobReachesAllOfItsBatch(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		route := newRoute()
		job, err := e.Accept(t.Context(), jsonrpc.Parse([]byte("["+waitMessage+"]"), 0), inSession("a"), route)
		require.NoError(t, err)
		job.Cancel(errors.New("abandoned"))
		job.Run()
		require.Len(t, route.responses, 1)
		require.Contains(t, <-route.responses, "abandoned")
	})
}

func TestEndpointShutdownCancelsWhenItsContextEnds(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		e.Drain()
		require.ErrorIs(t, e.refusal(pingMessage, inSession("a"), newRoute()), mcpserver.ErrShuttingDown)
		continues := inSession("a")
		continues.Continues = true
		waiting := e.start(t.Context(), waitMessage, continues, newRoute())

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, e.Shutdown(ctx), context.DeadlineExceeded)
		require.Contains(t, <-waiting.responses, "shutting down")
		require.ErrorIs(t, e.refusal(pingMessage, continues, newRoute()), mcpserver.ErrShuttingDown)
		require.Contains(t, <-e.send("["+rootsChangedMessage+","+pingMessage+"]", "a").responses, "shutting down")
	})
}

func TestWithoutSessionsInitializePromisesNoChanges(t *testing.T) {
	endpointTest(t, func(t *testing.T, e endpointRig) {
		for sessionless, want := range map[bool]string{true: "{}", false: `{"listChanged":true}`} {
			route := e.start(t.Context(), initializeMessage, mcpserver.Origin{Sessionless: sessionless}, newRoute())
			require.Equal(t, want, linepeer.Text(wire.MustRaw(<-route.responses), "result/capabilities/tools"))
		}
	})
}

func TestNegativeLimitsPanic(t *testing.T) {
	require.Panics(t, func() { newServer(t).NewEndpoint(mcpserver.Limits{InFlight: -1}) })
}
