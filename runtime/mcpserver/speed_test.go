package mcpserver_test

import (
	"bytes"
	"context"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// echoCall returns a function that parses and serves one call of a typed tool.
func echoCall(tb testing.TB, rev mcp.Revision) func() {
	type arguments struct {
		Text string `json:"text"`
	}
	s := mcpserver.New(mcp.Implementation{Name: "echo", Version: "1"})
	mcpserver.AddTool(s, tool.For[arguments, result]("echo", ""), func(_ context.Context, _ call, in arguments) (result, error) {
		return mcpserver.Text(in.Text), nil
	})
	params, session := `{"name":"echo","arguments":{"text":"hello"}}`, &mcpserver.Session{Revision: rev}
	if mcpserver.Stateless(rev) {
		session = nil
		params = linepeer.With(params, `"_meta":{"io.modelcontextprotocol/protocolVersion":"`+string(rev)+`",`+
			`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"}}`)
	}
	frame, buffer, peer := []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`), make([]byte, 0, 1024), &storedPeer{}
	ctx := tb.Context()
	return func() {
		m := s.Parse(frame)
		out, _ := s.Serve(ctx, buffer, mcpserver.Exchange{ID: m.ID, Method: m.Method, Params: m.Params, Session: session, Peer: peer})
		if !bytes.Contains(out, []byte(`"hello"`)) {
			tb.Fatalf("got %s", out)
		}
	}
}

func TestAllocationsOfACall(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	for rev, limit := range map[mcp.Revision]float64{mcp.Revision20251125: 12, mcp.Revision20260728: 18} {
		assert.LessOrEqual(t, testing.AllocsPerRun(200, echoCall(t, rev)), limit, rev)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, rev := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
		b.Run(string(rev), func(b *testing.B) {
			serve := echoCall(b, rev)
			b.ReportAllocs()
			for b.Loop() {
				serve()
			}
		})
	}
}
