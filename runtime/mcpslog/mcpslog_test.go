package mcpslog_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"
	"testing/slogtest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcpslog"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

var work = tool.For[struct{}, string]("work", "")

func newServer(use func(slog.Handler)) *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"})
	mcpserver.AddTool(s, work, func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		use(mcpslog.NewHandler(ctx, call))
		return "", nil
	})
	return s
}

// heard calls the tool, and returns what it logs at the level.
func heard(t *testing.T, c *mcpclient.Client, level mcp.LoggingLevel) (messages []*mcp.LoggingMessageNotificationParams) {
	require.NoError(t, c.SetLevel(t.Context(), level))
	_, err := mcpclient.CallTool(t.Context(), c, work, struct{}{},
		mcpclient.OnLog(func(_ context.Context, p *mcp.LoggingMessageNotificationParams) { messages = append(messages, p) }))
	require.NoError(t, err)
	return messages
}

func TestItKeepsTheRulesOfSlog(t *testing.T) {
	handlers, records := make(chan slog.Handler), make(chan string, 100)
	s := newServer(func(h slog.Handler) { handlers <- h; <-handlers })
	c := mcptest.Connect(t, s, mcp.Revision20251125)
	returned := make(chan error)
	go func() {
		_, err := mcpclient.CallTool(t.Context(), c, work, struct{}{},
			mcpclient.OnLog(func(_ context.Context, p *mcp.LoggingMessageNotificationParams) { records <- p.Data.String() }))
		returned <- err
	}()
	h := <-handlers
	slogtest.Run(t, func(*testing.T) slog.Handler { return h }, func(t *testing.T) (record map[string]any) {
		require.NoError(t, json.Unmarshal([]byte(<-records), &record))
		return record
	})
	close(handlers)
	require.NoError(t, <-returned)
	assert.ErrorIs(t, h.Handle(t.Context(), slog.Record{}), mcpserver.ErrCallEnded)
}

func TestTheClientChoosesTheLevel(t *testing.T) {
	levels := []slog.Level{slog.LevelDebug, slog.LevelInfo, mcpslog.LevelNotice, slog.LevelWarn, slog.LevelError, mcpslog.LevelCritical, mcpslog.LevelAlert, mcpslog.LevelEmergency}
	names := []mcp.LoggingLevel{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
	enabled := make(chan int, 1)
	mcptest.Each(t, newServer(func(h slog.Handler) {
		count := 0
		for _, level := range levels {
			if h.Enabled(t.Context(), level) {
				count++
			}
			slog.New(h).Log(t.Context(), level, "m")
		}
		enabled <- count
	}), func(t *testing.T, c *mcpclient.Client) {
		for i, wanted := range names {
			var got []mcp.LoggingLevel
			for _, m := range heard(t, c, wanted) {
				got = append(got, m.Level)
			}
			assert.Equal(t, names[i:], got)
			assert.Equal(t, len(got), <-enabled)
		}
	})
}

func TestARepeatedKeyLosesNothing(t *testing.T) {
	s := newServer(func(h slog.Handler) { slog.New(h).Info("m", "k", "first", "k", "second") })
	messages := heard(t, mcptest.Connect(t, s, mcp.Revision20260728), mcp.LoggingLevelInfo)
	require.Len(t, messages, 1)
	assert.Regexp(t, "first.*second", messages[0].Data.String())
}
