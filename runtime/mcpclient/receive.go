package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxQuote is how much of a skipped frame is logged and quoted.
const maxQuote = 200

// errWithdrawn is the cause when the server cancels a request of its own.
var errWithdrawn = errors.New("the server cancelled the request")

// receive takes one frame. own is the attempt whose stream it came on, or nil.
// Nothing here blocks or runs a handler.
func (l *link) receive(frame []byte, own *attempt) {
	if !l.dispatch(jsonrpc.Parse(frame, l.client.maxDepth), own) {
		l.skip(frame)
	}
}

// dispatch reports whether the message was of any use.
func (l *link) dispatch(m jsonrpc.Message, own *attempt) bool {
	switch m.Kind {
	case jsonrpc.Response, jsonrpc.InvalidResponse:
		return l.response(m, own)
	case jsonrpc.Notification:
		l.notification(m, own)
		return true
	case jsonrpc.Request:
		return l.serve(m, own)
	case jsonrpc.Batch:
		used := true
		for _, item := range m.Batch {
			used = l.dispatch(item, own) && used
		}
		return used
	}
	// A JSON log line can have an id too, so only the server's requests are answered.
	if !m.ID.IsZero() && m.HasMethod() {
		l.serve(m, own)
	}
	return false
}

func (l *link) skip(frame []byte) {
	quote := fmt.Sprintf("%#q", frame[:min(len(frame), maxQuote)])
	if len(frame) > maxQuote {
		quote += "..."
	}
	l.mu.Lock()
	l.skipped, l.skipTime = quote, time.Now()
	l.mu.Unlock()
	l.client.logger.Warn("mcpclient: skipped input from the server", "input", quote)
}

func (l *link) response(m jsonrpc.Message, own *attempt) bool {
	if own == nil || !m.ID.IsZero() {
		if id := l.pending.Deliver(m); !id.IsZero() {
			if own == nil || !id.Equal(own.message.ID) {
				l.answeredElsewhere(id)
			}
			return true
		}
	}
	// A failure on a request's own stream is about that request, whatever its id.
	if own != nil && m.Error != nil && l.pending.End(own.message.ID, m.Reply()) {
		return true
	}
	return l.late(m.ID)
}

// answeredElsewhere keeps what comes next on the stream from being taken for this
// call's, and frees it if it is still reading a stream of its own.
func (l *link) answeredElsewhere(id wire.RequestID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.attempts[id.Key()]
	if a == nil {
		return
	}
	a.unregister()
	if a.sending.Load() {
		a.endIn(sendGrace)
	}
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

// soleAttempt returns the only request in flight, listens aside, or nil. The
// caller holds l.mu.
func (l *link) soleAttempt() (sole *attempt) {
	for _, a := range l.attempts {
		if a.call.endless() {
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
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.Method == mcp.NotificationProgress.Name {
		var token wire.ProgressToken
		if m.Params.Get("progressToken").Decode(&token) != nil {
			return nil
		}
		if own != nil && own.token.Equal(token) {
			return own
		}
		return l.tokens[token.Key()]
	}
	if own != nil {
		return own
	}
	if meta := m.Params.Get("_meta"); !meta.IsZero() {
		var read mcp.NotificationMetaObject
		if meta.Decode(&read) == nil && !read.SubscriptionID.IsZero() {
			return l.attempts[read.SubscriptionID.Key()]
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
		l.pending.Acknowledge(a.message.ID)
		if a.call.onAck != nil {
			a.call.onAck(m.Params)
			return
		}
	}

	cfg, ctx, q := &c.defaults, c.ctx, &c.queue
	if a != nil && !a.call.setUp {
		cfg, ctx = a.call.cfg, withValues(ctx, a.call.ctx)
	}
	handler, ok := cfg.watcher(m.Method)
	if !ok {
		return
	}
	if handler.perCall {
		ctx, q = a.call.ctx, &a.call.queue
	}
	d, method, params := c.dialect(l.revision(), cfg), m.Method, m.Params
	q.push(c, len(method)+len(params.String()), func() {
		if err := handler.watch(ctx, d, method, params); err != nil {
			c.logger.Warn("mcpclient: skipped an invalid notification", "method", method, "error", err)
		}
	})
}

// cancelled stops a handler or, in a stateless revision, ends a listen.
func (l *link) cancelled(params wire.Raw) {
	var id wire.RequestID
	if params.Get("requestId").Decode(&id) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if cancel := l.serving[id.Key()]; cancel != nil {
		cancel(errWithdrawn)
	} else if a := l.attempts[id.Key()]; a != nil && a.call.endless() {
		l.pending.End(id, jsonrpc.Reply{Err: errWithdrawn})
		a.cancel(errWithdrawn)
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
