// Package mcpslog sends what a handler logs with log/slog to its client.
package mcpslog

import (
	"bytes"
	"context"
	"log/slog"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The levels that MCP has beyond slog's four.
const (
	LevelNotice    slog.Level = 2
	LevelCritical  slog.Level = 12
	LevelAlert     slog.Level = 16
	LevelEmergency slog.Level = 20
)

// NewHandler returns a handler that sends each record to the client of call, if
// that wants its level. The data is the object that [slog.JSONHandler] writes.
//
// Ctx is the context of the call's handler. It ends the wait for a client that
// does not read. After the call's response, records are dropped.
func NewHandler(ctx context.Context, call *mcpserver.Call) slog.Handler {
	to := &destination{ctx: ctx, call: call}
	return handler{slog.NewJSONHandler(&to.line, nil), to}
}

// destination is what a handler shares with those that are derived from it.
type destination struct {
	ctx  context.Context
	call *mcpserver.Call

	mu   sync.Mutex
	line bytes.Buffer
}

type handler struct {
	json slog.Handler
	to   *destination
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool {
	wanted := h.to.call.LogLevel()
	return wanted != "" && levelOf(level).Compare(wanted) >= 0
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.json.WithAttrs(attrs), h.to}
}

func (h handler) WithGroup(name string) slog.Handler { return handler{h.json.WithGroup(name), h.to} }

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	data, err := h.encode(ctx, r)
	if err != nil {
		return err
	}
	return mcpserver.Notify(h.to.ctx, h.to.call, mcp.NotificationLoggingMessage,
		&mcp.LoggingMessageNotificationParams{Level: levelOf(r.Level), Data: data})
}

func (h handler) encode(ctx context.Context, r slog.Record) (wire.Raw, error) {
	h.to.mu.Lock()
	defer h.to.mu.Unlock()
	h.to.line.Reset()
	if err := h.json.Handle(ctx, r); err != nil {
		return wire.Raw{}, err
	}
	if data, err := wire.ParseRaw(h.to.line.Bytes()); err == nil {
		return data, nil
	}
	// slog allows what a message must not have, such as a repeated key. The text loses none of it.
	return wire.StringOf(string(bytes.TrimSpace(h.to.line.Bytes()))), nil
}

func levelOf(level slog.Level) mcp.LoggingLevel {
	switch {
	case level >= LevelEmergency:
		return mcp.LoggingLevelEmergency
	case level >= LevelAlert:
		return mcp.LoggingLevelAlert
	case level >= LevelCritical:
		return mcp.LoggingLevelCritical
	case level >= slog.LevelError:
		return mcp.LoggingLevelError
	case level >= slog.LevelWarn:
		return mcp.LoggingLevelWarning
	case level >= LevelNotice:
		return mcp.LoggingLevelNotice
	case level >= slog.LevelInfo:
		return mcp.LoggingLevelInfo
	}
	return mcp.LoggingLevelDebug
}
