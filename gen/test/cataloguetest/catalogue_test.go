package cataloguetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/golang/emit"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// stubs is a generated package and what it came from.
type stubs struct {
	difftest.Package
	tools   []wire.Raw
	names   catalogue.Record
	summary *gen.ToolsSummary
}

func generate(t *testing.T, name string, tools []wire.Raw) *stubs {
	texts := make([]string, len(tools))
	for i, tool := range tools {
		texts[i] = tool.String()
	}
	source := gen.Source{Name: name, Data: []byte("[" + strings.Join(texts, ",") + "]")}
	p, summary, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: source, Package: name})
	require.NoError(t, err)
	s := &stubs{Package: difftest.Package{Name: name, Files: map[string][]byte{}}, tools: tools, summary: summary}
	for _, f := range p.Files {
		s.Files[f.Name] = f.Data
	}
	s.names, err = catalogue.ParseRecord(string(s.Files[emit.RecordFile]))
	require.NoError(t, err)
	return s
}

func generateAll(t *testing.T, paths ...string) (all []*stubs) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		list := wire.MustRaw(string(data))
		if list.Kind() == wire.KindObject {
			list = list.Get("tools")
		}
		name := strings.NewReplacer("-", "", ".json", "").Replace(filepath.Base(path))
		all = append(all, generate(t, name, slices.Collect(list.Items())))
	}
	return all
}

func realCatalogues(t *testing.T) []*stubs {
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so there are no catalogues of real servers")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "catalogues", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return generateAll(t, paths...)
}

func nameOf(tool wire.Raw) string {
	name, _ := tool.Get("name").Text()
	return name
}

// bridge gives the harness, which speaks to codecs, a way to the descriptors.
const bridge = `package %s

import (
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func throughArguments[In, Out any](t tool.Tool[In, Out]) func(*wireimpl.Decoder) wire.Raw {
	return func(d *wireimpl.Decoder) wire.Raw {
		in, err := t.DecodeArguments(wire.RawCodec.Decode(d))
		if err != nil {
			d.Fail("valid arguments", err.Error())
			return wire.Raw{}
		}
		back, err := t.EncodeArguments(in)
		if err != nil {
			panic(err)
		}
		return back
	}
}

func writeDefinition[In, Out any](t tool.Tool[In, Out]) func(*wireimpl.Encoder, wire.Raw) {
	return func(e *wireimpl.Encoder, _ wire.Raw) { t.Definition().EncodeWire(e) }
}
`

func (s *stubs) addBridge() {
	source := fmt.Appendf(nil, bridge, s.Name)
	for i, tool := range s.tools {
		source = fmt.Appendf(source, `
var Arguments%[1]dCodec = wire.Codec[wire.Raw]{Decode: throughArguments(%[2]s), Encode: wire.RawCodec.Encode}
var Definition%[1]dCodec = wire.Codec[wire.Raw]{Decode: wire.RawCodec.Decode, Encode: writeDefinition(%[2]s)}
`, i, s.names["tool "+nameOf(tool)])
	}
	s.Files["bridge.go"] = source
}

// checkTool tests a tool's definition and its types.
func (s *stubs) checkTool(t *testing.T, p *difftest.Program, i int) (tally difftest.Tally) {
	tool, name := s.tools[i], nameOf(s.tools[i])
	reply := p.Do(t, probe.Request{Package: s.Name, Type: fmt.Sprint("Definition", i), Data: []byte("0"), Encode: probe.Options{Lenient: true}})[0]
	require.Nil(t, reply.Encode, name)
	definition := wire.MustRaw(string(reply.Out))
	for _, side := range [][2]string{{"inputSchema", "arguments"}, {"outputSchema", "result"}} {
		text := tool.Get(side[0])
		if text.Kind() != wire.KindObject {
			continue
		}
		assert.Equal(t, compact(t, text), definition.Get(side[0]).String(), "%s: %s is unchanged", name, side[0])
		goType := s.names[s.names["tool "+name]+" "+side[1]]
		if goType == "" {
			continue
		}
		schema := difftest.Load(t, text.Bytes(), difftest.Options{Foreign: true})
		tally.Add(schema.Check(t, p, difftest.Subject{Package: s.Name, Type: goType, OneSided: text.String() == "{}"}))
		if side[1] == "arguments" {
			s.checkDescriptor(t, p, i, schema)
		}
	}
	return tally
}

// checkDescriptor tests that a descriptor takes what its codec does, and no more.
func (s *stubs) checkDescriptor(t *testing.T, p *difftest.Program, i int, schema *difftest.Schema) {
	name := nameOf(s.tools[i])
	goType := s.names[s.names["tool "+name]+" arguments"]
	for _, data := range schema.Instances("", name, difftest.Rounds()) {
		replies := p.Do(t, probe.Request{Package: s.Name, Type: goType, Data: data}, probe.Request{Package: s.Name, Type: fmt.Sprint("Arguments", i), Data: data})
		codec, descriptor := replies[0], replies[1]
		valid := codec.Decode == nil
		require.Equal(t, valid, descriptor.Decode == nil, "%s: %s: %v", name, data, descriptor.Decode)
		if valid {
			require.True(t, wire.MustRaw(string(codec.Out)).Equal(wire.MustRaw(string(descriptor.Out))), "%s: %s comes back as %s", name, data, descriptor.Out)
		}
	}
}

func compact(t *testing.T, r wire.Raw) string {
	var out bytes.Buffer
	require.NoError(t, json.Compact(&out, r.Bytes()))
	return out.String()
}

// agree vets and builds the packages, and tests every tool.
func agree(t *testing.T, all []*stubs) (total difftest.Tally) {
	var packages []difftest.Package
	for _, s := range all {
		s.addBridge()
		packages = append(packages, s.Package)
	}
	p := difftest.Start(t, packages...)
	for _, s := range all {
		t.Run(s.Name, func(t *testing.T) {
			require.Len(t, s.tools, s.summary.Tools)
			for i := range s.tools {
				total.Add(s.checkTool(t, p, i))
			}
		})
	}
	t.Logf("%d valid and %d invalid instances; differences: %v", total.Valid, total.Invalid, total.Differences)
	return total
}

func TestOurOwnToolsAgreeWithTheValidator(t *testing.T) {
	agree(t, generateAll(t, "../../testdata/tools/awkward.json", "../../../test/toolstubs/tools.json"))
}

func TestRealToolsAgreeWithTheValidator(t *testing.T) {
	assert.Zero(t, agree(t, realCatalogues(t)).Differences[difftest.ImpliedType])
}

func TestRealToolsAreTyped(t *testing.T) {
	var tools, typed, raw, open, validated int
	for _, s := range realCatalogues(t) {
		m := s.summary
		t.Logf("%-20s %3d tools, %3d typed, %d raw, %2d open, %d validated", s.Name, m.Tools, m.Typed, len(m.Raw), len(m.Open), len(m.Validated))
		tools, typed, raw, open, validated = tools+m.Tools, typed+m.Typed, raw+len(m.Raw), open+len(m.Open), validated+len(m.Validated)
	}
	share := 100 * float64(typed) / float64(typed+raw)
	t.Logf("all: %d tools, %d typed, %d raw, %d open, %d validated: %.1f%% typed", tools, typed, raw, open, validated, share)
	assert.GreaterOrEqual(t, share, 98.0)
}

// With no earlier output to go by, each tool still has the names that it would have alone.
func TestARealToolsNamesDoNotDependOnTheOthers(t *testing.T) {
	for _, s := range realCatalogues(t) {
		for _, tool := range s.tools {
			assert.Subset(t, s.names, generate(t, s.Name, []wire.Raw{tool}).names, "%s %s", s.Name, nameOf(tool))
		}
	}
}
