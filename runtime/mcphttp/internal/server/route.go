package server

// This file has a reply's methods for the endpoint, as an [mcpserver.Route], and
// for the replica, as a [replica.Call] and as the [replica.Sink] of a forwarded round.

import (
	"context"
	"net/http"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Send passes on a message that precedes the response.
func (r *reply) Send(_ context.Context, message []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.beginStream(); r.finished || !r.emit(message, false) {
		return mcpserver.ErrNoStream
	}
	return nil
}

// Respond sends the response, with the HTTP status that its error code calls for.
func (r *reply) Respond(response []byte, code int64) {
	if status := r.status(code); status != http.StatusOK {
		m := r.h.server.Parse(response)
		r.finish(response, m.ID, &refusal{status, m.Error})
		return
	}
	r.finish(response, wire.RequestID{}, nil)
}

// status returns the HTTP status of a response with this error code. To a client
// of a revision with sessions, a 4xx other than 429 would mean a fault of the transport.
func (r *reply) status(code int64) int {
	if code == 0 {
		return http.StatusOK
	}
	if code == jsonrpc.CodeTryLater {
		return http.StatusTooManyRequests
	}
	if status := r.storeStatus.Load(); status != 0 {
		return int(status)
	}
	if r.from.Session != nil || r.h.older && r.from.Revision == "" && r.method == mcp.MethodInitialize.Name {
		return http.StatusOK
	}
	switch code {
	case jsonrpc.CodeInvalidRequest, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability, jsonrpc.CodeUnsupportedRevision:
		return http.StatusBadRequest
	case jsonrpc.CodeMethodNotFound:
		if r.from.Revision != "" {
			return http.StatusNotFound
		}
	case jsonrpc.CodeInvalidParams:
		meta := r.params.Get("_meta")
		if meta.Get(metaRevision).Kind() != wire.KindString || meta.Get(metaCapabilities).Kind() != wire.KindObject {
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

// UpdateSession stores a change of the session, or the session that initialize opens.
func (r *reply) UpdateSession(ctx context.Context, update func(*mcpserver.Session)) (err error) {
	switch initializing := r.method == mcp.MethodInitialize.Name; {
	case r.from.SessionID != "":
		err = r.h.replica.UpdateSession(ctx, r.from.SessionID, update)
	case r.from.Sessionless && !initializing:
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the server keeps no sessions, so it cannot serve %s", r.method)
	case initializing && !r.from.Sessionless:
		var id string
		if id, err = r.h.replica.OpenSession(ctx, r.h.logPlaceOf(r.request).opens, update); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.w != nil {
				r.w.Header().Set(header.Session, id)
			}
		}
	}
	// In the other cases there is nowhere to keep the session, and it lasts for this request.
	if err == nil {
		return nil
	}
	refused := asRefusal(err)
	r.storeStatus.Store(int32(refused.status))
	return refused.cause
}

// OpenQuestion returns the id for a request to the client.
func (r *reply) OpenQuestion(ctx context.Context) (wire.RequestID, func(), error) {
	r.mu.Lock()
	w := r.w
	r.mu.Unlock()
	if w != nil {
		if err := r.h.checkFlush(w); err != nil {
			return wire.RequestID{}, nil, err
		}
	}
	return r.h.replica.OpenQuestion(ctx, r.from.SessionID)
}

// Forward passes an answer or a cancellation to the other replicas.
func (r *reply) Forward(ctx context.Context, m jsonrpc.Message) error {
	return r.h.replica.Forward(ctx, r.from.SessionID, m)
}

// CloseStream ends the POST, if its client can poll for the rest.
func (r *reply) CloseStream() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || !r.polls() {
		return
	}
	if r.beginStream(); r.stored != nil && r.stored.Resumable() {
		r.release()
	}
}

// Connected reports whether the reply has an open event stream.
func (r *reply) Connected() bool { return r.streaming.Load() && (r.from.legacy || !r.clientGone()) }

// Disconnect gives up the POST's connection.
func (r *reply) Disconnect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release()
}

// Cancel ends the contexts of the handlers.
func (r *reply) Cancel(cause error) { r.job.Cancel(cause) }

// Message takes what another replica has sent for a forwarded round.
func (r *reply) Message(_ string, message []byte, last bool) error {
	if !last {
		_ = r.Send(context.Background(), message) // A client that takes only JSON goes without.
	} else if failure := r.h.server.Parse(message).Error; failure != nil {
		r.Respond(message, failure.Code)
	} else {
		r.Respond(message, 0)
	}
	return nil
}

// KeepAlive does nothing, since a reply has keep-alives of its own.
func (r *reply) KeepAlive() error { return nil }
