package stdio_test

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The output is read with encoding/json, so that our own decoder mends nothing.
func TestServeWritesEachMessageAsOneLineOfUTF8(t *testing.T) {
	indented := wire.MustRaw("{\r\n\t\"type\": \"object\",\n\t\"title\": \"t\"\n}")
	s := mcpserver.New(mcp.Implementation{Name: "two\nlines", Version: "\xff"})
	mcpserver.AddTool(s, tool.Unchecked(mcp.Tool{Name: "t", InputSchema: indented}),
		func(ctx context.Context, call *mcpserver.Call, arguments wire.Raw) (*mcp.CallToolResult, error) {
			result := mcpserver.Text("a\r\nb\xc3")
			result.StructuredContent = arguments
			return result, call.Log(ctx, mcp.LoggingLevelError, indented)
		})
	input := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}` + "\n" +
		`{"jsonrpc":"2.0","id":2,"method":"tools/list"}` + "\n" +
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"t","arguments":{"a":` + "\r\"b\"}}}\n" +
		`{"jsonrpc":"2.0","id":"` + "\xff" + `","method":"ping"}` + "\n" +
		"\xff\n"
	var output bytes.Buffer
	require.NoError(t, stdio.ServeStreams(t.Context(), s, strings.NewReader(input), &output))

	lines := strings.Split(strings.TrimSuffix(output.String(), "\n"), "\n")
	assert.Len(t, lines, 6, "five responses and a log message")
	for _, line := range lines {
		assert.True(t, json.Valid([]byte(line)) && utf8.ValidString(line) && !strings.Contains(line, "\r"), "%q", line)
	}
}
