package stdio

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/coalesce"
	"github.com/mcpgen/mcpgen/runtime/internal/lines"
	"github.com/mcpgen/mcpgen/runtime/internal/pending"
	"github.com/mcpgen/mcpgen/runtime/internal/workers"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	maxKeptBuffer = 64 << 10
	// maxUnsent is how many responses may wait for a client that does not read.
	maxUnsent = 1024
	// maxQueuedNotifications is how many may wait for a slow handler.
	maxQueuedNotifications = 1024
)

var errCancelled = fmt.Errorf("the client cancelled the request: %w", context.Canceled)

// serverConn is the server's end of one connection.
type serverConn struct {
	serveConfig
	server *mcpserver.Server
	values context.Context // never ends
	life   context.Context // ends when nothing more can be written
	out    *lines.Writer

	session atomic.Pointer[mcpserver.Session]
	opening sync.Mutex // held during initialize, so that no change precedes its result

	workers workers.Pool
	asked   pending.Table
	lastID  atomic.Int64

	notifications chan *servedRequest
	draining      chan struct{}

	// These change only inside update.
	mu       sync.Mutex
	inFlight map[string]*servedRequest // whose handlers have not returned
	busy     int                       // messages accepted, until their responses are queued
	stopping bool                      // no more are accepted
	drained  chan struct{}             // closed once stopping and not busy
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// update makes one change to the connection's state.
func (c *serverConn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasDrained := c.stopping && c.busy == 0
	change()
	if c.stopping && c.busy == 0 && !wasDrained {
		close(c.drained)
	}
}

// receive runs on the reading goroutine. Cancellations and answers take effect
// here, ahead of every queue.
func (c *serverConn) receive(m jsonrpc.Message, batch *servedBatch) {
	switch m.Kind {
	case jsonrpc.Request:
		c.accept(&servedRequest{conn: c, id: m.ID, method: m.Method, params: m.Params, batch: batch})
	case jsonrpc.Notification:
		if m.Method == mcp.NotificationCancelled.Name {
			c.cancel(m.Params)
		}
		c.enqueue(&servedRequest{conn: c, method: m.Method, params: m.Params, ctx: c.life})
	case jsonrpc.Response, jsonrpc.InvalidResponse:
		if c.asked.Deliver(m).IsZero() {
			c.server.Logger().Debug("stdio: skipped a response that matches no request")
		}
	case jsonrpc.Batch:
		c.receiveBatch(m.Batch)
	case jsonrpc.Invalid:
		c.server.Logger().Debug("stdio: refused a message", "error", m.Error)
		c.refuse(m.ID, m.Error, batch)
	}
}

func (c *serverConn) accept(r *servedRequest) {
	opening := r.method == mcp.MethodInitialize.Name
	if opening && r.batch != nil {
		c.refuse(r.id, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "initialize must not be in a batch"), r.batch)
		return
	}
	r.key, r.session = r.id.Key(), c.session.Load()
	r.ctx, r.cancel = context.WithCancelCause(c.values)
	var refusal *jsonrpc.Error
	c.update(func() {
		switch {
		case c.stopping:
			refusal = jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", errStopping)
		case c.inFlight[r.key] != nil:
			refusal = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "a request with this id is still in flight")
		case c.busy-len(c.inFlight)-len(c.notifications) > maxUnsent:
			refusal = jsonrpc.Errorf(jsonrpc.CodeInternalError, "the connection is at its limit of %d responses that wait to be read", maxUnsent)
		case len(c.inFlight) >= c.maxInFlight:
			refusal = jsonrpc.Errorf(jsonrpc.CodeInternalError, "the connection is at its limit of %d requests in flight", c.maxInFlight)
		default:
			c.inFlight[r.key] = r
			c.busy++
		}
	})
	if refusal != nil {
		r.cancel(nil)
		c.refuse(r.id, refusal, r.batch)
		return
	}
	r.batch.expect()
	if opening {
		// Requests that were sent without waiting for its result find the session open.
		c.opening.Lock()
		defer c.opening.Unlock()
		c.work(r)
		return
	}
	c.workers.Go(func() { c.work(r) })
}

func (c *serverConn) work(r *servedRequest) {
	buffer := buffers.Get().(*[]byte)
	if *buffer = r.serve((*buffer)[:0]); cap(*buffer) <= maxKeptBuffer {
		buffers.Put(buffer)
	}
	c.update(func() { c.busy-- })
}

func (c *serverConn) cancel(params wire.Raw) {
	p, err := mcp.NotificationCancelled.Params.FromRaw(params, wire.Lenient())
	if err != nil || p.RequestID.IsZero() {
		return
	}
	c.update(func() {
		if r := c.inFlight[p.RequestID.Key()]; r != nil {
			r.abandoned.Store(true)
			r.cancel(errCancelled)
		}
	})
}

// enqueue hands a notification to one goroutine, which keeps them in order.
func (c *serverConn) enqueue(n *servedRequest) {
	n.session = c.session.Load()
	full := false
	c.update(func() {
		if c.stopping {
			return
		}
		select {
		case c.notifications <- n:
			c.busy++
		default:
			full = true
		}
	})
	if full {
		c.server.Logger().Warn("stdio: dropped a notification, because too many wait for their handler", "limit", maxQueuedNotifications)
	}
}

func (c *serverConn) handleNotifications() {
	for {
		select {
		case n := <-c.notifications:
			c.server.Serve(n.ctx, nil, n.exchange())
			c.update(func() { c.busy-- })
		case <-c.life.Done():
			return
		}
	}
}

func (c *serverConn) sendChanges(changes *coalesce.Queue[mcpserver.Change]) {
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
			c.write(change.Notification())
		}
	}
}

func (c *serverConn) refuse(id wire.RequestID, e *jsonrpc.Error, batch *servedBatch) {
	response, err := jsonrpc.AppendError(nil, id, e)
	if batch == nil {
		c.write(response, err)
		return
	}
	batch.expect()
	batch.add(response)
}

// write queues a message that has just been encoded. A failure to write ends
// c.life and is reported by ServeStreams.
func (c *serverConn) write(message []byte, encoding error) {
	if encoding != nil {
		c.server.Logger().Error("stdio: cannot encode a message", "error", encoding)
	} else if c.life.Err() == nil {
		_ = c.out.Write(c.life, message)
	}
}

func (c *serverConn) receiveBatch(messages []jsonrpc.Message) {
	if session := c.session.Load(); session == nil || session.Revision != mcp.Revision20250326 {
		c.refuse(wire.RequestID{}, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "batches exist only in an initialized session of %s", mcp.Revision20250326), nil)
		return
	}
	batch := &servedBatch{conn: c, waiting: 1}
	for _, m := range messages {
		c.receive(m, batch)
	}
	batch.add(nil)
}

// servedBatch gathers the responses to a batch, and writes them with the last.
type servedBatch struct {
	conn *serverConn

	mu      sync.Mutex
	waiting int
	array   []byte
}

func (b *servedBatch) expect() {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting++
	}
}

// add takes an expected response, which is empty for a cancelled request.
func (b *servedBatch) add(response []byte) {
	b.mu.Lock()
	if len(response) > 0 {
		b.array = append(append(b.array, ','), response...)
	}
	b.waiting--
	complete := b.waiting == 0 && len(b.array) > 0
	b.mu.Unlock()
	if complete {
		b.array[0] = '['
		b.conn.write(append(b.array, ']'), nil)
	}
}
