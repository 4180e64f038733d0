package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// sender is whom a POST comes from.
type sender struct {
	mcpserver.Origin
	legacy bool
}

// post tells the revisions with sessions from those without, and serves the message.
func (h *Handler) post(w http.ResponseWriter, r *http.Request, m *jsonrpc.Message) error {
	revision := wire.Revision(headerValue(r, header.Revision))
	var params mirrored
	if mcpserver.Stateless(revision) || jsonvalue.MayHaveName(m.Params.String(), "protocolVersion") {
		params = mirroredIn(m)
	}
	initializing := m.Method == mcp.MethodInitialize.Name
	inBody, declared := params.revision.Text()
	if declared && m.Kind == jsonrpc.Request && (mcpserver.Stateless(wire.Revision(inBody)) || mcpserver.Stateless(revision)) {
		if err := checkMirror(r, header.Revision, inBody, false); err != nil {
			return err
		}
	} else if initializing {
		revision = "" // Its params open the negotiation, whatever the header says.
	}
	if err := h.checkRevision(revision); err != nil {
		return err
	}
	if mcpserver.Stateless(revision) {
		return h.postStateless(w, r, revision, m, params)
	}

	var from sender
	switch session := headerValue(r, header.Session); {
	case !h.older && m.Kind == jsonrpc.Request && !initializing:
		return mismatchf("the %s header is missing; use one of %s", header.Revision, h.revisions)
	case h.older && h.config.Sessionless:
		if from.Sessionless = true; !initializing {
			from.Session = &mcpserver.Session{Revision: cmp.Or(revision, h.unnamedRevision())}
		}
	case h.older && session != "":
		record, err := h.replica.LoadSession(r.Context(), session, false)
		if err != nil {
			return err
		}
		from.SessionID, from.Session = session, &record.State
	case m.Kind != jsonrpc.Request && m.Kind != jsonrpc.Batch:
		return refusalf(http.StatusBadRequest, "the %s header is missing; send initialize first", header.Session)
	}
	return h.dispatch(w, r, from, m)
}

// unnamedRevision returns the revision of a request that has neither a session
// nor a header to say it: 2025-03-26, the last without that header, if it is served.
func (h *Handler) unnamedRevision() wire.Revision {
	if slices.Contains(h.revisions, mcp.Revision20250326) {
		return mcp.Revision20250326
	}
	return h.revisions[0]
}

func (h *Handler) postStateless(w http.ResponseWriter, r *http.Request, revision wire.Revision, m *jsonrpc.Message, params mirrored) error {
	from := sender{Origin: mcpserver.Origin{Revision: revision}}
	switch m.Kind {
	case jsonrpc.Response, jsonrpc.InvalidResponse:
		return refusalf(http.StatusBadRequest, "a client sends no responses in protocol version %s", revision)
	case jsonrpc.Request:
		if err := h.checkHeaders(r, m.Method, params); err != nil {
			return err
		}
	}
	switch {
	case m.Kind != jsonrpc.Request:
	case m.Method == mcp.MethodSubscriptionsListen.Name:
		if !acceptedBy(r).events {
			return errNeedsEvents
		}
		if err := h.checkFlush(w); err != nil {
			return err
		}
		ctx, cancel := untilTokenExpires(r.Context())
		defer cancel()
		r = r.WithContext(ctx)
	case !params.state.IsZero() && (header.NameMember(m.Method) != "" || m.Method == abandon.Method): // Only these concern a waiting handler.
		owner := mcpserver.WaitingAt(m.Params)
		if h.replica.IsOther(owner) {
			return h.forwardRound(w, r, from, owner, m)
		}
		from.Continues = true
	}
	return h.dispatch(w, r, from, m)
}

// forwardRound serves a round whose handler waits on another replica.
func (h *Handler) forwardRound(w http.ResponseWriter, r *http.Request, from sender, owner string, m *jsonrpc.Message) error {
	select {
	case <-h.calls.Draining():
		return mcpserver.ErrShuttingDown
	default:
	}
	defer h.forwarded.Add(-1)
	if limit := h.config.Limits.Sessionless; h.forwarded.Add(1) > int64(limit) {
		return refusalf(http.StatusTooManyRequests, "the server has reached its limit of %d requests that wait for other replicas", limit)
	}
	out := h.newReply(r, from, m)
	if err := out.start(w); err != nil {
		return err
	}
	defer h.open.remove(out)
	err := h.replica.ForwardRound(r.Context(), owner, *m, from.Revision, out)
	if err != nil {
		h.logRefusal(r, asRefusal(err))
	}
	out.finish(nil, m.ID, err) // This does nothing if the round was answered.
	return nil
}

// dispatch serves a message of either transport.
func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request, from sender, m *jsonrpc.Message) error {
	out := h.newReply(r, from, m)
	if err := out.noteIDs(m); err != nil {
		return err
	}
	job, err := h.calls.Accept(mcpserver.ContextWithDelivery(r.Context(), &out.delivery), *m, from.Origin, out)
	switch _, logged := errors.AsType[*jsonrpc.Error](err); {
	case logged:
		h.writeRefusal(w, r, idToAnswer(m), asRefusal(err))
		return nil
	case err != nil:
		return err
	case m.Kind == jsonrpc.InvalidResponse:
		return m.Error
	case !job.Responds():
		job.Run()
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	out.job = job
	if err := out.start(w); err != nil {
		job.Discard()
		return err
	}
	// A handler needs a goroutine of its own only if the POST can end before it does.
	// A legacy client may send more as soon as its initialize has been accepted.
	if out.polls() || from.legacy && m.Method != mcp.MethodInitialize.Name {
		h.workers.Go(out)
		out.held.Wait()
	} else {
		out.Run()
	}
	if from.legacy {
		w.WriteHeader(http.StatusAccepted)
	}
	return nil
}

// maxBatchIDBytes bounds the ids of a batch together.
const maxBatchIDBytes = 64 << 10

// noteIDs keeps the ids that the reply answers. They are bounded in a session,
// where each stored event repeats them.
func (r *reply) noteIDs(m *jsonrpc.Message) error {
	longest, all := 0, []wire.Raw{}
	if m.Kind == jsonrpc.Request {
		r.ids = m.ID.Raw()
		longest = len(r.ids.String())
	}
	if m.Kind == jsonrpc.Batch {
		for _, item := range m.Batch {
			if item.Kind == jsonrpc.Request {
				all, longest = append(all, item.ID.Raw()), max(longest, len(item.ID.Raw().String()))
			}
		}
		r.ids, _ = wire.RawOf(all)
	}
	if r.from.SessionID != "" && (longest > replica.MaxIDBytes || len(r.ids.String()) > maxBatchIDBytes) {
		return refusalf(http.StatusBadRequest, "the message is over the limit of %d bytes for a request's id, or %d for those of a batch",
			replica.MaxIDBytes, maxBatchIDBytes)
	}
	return nil
}
