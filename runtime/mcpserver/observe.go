package mcpserver

import (
	"context"
	"errors"
	"log/slog"

	"github.com/mcpgen/mcpgen/runtime/internal/inflight"
	"github.com/mcpgen/mcpgen/runtime/internal/redact"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// WireLog returns the server's wire log, which is nil if it is off. A [Conn] writes
// to it by itself. A transport on an [Endpoint] records what it reads and writes.
func (s *Server) WireLog() *wirelog.Log { return s.wireLog }

// ErrorCode returns the code with which the client is answered if the call fails
// with err. It is for middleware that reports outcomes.
func (c *Call) ErrorCode(err error) int64 {
	if _, isFault := errors.AsType[*fault](err); !isFault {
		if e := c.protocolError(err); e != nil {
			return c.fitError(e).Code
		}
	}
	return jsonrpc.CodeInternalError
}

// logRefusal explains why a message was not served. The code says what kind of refusal it is.
func (s *Server) logRefusal(ctx context.Context, x *Exchange, code int64, cause error) {
	level := slog.LevelInfo
	if code == jsonrpc.CodeTryLater || errors.Is(cause, inflight.ErrOverloaded) {
		level = slog.LevelWarn
	}
	if !s.logger.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{slog.String("error", redact.URLs(cause.Error())), slog.Int64("code", code)}
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, clip(value)))
		}
	}
	add("method", x.Method)
	add("id", x.ID.Raw().String())
	if x.SessionID != "" {
		add("session", wirelog.Label(x.SessionID))
	}
	if p := PrincipalFrom(ctx); p != nil {
		add("subject", p.Subject)
	}
	add("client", deliveryFrom(ctx).Address)
	s.logger.LogAttrs(ctx, level, "refused a request", attrs...)
}
