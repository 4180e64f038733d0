package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/coalesce"
	"github.com/mcpgen/mcpgen/runtime/internal/redact"
	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

const (
	// maxQueuedNotifications is how many may wait for their handler before
	// Receive waits too.
	maxQueuedNotifications = 1024
	// cancelledHandlerWait is how long Shutdown waits for handlers that it has cancelled.
	cancelledHandlerWait = time.Second
)

var (
	errInputEnded = errors.New("the client has closed its output")
	errStalled    = errors.New("the answer cannot be read: too many notifications wait for the handler that asked")
)

// Conn serves one client, of any revision, over a two-way stream that keeps its
// messages in order, such as a pipe or a socket. The transport only moves
// messages: it calls [Conn.Receive] with each that arrives, and [Conn.Shutdown]
// at the end.
type Conn struct {
	endpoint  *Endpoint
	send      func(context.Context, []byte) error
	sessionID string
	wireLog   *wirelog.Connection
	values    context.Context // never ends
	life      context.Context // ends when nothing more is to be sent
	end       context.CancelCauseFunc

	workers       workers.Pool
	notifications chan *Job
	stalled       chan error // receives while the queue of notifications holds up the input
	lastQuestion  atomic.Int64

	opening   sync.Mutex // held during initialize, so that no change precedes its result
	updating  sync.Mutex // held while session is replaced
	session   atomic.Pointer[Session]
	reportEnd sync.Once
}

// NewConn returns a connection that writes each message with send. Calls of send
// may overlap. It must not keep the message, and should return when its context ends.
//
// Handlers' contexts have the values of ctx. End ctx when the stream can no
// longer be written: that cancels all that is in flight.
func (s *Server) NewConn(ctx context.Context, send func(ctx context.Context, message []byte) error, limits Limits) *Conn {
	c := &Conn{
		endpoint: s.NewEndpoint(limits), send: send, sessionID: rand.Text(), values: context.WithoutCancel(ctx),
		notifications: make(chan *Job, maxQueuedNotifications), stalled: make(chan error),
	}
	c.endpoint.conn, c.wireLog = c, s.wireLog.Session(c.sessionID)
	c.life, c.end = context.WithCancelCause(ctx)
	changes := coalesce.NewQueue[Change]()
	unwatch := s.Watch(func(change Change) { c.session.Load().queueIfWanted(changes, change) })
	context.AfterFunc(c.life, func() {
		unwatch()
		c.workers.Close()
		c.endpoint.table.CancelAll(errStopped)
	})
	go c.sendChanges(changes)
	go c.handleNotifications()
	return c
}

// Receive takes one frame from the client, and does not keep it. Call it from
// one goroutine, in the order of arrival. Bad input is answered with an error.
//
// Requests run side by side, and notifications one after another. Receive waits
// for a handler only during initialize, and while 1,024 notifications are queued.
func (c *Conn) Receive(frame []byte) {
	c.wireLog.In(frame)
	c.receive(c.endpoint.server.Parse(frame))
}

// ReceiveTooLarge refuses a frame that the transport skipped because it had more
// than limit bytes. The id is read from head, which is the frame's beginning.
func (c *Conn) ReceiveTooLarge(head []byte, limit int) {
	c.wireLog.TooLarge(head)
	c.receive(jsonrpc.TooLarge(head, limit))
}

func (c *Conn) receive(m jsonrpc.Message) {
	job, err := c.endpoint.Accept(c.values, m, Origin{SessionID: c.sessionID, Session: c.session.Load()}, (*connRoute)(c))
	switch {
	case err != nil && m.Kind != jsonrpc.Notification:
		c.write(refusalResponse(m.ID, err))
	case job == nil:
	case job.isBatch():
		job.startItems(c.start)
	default:
		c.start(job)
	}
}

func (c *Conn) start(job *Job) {
	switch {
	case !job.responds:
		c.enqueue(job)
	case job.call.x.Method == mcp.MethodInitialize.Name:
		// Requests that were sent without waiting for its result find the session open.
		c.opening.Lock()
		defer c.opening.Unlock()
		job.serve()
	default:
		c.workers.Go(job)
	}
}

// enqueue waits for room rather than lose a notification. If the handler that
// holds up the queue is itself waiting for input, its question has to fail.
func (c *Conn) enqueue(job *Job) {
	select {
	case c.notifications <- job:
		return
	default:
	}
	for {
		select {
		case c.notifications <- job:
			return
		case c.stalled <- errStalled:
		case <-c.life.Done():
			job.Discard()
			return
		}
	}
}

func (c *Conn) handleNotifications() {
	for {
		select {
		case job := <-c.notifications:
			if c.life.Err() != nil {
				job.Discard()
			} else {
				job.serve()
			}
		case <-c.endpoint.table.Drained():
			return
		}
	}
}

func (c *Conn) sendChanges(changes *coalesce.Queue[Change]) {
	for {
		select {
		case <-changes.Ready():
		case <-c.life.Done():
			return
		}
		c.opening.Lock()
		taken := changes.Take()
		c.opening.Unlock()
		for _, change := range taken {
			if !c.endpoint.server.Allows(c.values, c.session.Load(), change) {
				continue
			}
			if message, err := change.Notification(); err != nil {
				c.endpoint.server.logger.Error("skipped a change that cannot be encoded", "method", change.Method, "error", err)
			} else {
				c.write(message)
			}
		}
	}
}

// write sends a message whose failure no handler could act on. The transport
// has seen the error, and ends the connection if it must.
func (c *Conn) write(message []byte) { _ = (*connRoute)(c).Send(c.life, message) }

// EndInput says that the client will send no more, so questions to it fail.
func (c *Conn) EndInput() { c.endpoint.table.CloseCalls(errInputEnded) }

// Shutdown refuses new requests, ends the listens and waits for what is in
// flight. When ctx ends it cancels that, and waits one more second for the
// handlers to respond. Then it ends the session, and nothing more is sent.
func (c *Conn) Shutdown(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { c.endpoint.table.CancelAll(errStopped) })()
	drained := c.endpoint.table.Drain()
	select {
	case <-drained:
	case <-ctx.Done():
	case <-c.life.Done():
	}
	select {
	case <-drained:
	case <-time.After(cancelledHandlerWait):
		c.endpoint.server.logger.Warn("closing a connection with requests unfinished")
	}
	c.end(errStopped)

	c.updating.Lock()
	defer c.updating.Unlock()
	if c.session.Load().open() {
		c.reportEnd.Do(func() { c.endpoint.server.ReportSession(c.values, SessionEvent{ID: c.sessionID, Ended: true}) })
	}
}

// connRoute is a connection as the route of all its messages.
type connRoute Conn

func (c *connRoute) Send(ctx context.Context, message []byte) error {
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	c.wireLog.Out(message)
	return c.send(ctx, message)
}

func (c *connRoute) Respond(response []byte, _ int64) {
	if len(response) > 0 {
		(*Conn)(c).write(response)
	}
}

func (c *connRoute) UpdateSession(ctx context.Context, update func(*Session)) error {
	c.updating.Lock()
	defer c.updating.Unlock()
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	old, next := c.session.Load(), new(Session)
	if old != nil {
		*next = *old
	}
	update(next)
	c.session.Store(next)
	if !old.open() && next.open() {
		c.endpoint.server.ReportSession(ctx, SessionEvent{ID: c.sessionID, Session: next})
	}
	return nil
}

func (c *connRoute) OpenQuestion(context.Context) (wire.RequestID, func(), error) {
	return wire.IntID(c.lastQuestion.Add(1)), nil, nil
}

func (c *connRoute) Forward(ctx context.Context, m jsonrpc.Message) error {
	switch logger := c.endpoint.server.logger; {
	case m.Kind == jsonrpc.Notification:
	case m.Error != nil:
		logger.InfoContext(ctx, "skipped a response that answers no question", "error", redact.URLs(m.Error.Message))
	default: // An answer can cross the withdrawal of its question.
		logger.DebugContext(ctx, "skipped a response that answers no question")
	}
	return nil
}
