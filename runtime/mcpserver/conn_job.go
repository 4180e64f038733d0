package mcpserver

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Job is a request, a notification or a batch that an [Endpoint] has accepted.
// A nil Job has nothing to do.
type Job struct {
	endpoint *Endpoint
	route    Route
	responds bool

	// A batch and the requests in it have these. Only the batch has items.
	batch *inflight.Batch
	place int
	items []*Job

	// A request or a notification has these.
	ctx         context.Context
	sessionID   string
	sessionless bool
	request     inflight.Request
	call        Call
	ended       atomic.Bool // by its handler's return, or by an early response
}

func (j *Job) isBatch() bool { return j.ctx == nil }

// Responds reports whether [Job.Run] will call [Route.Respond].
func (j *Job) Responds() bool { return j != nil && j.responds }

// Run handles the message on the caller's goroutine, and responds. The requests
// of a batch run side by side, and Run waits for them all.
func (j *Job) Run() {
	switch {
	case j == nil:
	case j.isBatch():
		var requests sync.WaitGroup
		j.startItems(func(item *Job) {
			if item.responds {
				requests.Go(item.serve)
			} else {
				item.serve()
			}
		})
		requests.Wait()
	default:
		j.serve()
	}
}

// Discard gives the job up, in place of running it.
func (j *Job) Discard() {
	j.each(func(j *Job) {
		j.endpoint.table.End(&j.request)
		j.endpoint.table.Release(&j.request)
	})
}

// Cancel ends the contexts of the job's handlers. They are still answered.
func (j *Job) Cancel(cause error) { j.each(func(j *Job) { j.request.Cancel(cause) }) }

// each calls f for every request and notification of the job.
func (j *Job) each(f func(*Job)) {
	switch {
	case j == nil:
	case j.isBatch():
		for _, item := range j.items {
			f(item)
		}
	default:
		f(j)
	}
}

// startItems hands each message of a batch to start, which must have it served.
func (j *Job) startItems(start func(*Job)) {
	j.respond(nil, 0)
	j.each(start)
}

func (j *Job) serve() {
	e := j.endpoint
	response, code := e.server.serve(j.ctx, &j.call)
	defer response.Release()
	if j.ended.Swap(true) {
		j.request.Cancel(nil)
		return
	}
	defer e.table.Release(&j.request)
	// Without a session, a client cancels by hanging up. A deadline is not that.
	hungUp := j.sessionID == "" && context.Cause(j.ctx) == context.Canceled //nolint:errorlint // Our own causes wrap it.
	e.table.End(&j.request)
	if response == nil || hungUp || j.request.Withdrawn() {
		j.respond(nil, 0)
		return
	}
	if e.conn == nil || j.batch != nil {
		j.respond(response.Bytes, code)
		return
	}
	_ = (*connRoute)(e.conn).Send(frame.Offer(e.conn.life, response), response.Bytes) // The transport has seen any error.
	if code == 0 && j.call.x.Method == mcp.MethodSubscriptionsListen.Name {
		// On a shared stream, a server that ends a subscription also cancels it.
		e.conn.write(inflight.Cancellation(j.call.x.ID, "the server is shutting down"))
	}
}

func (j *Job) respond(response []byte, code int64) {
	if !j.responds {
		return
	}
	if j.batch == nil {
		j.route.Respond(response, code)
	} else if array, last := j.batch.Set(j.place, response); last {
		j.route.Respond(array, 0)
	}
}

// keepsNoSession reports whether the call's [Origin] is Sessionless.
func (c *Call) keepsNoSession() bool {
	job, ok := c.x.Peer.(*jobPeer)
	return ok && job.sessionless
}

// jobPeer is a job as its handler's way back to the client.
type jobPeer Job

func (j *jobPeer) Send(ctx context.Context, message []byte) error {
	// A client that cannot be reached just now is no failure of the handler.
	if err := j.send(ctx, message); !errors.Is(err, ErrNoStream) {
		return err
	}
	return nil
}

func (j *jobPeer) send(ctx context.Context, message []byte) error {
	if j.request.Withdrawn() {
		return ErrCancelled
	}
	return j.route.Send(ctx, message)
}

func (j *jobPeer) UpdateSession(ctx context.Context, update func(*Session)) error {
	return j.route.UpdateSession(ctx, update)
}

func (j *jobPeer) CloseStream() {
	if closer, ok := j.route.(StreamCloser); ok {
		closer.CloseStream()
	}
}

// CanRespondEarly is true where nobody waits for the job's goroutine.
func (j *jobPeer) CanRespondEarly() bool { return j.endpoint.conn != nil && j.batch == nil }

// RespondEarly ends the request and leaves its handler running, at most for as
// long as the connection.
func (j *jobPeer) RespondEarly(response []byte) context.CancelCauseFunc {
	if e := j.endpoint; !j.ended.Swap(true) {
		stop := context.AfterFunc(e.conn.life, func() { j.request.Cancel(errStopped) })
		context.AfterFunc(j.ctx, func() { stop() })
		e.table.Detach(&j.request)
		defer e.table.Release(&j.request)
		if !j.request.Withdrawn() {
			j.route.Respond(response, 0)
		}
	}
	return j.request.Cancel
}

func (j *jobPeer) Ask(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	switch {
	case j.call.x.Method == mcp.MethodInitialize.Name:
		return wire.Raw{}, errors.New("no answer can be read during initialize")
	case j.sessionID == "":
		return wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the client cannot be asked, because the server keeps no session with it")
	}
	id, done, err := j.route.OpenQuestion(ctx)
	if err != nil {
		return wire.Raw{}, err
	}
	if done != nil {
		defer done()
	}
	question, err := jsonrpc.AppendRequest(nil, id, method, params)
	if err != nil {
		return wire.Raw{}, err
	}
	table, answer := j.endpoint.table, make(chan inflight.Reply, 1)
	if err := table.Await(j.sessionID, id, struct{}{}, answer); err != nil {
		return wire.Raw{}, err
	}
	// A question whose sending was interrupted may have arrived, so it is withdrawn below.
	if err := j.send(ctx, question); err != nil && ctx.Err() == nil {
		table.Forget(j.sessionID, id)
		return wire.Raw{}, err
	}

	var stalled <-chan error
	if conn := j.endpoint.conn; conn != nil && !j.responds {
		stalled = conn.stalled
	}
	select {
	case reply := <-answer:
		return reply.Result, reply.Err
	case err = <-stalled:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-j.ctx.Done():
		err = context.Cause(j.ctx)
	}
	if !table.Forget(j.sessionID, id) {
		reply := <-answer
		return reply.Result, reply.Err
	}
	// The cause stays here, since a handler's own may say more than the client should see.
	withdrawal := inflight.Cancellation(id, "the server no longer waits for the answer")
	if conn := j.endpoint.conn; conn != nil {
		conn.write(withdrawal)
	} else {
		_ = j.route.Send(context.WithoutCancel(ctx), withdrawal)
	}
	return wire.Raw{}, err
}
