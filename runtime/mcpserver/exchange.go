package mcpserver

import (
	"context"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Exchange is one request or notification, as a transport hands it to
// [Server.Serve].
type Exchange struct {
	// ID is the request's id. It is zero for a notification.
	ID wire.RequestID
	// Method and Params are the message's.
	Method string
	Params wire.Raw

	// Session is the session's state, which the server only reads. It is nil or
	// zero before initialize, and where there is no session.
	Session *Session
	// SessionID is the transport's name for the session, if it has one.
	SessionID string
	// Revision is the revision that the transport was told outside the message,
	// if any. Unless it is one with sessions, the request must be stateless.
	Revision mcp.Revision

	// Peer is the way back to the client. It must not be nil.
	Peer Peer
	// Draining, once closed, makes a request that would go on forever
	// (subscriptions/listen) end with its result. It may be nil.
	Draining <-chan struct{}
}

// Peer is a transport's way back to the client of one [Exchange]. The server
// starts no call on it after [Server.Serve] has returned. The interface will not
// grow: what a transport may also offer is a separate one, like [StreamCloser].
type Peer interface {
	// Send delivers one encoded notification ahead of the response. It must not
	// keep message, and must return when ctx ends. Calls do not overlap.
	Send(ctx context.Context, message []byte) error
	// Ask sends a request under an id of the transport's choice, and waits for
	// the result. The client's refusal is a [*jsonrpc.Error]. When ctx ends, Ask
	// cancels the request and returns. It is called only in a session.
	Ask(ctx context.Context, method string, params wire.Raw) (wire.Raw, error)
	// UpdateSession applies update to the stored session atomically, and may run
	// it more than once. For initialize, update gets a zero Session, and that is
	// when the session begins. Update never writes into a slice that it is given,
	// so a shallow copy protects readers.
	UpdateSession(ctx context.Context, update func(*Session)) error
}

// StreamCloser is a [Peer] that supports [Call.CloseStream].
type StreamCloser interface {
	// CloseStream closes the response stream if the client can resume it. It
	// does not overlap with Send.
	CloseStream()
}

// Parse reads one frame under the server's nesting limit. See [jsonrpc.Parse].
func (s *Server) Parse(frame []byte) jsonrpc.Message { return jsonrpc.Parse(frame, s.maxDepth) }

// Serve handles one exchange on the caller's goroutine. For a request it appends
// the encoded response to dst and returns that response's error code, or 0 for
// a result. For a notification it appends nothing.
//
// It leaves ids, limits, cancellation and batches to the caller. A transport
// should use [Conn] or [Endpoint], which take care of those.
func (s *Server) Serve(ctx context.Context, dst []byte, x Exchange) (out []byte, code int64) {
	response, code := s.serve(ctx, &Call{server: s, x: x})
	if response == nil {
		return dst, 0
	}
	defer response.Release()
	return append(dst, response.Bytes...), code
}
