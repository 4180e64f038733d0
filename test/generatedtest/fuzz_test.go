package generatedtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// FuzzDecode gives any bytes to the unions through which nearly every type is reached.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1.0,"method":"tools/call","params":{"name":"t","arguments":{"a":[1e2]},"_meta":{"progressToken":"p"}}}`,
		`[{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"\ud83d\ude00"}},{"jsonrpc":"2.0","id":"a","result":{}}]`,
		`{"content":[{"text":"a\nb","type":"text","annotations":{"priority":0.5}},{"type":"image","data":"QQ==","mimeType":"a/b"}],"isError":null}`,
		`{"tools":[{"name":"t","inputSchema":{"type":"object"},"icons":[{"src":"a","theme":"dark"}]}],"ttlMs":-1}`,
		`{"contents":[{"uri":"a","blob":"-_-_"},{"uri":"b","text":""}]}`,
		`{"jsonrpc":"2.0","id":2,"method":"elicitation/create","params":{"message":"","requestedSchema":{"type":"object","properties":{"a":{"type":"string","enum":["x"]}}}}}`,
		`{"resultType":"input_required","inputRequests":{"k":{"method":"sampling/createMessage","params":{"maxTokens":1e1,"messages":[{"role":"user","content":[{"type":"text","text":""}]}]}}}}`,
		"{\"a\":\"\xff\",\"a\":[[[[", "",
	} {
		for i := range exactPackages {
			f.Add([]byte(seed), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, which uint8) {
		p := exactPackages[int(which)%len(exactPackages)]
		for _, read := range []reader{
			p.message, p.request, p.result, unionOf(mcp.JSONRPCMessageCodec), unionOf(mcp.ClientRequestCodec), unionOf(mcp.ServerRequestCodec),
			unionOf(mcp.ServerNotificationCodec), structOf[mcp.CallToolResult], structOf[mcp.ListToolsResult], structOf[mcp.InputRequiredResult],
		} {
			strict := checkStable(t, read, data, wire.ForRevision(p.revision))
			lenient := checkStable(t, read, data, wire.ForRevision(p.revision), wire.Lenient())
			require.True(t, lenient || !strict, "only strict decoding takes it")
		}
	})
}

// checkStable reports whether data decodes. If so it must be JSON, and encode to
// one line that decodes again.
func checkStable(t *testing.T, read reader, data []byte, opts ...wire.Option) bool {
	v, err := read(data, opts...)
	if err != nil {
		_, invalid := errors.AsType[*wire.Error](err)
		_, refusal := errors.AsType[*wire.RevisionError](err)
		require.True(t, invalid || refusal, "%T: %[1]v", err)
		return false
	}
	require.True(t, json.Valid(data))
	out, err := wire.Marshal(v, opts...)
	require.NoError(t, err)
	require.True(t, json.Valid(out) && !bytes.ContainsAny(out, "\r\n"), "%q", out)
	_, err = read(out, opts...)
	require.NoError(t, err, "%s", out)
	return true
}
