package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxReissues bounds how often a call is sent again after losing its connection.
const maxReissues = 3

// repeatable lists the methods that change nothing on the server.
var repeatable = []string{
	mcp.MethodDiscover.Name, mcp.MethodListTools.Name, mcp.MethodListPrompts.Name, mcp.MethodListResources.Name,
	mcp.MethodListResourceTemplates.Name, mcp.MethodReadResource.Name, mcp.MethodGetPrompt.Name, mcp.MethodComplete.Name,
}

// call is one request of the caller's, however many attempts it takes.
type call struct {
	client      *Client
	ctx         context.Context
	cfg         *callConfig
	method      string
	params      func(*attempt) (wire.Raw, error) // anew each time, since the revision can change
	inputSchema wire.Raw
	setUp       bool           // part of a handshake
	onAck       func(wire.Raw) // of a listen
	queue       queue          // for the call's own notification handlers

	first    attempt // most calls need no other
	input    input
	rounds   int
	reissues int
	lost     error // the failure that reissuing is making up for
	delay    backoff.Backoff

	// Each of these remedies is tried once.
	resent, reopened, renegotiated, relisted bool
}

// Call calls a method of the protocol, or of an extension, and decodes its result.
// Nil params are empty ones.
//
// The client writes the revision, its identity and its capabilities into _meta
// where the revision wants them. Other members of _meta are kept, and params is
// not changed. What the server's revision cannot express fails with a
// [*wire.RevisionError] before anything is sent.
func Call[P, R any](ctx context.Context, c *Client, m wire.Method[P, R], params P, opts ...CallOption) (R, error) {
	return complete(c.newCall(ctx, m.Name, typedParams(m.MethodInfo, m.Params, params), opts), m.Result)
}

// CallRaw is [Call] for any method, with params and result that are neither
// checked nor adapted to the revision. The params are an object, or zero.
func (c *Client) CallRaw(ctx context.Context, method string, params wire.Raw, opts ...CallOption) (wire.Raw, error) {
	return complete(c.newCall(ctx, method, func(a *attempt) (wire.Raw, error) { return a.stampRaw(params) }, opts), wire.RawCodec)
}

// Notify sends a notification.
func Notify[P any](ctx context.Context, c *Client, n wire.Notification[P], params P) error {
	return c.notify(ctx, n.Name, func(d dialect) (wire.Raw, error) {
		if err := checkMethod(n.MethodInfo, d.revision); err != nil {
			return wire.Raw{}, err
		}
		return encode(d, n.Params, params)
	})
}

// NotifyRaw is [Notify] for any method, with params that are not checked.
func (c *Client) NotifyRaw(ctx context.Context, method string, params wire.Raw) error {
	return c.notify(ctx, method, func(dialect) (wire.Raw, error) { return params, nil })
}

func (c *Client) notify(ctx context.Context, method string, params func(dialect) (wire.Raw, error)) error {
	send := func() error {
		l, err := c.acquire(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		defer l.release()
		raw, err := params(c.dialect(l.server.Revision, &c.defaults))
		if err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		if err = l.notify(ctx, method, raw); errors.Is(err, ErrSessionLost) {
			l.retire(ErrSessionLost)
		}
		return err
	}
	if err := send(); !errors.Is(err, ErrSessionLost) {
		return err
	}
	return send()
}

func (c *Client) newCall(ctx context.Context, method string, params func(*attempt) (wire.Raw, error), opts []CallOption) *call {
	return &call{client: c, ctx: ctx, cfg: c.defaults.with(opts), method: method, params: params}
}

func (k *call) endless() bool { return k.method == mcp.MethodSubscriptionsListen.Name }

func complete[R any](k *call, codec wire.Codec[R]) (result R, err error) {
	raw, d, err := k.do()
	k.queue.close(k.ctx, k.cfg.timeout, !errors.Is(err, ErrTimeout) && !errors.Is(err, ErrClosed))
	if err == nil {
		if result, err = decode(d, codec, raw); err != nil && k.hasEarlyStructure(d, raw) {
			d.revision = mcp.Revision20260728
			result, err = decode(d, codec, raw)
		}
		if err == nil {
			return result, nil
		}
		err = invalidResult(err)
	} else if k.missesResource(err) {
		err = resourceNotFound{err}
	}
	var zero R
	return zero, fmt.Errorf("%s: %w", k.method, err)
}

// missesResource reports whether err says that there is no such resource. Many
// older servers use the newer code, which can also be about the request's input.
func (k *call) missesResource(err error) bool {
	if k.method != mcp.MethodReadResource.Name && k.method != mcp.MethodSubscribe.Name {
		return false
	}
	e := peerError(err, jsonrpc.CodeResourceNotFound, jsonrpc.CodeInvalidParams)
	return e != nil && (e.Code == jsonrpc.CodeResourceNotFound || k.input == input{} || !e.Data.Get("uri").IsZero())
}

// do makes attempts until one gives a final result or an error with no remedy.
func (k *call) do() (wire.Raw, dialect, error) {
	for {
		a := k.begin()
		result, err := k.try(a)
		if err != nil {
			if err = k.remedy(a, err); err != nil {
				return wire.Raw{}, a.dialect, err
			}
			continue
		}
		k.lost = nil
		if !stateless(a.dialect.revision) {
			return result, a.dialect, nil
		}
		switch kind := resultType(result); {
		case kind == "complete" || slices.Contains(k.cfg.resultTypes, kind):
			if k.method == mcp.MethodListTools.Name {
				result, err = a.link.acceptTools(result)
			}
			return result, a.dialect, err
		case kind == "input_required":
			err = k.gatherInput(a.dialect, result)
		default:
			err = fmt.Errorf("%w: the resultType %.80q is unknown", jsonrpc.ErrInvalidResponse, kind)
		}
		if err != nil {
			return wire.Raw{}, a.dialect, err
		}
	}
}

func resultType(result wire.Raw) string {
	member := result.Get("resultType")
	if member.IsZero() || member.Kind() == wire.KindNull {
		return "complete"
	}
	if text, ok := member.Text(); ok {
		return text
	}
	return member.String()
}

func (k *call) try(a *attempt) (wire.Raw, error) {
	defer a.stop()
	c := k.client
	l, err := c.acquire(a)
	if err != nil {
		if a.Err() != nil {
			err = a.interrupted()
		}
		return wire.Raw{}, err
	}
	defer l.release()
	if !stateless(l.server.Revision) {
		c.checkDeclared(k.cfg)
	}
	result, err := a.run(l, l.server.Revision)
	if errors.Is(err, ErrSessionLost) {
		l.retire(ErrSessionLost)
	} else if refusal := peerError(err, jsonrpc.CodeUnsupportedRevision); refusal != nil {
		if rev, err := c.alternative(refusal); err != nil {
			return wire.Raw{}, err
		} else if rev != l.server.Revision {
			c.mu.Lock()
			c.hint = rev
			c.mu.Unlock()
			l.retire(ErrSessionLost)
		}
	}
	return result, err
}

// remedy returns nil if the request should be sent again, and otherwise the
// call's error.
func (k *call) remedy(a *attempt, err error) error {
	once := func(tried *bool) error {
		if *tried {
			return err
		}
		*tried = true
		return nil
	}
	modern := stateless(a.dialect.revision)
	switch {
	case k.ctx.Err() != nil || errors.Is(err, ErrClosed) || errors.Is(err, ErrNoRevision):
	case a.unsent:
		return once(&k.reopened)
	case errors.Is(err, ErrSessionLost):
		return once(&k.resent)
	case peerError(err, jsonrpc.CodeUnsupportedRevision) != nil:
		return once(&k.renegotiated)
	case modern && k.method == mcp.MethodCallTool.Name && peerError(err, jsonrpc.CodeHeaderMismatch) != nil:
		if once(&k.relisted) != nil {
			return err
		}
		return k.relist(err)
	case k.reissues == maxReissues:
	case errors.Is(err, ErrConnectionLost) && (k.cfg.reissue || modern && slices.Contains(repeatable, k.method)):
		k.lost = err
		fallthrough
	case k.lost != nil && (errors.Is(err, ErrUnavailable) || a.link == nil && errors.Is(err, ErrConnectionLost)):
		k.reissues++
		return backoff.Sleep(k.ctx, k.delay.Next())
	}
	if k.lost != nil && !errors.Is(err, ErrConnectionLost) {
		return fmt.Errorf("%w; sent again: %w", k.lost, err)
	}
	return err
}
