package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/internal/redact"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

// fault is a mistake in the server's own code. The client is told only what
// happened, and the log gets the cause.
type fault struct {
	what  string
	cause error
	stack []byte
}

func (f *fault) Error() string { return f.what + ": " + f.cause.Error() }

func invalidResult(cause error) error {
	return &fault{what: "the handler's result is not valid", cause: cause}
}

// catch, when deferred, turns a panic into a fault.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = &fault{what: "the handler panicked", cause: fmt.Errorf("%v", p), stack: debug.Stack()}
	}
}

// unanswered is the failure of a request to the client. Its code belongs to
// that request, so it never becomes the code of the handler's own response.
type unanswered struct {
	method string
	cause  error
}

func (u *unanswered) Error() string {
	return fmt.Sprintf("asking the client (%s): %v", u.method, u.cause)
}

func (u *unanswered) Unwrap() error { return u.cause }

// protocolError returns the JSON-RPC error that a handler meant its client to see,
// if any. One that came from a peer counts only in a gateway.
func (c *Call) protocolError(err error) *jsonrpc.Error {
	if _, ok := errors.AsType[*unanswered](err); ok {
		return nil
	}
	e := jsonrpc.Own(err)
	if e == nil && c.server.passThrough {
		e, _ = errors.AsType[*jsonrpc.Error](err)
	}
	return e
}

// failure turns a handler's error into the client's, and logs what is unexpected.
func (s *Server) failure(ctx context.Context, c *Call, err error) (e *jsonrpc.Error) {
	// An error's methods are the handler's code too, and a nil pointer's may panic.
	var panicked error
	func() {
		defer catch(&panicked)
		e = s.explain(ctx, c, err)
	}()
	if panicked != nil {
		return s.explain(ctx, c, panicked)
	}
	return e
}

func (s *Server) explain(ctx context.Context, c *Call, err error) *jsonrpc.Error {
	log := func(level slog.Level, message string, cause error, args ...any) {
		if s.logger.Enabled(ctx, level) {
			s.logger.Log(ctx, level, message, append(args, "error", redact.URLs(cause.Error()), "method", clip(c.x.Method), "id", clip(c.x.ID.String()))...)
		}
	}
	f, isFault := errors.AsType[*fault](err)
	e := c.protocolError(err)
	if !isFault && e == nil && errors.Is(err, ErrInputRequired) {
		f, isFault = &fault{what: "the handler's result is not valid", cause: errors.New("ErrInputRequired was returned, but nothing was asked")}, true
	}
	switch {
	case isFault && f.stack != nil:
		log(slog.LevelError, f.what, f.cause, "stack", string(f.stack))
	case isFault:
		log(slog.LevelError, f.what, f.cause)
	case e != nil:
		e = c.fitError(e)
		s.logRefusal(ctx, &c.x, e.Code, err)
		return e
	case ctx.Err() != nil:
		// The transport ended the call, and its reason is no secret of the handler's.
		log(slog.LevelDebug, "the call was cancelled", err)
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", context.Cause(ctx))
	default:
		log(slog.LevelError, "the handler failed", err)
		if u, ok := errors.AsType[*unanswered](err); ok {
			if refusal, ok := errors.AsType[*jsonrpc.Error](u.cause); ok {
				return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", &unanswered{u.method, refusal})
			}
		}
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "internal error")
	}
	return jsonrpc.Errorf(jsonrpc.CodeInternalError, "internal error: %s", f.what)
}

func invalidParams(format string, args ...any) *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, format, args...)
}

func methodNotFound(method string, r mcp.Revision) error {
	return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "the server has no method %q in %s", clip(method), r)
}

// clip bounds text from the client that is quoted in an error or a log.
func clip(s string) string { return phrase.Clip(s, 256) }
