package server

import (
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// refusal is a JSON-RPC error and the HTTP status that goes with it.
type refusal struct {
	status int
	cause  *jsonrpc.Error
}

func (r *refusal) Error() string { return r.cause.Message }
func (r *refusal) Unwrap() error { return r.cause }

func refusalf(status int, format string, args ...any) *refusal {
	code := int64(jsonrpc.CodeInvalidRequest)
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		code = jsonrpc.CodeInternalError
	}
	return &refusal{status, jsonrpc.Errorf(code, format, args...)}
}

var errNeedsEvents = refusalf(http.StatusNotAcceptable, "this request must accept %s", header.MediaEvents)

// asRefusal chooses the status for an error of this package, the endpoint or the replica.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	cause, isProtocol := errors.AsType[*jsonrpc.Error](err)
	_, full := errors.AsType[replica.FullError](err)
	switch {
	case errors.Is(err, replica.ErrNoSession):
		return refusalf(http.StatusNotFound, "the session has ended or never existed; initialize a new one")
	case errors.Is(err, mcpserver.ErrShuttingDown):
		return refusalf(http.StatusServiceUnavailable, "the server is shutting down")
	case errors.Is(err, replica.ErrStoreDown), full:
		return refusalf(http.StatusServiceUnavailable, "%v", err)
	case !isProtocol:
		return refusalf(http.StatusInternalServerError, "%v", err)
	case errors.Is(err, mcpserver.ErrOverloaded):
		return &refusal{http.StatusTooManyRequests, cause}
	case errors.Is(err, mcpserver.ErrCancelled):
		return &refusal{http.StatusOK, cause}
	}
	return &refusal{http.StatusBadRequest, cause}
}

// refuse logs an error, and answers the request with it.
func (h *Handler) refuse(w http.ResponseWriter, r *http.Request, id wire.RequestID, err error) {
	refused := asRefusal(err)
	h.logRefusal(r, refused)
	h.writeRefusal(w, r, id, refused)
}

// writeRefusal answers with an error that has been logged. Every refusal passes through here.
func (h *Handler) writeRefusal(w http.ResponseWriter, r *http.Request, id wire.RequestID, refused *refusal) {
	if refused.status == http.StatusServiceUnavailable || refused.status == http.StatusTooManyRequests {
		wait, _ := refused.cause.RetryAfter()
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(wait.Seconds())))))
	}
	body, _ := jsonrpc.AppendError(nil, id, refused.cause) // Its data, if any, is valid JSON.
	h.logPlaceOf(r).log.Out(body)
	beginJSON(w, refused.status)
	_, _ = w.Write(body)
}

// idToAnswer keeps the id of a client's response, which is one of ours, out of our refusal.
func idToAnswer(m *jsonrpc.Message) wire.RequestID {
	if m.Kind == jsonrpc.Response || m.Kind == jsonrpc.InvalidResponse {
		return wire.RequestID{}
	}
	return m.ID
}

// jsonContentType is shared between responses. It has no spare capacity, so
// Header.Add copies it.
var jsonContentType = []string{header.MediaJSON}

func beginJSON(w http.ResponseWriter, status int) {
	w.Header()["Content-Type"] = jsonContentType
	w.WriteHeader(status)
}
