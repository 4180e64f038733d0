package mcphttp

import (
	"context"
	"net/http"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// caller is whom a POST comes from.
type caller struct {
	session  string             // empty without a session
	state    *mcpserver.Session // nil without a session
	legacy   bool
	revision wire.Revision // of a stateless message
}

func (h *Handler) post(w http.ResponseWriter, r *http.Request) {
	m, err := h.readMessage(w, r)
	if err == nil {
		var from caller
		if from, err = h.identify(r, &m); err == nil {
			err = h.dispatch(w, r, from, &m)
		}
	}
	if err != nil {
		refuse(w, idToAnswer(&m), err)
	}
}

// idToAnswer keeps the id of a client's response, which is one of ours, out of our refusal.
func idToAnswer(m *jsonrpc.Message) wire.RequestID {
	if m.Kind == jsonrpc.Response || m.Kind == jsonrpc.InvalidResponse {
		return wire.RequestID{}
	}
	return m.ID
}

// identify tells the eras apart, and finds the session if there is one.
func (h *Handler) identify(r *http.Request, m *jsonrpc.Message) (caller, error) {
	header := wire.Revision(headerValue(r, headerRevision))
	params := mirroredIn(m)
	inBody, declared := params.revision.Text()
	if declared && m.Kind == jsonrpc.Request && (mcpserver.Stateless(wire.Revision(inBody)) || mcpserver.Stateless(header)) {
		if err := checkMirror(r, headerRevision, inBody, false); err != nil {
			return caller{}, err
		}
	} else if m.Method == mcp.MethodInitialize.Name {
		header = "" // its params open the negotiation, whatever the header says
	}
	if err := h.checkRevision(header); err != nil {
		return caller{}, err
	}
	if header != "" && mcpserver.Stateless(header) {
		if m.Kind == jsonrpc.Request {
			return caller{revision: header}, h.checkHeaders(r, m.Method, params)
		}
		return caller{revision: header}, nil
	}

	if !h.sessions && m.Kind == jsonrpc.Request && m.Method != mcp.MethodInitialize.Name {
		return caller{}, mismatchf("the %s header is missing; use one of %s", headerRevision, h.revisions)
	}
	id := headerValue(r, headerSession)
	if id == "" || !h.sessions {
		return caller{}, nil
	}
	record, err := h.load(r, id, false)
	if err != nil {
		return caller{}, err
	}
	return caller{session: id, state: &record.State}, nil
}

// dispatch serves a message of either transport. An error means that nothing was written.
func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request, from caller, m *jsonrpc.Message) error {
	switch m.Kind {
	case jsonrpc.Request:
		return h.request(w, r, from, m)
	case jsonrpc.Batch:
		return h.batch(w, r, from, m.Batch)
	}
	if err := h.accept(r.Context(), from, m); err != nil {
		return err
	}
	if m.Kind == jsonrpc.InvalidResponse {
		return &refusal{http.StatusBadRequest, m.Error}
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

// accept takes a notification or a response, neither of which is ever answered.
func (h *Handler) accept(ctx context.Context, from caller, m *jsonrpc.Message) error {
	switch {
	case from.revision != "" && m.Kind != jsonrpc.Notification:
		return refusalf(http.StatusBadRequest, "a client sends no responses in protocol version %s", from.revision)
	case from.revision == "" && from.session == "":
		return refusalf(http.StatusBadRequest, "the %s header is missing; send initialize first", headerSession)
	case m.Kind != jsonrpc.Notification:
		return h.routeAnswer(ctx, from.session, m)
	case m.Method == mcp.NotificationCancelled.Name:
		if err := h.routeCancellation(ctx, from.session, m.Params.Get("requestId")); err != nil {
			return err
		}
	}
	if !h.enter() {
		return errShuttingDown
	}
	defer h.leave()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.life, func() { cancel(errStopped) })()
	c := call{reply: &reply{h: h, from: from}, method: m.Method, params: m.Params}
	h.server.Serve(ctx, nil, c.exchange())
	return nil
}

func (h *Handler) request(w http.ResponseWriter, r *http.Request, from caller, m *jsonrpc.Message) error {
	both := &struct { // one allocation
		reply reply
		call  call
	}{}
	out, c := &both.reply, &both.call
	if err := out.init(h, w, r, from, m.ID.Raw()); err != nil {
		return err
	}
	if m.Method == mcp.MethodSubscriptionsListen.Name && from.revision != "" && !out.accepts.events {
		return refusalf(http.StatusNotAcceptable, "%s must accept %s", m.Method, mediaEvents)
	}
	if err := h.begin(c, out, m); err != nil {
		return err
	}
	initializing := m.Method == mcp.MethodInitialize.Name
	if initializing {
		out.quiet = !from.legacy // the session's id has to go into the response's header
	}
	if err := out.start(); err != nil {
		h.end(c)
		h.leave()
		return err
	}
	// A legacy client may send more as soon as its initialize has been accepted.
	out.run(w, initializing, func() {
		scratch := getScratch()
		response, code := c.serve(*scratch)
		out.finish(response, c.status(code))
		putScratch(scratch, response)
		h.end(c)
	})
	return nil
}

func (h *Handler) batch(w http.ResponseWriter, r *http.Request, from caller, batch []jsonrpc.Message) error {
	if from.state == nil || from.state.Revision != mcp.Revision20250326 {
		return refusalf(http.StatusBadRequest, "a batch is allowed only in a session of protocol version %s", mcp.Revision20250326)
	}
	if isClosed(h.draining) && !allWithoutAnswer(batch) {
		return errShuttingDown
	}
	var ids []wire.Raw
	for i := range batch {
		switch m := &batch[i]; m.Kind {
		case jsonrpc.Request:
			if err := checkIDs(m.ID.Raw()); err != nil {
				return err
			}
			ids = append(ids, m.ID.Raw())
		case jsonrpc.Invalid:
		default:
			if err := h.accept(r.Context(), from, m); err != nil {
				return err
			}
		}
	}
	if allWithoutAnswer(batch) {
		w.WriteHeader(http.StatusAccepted)
		return nil
	}

	list, _ := wire.RawOf(append([]wire.Raw{}, ids...))
	out := new(reply)
	if err := out.init(h, w, r, from, list); err != nil {
		return err
	}
	if err := out.start(); err != nil {
		return err
	}
	h.mu.Lock()
	h.busy++
	h.mu.Unlock()
	responses := make([][]byte, len(batch))
	var calls sync.WaitGroup
	for i := range batch {
		switch m, c := &batch[i], new(call); {
		case m.Kind == jsonrpc.Invalid:
			responses[i] = appendError(nil, m.ID, m.Error)
		case m.Kind != jsonrpc.Request:
		case m.Method == mcp.MethodInitialize.Name || !m.Params.Get("_meta").Get(metaRevision).IsZero():
			responses[i] = appendError(nil, m.ID, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest,
				"neither initialize nor a request that names its protocol version may be part of a batch"))
		default:
			if err := h.begin(c, out, m); err != nil {
				responses[i] = appendError(nil, m.ID, asRefusal(err).cause)
				continue
			}
			calls.Go(func() {
				responses[i], _ = c.serve(nil)
				h.end(c)
				h.leave()
			})
		}
	}
	out.run(w, false, func() {
		calls.Wait()
		out.finish(joinResponses(responses), http.StatusOK)
	})
	return nil
}

func allWithoutAnswer(batch []jsonrpc.Message) bool {
	for i := range batch {
		if kind := batch[i].Kind; kind == jsonrpc.Request || kind == jsonrpc.Invalid {
			return false
		}
	}
	return true
}

// joinResponses makes an array of the responses that are not empty, or nothing if all are.
func joinResponses(responses [][]byte) []byte {
	var list []byte
	for _, response := range responses {
		if len(response) > 0 {
			list = append(append(list, ','), response...)
		}
	}
	if list == nil {
		return nil
	}
	list[0] = '['
	return append(list, ']')
}
