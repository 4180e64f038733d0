package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The reasons, other than a fault in the message, for which [Endpoint.Accept]
// refuses a request.
var (
	// ErrShuttingDown means that the endpoint takes no new requests.
	ErrShuttingDown = inflight.ErrDraining
	// ErrOverloaded means that one of the [Limits] is reached.
	ErrOverloaded = inflight.ErrOverloaded
	// ErrCancelled means that the client has cancelled the request. It is also
	// the cause with which the context of a handler then ends.
	ErrCancelled = inflight.ErrWithdrawn
)

// ErrNoStream is the error of a [Route] that has no way to reach the client
// ahead of the response.
var ErrNoStream = errors.New("the client has no stream on which to be asked")

var (
	errSessionEnded = fmt.Errorf("the session has ended: %w", context.Canceled)
	errStopped      = fmt.Errorf("the server is shutting down: %w", context.Canceled)
)

// Limits bounds the requests that a [Conn] or an [Endpoint] handles at once. One
// more is refused with an error. Each number applies to subscriptions/listen
// and to all other requests separately, so that listens cannot starve calls.
// Zero means the default, and a negative number is a reason to panic.
type Limits struct {
	// InFlight is the limit for one client: a connection, a session, or a
	// [Principal] that has no session. The default is 1,024.
	InFlight int
	// Sessionless is the limit for all requests that have no session or
	// connection, together. The default is 32,768.
	Sessionless int
}

// Origin is what a transport knows about the sender of a message.
type Origin struct {
	// SessionID, Session and Revision are as in an [Exchange].
	SessionID string
	Session   *Session
	Revision  mcp.Revision
	// Sessionless says that the transport keeps no sessions, even for the
	// revisions that have them. Initialize then promises no changes.
	Sessionless bool
	// Continues marks a request for which a handler is waiting. It is accepted
	// even while the endpoint drains.
	Continues bool
}

// Route is the way back to the sender of one message or batch. It may also be a
// [StreamCloser]. Its methods may be called concurrently, and must not keep the
// bytes that they are given.
type Route interface {
	// Send delivers a notification or a request ahead of the response, and
	// returns when ctx ends. [ErrNoStream] is an error only for a request.
	Send(ctx context.Context, message []byte) error
	// Respond delivers the response, which is empty if the client no longer
	// wants one. The code is that of its error, and 0 for a result or a batch.
	Respond(response []byte, code int64)
	// UpdateSession is as in [Peer].
	UpdateSession(ctx context.Context, update func(*Session)) error
	// OpenQuestion returns an id, new in the session, for a request to the client.
	// Done, unless it is nil, is called when the answer is no longer awaited.
	OpenQuestion(ctx context.Context) (id wire.RequestID, done func(), err error)
	// Forward takes an answer or a cancellation that matches nothing here, and
	// may concern another replica. See [Endpoint.Answer] and [Endpoint.Cancel].
	Forward(ctx context.Context, m jsonrpc.Message) error
}

// Endpoint serves many clients for a transport on which each message has its own
// way back, as with HTTP. It owns all that is in flight: ids, limits,
// cancellation, batches, questions and draining. The transport keeps the
// sessions, so an idle one costs nothing here. For a two-way stream, use [Conn].
type Endpoint struct {
	server *Server
	table  *inflight.Table[struct{}]
	conn   *Conn // set if all messages share one ordered stream
}

// NewEndpoint returns an endpoint of s.
func (s *Server) NewEndpoint(limits Limits) *Endpoint {
	if limits.InFlight < 0 || limits.Sessionless < 0 {
		panic(fmt.Sprintf("mcpserver: Limits must not be negative, and are %+v", limits))
	}
	return &Endpoint{server: s, table: inflight.New[struct{}](inflight.Limits{
		InFlight:    cmp.Or(limits.InFlight, 1024),
		Sessionless: cmp.Or(limits.Sessionless, 32<<10),
	})}
}

// Accept takes a message of any kind, and returns the work that it leaves to
// do, which the caller must run or discard. It runs no handler and sends
// nothing, but answers and cancellations take effect at once. An answer leaves
// a nil Job.
//
// An error is either that of [Route.Forward], or wraps the [*jsonrpc.Error] with
// which to refuse the message. That refusal has been logged.
//
// Handlers' contexts have the values of ctx. Its cancellation reaches a request
// only where there is no session, and so no other way to cancel it.
func (e *Endpoint) Accept(ctx context.Context, m jsonrpc.Message, from Origin, route Route) (job *Job, err error) {
	switch m.Kind {
	case jsonrpc.Response, jsonrpc.InvalidResponse:
		if e.Answer(from.SessionID, m) {
			return nil, nil
		}
		return nil, route.Forward(ctx, m)
	case jsonrpc.Batch:
		return e.acceptBatch(ctx, m.Batch, from, route)
	case jsonrpc.Invalid:
		return nil, e.refused(ctx, m, from, m.Error)
	case jsonrpc.Notification:
		if m.Method == mcp.NotificationCancelled.Name && from.SessionID != "" {
			if id := inflight.CancelledID(m.Params); !id.IsZero() && !e.Cancel(from.SessionID, id) {
				if err := route.Forward(ctx, m); err != nil {
					return nil, err
				}
			}
		}
	}

	arrival := inflight.Arrival{Peer: from.SessionID, ID: m.ID, Continues: from.Continues, Listen: m.Method == mcp.MethodSubscriptionsListen.Name}
	if from.SessionID == "" {
		arrival.Peer, arrival.Sessionless = PrincipalFrom(ctx).Key(), true
	} else {
		arrival.Detached = m.Kind == jsonrpc.Request
	}
	job = &Job{endpoint: e, route: route, sessionID: from.SessionID, sessionless: from.Sessionless, responds: m.Kind == jsonrpc.Request}
	job.call.server, job.call.x = e.server, Exchange{
		ID: m.ID, Method: m.Method, Params: m.Params,
		Session: from.Session, SessionID: from.SessionID, Revision: from.Revision,
		Peer: (*jobPeer)(job), Draining: e.table.Draining(),
	}
	if job.ctx, err = e.table.Begin(ctx, &job.request, arrival); err != nil {
		return nil, e.refused(ctx, m, from, err)
	}
	return job, nil
}

// refused is the one place through which every refusal passes.
func (e *Endpoint) refused(ctx context.Context, m jsonrpc.Message, from Origin, err error) error {
	cause, _ := errors.AsType[*jsonrpc.Error](err)
	e.server.logRefusal(ctx, &Exchange{ID: m.ID, Method: m.Method, SessionID: from.SessionID}, cause.Code, err)
	return err
}

// acceptBatch accepts the messages in their order. One that is refused gets its
// error in the array, and costs no other.
func (e *Endpoint) acceptBatch(ctx context.Context, messages []jsonrpc.Message, from Origin, route Route) (*Job, error) {
	if from.Session == nil || from.Session.Revision != mcp.Revision20250326 {
		return nil, e.refused(ctx, jsonrpc.Message{}, from, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest,
			"a batch is allowed only in a session of protocol version %s", mcp.Revision20250326))
	}
	// The last place is the whole job's, so that nothing is sent before it runs.
	whole := &Job{endpoint: e, route: route, batch: inflight.NewBatch(len(messages) + 1), place: len(messages)}
	for i, m := range messages {
		var item *Job
		var err error
		if m.Kind == jsonrpc.Request && !e.server.mayBeBatched(m) {
			err = e.refused(ctx, m, from, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest,
				"neither initialize nor a request of a protocol version without sessions may be part of a batch"))
		} else {
			item, err = e.Accept(ctx, m, from, route)
		}
		if item != nil {
			whole.items = append(whole.items, item)
		}
		switch {
		case item.Responds():
			item.batch, item.place, whole.responds = whole.batch, i, true
		case m.Kind == jsonrpc.Request || m.Kind == jsonrpc.Invalid:
			whole.batch.Set(i, refusalResponse(m.ID, err))
			whole.responds = true
		case err != nil && !errors.Is(err, ErrShuttingDown):
			whole.Discard()
			return nil, err
		default:
			whole.batch.Set(i, nil)
		}
	}
	return whole, nil
}

func (s *Server) mayBeBatched(m jsonrpc.Message) bool {
	version := m.Params.Get("_meta").Get(metaVersion)
	name, _ := version.Text()
	return m.Method != mcp.MethodInitialize.Name && (version.IsZero() || hasSessions(mcp.Revision(name)))
}

// refusalResponse encodes the error with which Accept refused a message.
func refusalResponse(id wire.RequestID, err error) []byte {
	cause, _ := errors.AsType[*jsonrpc.Error](err)
	response, _ := jsonrpc.AppendError(nil, id, cause) // A code and a message always encode.
	return response
}

// Answer gives a client's response to the question that waits for it, and
// reports whether there was one.
func (e *Endpoint) Answer(sessionID string, m jsonrpc.Message) bool {
	_, ok := e.table.Deliver(sessionID, m)
	return ok
}

// Cancel cancels a request at its client's wish, and reports whether it was
// running. If it was not, it may have been overtaken, so it is refused should
// it arrive within the next half minute.
func (e *Endpoint) Cancel(sessionID string, id wire.RequestID) bool {
	if e.conn != nil {
		return e.table.Withdraw(sessionID, id)
	}
	return e.table.WithdrawOrRemember(sessionID, id)
}

// EndSession cancels a session's requests, whose client wants no responses.
func (e *Endpoint) EndSession(sessionID string) { e.table.CancelPeer(sessionID, errSessionEnded, true) }

// CancelSession cancels a session's requests. They are still answered.
func (e *Endpoint) CancelSession(sessionID string, cause error) {
	e.table.CancelPeer(sessionID, cause, false)
}

// FailQuestions fails every question that waits for an answer, for a transport
// that may have lost some.
func (e *Endpoint) FailQuestions(cause error) { e.table.FailCalls(cause) }

// Drain refuses new requests and ends the listens, without waiting.
func (e *Endpoint) Drain() { e.table.RefuseNew() }

// Draining returns a channel that is closed by [Endpoint.Drain] or [Endpoint.Shutdown].
func (e *Endpoint) Draining() <-chan struct{} { return e.table.Draining() }

// Shutdown is [Endpoint.Drain], and then waits for all jobs, which still
// get their answers and notifications. If ctx ends first, Shutdown cancels
// them and returns the context's error; call it again to wait for their handlers.
func (e *Endpoint) Shutdown(ctx context.Context) error {
	drained := e.table.Drain()
	select {
	case <-drained:
	case <-ctx.Done():
	}
	select {
	case <-drained:
		return nil
	default:
		e.table.CancelAll(errStopped)
		return ctx.Err()
	}
}
