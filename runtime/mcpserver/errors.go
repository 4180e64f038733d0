package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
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

// chosen returns the JSON-RPC error that a handler meant its client to see.
func chosen(err error) *jsonrpc.Error {
	if _, ok := errors.AsType[*unanswered](err); ok {
		return nil
	}
	e, _ := errors.AsType[*jsonrpc.Error](err)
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
	log := func(level slog.Level, message string, args ...any) {
		s.logger.Log(ctx, level, message, append(args, "method", clip(c.x.Method), "id", clip(c.x.ID.String()))...)
	}
	if f, ok := errors.AsType[*fault](err); ok {
		if f.stack != nil {
			log(slog.LevelError, f.what, "error", f.cause, "stack", string(f.stack))
		} else {
			log(slog.LevelError, f.what, "error", f.cause)
		}
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "internal error: %s", f.what)
	}
	if e := chosen(err); e != nil {
		log(slog.LevelDebug, "refused", "error", err)
		return c.fitError(e)
	}
	if ctx.Err() == nil {
		log(slog.LevelWarn, "the handler failed", "error", err)
	}
	return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", err)
}

func invalidParams(format string, args ...any) *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, format, args...)
}

func methodNotFound(method string, r mcp.Revision) error {
	return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "the server has no method %q in %s", clip(method), r)
}

// clip bounds text from the client that is quoted in an error or a log.
func clip(s string) string {
	const limit = 256
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
