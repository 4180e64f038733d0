package mcpserver_test

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// exchangeIn returns a request as a transport hands it over in a revision.
func exchangeIn(rev mcp.Revision, method, params string) mcpserver.Exchange {
	x := mcpserver.Exchange{ID: wire.StringID(`a"{}}`), Method: method, Params: wire.MustRaw(params), Peer: &storedPeer{}}
	if mcpserver.Stateless(rev) {
		x.Params = x.Params.With("_meta", wire.MustRaw(`{"io.modelcontextprotocol/protocolVersion":"`+string(rev)+
			`","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`))
	} else {
		x.Session = &mcpserver.Session{Revision: rev}
	}
	return x
}

func TestMiddlewareThatDoesNothingChangesNoResponse(t *testing.T) {
	passing := mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler { return next })
	results := map[string]result{
		"empty":      nil,
		"invalid":    {Content: []mcp.ContentBlock{&mcp.ImageContent{Data: "not base64", MIMEType: "image/png"}}},
		"structured": {StructuredContent: wire.MustRaw(`{"a":"` + strings.Repeat("b", 70_000) + `"}`)},
		"own _meta":  {Meta: &mcp.ResultMetaObject{}},
		"many":       {Content: slices.Repeat(mcpserver.Text("short").Content, 5000)},
	}
	// Around the sizes at which a buffer is full.
	for _, size := range []int{0, 4000, 4096, 8191, 8192, 65_500, 65_536} {
		results[fmt.Sprint("plain ", size)] = mcpserver.Text(strings.Repeat("a", size))
		results[fmt.Sprint("escaped ", size)] = mcpserver.Text(strings.Repeat("\x01", size))
	}
	for name, r := range results {
		plain, wrapped := withTool(t, returning(r)), withTool(t, returning(r), passing)
		for _, rev := range mcp.Revisions() {
			got, code := plain.Serve(t.Context(), nil, exchangeIn(rev, "tools/call", callT))
			want, wantCode := wrapped.Serve(t.Context(), nil, exchangeIn(rev, "tools/call", callT))
			require.Equal(t, string(want), string(got), "%s in %s", name, rev)
			require.Equal(t, wantCode, code)
			require.Equal(t, name == "invalid", code != 0, "%s in %s", name, rev)
		}
	}
}

func TestAResultThatIsNoObjectIsNotSent(t *testing.T) {
	s := newServer(t)
	method := wire.Method[wire.Raw, wire.Raw]{MethodInfo: mcp.MethodPing.MethodInfo, Params: wire.RawCodec, Result: wire.RawCodec}
	mcpserver.Handle(s, method, func(context.Context, call, wire.Raw) (wire.Raw, error) { return wire.MustRaw(`[1]`), nil })
	response, code := s.Serve(t.Context(), nil, exchangeIn(mcp.Revision20251125, "ping", `{}`))
	require.EqualValues(t, -32603, code, "%s", response)
}

func TestAnExtensionsResultTypeNeedsAClientThatDeclaredIt(t *testing.T) {
	later := mcpserver.WithExtension(mcpserver.Extension{ID: "com.example/later", ResultTypes: []string{"later"}})
	s := withTool(t, returning(&mcp.CallToolResult{ResultType: new("later")}), later)
	response, code := s.Serve(t.Context(), nil, exchangeIn(mcp.Revision20260728, "tools/call", callT))
	require.EqualValues(t, -32021, code, "%s", response)
}

func TestALargeResultTakesNoNewMemory(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))  // Each processor has pools of its own,
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // and a collection empties them.
	const size, calls = 3 << 20, 8
	blob, lines := wire.Base64(strings.Repeat("AAAA", size/4)), strings.Repeat("a line of text\n", size/16)
	s := withTool(t, returning(&mcp.CallToolResult{Content: []mcp.ContentBlock{&mcp.ImageContent{Data: blob, MIMEType: "image/png"}}}))
	s.AddResource(mcp.Resource{URI: "test://r", Name: "r"}, func(_ context.Context, _ call, uri string) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: lines}}}, nil
	})
	room := make([]byte, 0, 2*size)
	for _, rev := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
		for method, params := range map[string]string{"tools/call": callT, "resources/read": `{"uri":"test://r"}`} {
			var before, after runtime.MemStats
			for i := range calls + 1 {
				if i == 1 {
					runtime.ReadMemStats(&before)
				}
				response, _ := s.Serve(t.Context(), room, exchangeIn(rev, method, params))
				require.Greater(t, len(response), size)
			}
			runtime.ReadMemStats(&after)
			require.Less(t, (after.TotalAlloc-before.TotalAlloc)/calls, uint64(size/16), "%s in %s", method, rev)
		}
	}
}
