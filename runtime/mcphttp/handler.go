package mcphttp

import (
	"context"
	"net/http"

	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/server"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// Handler serves one server over Streamable HTTP, in every revision. It ignores
// the request's path, so it can be mounted anywhere.
//
// The server's handlers read their request's headers with [mcpserver.HeaderFrom],
// and [mcpserver.Server.OnSession] tells when a session opens and ends.
type Handler struct{ inner *server.Handler }

// NewHandler returns a handler for s. Call [Handler.Shutdown] when it is no
// longer needed.
func NewHandler(s *mcpserver.Server, opts ...HandlerOption) *Handler {
	return &Handler{server.New(s, newHandlerConfig(opts))}
}

// ServeHTTP serves the Streamable HTTP endpoint.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.inner.Streamable.ServeHTTP(w, r)
}

// SSE returns the endpoint of the HTTP+SSE transport of 2024-11-05. One path
// serves both the stream and the client's messages.
func (h *Handler) SSE() http.Handler { return h.inner.Legacy }

// Shutdown refuses new requests with status 503, waits for the calls in flight
// and ends all streams. A client that is about to poll for a response, or to
// send the next round of a call, gets a few seconds to do so. If ctx ends first,
// Shutdown cancels the calls and returns the context's error.
//
// Call it before [http.Server.Shutdown], which would wait for open streams for
// ever, and whose closed listener would keep out the answers that calls need.
func (h *Handler) Shutdown(ctx context.Context) error { return h.inner.Shutdown(ctx) }
