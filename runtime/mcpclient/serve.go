package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// batchPlace is where a request's answer goes in a batch. It is zero outside one.
type batchPlace struct {
	batch *inflight.Batch
	index int
}

// serverRequest is a request of the server's, until its answer has been sent.
type serverRequest struct {
	inflight.Request
	batchPlace
	id      wire.RequestID
	waiting []*attempt // the calls that the server may not finish without the answer
}

// wantsAnswer reports whether m is a request, valid or not. A JSON log line can
// have an id too, but has no method.
func wantsAnswer(m jsonrpc.Message) bool {
	return m.Kind == jsonrpc.Request || m.Kind == jsonrpc.Invalid && !m.ID.IsZero() && m.HasMethod()
}

// serve starts to answer a request of the server's. It reports false if the
// request is ignored.
func (l *link) serve(m jsonrpc.Message, own *attempt, place batchPlace) bool {
	c, rev := l.client, l.revision()
	var result wire.Raw
	var err error
	switch {
	case stateless(rev): // such a client sends no responses
		return false
	case m.Kind != jsonrpc.Request:
		err = m.Error
	case m.Method == mcp.MethodPing.Name:
		result, err = encode(c.dialect(rev, &c.defaults), mcp.MethodPing.Result, nil)
	default:
		if err = l.startHandler(m, own, place); err == nil {
			return true
		}
	}
	r := &serverRequest{batchPlace: place, id: m.ID}
	data := r.response(c, result, err)
	if len(data) == 0 {
		return true
	}
	// An answer that needs no handler still takes a goroutine to send. It is entered
	// in the table, so that a server which floods us and does not read gets no more.
	if _, full := l.table.Begin(l.ctx, &r.Request, inflight.Arrival{Unlimited: true}); full != nil {
		return false
	}
	l.table.End(&r.Request)
	go l.reply(r, data)
	return true
}

// startHandler runs a request's handler on a goroutine, or says why it is refused.
func (l *link) startHandler(m jsonrpc.Message, own *attempt, place batchPlace) error {
	c, r := l.client, &serverRequest{batchPlace: place, id: m.ID, waiting: []*attempt{own}}
	if own == nil { // on a shared stream any call may be the one that waits
		own, r.waiting = l.soleAttempt(), slices.Collect(l.table.Owners())
	}
	ctx, cfg := l.ctx, &c.defaults
	if own != nil && !own.call.inHandshake {
		ctx, cfg = withValues(ctx, own.call.ctx), own.call.cfg
	}
	ctx, err := l.table.Begin(ctx, &r.Request, inflight.Arrival{ID: m.ID})
	if err != nil {
		return err
	}
	for _, a := range r.waiting {
		a.Pause()
	}
	// The timeouts resume when ctx ends. If the server withdraws the question, that
	// is before a handler that is slow to notice has returned.
	context.AfterFunc(ctx, func() {
		for _, a := range r.waiting {
			a.Resume()
		}
	})
	d := c.dialect(l.revision(), cfg)
	go func() {
		if handler, _ := cfg.answerer(m.Method, m.Params); handler.perCall {
			callCtx := own.call.outermost().ctx
			defer context.AfterFunc(callCtx, func() { r.Cancel(context.Cause(callCtx)) })()
		}
		result, err := c.answer(ctx, cfg, d, m.Method, m.Params)
		if sent, ok := errors.AsType[*jsonrpc.Error](err); ok && cfg.passThrough {
			err = sent // a gateway forwards its other peer's errors on purpose
		}
		l.table.End(&r.Request)
		l.reply(r, r.response(c, result, err))
	}()
	return nil
}

// response returns what is to be sent now. That is nothing for a request that was
// withdrawn, or in a batch of which others are still to be answered.
func (r *serverRequest) response(c *Client, result wire.Raw, failure error) (data []byte) {
	if !r.Withdrawn() {
		if failure == nil {
			data, failure = jsonrpc.AppendResult(nil, r.id, result)
		}
		if failure != nil {
			data, failure = jsonrpc.AppendError(nil, r.id, c.errorToSend(failure))
		}
		if failure != nil { // the handler's own error cannot be encoded
			data, _ = jsonrpc.AppendError(nil, r.id, c.errorToSend(failure))
		}
	}
	if r.batch != nil {
		data, _ = r.batch.Set(r.index, data)
	}
	return data
}

// reply sends an answer. If it cannot be delivered, the calls that may be waiting
// for it fail, since the server will never finish them.
func (l *link) reply(r *serverRequest, data []byte) {
	defer l.table.Release(&r.Request)
	var err error
	if len(data) > 0 {
		err = l.postUntilTaken(Message{Data: data})
	}
	if err == nil || l.ctx.Err() != nil {
		return
	}
	l.client.logger.Warn("mcpclient: an answer to the server was not delivered", "error", err)
	if errors.Is(err, ErrSessionLost) {
		l.checkSession()
	}
	for _, a := range r.waiting {
		// As text: the call has run, so this must not look like its own refusal.
		a.cancel(fmt.Errorf("%w: an answer to the server was not delivered: %s", ErrConnectionLost, err.Error()))
	}
}

// errorToSend keeps the text of a handler's error from the server, unless the
// handler made it for the server.
func (c *Client) errorToSend(err error) *jsonrpc.Error {
	if own := jsonrpc.Own(err); own != nil {
		return own
	}
	if bad, ok := errors.AsType[badParams](err); ok {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%v", bad)
	}
	if errors.Is(err, ErrNoHandler) {
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "the client has no handler for this request")
	}
	if !errors.Is(err, context.Canceled) {
		c.logger.Warn("mcpclient: a handler failed", "error", err)
	}
	return jsonrpc.Errorf(jsonrpc.CodeInternalError, "internal error")
}
