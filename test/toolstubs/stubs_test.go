package toolstubs_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/generated/mcp20250618"
	"github.com/mcpgen/mcpgen/generated/mcp20251125"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/toolstubs/stubs"
)

// arguments returns what a stub sends, having checked that it reads the same back.
func arguments[In, Out any](t *testing.T, x tool.Tool[In, Out], in In) string {
	t.Helper()
	raw, err := x.EncodeArguments(in)
	require.NoError(t, err)
	back, err := x.DecodeArguments(raw)
	require.NoError(t, err)
	assert.Equal(t, in, back)
	return raw.String()
}

// listed returns a tool as the catalogue has it.
func listed(t *testing.T, name string) wire.Raw {
	data, err := os.ReadFile("tools.json")
	require.NoError(t, err)
	for item := range wire.MustRaw(string(data)).Items() {
		if text, _ := item.Get("name").Text(); text == name {
			return item
		}
	}
	require.FailNow(t, "no such tool", name)
	return wire.Raw{}
}

func searchServer() *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "search", Version: "1"})
	mcpserver.AddTool(s, stubs.SearchTool, func(_ context.Context, _ *mcpserver.Call, in *stubs.SearchArgs) (*stubs.SearchResult, error) {
		after, _ := in.After.Get()
		return &stubs.SearchResult{Last: after + in.GetPage()}, nil
	})
	return s
}

func TestOneDescriptorServesBothSidesWithEveryDigit(t *testing.T) {
	mcptest.Each(t, searchServer(), func(t *testing.T, c *mcpclient.Client) {
		out, err := mcpclient.CallTool(t.Context(), c, stubs.SearchTool, &stubs.SearchArgs{Q: "x", After: wire.Some[int64](9007199254740992)})
		require.NoError(t, err)
		assert.Equal(t, int64(9007199254740993), out.Last, "the default page is 1")
	})
}

func TestNullIsSentAndAcceptedOnlyWhereTheSchemaAdmitsIt(t *testing.T) {
	assert.Equal(t, `{"q":"x"}`, arguments(t, stubs.SearchTool, &stubs.SearchArgs{Q: "x"}))
	assert.Equal(t, `{"q":"x","after":null}`, arguments(t, stubs.SearchTool, &stubs.SearchArgs{Q: "x", After: wire.Null[int64]()}))

	mcptest.Each(t, searchServer(), func(t *testing.T, c *mcpclient.Client) {
		result, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "search", Arguments: wire.MustRaw(`{"q":"x","page":null}`)})
		if err == nil || c.Revision() >= mcp.Revision20251125 {
			require.NoError(t, err)
			_, err = stubs.SearchTool.DecodeResult(result)
		}
		assert.ErrorContains(t, err, "/page: expected an integer, found null")
	})
}

func TestABooleanSchemaIsRawJSON(t *testing.T) {
	assert.Equal(t, `{"value":[1.0,null],"options":{"a":1e400}}`, arguments(t, stubs.StoreTool, &stubs.StoreArgs{
		Value: wire.MustRaw(`[1.0,null]`), Options: map[string]wire.Raw{"a": wire.MustRaw("1e400")},
	}))
	for _, mode := range [][]wire.Option{nil, {wire.Lenient()}} {
		assert.NoError(t, wire.Unmarshal(listed(t, "store").Bytes(), new(mcp20251125.Tool), mode...))
	}
}

func TestReferencesResolveAndARepeatedDefinitionIsOneType(t *testing.T) {
	point := &stubs.Point{X: new(1.5)}
	assert.Equal(t, `{"to":{"x":1.5},"from":{"x":1.5}}`, arguments(t, stubs.MoveTool, &stubs.MoveArgs{To: point, From: point}))
	assert.Equal(t, `{"seat":"aisle","near":{"x":1.5}}`, arguments(t, stubs.BookTool, &stubs.BookArgs{Seat: new(stubs.SeatAisle), Near: point}))
	_, err := stubs.BookTool.EncodeArguments(&stubs.BookArgs{Seat: new(stubs.Seat("wing"))})
	assert.ErrorContains(t, err, "/seat: ")
}

func TestSchemasKeepEveryKeyword(t *testing.T) {
	for _, definition := range []mcp.Tool{stubs.MoveTool.Definition(), stubs.BookTool.Definition(), stubs.SortTool.Definition()} {
		original := listed(t, definition.Name)
		assert.True(t, original.Get("inputSchema").Equal(definition.InputSchema), definition.Name)
		assert.True(t, original.Get("outputSchema").Equal(definition.OutputSchema), definition.Name)
	}
	for _, name := range []string{"move", "book"} {
		var decoded mcp20250618.Tool
		require.NoError(t, decoded.UnmarshalJSON(listed(t, name).Bytes()))
		encoded, err := decoded.MarshalJSON()
		require.NoError(t, err)
		assert.JSONEq(t, listed(t, name).String(), string(encoded))
	}
}

func TestAToolWithoutARootTypeIsCallableUntyped(t *testing.T) {
	assert.Equal(t, `{"a":1}`, arguments(t, stubs.NextTool, wire.MustRaw(`{"a":1}`)))
	assert.ErrorContains(t, new(mcp20250618.Tool).UnmarshalJSON(listed(t, "next").Bytes()), "/inputSchema")
}

func TestAToolWithoutARootTypeDoesNotSpoilAServersList(t *testing.T) {
	s := searchServer()
	mcpserver.AddTool(s, stubs.NextTool, func(context.Context, *mcpserver.Call, wire.Raw) (*mcp.CallToolResult, error) { return nil, nil })
	mcptest.Each(t, s, func(t *testing.T, c *mcpclient.Client) {
		list, err := c.ListTools(t.Context(), nil)
		require.NoError(t, err)
		require.Len(t, list.Tools, 2)
		for _, listed := range list.Tools {
			assert.Equal(t, `"object"`, listed.InputSchema.Get("type").String(), listed.Name)
		}
	})
}

func TestATypeListWithNullIsNullable(t *testing.T) {
	assert.Equal(t, `{"words":["b"]}`, arguments(t, stubs.SortTool, &stubs.SortArgs{Words: wire.Some([]string{"b"})}))
	assert.Equal(t, `{"words":null}`, arguments(t, stubs.SortTool, &stubs.SortArgs{Words: wire.Null[[]string]()}))
	assert.Equal(t, `{}`, arguments(t, stubs.SortTool, &stubs.SortArgs{}))

	assert.Equal(t, []string{"b"}, (&stubs.SortArgs{Words: wire.Some([]string{"b"})}).GetWords())
	assert.Nil(t, (&stubs.SortArgs{Words: wire.Null[[]string]()}).GetWords())
	assert.Nil(t, (*stubs.SortArgs)(nil).GetWords())
}

func TestAResultThatIsNoObjectReachesEveryRevision(t *testing.T) {
	s := mcpserver.New(mcp.Implementation{Name: "sort", Version: "1"})
	mcpserver.AddTool(s, stubs.SortTool, func(context.Context, *mcpserver.Call, *stubs.SortArgs) (stubs.SortResult, error) {
		return stubs.SortResult{"a", "b"}, nil
	})
	mcptest.Each(t, s, func(t *testing.T, c *mcpclient.Client) {
		out, err := mcpclient.CallTool(t.Context(), c, stubs.SortTool, nil)
		require.NoError(t, err)
		assert.Equal(t, stubs.SortResult{"a", "b"}, out)
	})
}

func TestCombinatorsAtTheRoot(t *testing.T) {
	assert.Equal(t, `{"content":"-1","issue":7}`, arguments(t, stubs.APIAddReactionTool, &stubs.APIAddReactionArgs{
		Content: new(stubs.APIAddReactionArgsContentMinus1), Issue: new(int64(7)),
	}))
	_, err := stubs.APIAddReactionTool.DecodeArguments(wire.MustRaw(`{"issue":1,"comment":2}`))
	assert.ErrorContains(t, err, "only one is allowed")

	assert.Equal(t, `{"by":"cash"}`, arguments[stubs.PayArgs](t, stubs.PayTool, &stubs.PayArgsCash{}))
	_, err = stubs.PayTool.DecodeArguments(wire.MustRaw(`{"by":"card"}`))
	assert.ErrorContains(t, err, "/card: ")
}

func TestTheValidatorChecksWhatTheCodecCannot(t *testing.T) {
	_, err := stubs.PayTool.DecodeArguments(wire.MustRaw(`{"by":"card","card":"1","code":"2","holder":"A"}`))
	require.NoError(t, err)
	_, err = stubs.PayTool.DecodeArguments(wire.MustRaw(`{"by":"card","card":"1","code":"2"}`))
	assert.ErrorContains(t, err, "holder")
}
