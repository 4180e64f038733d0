package mcphttp

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcpgen/mcpgen/runtime/internal/pending"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// load returns the session that a request names. Somebody else's session looks
// like one that does not exist.
func (h *Handler) load(r *http.Request, id string, legacy bool) (*SessionRecord, error) {
	if !wellFormedID(id) {
		return nil, errSessionGone
	}
	record, err := h.store.Load(r.Context(), id, h.config.sessionTimeout)
	if err != nil {
		if errors.Is(err, ErrNoSession) && isClosed(h.life.Done()) {
			return nil, errShuttingDown
		}
		return nil, h.storeRefusal(err)
	}
	if record.Legacy != legacy || record.Owner != mcpserver.PrincipalFrom(r.Context()).Key() {
		return nil, errSessionGone
	}
	return record, nil
}

// wellFormedID keeps a client's text out of the store's keys, unless it could
// be the id of a session or a stream.
func wellFormedID(id string) bool {
	for _, c := range []byte(id) {
		if (c < 'A' || c > 'Z') && (c < '0' || c > '9') && (c < 'a' || c > 'z') {
			return false
		}
	}
	return id != "" && len(id) <= 64
}

// renew keeps a session from expiring, and ends its work here if it is too late.
func (h *Handler) renew(id string) (*SessionRecord, error) {
	record, err := h.store.Load(context.Background(), id, h.config.sessionTimeout)
	if errors.Is(err, ErrNoSession) {
		h.sessionEnded(id, errSessionLost)
	}
	return record, err
}

// endSession ends a session on every replica.
func (h *Handler) endSession(id string) error {
	if err := h.store.Delete(context.Background(), id); err != nil {
		return err
	}
	h.sessionEnded(id, errSessionEnded)
	// A replica that misses this finds out when it next renews the session.
	_, _ = h.publish(context.Background(), notice{Kind: noticeEnded, Session: id})
	return nil
}

func (h *Handler) sessionEnded(id string, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a := h.active[id]; a != nil {
		for _, c := range a.calls {
			c.cancel(cause)
		}
	}
	if l := h.listeners[id]; l != nil {
		l.end()
	}
}

// activity is a session's calls in flight on this replica. It exists only
// while there are some, and Handler.mu guards it.
type activity struct {
	calls     []*call
	room      [4]*call
	questions *pending.Table
}

// begin admits a request. The caller later calls end, and then leave.
func (h *Handler) begin(c *call, out *reply, m *jsonrpc.Message) error {
	c.reply, c.id, c.method, c.params = out, m.ID, m.Method, m.Params
	session, ctx := out.from.session, out.client
	if session != "" {
		// In a session only a notification cancels a request, not a lost connection.
		ctx = context.WithoutCancel(ctx)
	}
	c.ctx, c.cancel = context.WithCancelCause(ctx)

	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.active[session]
	switch {
	case h.closing:
		c.cancel(nil)
		return errShuttingDown
	case a == nil:
		a = new(activity)
		a.calls = a.room[:0]
		h.active[session] = a
	case session != "" && len(a.calls) >= h.config.maxInFlight:
		c.cancel(nil)
		return refusalf(http.StatusTooManyRequests, "the session has reached its limit of %d requests in flight", h.config.maxInFlight)
	}
	c.activity, c.slot = a, len(a.calls)
	a.calls = append(a.calls, c)
	h.busy++
	return nil
}

func (h *Handler) end(c *call) {
	c.cancel(nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	a := c.activity
	last := len(a.calls) - 1
	a.calls[c.slot], a.calls[last].slot = a.calls[last], c.slot
	a.calls[last] = nil
	if a.calls = a.calls[:last]; last == 0 {
		delete(h.active, c.from.session)
	}
}

// cancelCalls cancels the session's calls that match, and reports whether there were any.
func (h *Handler) cancelCalls(session string, cause error, match func(*call) bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := false
	if a := h.active[session]; a != nil {
		for _, c := range a.calls {
			if match(c) {
				c.cancel(cause)
				found = true
			}
		}
	}
	return found
}

func (h *Handler) cancelAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, a := range h.active {
		for _, c := range a.calls {
			c.cancel(errStopped)
		}
	}
}

// routeCancellation cancels a request on whichever replica serves it.
func (h *Handler) routeCancellation(ctx context.Context, session string, id wire.Raw) error {
	if session == "" || id.Kind()&(wire.KindString|wire.KindNumber) == 0 || checkIDs(id) != nil || h.cancelRequest(session, id.String()) {
		return nil
	}
	return h.forward(ctx, notice{Kind: noticeCancelled, Session: session, Data: id.String()})
}

func (h *Handler) cancelRequest(session, idText string) bool {
	var id wire.RequestID
	if wire.Unmarshal([]byte(idText), &id) != nil {
		return false
	}
	return h.cancelCalls(session, errCancelledByClient, func(c *call) bool { return c.id.Equal(id) })
}
