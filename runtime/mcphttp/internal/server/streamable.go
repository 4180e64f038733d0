package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// serveStreamable serves the Streamable HTTP endpoint. The functions that it
// calls return an error only if they have written nothing.
func (h *Handler) serveStreamable(w http.ResponseWriter, r *http.Request) {
	var m jsonrpc.Message
	var err error
	if r.Method != http.MethodPost {
		err = h.serveSession(w, r)
	} else {
		r = h.withLogPlace(r, "")
		if m, err = h.readMessage(w, r); err == nil {
			err = h.post(w, r, &m)
		}
	}
	if err != nil {
		h.refuse(w, r, idToAnswer(&m), err)
	}
}

// serveSession serves a GET or a DELETE.
func (h *Handler) serveSession(w http.ResponseWriter, r *http.Request) error {
	session := headerValue(r, header.Session)
	switch {
	case !h.older || h.config.Sessionless:
		w.Header().Set("Allow", "POST")
		return refusalf(http.StatusMethodNotAllowed, "the server keeps no sessions, so this endpoint takes only POST")
	case session == "":
		w.Header().Set("Allow", "POST")
		return refusalf(http.StatusMethodNotAllowed, "this endpoint takes POST, and GET or DELETE with an %s header", header.Session)
	case r.Method != http.MethodGet && r.Method != http.MethodDelete:
		w.Header().Set("Allow", "GET, POST, DELETE")
		return refusalf(http.StatusMethodNotAllowed, "this endpoint takes GET, POST and DELETE")
	}
	if err := h.checkRevision(wire.Revision(headerValue(r, header.Revision))); err != nil {
		return err
	}
	if _, err := h.replica.LoadSession(r.Context(), session, false); err != nil {
		return err
	}
	if r.Method == http.MethodGet {
		return h.get(w, r, session)
	}
	if err := h.replica.EndSession(r.Context(), session); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// untilTokenExpires returns the context of a stream that could go on for ever.
// It is cancelled as if the client had gone, which then reconnects with a new token.
func untilTokenExpires(parent context.Context) (context.Context, context.CancelFunc) {
	expiry := replica.TokenExpiry(parent)
	if expiry.IsZero() {
		return parent, func() {}
	}
	return context.WithDeadlineCause(parent, expiry, context.Canceled)
}

func (h *Handler) get(w http.ResponseWriter, r *http.Request, session string) error {
	if !acceptedBy(r).events {
		return errNeedsEvents
	}
	ctx, cancel := untilTokenExpires(r.Context())
	defer cancel()
	last := headerValue(r, header.LastEvent)
	stream, seq, ok := replica.ParseEventID(last)
	switch {
	case last == "":
		return h.listen(ctx, w, session, 0)
	case !ok:
		return refusalf(http.StatusBadRequest, "Last-Event-ID %.80q is not the id of an event of this server", last)
	case stream == replica.ChangeStream:
		return h.listen(ctx, w, session, seq)
	}
	return h.resume(ctx, w, session, stream, seq)
}

// listen serves a session's GET stream. After is the last change that its client has seen, or zero.
func (h *Handler) listen(ctx context.Context, w http.ResponseWriter, session string, after uint64) error {
	if err := h.checkFlush(w); err != nil {
		w.Header().Set("Allow", "POST, DELETE")
		return refusalf(http.StatusMethodNotAllowed, "%v", err) // The status for a server that offers no stream.
	}
	listener, err := h.replica.Listen(ctx, session, after)
	if err != nil {
		return err
	}
	defer listener.Close()
	events := h.beginEvents(w, h.wireLog.Session(session))
	defer events.close()
	if after == 0 && listener.Revision() == mcp.Revision20251125 {
		err = events.prime(listener.StartID())
	} else {
		err = events.flush()
	}
	if err == nil {
		listener.Run(events, h.calls.Draining())
	}
	return nil
}

// resume serves a GET whose Last-Event-ID is of a response stream.
func (h *Handler) resume(ctx context.Context, w http.ResponseWriter, session, stream string, seq uint64) error {
	follower, err := h.replica.Resume(ctx, session, stream, seq)
	switch {
	case errors.Is(err, replica.ErrNotStored):
		return refusalf(http.StatusBadRequest, "cannot resume after event %s: %v", replica.EventID(stream, seq), err)
	case err != nil:
		return err
	case follower == nil:
		w.WriteHeader(http.StatusNoContent) // This tells an SSE client not to come back.
		return nil
	}
	events := h.beginEvents(w, h.wireLog.Session(session))
	defer events.close()
	if events.flush() == nil {
		// After an error the client resumes once more, and gets a status that explains it.
		_ = follower.Run(ctx, events)
	}
	return nil
}
