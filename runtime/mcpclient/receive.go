package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxQuote is how much of a skipped frame is logged and quoted.
const maxQuote = 200

// errListenEnded is the failure of a listen that the server has ended in good order.
var errListenEnded = errors.New("the server ended the listen")

// receive takes one frame. own is the attempt whose stream it came on, or nil.
// Nothing here blocks or runs a handler.
func (l *link) receive(frame []byte, own *attempt) {
	l.wireLog.In(frame)
	if m := jsonrpc.Parse(frame, l.client.maxDepth); !l.dispatch(m, own) {
		l.skip(frame, m)
	}
}

// dispatch reports whether the whole message was of use.
func (l *link) dispatch(m jsonrpc.Message, own *attempt) bool {
	if m.Kind != jsonrpc.Batch {
		return l.dispatchOne(m, own, batchPlace{})
	}
	requests, used := 0, true
	for _, item := range m.Batch {
		if wantsAnswer(item) {
			requests++
		}
	}
	place := batchPlace{batch: inflight.NewBatch(requests)}
	for _, item := range m.Batch {
		used = l.dispatchOne(item, own, place) && used
		if wantsAnswer(item) {
			place.index++
		}
	}
	return used
}

func (l *link) dispatchOne(m jsonrpc.Message, own *attempt, place batchPlace) bool {
	switch m.Kind {
	case jsonrpc.Response, jsonrpc.InvalidResponse:
		return l.response(m, own)
	case jsonrpc.Notification:
		l.notification(m, own)
		return true
	}
	return wantsAnswer(m) && l.serve(m, own, place) && m.Kind == jsonrpc.Request
}

// skip logs a frame that was of no use, and keeps it to explain a timeout.
func (l *link) skip(frame []byte, m jsonrpc.Message) {
	quote := fmt.Sprintf("%#q", frame[:min(len(frame), maxQuote)])
	if len(frame) > maxQuote {
		quote += "..."
	}
	l.mu.Lock()
	l.skipped, l.skipTime = quote, time.Now()
	l.mu.Unlock()
	l.client.logger.Warn("mcpclient: skipped input from the server", "input", quote)
	if m.HasMethod() && m.ID.IsZero() { // a notification that was malformed or too large
		l.client.gapEnded()
	}
}

func (l *link) response(m jsonrpc.Message, own *attempt) bool {
	if own == nil || !m.ID.IsZero() {
		if a, ok := l.table.Deliver(onlyPeer, m); ok {
			// A call that is answered on another stream may still be reading its own.
			if a != own && a.sending.Load() {
				a.endIn(sendGrace)
			}
			a.releaseToken()
			return true
		}
	}
	// A failure on a request's own stream is about that request, whatever its id.
	if own != nil && m.Error != nil && l.table.Finish(onlyPeer, own.message.ID, inflight.ReplyIn(m)) {
		return true
	}
	return l.late(m.ID)
}

// late reports whether id is that of a call which has ended. A response can
// cross a cancellation, so that is no fault of the server's.
func (l *link) late(id wire.RequestID) bool {
	if id.IsZero() {
		return false
	}
	n, err := wire.Number(id.Raw().String()).Int64()
	if err != nil || n < 1 || n > l.client.lastID.Load() {
		return false
	}
	l.client.logger.Debug("mcpclient: skipped the response to a call that has ended", "id", n)
	return true
}

// soleAttempt returns the only request in flight, listens aside, or nil.
func (l *link) soleAttempt() (sole *attempt) {
	for a := range l.table.Owners() {
		if a.call.isListen() {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = a
	}
	return sole
}

// owner returns the attempt that a notification belongs to, or nil.
func (l *link) owner(m jsonrpc.Message, own *attempt) *attempt {
	if m.Method == mcp.NotificationProgress.Name {
		var token wire.ProgressToken
		if m.Params.Get("progressToken").Decode(&token) != nil {
			return nil
		}
		if own != nil && own.token.Equal(token) {
			return own
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.tokens[token.Key()]
	}
	if own != nil {
		return own
	}
	if meta := m.Params.Get("_meta"); !meta.IsZero() {
		var read mcp.NotificationMetaObject
		if meta.Decode(&read) == nil && !read.SubscriptionID.IsZero() {
			a, _ := l.table.Owner(onlyPeer, read.SubscriptionID)
			return a
		}
	}
	if m.Method == mcp.NotificationLoggingMessage.Name {
		return l.soleAttempt()
	}
	return nil
}

func (l *link) notification(m jsonrpc.Message, own *attempt) {
	if m.Method == mcp.NotificationCancelled.Name {
		l.cancelled(m.Params)
		return
	}
	c, a := l.client, l.owner(m, own)
	c.observe(m.Method, m.Params)
	switch {
	case m.Method == mcp.NotificationProgress.Name && a == nil:
		if c.defaults.wantsProgress() { // a task's progress outlives its call
			break
		}
		c.logger.Debug("mcpclient: skipped progress that belongs to no call")
		return
	case m.Method == mcp.NotificationProgress.Name:
		a.renew()
	case m.Method == mcp.NotificationSubscriptionsAcknowledged.Name && a != nil:
		l.table.Acknowledge(onlyPeer, a.message.ID)
		if a.call.onAck != nil {
			a.call.onAck(m.Params)
			return
		}
	}

	cfg, ctx, q := &c.defaults, c.ctx, &c.queue
	if a != nil && !a.call.inHandshake {
		cfg, ctx = a.call.cfg, withValues(ctx, a.call.ctx)
	}
	handler, ok := cfg.watcher(m.Method)
	if !ok {
		return
	}
	if handler.perCall {
		k := a.call.outermost()
		ctx, q = k.ctx, &k.queue
	}
	d, method, params := c.dialect(l.revision(), cfg), m.Method, m.Params
	queued := q.push(c, job{jobOverhead + len(method) + len(params.String()), func() {
		if err := handler.watch(ctx, d, method, params); err != nil {
			c.logger.Warn("mcpclient: skipped an invalid notification", "method", method, "error", err)
			// It may have told of a change. Progress and logs do not, and may come with every call.
			if method != mcp.NotificationProgress.Name && method != mcp.NotificationLoggingMessage.Name {
				c.gapEnded()
			}
		}
	}})
	if !queued {
		c.gapEnded()
	}
}

// cancelled stops a handler or, in a stateless revision, ends a listen.
func (l *link) cancelled(params wire.Raw) {
	id := inflight.CancelledID(params)
	if l.table.Withdraw(onlyPeer, id) {
		return
	}
	if a, ok := l.table.Owner(onlyPeer, id); ok && a.call.isListen() {
		l.table.Finish(onlyPeer, id, inflight.Reply{Err: errListenEnded})
		a.cancel(errListenEnded)
	}
}

// valuesContext ends with one context and has the values of another.
type valuesContext struct {
	context.Context
	values context.Context
}

func withValues(ctx, from context.Context) context.Context {
	return valuesContext{ctx, context.WithoutCancel(from)}
}

func (c valuesContext) Value(key any) any {
	if v := c.values.Value(key); v != nil {
		return v
	}
	return c.Context.Value(key)
}
