package rig_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/difftest"

	"scratch/rig"
)

const plainResult = `{"content":[{"type":"text","text":"done"}]}`

// The descriptors are the oracle here. Their own verdicts are compared with an
// outside validator in gen/test/cataloguetest.
func TestEveryToolIsListedUnchangedAndCalled(t *testing.T) {
	tools, calls := map[string]int{}, map[string]int{}
	for _, p := range rig.Packages {
		if p.Catalogue == "empty" {
			assert.Empty(t, p.Tools)
			continue
		}
		if p.Catalogue == "faulty" {
			continue
		}
		t.Run(p.SDK+"/"+p.Catalogue, func(t *testing.T) {
			s := start(t, p, mcp.Revision20260728)
			listed := map[string]mcp.Tool{}
			for definition, err := range s.raw.Tools(t.Context()) {
				require.NoError(t, err)
				listed[definition.Name] = definition
			}
			for definition := range catalogue(t, p.Catalogue).Items() {
				name, _ := definition.Get("name").Text()
				require.Contains(t, p.Tools, name)
				sameDefinition(t, definition, listed[name])
				if n := s.exercise(t, p.Tools[name], definition); p.Catalogue != "fixture" {
					tools[p.SDK]++
					calls[p.SDK] += n
				}
			}
			assert.Len(t, listed, len(p.Tools))
		})
	}
	t.Logf("real tools: %v; calls: %v", tools, calls)
}

func TestAFaultyDefinitionCostsNoTool(t *testing.T) {
	runs := 0
	for _, p := range rig.Packages {
		if p.Catalogue != "faulty" {
			continue
		}
		runs++
		t.Run(p.SDK, func(t *testing.T) {
			s := start(t, p, mcp.Revision20260728)
			listed := map[string]wire.Raw{}
			for definition, err := range s.raw.Tools(t.Context()) {
				require.NoError(t, err)
				listed[definition.Name] = definition.InputSchema
			}
			assert.Len(t, listed, 14)
			same(t, wire.MustRaw(`{"a":{"type":"number"},"b":{"type":"string","x-mcp-header":"A"}}`), listed["number"].Get("properties"))
		})
	}
	require.Equal(t, 3, runs)
}

func catalogue(t *testing.T, name string) wire.Raw {
	data, err := os.ReadFile(name + ".json")
	require.NoError(t, err)
	list := wire.MustRaw(string(data))
	if list.Kind() == wire.KindObject {
		return list.Get("tools")
	}
	return list
}

// same compares JSON values, with every digit.
func same(t *testing.T, want, got wire.Raw, what ...any) {
	t.Helper()
	assert.Equal(t, want.Canonical().String(), got.Canonical().String(), what...)
}

func sameDefinition(t *testing.T, want wire.Raw, got mcp.Tool) {
	same(t, want.Get("inputSchema").With("type", wire.StringOf("object")), got.InputSchema, got.Name)
	if schema := want.Get("outputSchema"); schema.Kind() == wire.KindObject {
		same(t, schema, got.OutputSchema, got.Name)
	} else {
		assert.True(t, got.OutputSchema.IsZero(), got.Name)
	}
	description, _ := want.Get("description").Text()
	assert.Equal(t, description, got.GetDescription(), got.Name)
}

// samples returns a few objects that check accepts, as it rewrites them, and a few that it refuses.
func samples(t *testing.T, schema wire.Raw, seed string, check func(wire.Raw) (wire.Raw, error)) (valid, invalid []wire.Raw) {
	const enough = 3
	for _, text := range difftest.Load(t, schema.Bytes(), difftest.Options{Foreign: true}).Instances("", seed, 4) {
		value, err := wire.ParseRaw(text)
		if err != nil || value.Kind() != wire.KindObject {
			continue
		}
		// Both SDKs also decode arguments into an any, and refuse a number such as 1e400.
		if json.Unmarshal(text, new(any)) != nil {
			continue
		}
		if rewritten, err := check(value); err == nil && len(valid) < enough {
			valid = append(valid, rewritten)
		} else if err != nil && len(invalid) < enough {
			invalid = append(invalid, value)
		}
	}
	require.NotEmpty(t, valid, "%s has no valid sample", seed)
	return valid, invalid
}

// exercise calls a tool with valid and invalid arguments, and returns the number of calls.
func (s pair) exercise(t *testing.T, tool rig.Tool, definition wire.Raw) (calls int) {
	valid, invalid := samples(t, definition.Get("inputSchema"), tool.Name, tool.Arguments)
	results := []wire.Raw{wire.MustRaw(plainResult)}
	if tool.Typed {
		results, _ = samples(t, definition.Get("outputSchema"), tool.Name, tool.Result)
	}
	received := func(want wire.Raw) {
		name, got := rig.Received()
		assert.Equal(t, tool.Name, name)
		same(t, want, got, tool.Name)
	}
	for i, arguments := range valid {
		want := results[i%len(results)]
		rig.Expect(rig.Reply{JSON: want.String()})
		result, err := s.send(t, tool.Name, arguments.String())
		require.NoError(t, err, tool.Name)
		require.False(t, result.GetIsError(), "%s: %s", tool.Name, mcpclient.Text(result))
		received(arguments)

		rig.Expect(rig.Reply{JSON: want.String()})
		got, err := tool.Call(t.Context(), s.typed, arguments)
		require.NoError(t, err, tool.Name)
		received(arguments)
		if tool.Typed {
			same(t, want, result.StructuredContent, tool.Name)
			same(t, want, wire.MustRaw(mcpclient.Text(result)), tool.Name)
			same(t, want, got, tool.Name)
		} else {
			assert.Equal(t, "done", mcpclient.Text(result), tool.Name)
			same(t, want.Get("content"), got.Get("content"), tool.Name)
		}
	}
	for _, arguments := range invalid {
		rig.Expect(rig.Reply{})
		result, err := s.send(t, tool.Name, arguments.String())
		name, _ := rig.Received()
		assert.Empty(t, name, "%s reached the handler", arguments)
		require.NoError(t, err, tool.Name)
		_, want := tool.Arguments(arguments)
		assert.True(t, result.GetIsError(), tool.Name)
		assert.Equal(t, want.Error(), mcpclient.Text(result), tool.Name)
	}
	return 2*len(valid) + len(invalid)
}

// send calls a tool with our untyped client.
func (s pair) send(t *testing.T, name, arguments string) (*mcp.CallToolResult, error) {
	params := &mcp.CallToolRequestParams{Name: name}
	if arguments != "" {
		params.Arguments = wire.MustRaw(arguments)
	}
	return s.raw.CallTool(t.Context(), params)
}
