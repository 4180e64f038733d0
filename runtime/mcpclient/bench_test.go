package mcpclient_test

import (
	"context"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// canned answers one call at a time, at once and with no allocation of its own.
type canned struct{ buf []byte }

func (c *canned) Open(_ context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	send := func(_ context.Context, m *mcpclient.Message) error {
		result := done
		switch m.Method {
		case "notifications/initialized":
			return nil
		case "initialize":
			result = initialized(m.Revision)
		case "server/discover":
			result = discovered
		}
		c.buf = append(append(c.buf[:0], `{"jsonrpc":"2.0","id":`...), m.ID.String()...)
		c.buf = append(append(append(c.buf, `,"result":`...), result...), '}')
		in.Deliver(c.buf)
		return nil
	}
	return mcpclient.Conn{Send: send, Close: func() error { return nil }}, nil
}

func cannedCall(tb testing.TB, rev mcp.Revision) func() {
	c, err := mcpclient.Connect(tb.Context(), new(canned), info, mcpclient.WithRevision(rev))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, c.Close()) })
	params := &mcp.CallToolRequestParams{Name: "echo", Arguments: wire.MustRaw(`{"text":"hello"}`)}
	return func() {
		if _, err := c.CallTool(context.Background(), params); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkCallTool(b *testing.B) {
	for _, rev := range eras {
		b.Run(string(rev), func(b *testing.B) {
			call := cannedCall(b, rev)
			b.ReportAllocs()
			for b.Loop() {
				call()
			}
		})
	}
}

func TestAllocationsOfACall(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	for _, rev := range eras {
		require.LessOrEqual(t, testing.AllocsPerRun(200, cannedCall(t, rev)), 20.0, rev)
	}
}
