package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/runtime/internal/clientcall"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

// Why a call had no answer; test with [errors.Is]. An error that the server sent
// is a [*jsonrpc.Error] inside a [*jsonrpc.PeerError], and an answer that cannot be
// used is [jsonrpc.ErrInvalidResponse] or [jsonrpc.ErrTooLarge].
var (
	// ErrClosed means that the client, or its transport, is closed for good.
	ErrClosed = clientcall.ErrClosed

	// ErrTimeout means that the server did not answer in time. The request may
	// have run. It also matches [context.DeadlineExceeded].
	ErrTimeout error = timeoutError{}

	// ErrConnectionLost means that the stream broke or the server exited before
	// the answer came. The request may have run.
	ErrConnectionLost = errors.New("connection lost")

	// ErrSessionLost means that the server refused the request, without running
	// it, because it does not know the session. A call sees it only when the
	// same has happened in a new session too.
	ErrSessionLost = errors.New("session lost")

	// ErrUnavailable means that the server could not be started or reached, or
	// turned the client away, as for want of a login.
	ErrUnavailable = clientcall.ErrUnavailable

	// ErrUnauthorized comes with [ErrUnavailable] when a login is what is lacking,
	// so that it does not help to wait and try again.
	ErrUnauthorized = clientcall.ErrUnauthorized

	// ErrNoRevision means that client and server have no revision in common.
	ErrNoRevision = errors.New("no revision in common")

	// ErrResourceNotFound means that the server has no resource with the URI,
	// whichever code its revision has for that. The [*jsonrpc.Error] is there too.
	ErrResourceNotFound = errors.New("resource not found")

	// ErrNoHandler means that the server asked for something that the client has
	// no handler for.
	ErrNoHandler = errors.New("no handler")

	// ErrTooManyRounds means that the server kept asking for input; see [WithMaxRounds].
	ErrTooManyRounds = errors.New("too many rounds of input")
)

type timeoutError struct{}

func (timeoutError) Error() string { return "timed out" }
func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// resourceNotFound adds ErrResourceNotFound to the server's error, but not to its text.
type resourceNotFound struct{ error }

func (e resourceNotFound) Unwrap() []error { return []error{e.error, ErrResourceNotFound} }

// peerError returns the JSON-RPC error in err if it has one of the codes.
func peerError(err error, codes ...int64) *jsonrpc.Error {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && slices.Contains(codes, e.Code) {
		return e
	}
	return nil
}

func invalidResult(err error) error {
	return fmt.Errorf("%w: in the result: %w", jsonrpc.ErrInvalidResponse, err)
}
