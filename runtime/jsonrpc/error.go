// Package jsonrpc is the part of JSON-RPC 2.0 that clients and servers share:
// errors, and reading and writing envelopes.
//
// It imports only the generated types and [wire], and does no I/O.
package jsonrpc

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The error codes of JSON-RPC.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternalError  = -32603
)

// The error codes that MCP adds.
const (
	CodeResourceNotFound       = -32002 // until 2025-11-25; then CodeInvalidParams
	CodeURLElicitationRequired = -32042 // 2025-11-25 only
	CodeHeaderMismatch         = -32020 // since 2026-07-28
	CodeMissingCapability      = -32021 // since 2026-07-28
	CodeUnsupportedRevision    = -32022 // since 2026-07-28
)

var (
	// ErrInvalidResponse marks a call that the peer answered with something
	// other than a valid response.
	ErrInvalidResponse = errors.New("invalid response")

	// ErrTooLarge marks a call whose response was over the size limit.
	ErrTooLarge = errors.New("message too large")
)

// Error is the error object of a response, as a Go error. It has the fields of
// [mcp.Error]: Code, Message, Data and Extra. A handler returns one to choose
// what its peer sees. A call returns one, inside a [PeerError], only when the
// peer sent it.
type Error mcp.Error

// Errorf returns an [Error] with a formatted message.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Error returns the message and the code.
func (e *Error) Error() string {
	return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code)
}

// Is reports whether target is an [Error] with the same code.
func (e *Error) Is(target error) bool {
	t, ok := target.(*Error)
	return ok && t != nil && t.Code == e.Code
}

// PeerError is an [Error] that the peer sent. Its code describes the request that
// it answered, so a handler that returns a PeerError does not give that code to
// its own caller. To forward the error on purpose, return Err.
type PeerError struct{ Err *Error }

// Error returns the message and the code.
func (e *PeerError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *PeerError) Unwrap() error { return e.Err }

// Own returns the first [Error] in err's tree that is not inside a [PeerError],
// or nil if there is none.
func Own(err error) *Error {
	switch e := err.(type) { //nolint:errorlint // This walks the tree, as errors.As does.
	case *PeerError:
	case *Error:
		return e
	case interface{ Unwrap() error }:
		return Own(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, branch := range e.Unwrap() {
			if own := Own(branch); own != nil {
				return own
			}
		}
	}
	return nil
}

// IDMismatchError is the failure of a call whose id came back as another JSON
// type, such as "1" for 1. It matches [ErrInvalidResponse].
type IDMismatchError struct {
	Sent, Received wire.RequestID
}

// Error shows both ids.
func (e *IDMismatchError) Error() string {
	return fmt.Sprintf("%v: the request had id %s, but the peer answered with id %s", ErrInvalidResponse, e.Sent.Raw(), e.Received.Raw())
}

// Unwrap returns [ErrInvalidResponse].
func (e *IDMismatchError) Unwrap() error { return ErrInvalidResponse }
