package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxRetries bounds how often a call is sent again after losing its connection.
const maxRetries = 3

// callSpec is what the caller asked for.
type callSpec struct {
	client         *Client
	cfg            *callConfig
	method         string
	params         func(*attempt) (wire.Raw, error) // anew each time, since the revision can change
	inputSchema    wire.Raw                         // from a tool's descriptor
	isNotification bool
	inHandshake    bool
	onAck          func(wire.Raw) // of a listen
}

// call is one request or notification of the caller's, however many attempts it takes.
type call struct {
	callSpec
	ctx     context.Context
	request *Request // if middleware made this call by calling next
	queue   queue    // for the call's own notification handlers

	first   attempt // most calls need no other
	input   input
	rounds  int
	waiting *waitingCall // nil unless the server has offered to hear that it is abandoned
	retries int
	lost    error // the failure that the retries are making up for
	delay   backoff.Backoff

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
	return complete(c.newCall(ctx, method, func(a *attempt) (wire.Raw, error) { return a.addMetaToRaw(params) }, opts), wire.RawCodec)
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
	k := c.newCall(ctx, method, func(a *attempt) (wire.Raw, error) { return params(a.dialect) }, nil)
	k.isNotification = true
	_, _, err := k.run()
	return err
}

func (c *Client) newCall(ctx context.Context, method string, params func(*attempt) (wire.Raw, error), opts []CallOption) *call {
	return &call{ctx: ctx, callSpec: callSpec{client: c, cfg: c.defaults.with(opts), method: method, params: params}}
}

func (k *call) isListen() bool { return k.method == mcp.MethodSubscriptionsListen.Name }

// hasNoEffects reports whether the attempt's request can be sent twice unasked. A later
// round never can. A handler that may ask a question may have acted before it does.
func (a *attempt) hasNoEffects() bool {
	k, params := a.call, a.message.Params
	if !params.Get("requestState").IsZero() || !params.Get("inputResponses").IsZero() {
		return false
	}
	if k.method != mcp.MethodReadResource.Name {
		return k.client.methods[k.method].ReadOnly
	}
	declared := &k.client.declared
	return len(k.cfg.answerers) == 0 && declared.Elicitation == nil && declared.Sampling == nil && declared.Roots == nil
}

// outermost returns the program's own call, of which middleware may have made this one.
func (k *call) outermost() *call {
	if k.request != nil {
		k = k.request.call
	}
	return cmp.Or(k.cfg.partOf, k)
}

// complete makes a call and decodes its result.
func complete[R any](k *call, codec wire.Codec[R]) (result R, err error) {
	raw, rev, err := k.run()
	if err != nil {
		return result, err
	}
	d := k.client.dialect(rev, k.cfg)
	if strings.HasSuffix(k.method, "/list") {
		result, err = decodePage(k, d, codec, raw)
	} else if result, err = decode(d, codec, raw); err != nil && k.hasEarlyStructure(d, raw) {
		d.revision = mcp.Revision20260728
		result, err = decode(d, codec, raw)
	}
	if err != nil {
		var zero R
		return zero, fmt.Errorf("%s: %w", k.method, invalidResult(err))
	}
	return result, nil
}

// run makes a call, through the middleware, and waits for its own handlers.
func (k *call) run() (result wire.Raw, rev mcp.Revision, err error) {
	switch {
	case k.cfg.err != nil:
		err = k.cfg.err
	case k.client.chain != nil && !k.cfg.skipMiddleware:
		result, rev, err = k.throughMiddleware()
	default:
		var a *attempt
		result, a, err = k.do()
		rev = a.dialect.revision
	}
	if k.queue.close(k.ctx, k.cfg.timeout, !errors.Is(err, ErrTimeout) && !errors.Is(err, ErrClosed)) && err == nil {
		k.client.gapEnded()
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", k.method, err)
	}
	return result, rev, err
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

// do makes attempts until one gives a final result or an error with no remedy,
// and returns the last. A failed call's handler is not left waiting on the server.
func (k *call) do() (wire.Raw, *attempt, error) {
	result, a, err := k.makeAttempts()
	if err != nil {
		k.waiting.abandon()
	} else {
		k.waiting.forget()
	}
	return result, a, err
}

func (k *call) makeAttempts() (wire.Raw, *attempt, error) {
	var askedOn *link // where the last round's questions came from
	for {
		a := k.begin()
		result, err := k.try(a)
		if err != nil {
			if err = k.remedy(a, err); err == nil {
				continue
			}
			if k.missesResource(err) {
				err = resourceNotFound{err}
			} else if askedOn != nil && a.link != askedOn && peerError(err, jsonrpc.CodeInvalidParams) != nil {
				// A handler that waits between rounds ends with its connection or its process.
				err = fmt.Errorf("%w between two rounds: %w", ErrConnectionLost, err)
			}
			return wire.Raw{}, a, err
		}
		k.lost = nil
		if !stateless(a.dialect.revision) {
			return result, a, nil
		}
		kind := resultType(result)
		switch err = k.checkResultType(kind); {
		case err == nil && k.method == mcp.MethodListTools.Name && a.link.conn.MirrorsArguments:
			return a.link.learnTools(result), a, nil
		case err == nil:
			return result, a, nil
		case kind == "input_required":
			askedOn, err = a.link, k.gatherInput(a.dialect, result)
		}
		if err != nil {
			return wire.Raw{}, a, err
		}
	}
}

// checkResultType says whether whoever made the call can take a result of this type.
func (k *call) checkResultType(kind string) error {
	if kind == "complete" || slices.Contains(k.cfg.resultTypes, kind) || k.request != nil && slices.Contains(k.client.extensionResults, kind) {
		return nil
	}
	return fmt.Errorf("%w: the resultType %.80q is unknown", jsonrpc.ErrInvalidResponse, kind)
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
	} else if refusal := peerError(err, jsonrpc.CodeUnsupportedRevision); refusal != nil && (a.hasNoEffects() || k.rounds == 0 && refuses(refusal, l.server.Revision)) {
		a.wrongRevision = true
		if rev, err := c.alternative(err); err != nil {
			return wire.Raw{}, err
		} else if rev != l.server.Revision {
			c.mu.Lock()
			c.hint = rev
			c.mu.Unlock()
			l.retire(fmt.Errorf("%w: the server no longer speaks %s", ErrSessionLost, l.server.Revision))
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
	case a.wrongRevision:
		return once(&k.renegotiated)
	case modern && k.method == mcp.MethodCallTool.Name && a.link.conn.MirrorsArguments && peerError(err, jsonrpc.CodeHeaderMismatch) != nil:
		if once(&k.relisted) != nil {
			return err
		}
		return a.relist(err)
	case k.retries == maxRetries:
	case errors.Is(err, ErrConnectionLost) && (k.cfg.retryOnLoss || modern && a.hasNoEffects()):
		k.lost = err
		fallthrough
	case k.lost != nil && (errors.Is(err, ErrUnavailable) || a.link == nil && errors.Is(err, ErrConnectionLost)):
		k.retries++
		return backoff.Sleep(k.ctx, k.delay.Next())
	}
	if k.lost != nil && !errors.Is(err, ErrConnectionLost) {
		return fmt.Errorf("%w; sent again: %w", k.lost, err)
	}
	return err
}
