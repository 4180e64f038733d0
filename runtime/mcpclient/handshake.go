package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// stateless reports whether a revision does without initialize and sessions.
func stateless(rev mcp.Revision) bool { return rev >= mcp.Revision20260728 }

// newest returns the newest revision that ok accepts, or "".
func newest(ok func(mcp.Revision) bool) mcp.Revision {
	for _, rev := range slices.Backward(mcp.Revisions()) {
		if ok(rev) {
			return rev
		}
	}
	return ""
}

// choose returns the best of the revisions that a server lists, or "".
func (c *Client) choose(listed []string) mcp.Revision {
	return newest(func(rev mcp.Revision) bool {
		return slices.Contains(listed, string(rev)) && (c.pinned == "" || c.pinned == rev)
	})
}

func (c *Client) noRevision(listed []string) error {
	ours := mcp.Revisions()
	if c.pinned != "" {
		ours = []mcp.Revision{c.pinned}
	}
	return fmt.Errorf("%w: the server speaks %.40q and the client %q", ErrNoRevision, listed[:min(len(listed), 20)], ours)
}

// supported returns the revisions that a refusal lists.
func supported(refusal *jsonrpc.Error) (listed []string) {
	for item := range refusal.Data.Get("supported").Items() {
		if text, ok := item.Text(); ok {
			listed = append(listed, text)
		}
	}
	return listed
}

// refuses reports whether a refusal is about rev. If not, a handler that has run
// may be passing on what another server told it.
func refuses(refusal *jsonrpc.Error, rev mcp.Revision) bool {
	requested, named := refusal.Data.Get("requested").Text()
	return (!named || requested == string(rev)) && !slices.Contains(supported(refusal), string(rev))
}

// alternative returns the revision to retry with, given the server's refusal of one.
func (c *Client) alternative(refusal error) (mcp.Revision, error) {
	listed := supported(peerError(refusal, jsonrpc.CodeUnsupportedRevision))
	if rev := c.choose(listed); rev != "" {
		return rev, nil
	}
	return "", fmt.Errorf("%w: %w", c.noRevision(listed), refusal)
}

// handshake is the work of turning a transport into a link that is ready.
type handshake struct {
	*Client
	ctx  context.Context
	link *link
}

func (c *Client) connect(ctx context.Context) (*link, error) {
	c.mu.Lock()
	known := cmp.Or(c.pinned, c.hint)
	c.mu.Unlock()

	h := handshake{Client: c, ctx: ctx}
	err := h.negotiate(known)
	if err == nil && !stateless(h.link.server.Revision) {
		err = h.restore()
	}
	if err == nil {
		return h.link, nil
	}
	if h.link != nil {
		h.link.end(err)
	}
	if !errors.Is(err, ErrUnavailable) { // another kind of server may have taken its place
		c.mu.Lock()
		c.hint = ""
		c.mu.Unlock()
	}
	return nil, err
}

func (h *handshake) negotiate(known mcp.Revision) error {
	timeout := h.defaults.timeout
	if h.pinned != "" || known != "" && !stateless(known) {
		return h.greet(known, timeout)
	}
	modern, probeTimeout := known, timeout
	if known == "" {
		modern, probeTimeout = newest(stateless), h.probeTimeout
		if timeout > 0 {
			probeTimeout = min(probeTimeout, timeout)
		}
	}
	probe := h.greet(modern, probeTimeout)
	if !h.mayBeOlder(probe) {
		return probe
	}

	older := newest(func(rev mcp.Revision) bool { return !stateless(rev) })
	probed := h.link
	err := h.greet(older, timeout)
	if errors.Is(err, ErrClosed) && errors.Is(probe, ErrConnectionLost) {
		return probe // the transport opens only once
	}
	if h.link == probed && h.mayBeOlder(err) && (errors.Is(err, ErrConnectionLost) || errors.Is(err, ErrTimeout)) {
		// Some older servers exit or hang after a method that they do not know.
		h.link.end(err)
		return h.greet(older, timeout)
	}
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && errors.Is(probe, ErrTimeout) {
		// It may be a stateless server that was slow to start.
		if h.greet(modern, probeTimeout) == nil {
			return nil
		}
	}
	return err
}

// mayBeOlder reports whether a failure could come from a server that does not
// know server/discover. Those fail in every way, so this lists what cannot.
func (h *handshake) mayBeOlder(err error) bool {
	return err != nil && h.link != nil && h.ctx.Err() == nil &&
		!errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrClosed) && !errors.Is(err, ErrNoRevision) &&
		peerError(err, jsonrpc.CodeUnsupportedRevision, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability) == nil
}

// greet proposes a revision, and one more if the server refuses it.
func (h *handshake) greet(rev mcp.Revision, timeout time.Duration) error {
	err := h.propose(rev, timeout)
	if peerError(err, jsonrpc.CodeUnsupportedRevision) != nil {
		if rev, err = h.alternative(err); err == nil {
			err = h.propose(rev, h.defaults.timeout)
		}
	}
	return err
}

func (h *handshake) propose(rev mcp.Revision, timeout time.Duration) (err error) {
	if h.link == nil || h.link.ctx.Err() != nil {
		if h.link != nil {
			h.logger.Info("mcpclient: connecting again during the handshake", "cause", context.Cause(h.link.ctx))
		}
		if h.link, err = h.open(h.ctx); err != nil {
			return err
		}
	}
	if !stateless(rev) {
		return h.initialize(rev)
	}
	result, err := handshakeCall(h, rev, timeout, mcp.MethodDiscover, nil)
	if err != nil {
		return err
	}
	if rev = h.choose(result.SupportedVersions); rev == "" {
		return h.noRevision(result.SupportedVersions)
	}
	if !stateless(rev) {
		return h.initialize(rev)
	}
	h.link.agree(ServerDetails{rev, *clone(result.Meta.GetServerInfo()), result.Capabilities, result.GetInstructions()})
	return nil
}

func (h *handshake) initialize(proposed mcp.Revision) error {
	m := mcp.MethodInitialize
	params, err := encode(h.dialect(proposed, &h.defaults), m.Params, &mcp.InitializeRequestParams{
		ProtocolVersion: string(proposed), Capabilities: *h.capabilities, ClientInfo: h.info,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	// Capabilities are an open set, so those that the revision's schema lacks go too.
	params = params.With("capabilities", params.Get("capabilities").Merge(h.declaredRaw))
	// The result is read in the revision that it names, which is not known yet.
	untyped := wire.Method[wire.Raw, wire.Raw]{MethodInfo: m.MethodInfo, Params: wire.RawCodec, Result: wire.RawCodec}
	raw, err := handshakeCall(h, proposed, h.defaults.timeout, untyped, params)
	if err != nil {
		return err
	}
	named, ok := raw.Get("protocolVersion").Text()
	rev := h.choose([]string{named})
	if ok && (rev == "" || stateless(rev)) {
		return fmt.Errorf("%s: %w", m.Name, h.noRevision([]string{named}))
	}
	result, err := decode(h.dialect(rev, &h.defaults), m.Result, raw)
	if err != nil {
		return fmt.Errorf("%s: %w", m.Name, invalidResult(err))
	}
	h.link.agree(ServerDetails{rev, result.ServerInfo, result.Capabilities, result.GetInstructions()})
	if err := h.link.notify(h.ctx, mcp.NotificationInitialized.Name, wire.Raw{}); err != nil {
		return fmt.Errorf("%s: %w", mcp.NotificationInitialized.Name, err)
	}
	return nil
}

// restore gives a new session the level and the subscriptions of the last one.
// What the server now refuses is logged, and does not cost the session.
func (h *handshake) restore() error {
	check := func(_ *mcp.EmptyResult, err error) error {
		if _, refused := errors.AsType[*jsonrpc.Error](err); refused && !errors.Is(err, ErrSessionLost) && !errors.Is(err, ErrUnavailable) {
			h.logger.Warn("mcpclient: the new session refused a setting of the old one", "error", err)
			return nil
		}
		return err
	}
	rev, timeout := h.link.server.Revision, h.defaults.timeout
	if level := h.level.Load(); level != nil {
		if err := check(handshakeCall(h, rev, timeout, mcp.MethodSetLevel, &mcp.SetLevelRequestParams{Level: *level})); err != nil {
			return err
		}
	}
	h.mu.Lock()
	uris := slices.Sorted(maps.Keys(h.resources))
	h.mu.Unlock()
	for _, uri := range uris {
		if err := check(handshakeCall(h, rev, timeout, mcp.MethodSubscribe, &mcp.SubscribeRequestParams{URI: uri})); err != nil {
			return err
		}
	}
	return nil
}

// handshakeCall makes one request on a link that is not ready, with no recovery.
func handshakeCall[P, R any](h *handshake, rev mcp.Revision, timeout time.Duration, m wire.Method[P, R], params P) (result R, err error) {
	k := &call{ctx: h.ctx, callSpec: callSpec{
		client: h.Client, cfg: &callConfig{timeout: timeout}, method: m.Name,
		params: typedParams(m.MethodInfo, m.Params, params), inHandshake: true,
	}}
	a := k.begin()
	defer a.stop()
	raw, err := a.run(h.link, rev)
	if err == nil {
		if result, err = decode(a.dialect, m.Result, raw); err != nil {
			err = invalidResult(err)
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", m.Name, err)
	}
	return result, err
}
