package generatedtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/generated/mcp20251125"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/benchdata"
	"github.com/mcpgen/mcpgen/test/benchdata/tools"
)

// benchReaders gives the exact and the merged reader of each benchmark type.
var benchReaders = map[string][2]reader{
	"CallToolRequestParams": {pointerTo[mcp20251125.CallToolRequestParams], pointerTo[mcp.CallToolRequestParams]},
	"CallToolResult":        {pointerTo[mcp20251125.CallToolResult], pointerTo[mcp.CallToolResult]},
	"ListToolsResult":       {pointerTo[mcp20251125.ListToolsResult], pointerTo[mcp.ListToolsResult]},
	"ListResourcesResult":   {pointerTo[mcp20251125.ListResourcesResult], pointerTo[mcp.ListResourcesResult]},
}

func pointerTo[T any, P interface {
	*T
	wire.Encodable
	wire.Decodable
}](data []byte, opts ...wire.Option) (wire.Encodable, error) {
	v := P(new(T))
	return v, wire.Unmarshal(data, v, opts...)
}

// operations are what is measured on one message, in one package.
type operations struct{ decode, marshal, append func() error }

func operationsOn(tb testing.TB, read reader, data []byte) operations {
	peer := []wire.Option{wire.ForRevision(mcp.Revision20251125)}
	v, err := read(data, peer...)
	require.NoError(tb, err)
	room := make([]byte, 0, 2*len(data))
	return operations{
		decode:  func() error { _, err := read(data, peer...); return err },
		marshal: func() error { _, err := wire.Marshal(v, peer...); return err },
		append:  func() error { _, err := wire.Append(room, v, peer...); return err },
	}
}

func measure(b *testing.B, name string, size int, op func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(size))
		b.ReportAllocs()
		for b.Loop() {
			if err := op(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkMessages(b *testing.B) {
	messages, err := benchdata.Messages()
	require.NoError(b, err)
	for _, m := range messages {
		for i, pkg := range []string{"exact", "merged"} {
			ops, name := operationsOn(b, benchReaders[m.Type][i], m.Data), m.Name+"/"+pkg
			measure(b, name+"/decode", len(m.Data), ops.decode)
			measure(b, name+"/marshal", len(m.Data), ops.marshal)
			measure(b, name+"/append", len(m.Data), ops.append)
		}
	}
}

func BenchmarkArguments(b *testing.B) {
	for name, read := range map[string]reader{
		"search": pointerTo[tools.SearchArgs], "open_issue": pointerTo[tools.OpenIssueArgs],
		"edit": pointerTo[tools.EditArgs], "write": pointerTo[tools.WriteArgs],
	} {
		data := []byte(benchdata.Arguments()[name])
		measure(b, name, len(data), operationsOn(b, read, data).decode)
	}
}
