package mcpclient

import (
	"context"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Handler sends a request and returns its result. For a notification the result
// is zero.
type Handler func(ctx context.Context, r *Request, params wire.Raw) (wire.Raw, error)

// Middleware wraps each call and notification that the program sends, but not the
// handshake. It may change ctx, params and the result, call next several times, or
// answer by itself. It sees a call once, however many rounds and retries that takes.
//
// Timeouts apply inside next, so middleware may take as long as ctx allows.
// [Client.Close] ends ctx.
type Middleware func(next Handler) Handler

// WithMiddleware adds middleware. The first is the outermost.
func WithMiddleware(m ...Middleware) Option {
	return clientOption(func(c *config) { c.middleware = append(c.middleware, m...) })
}

// Request is a call or a notification on its way through [Middleware].
type Request struct {
	call     *call
	ctx      context.Context // ends when the middleware has returned
	revision mcp.Revision    // for which params were encoded
	params   wire.Raw
	last     atomic.Pointer[attempt]
}

// Client returns the client that sends the request.
func (r *Request) Client() *Client { return r.call.client }

// Method returns the method's name.
func (r *Request) Method() string { return r.call.method }

// ID returns the id with which the request was last sent. It is zero until next
// has returned, and for a notification.
func (r *Request) ID() wire.RequestID {
	if a := r.last.Load(); a != nil {
		return a.message.ID
	}
	return wire.RequestID{}
}

// Rounds returns how often the server asked for more input before it gave the
// result that next last returned. Such a result must not be cached.
func (r *Request) Rounds() int {
	if a := r.last.Load(); a != nil {
		return a.call.rounds
	}
	return 0
}

// IsNotification reports whether the message has no response.
func (r *Request) IsNotification() bool { return r.call.isNotification }

// Revision returns the revision of the params, or of the result once next has
// returned. They differ only if the server was replaced meanwhile.
func (r *Request) Revision() mcp.Revision {
	if a := r.last.Load(); a != nil && a.link != nil {
		return a.dialect.revision
	}
	return r.revision
}

// Answer gives a question of the server's to the call's handler or else the
// client's, as if it had come in an input-required result.
func (r *Request) Answer(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	c, cfg := r.call.client, r.call.cfg
	return c.answer(ctx, cfg, c.dialect(r.Revision(), cfg), method, params)
}

// PartOf is for a call that middleware makes on behalf of r, before it returns.
// The call gets r's options and handlers, in place of the options before this one.
func PartOf(r *Request) CallOption {
	return func(c *callConfig) {
		*c = *r.call.cfg.copy()
		c.partOf = r.call.outermost()
	}
}

// chain returns the middleware as one handler, or nil if there is none.
func chain(middleware []Middleware) Handler {
	if len(middleware) == 0 {
		return nil
	}
	h := Handler(send)
	for i := len(middleware) - 1; i >= 0; i-- {
		h = middleware[i](h)
	}
	return h
}

// throughMiddleware is [call.do] for a client that has middleware.
func (k *call) throughMiddleware() (result wire.Raw, rev mcp.Revision, err error) {
	c := k.client
	ctx, cancel := context.WithCancelCause(k.ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.ctx, func() { cancel(ErrClosed) })()
	if c.ctx.Err() != nil {
		cancel(ErrClosed) // at once, for middleware that would answer by itself
	}

	r := &Request{call: k, ctx: ctx}
	if err = r.encode(); err != nil {
		// If the client is reconnecting, the next server may have another revision.
		if l, lost := c.acquire(ctx); lost == nil {
			l.release()
			err = r.encode()
		}
	}
	if err == nil {
		result, err = c.chain(ctx, r, r.params)
	}
	if err == nil && stateless(r.Revision()) {
		err = k.checkResultType(resultType(result))
	}
	return result, r.Revision(), err
}

func (r *Request) encode() (err error) {
	k := r.call
	r.revision = k.client.Revision()
	r.params, err = k.params(&attempt{call: k, dialect: k.client.dialect(r.revision, k.cfg)})
	return err
}

// send is the innermost handler. Each use of it is a call of its own.
func send(ctx context.Context, r *Request, params wire.Raw) (wire.Raw, error) {
	outer := r.call
	k := &call{ctx: ctx, callSpec: outer.callSpec, request: r}
	if params != r.params {
		k.params = func(a *attempt) (wire.Raw, error) {
			if a.dialect.revision != r.revision { // the method may be gone
				if _, err := outer.params(a); err != nil {
					return wire.Raw{}, err
				}
			}
			if k.isNotification {
				return params, nil
			}
			return a.addMetaToRaw(params)
		}
	}
	result, a, err := k.do()
	r.last.Store(a)
	return result, err
}
