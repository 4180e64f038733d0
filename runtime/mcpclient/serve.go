package mcpclient

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxAnswerTries makes about six seconds of backoff.
const maxAnswerTries = 7

// serve starts to answer a request of the server's, or an invalid one. It
// reports false if the request is ignored.
func (l *link) serve(m jsonrpc.Message, own *attempt) bool {
	c := l.client
	l.mu.Lock()
	defer l.mu.Unlock()
	// A stateless client sends no responses. And refusals are goroutines too, so
	// a server that floods us and does not read gets no more of them.
	if stateless(l.server.Revision) || l.replies >= 2*c.maxServing {
		return false
	}
	l.replies++
	key := m.ID.Key()
	switch {
	case m.Kind != jsonrpc.Request:
		go l.reply(m.ID, wire.Raw{}, m.Error)
		return true
	case m.Method == mcp.MethodPing.Name:
		result, err := encode(c.dialect(l.server.Revision, &c.defaults), mcp.MethodPing.Result, nil)
		go l.reply(m.ID, result, err)
		return true
	case l.serving[key] != nil:
		go l.reply(m.ID, wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the id %s is in use", m.ID.Raw()))
		return true
	case len(l.serving) >= c.maxServing:
		go l.reply(m.ID, wire.Raw{}, jsonrpc.Errorf(jsonrpc.CodeInternalError, "the limit of %d requests in flight is reached", c.maxServing))
		return true
	}

	// On a shared stream any call may be the one that waits for this answer.
	paused := []*attempt{own}
	if own == nil {
		own, paused = l.soleAttempt(), nil
		for _, a := range l.attempts {
			paused = append(paused, a)
		}
	}
	for _, a := range paused {
		a.pause()
	}
	ctx, cfg := l.ctx, &c.defaults
	if own != nil && !own.call.setUp {
		ctx, cfg = withValues(ctx, own.call.ctx), own.call.cfg
	}
	ctx, cancel := context.WithCancelCause(ctx)
	l.serving[key] = cancel
	d := c.dialect(l.server.Revision, cfg)

	go func() {
		defer cancel(nil)
		if handler, _ := cfg.answerer(m.Method, m.Params); handler.perCall {
			defer context.AfterFunc(own.call.ctx, func() { cancel(context.Cause(own.call.ctx)) })()
		}
		// Once the server has withdrawn the question, a handler that is slow to
		// notice must not keep the calls from timing out.
		resume := func() {
			for _, a := range paused {
				a.resume()
			}
		}
		stop := context.AfterFunc(ctx, resume)
		result, err := c.answer(ctx, cfg, d, m.Method, m.Params)
		if stop() {
			resume()
		}
		l.mu.Lock()
		delete(l.serving, key)
		l.mu.Unlock()
		if errors.Is(context.Cause(ctx), errWithdrawn) {
			l.replied()
			return
		}
		l.reply(m.ID, result, err, paused...)
	}()
	return true
}

// reply sends an answer. If it cannot be delivered, the calls that may be waiting
// for it fail, since the server will never finish them.
func (l *link) reply(id wire.RequestID, result wire.Raw, failure error, waiting ...*attempt) {
	defer l.replied()
	var data []byte
	var err error
	if failure == nil {
		data, failure = jsonrpc.AppendResult(nil, id, result)
	}
	if failure != nil {
		data, err = jsonrpc.AppendError(nil, id, l.client.errorToSend(failure))
	}
	if err == nil {
		err = l.postAnswer(data)
	}
	if err == nil || l.ctx.Err() != nil {
		return
	}
	l.client.logger.Warn("mcpclient: an answer to the server was not delivered", "error", err)
	if errors.Is(err, ErrSessionLost) {
		l.checkSession()
	}
	for _, a := range waiting {
		// As text: the call has run, so this must not look like its own refusal.
		a.cancel(fmt.Errorf("%w: an answer to the server was not delivered: %s", ErrConnectionLost, err.Error()))
	}
}

// postAnswer tries for a few seconds. An answer is safe to repeat, since the
// server skips one that it no longer waits for.
func (l *link) postAnswer(data []byte) error {
	var delay backoff.Backoff
	for try := 1; ; try++ {
		err := l.post(l.ctx, &Message{Data: data})
		if err == nil || try == maxAnswerTries || errors.Is(err, ErrSessionLost) || errors.Is(err, ErrTimeout) {
			return err
		}
		if err := backoff.Sleep(l.ctx, delay.Next()); err != nil {
			return err
		}
	}
}

func (l *link) replied() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replies--
}

func (c *Client) errorToSend(err error) *jsonrpc.Error {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e != nil {
		return e
	}
	if _, ok := errors.AsType[badParams](err); ok {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%v", err)
	}
	if errors.Is(err, ErrNoHandler) {
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "%v", err)
	}
	if !errors.Is(err, context.Canceled) {
		c.logger.Warn("mcpclient: a handler failed", "error", err)
	}
	return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", err)
}
