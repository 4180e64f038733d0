package gen_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type stubs struct {
	*gen.Package
	summary *gen.ToolsSummary
}

// stubsOf generates a package, into the folder of previous if there is one.
func stubsOf(t *testing.T, catalogue string, previous ...stubs) stubs {
	t.Helper()
	folder := fstest.MapFS{}
	for _, p := range previous {
		for _, f := range p.Files {
			folder[f.Name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(string(f.Data), "\n", "\r\n"))}
		}
	}
	p, summary, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: "tools.json", Data: []byte(catalogue)}, Package: "p", Previous: folder})
	require.NoError(t, err)
	return stubs{p, summary}
}

// declarations returns the source of each exported type, constant and variable.
func (s stubs) declarations(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, f := range s.Files {
		if f.Name == "tools_server.go" {
			continue // its interface changes with every tool
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, f.Name, f.Data, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			var name *ast.Ident
			switch spec := node.(type) {
			case *ast.TypeSpec:
				name = spec.Name
			case *ast.ValueSpec:
				name = spec.Names[0]
			}
			if name != nil && name.IsExported() {
				var text strings.Builder
				require.NoError(t, format.Node(&text, files, node))
				require.NotContains(t, all, name.Name)
				all[name.Name] = strings.Join(strings.Fields(text.String()), " ")
			}
		}
	}
	return all
}

func toolList(tools ...string) string { return "[" + strings.Join(tools, ",") + "]" }

func toolsIn(t *testing.T, path string) []string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	list, err := wire.ParseRaw(data)
	require.NoError(t, err)
	if list.Kind() == wire.KindObject {
		list = list.Get("tools")
	}
	var tools []string
	for item := range list.Items() {
		tools = append(tools, item.String())
	}
	return tools
}

const (
	awkwardTools = "testdata/tools/awkward.json"
	goodTool     = `{"name":"good","inputSchema":{"type":"object","properties":{"a":{"type":"string"}}}}`
)

func TestEveryFormOfCatalogueGivesTheSameTools(t *testing.T) {
	want := stubsOf(t, toolList(goodTool))
	for _, text := range []string{
		`{"tools":[` + goodTool + `]}`,
		"\ufeff{\r\n" + `"jsonrpc":"2.0","id":1,"result":{"tools":[` + strings.ReplaceAll(goodTool, ",", ",\r\n  ") + `]}}`,
	} {
		assert.Equal(t, want, stubsOf(t, text))
		saved, err := gen.FormatCatalogue(gen.Source{Data: []byte(text)})
		require.NoError(t, err)
		assert.Equal(t, want, stubsOf(t, string(saved)))
	}
	assert.Contains(t, stubsOf(t, `{"tools":[`+goodTool+`],"nextCursor":"2"}`).Warnings[0].String(), "only one page")
}

func TestWhatIsNoCatalogueIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "the file is empty",
		"{\n\"tools\": [}":                       "line 2, column 11",
		`"tools"`:                                "not a catalogue",
		`{"prompts":[]}`:                         "not a catalogue",
		`[1,2]`:                                  "not a catalogue",
		`{"result":{"tools":{}}}`:                "/result/tools: expected an array, found an object",
		`{"error":{"message":"why"}}`:            `an error response, not tools: "why"`,
		strings.Repeat("[", 100_000):             "nest",
		strings.Repeat(" ", gen.MaxSchemaSize+1): "larger than the limit of 16 MiB",
	} {
		_, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: "tools.json", Data: []byte(text)}, Package: "p"})
		assert.ErrorContains(t, err, "tools.json: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestOneBadToolNeverCostsTheOthers(t *testing.T) {
	want := stubsOf(t, toolList(goodTool)).declarations(t)
	for schema, cause := range map[string]string{
		`null`:              "expected a schema object, found null",
		`"object"`:          "expected a schema object, found a string",
		`{}`:                `"type" must be "object"`,
		`{"type":"string"}`: `"type" must be "object"`,
		`{"type":"object","properties":{"a":{"type":"text"}}}`:       "/properties/a/type: expected",
		`{"type":"object","properties":{"a":{},"a":{}}}`:             "/properties/a: ",
		`{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`:  "points at nothing",
		`{"type":"object","properties":{"a":{"$ref":"other.json"}}}`: "another document",
		`{"type":"object","allOf":[{"$ref":"#"}]}`:                   "reference cycle",
		`{"type":"object","properties":{"a":{"minimum":1e9999999}}}`: "1e9999999",
		`{"type":"object","properties":{"a":{"pattern":"(a"}}}`:      "/properties/a/pattern",
	} {
		catalogue := toolList(`{"name":"bad","inputSchema":`+schema+`}`, goodTool)
		s := stubsOf(t, catalogue)
		require.Len(t, s.Warnings, 1, schema)
		assert.Contains(t, s.Warnings[0].String(), `tools.json: /0/inputSchema: tool "bad" has untyped arguments: `)
		assert.Contains(t, s.Warnings[0].Message, cause)
		require.Len(t, s.summary.Raw, 1)
		assert.Contains(t, s.summary.Raw[0].Reason, cause)
		got := s.declarations(t)
		assert.Contains(t, got["BadTool"], "tool.ObjectCodec")
		assert.Subset(t, got, want)

		_, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Data: []byte(catalogue)}, Package: "p", Strict: true})
		assert.ErrorContains(t, err, `tool "bad"`)
	}

	s := stubsOf(t, toolList(goodTool, `7`, `{"title":"nameless"}`, `{"name":"good"}`))
	assert.Len(t, s.Warnings, 3)
	assert.Equal(t, want, s.declarations(t))
}

// The interop module registers such tools with each SDK.
func TestWhatAnSDKWouldRefuseIsAWarning(t *testing.T) {
	const all, others = "mcpgen go-sdk mcp-go none", "go-sdk mcp-go"
	argument := func(schema string) string { return `"inputSchema":{"type":"object","properties":{"a":` + schema + `}}` }
	const header = "/inputSchema/properties/a/x-mcp-header"
	for _, c := range []struct{ sdks, members, pointer string }{
		{all, argument(`{"type":"number","x-mcp-header":"A"}`), header},
		{all, argument(`{"type":"string","x-mcp-header":"A b"}`), header},
		{all, argument(`{"items":{"type":"string","x-mcp-header":"A"}}`), "/inputSchema/properties/a/items/x-mcp-header"},
		{others, argument(`{"type":["string","null"],"x-mcp-header":"A"}`), header},
		{"go-sdk", argument(`{"type":["string"],"x-mcp-header":"A"}`), header},
		{"go-sdk", argument(`{"default":1e400}`), "/inputSchema/properties/a/default"},
		{"", argument(`{"type":"string","x-mcp-header":"A","default":{"x-mcp-header":1}}`), ""},
		{all, `"icons":[{"src":"a","theme":"blue"}]`, "/icons/0/theme"},
		{all, `"execution":{"taskSupport":"maybe"}`, "/execution/taskSupport"},
		{all, `"name":""`, "/name"},
		{others, `"_meta":{"n":1e400}`, "/_meta/n"},
		{others, `"annotations":{"ReadOnlyHint":1}`, "/annotations/ReadOnlyHint"},
		{"", `"title":null,"annotations":[],"icons":[{"src":"a","theme":null}]`, ""},
	} {
		tool := wire.MustRaw(`{"name":"t","inputSchema":{"type":"object"}}`).Merge(wire.MustRaw("{" + c.members + "}"))
		for sdk := range strings.FieldsSeq(all) {
			pkg, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Data: []byte(toolList(tool.String()))}, Package: "p", SDK: gen.SDK(sdk)})
			require.NoError(t, err)
			if !strings.Contains(c.sdks, sdk) {
				assert.Empty(t, pkg.Warnings, "%s: %s", sdk, tool)
			} else if assert.Len(t, pkg.Warnings, 1, "%s: %s", sdk, tool) {
				assert.Equal(t, "/0"+c.pointer, pkg.Warnings[0].Pointer)
			}
		}
	}
}

func TestUntidyToolsAreStillTyped(t *testing.T) {
	s := stubsOf(t, toolList(
		`{"name":"nulls","description":null,"outputSchema":null,"inputSchema":{"type":"object","required":null,"properties":{"type":{"type":"integer","enum":null}}}}`,
		`{"name":"rootless","inputSchema":{"properties":{"a":{"type":"integer"}}},"outputSchema":{"$ref":"#/gone"}}`,
	))
	got := s.declarations(t)
	assert.Contains(t, got["NullsArgs"], "Type *int64")
	assert.Contains(t, got["RootlessArgs"], "A *int64")
	assert.Contains(t, got["RootlessTool"], "tool.FromCodec(")
	require.Len(t, s.Warnings, 2)
	assert.Contains(t, s.Warnings[0].Message, `"type" must be "object"`)
	assert.Contains(t, s.Warnings[1].Message, "has untyped result")
}

func TestTheSummarySaysWhatIsRawAndWhy(t *testing.T) {
	s := stubsOf(t, toolList(toolsIn(t, awkwardTools)...))
	var raw []string
	for _, p := range s.summary.Raw {
		raw = append(raw, p.Tool+" "+p.Path+": "+p.Reason)
	}
	assert.Equal(t, []string{
		"typeless arguments.short: the schema gives it rules, which are checked, but no type",
		"untypable arguments.corner: its enum lists objects, arrays or very large numbers",
		"untypable arguments.nothing: null is its only value",
	}, raw)
	assert.NotEmpty(t, s.summary.Open)
	assert.Empty(t, s.summary.Validated)
	assert.Empty(t, s.Warnings)
}

func TestAServersTextStaysText(t *testing.T) {
	s := stubsOf(t, toolList(toolsIn(t, awkwardTools)...))
	for _, f := range s.Files {
		_, err := parser.ParseFile(token.NewFileSet(), f.Name, f.Data, parser.ParseComments)
		require.NoError(t, err)
		for line := range strings.Lines(string(f.Data)) {
			assert.NotRegexp(t, `^\s*(//go:|//line |// \+build|func init)|\x{202e}|\x{2028}|\x00`, line, f.Name)
		}
	}
	assert.Equal(t, s, stubsOf(t, toolList(toolsIn(t, awkwardTools)...), s), "a description is not read back as a name")
}

func TestADescriptionKeepsItsMeaning(t *testing.T) {
	var source strings.Builder
	for _, f := range stubsOf(t, `[{"name":"a","description":"Pass '' for none.","inputSchema":{"type":"object",
		"properties":{"p":{"type":"string","default":"x","description":"One of:\n- x: fast\n- '': none"}}}}]`).Files {
		source.Write(f.Data)
	}
	assert.Contains(t, source.String(), "// Pass \"\" for none.\n")
	assert.Contains(t, source.String(), "\t// - '': none\n\t// Unset means \"x\".\n")
}

func TestTheOrderOfToolsMakesNoDifference(t *testing.T) {
	tools := toolsIn(t, awkwardTools)
	want := stubsOf(t, toolList(tools...))
	slices.Reverse(tools)
	assert.Equal(t, want.Files, stubsOf(t, toolList(tools...)).Files)
}

// Every name in the fixture that can clash does, so each step has newcomers
// that want a name which is taken.
func TestExistingOutputKeepsItsNames(t *testing.T) {
	forward := toolsIn(t, awkwardTools)
	backward := slices.Clone(forward)
	slices.Reverse(backward)
	for _, tools := range [][]string{forward, backward} {
		s := stubsOf(t, toolList(tools[0]))
		for n := 2; n <= len(tools); n++ {
			before := s.declarations(t)
			s = stubsOf(t, toolList(tools[:n]...), s)
			require.Subset(t, s.declarations(t), before, "after adding %s", tools[n-1])
			require.Equal(t, s, stubsOf(t, toolList(tools[:n]...), s), "a second run is no drift")
		}
		for n := 1; n < len(tools); n++ {
			before := s.declarations(t)
			s = stubsOf(t, toolList(tools[n:]...), s)
			require.Subset(t, before, s.declarations(t), "after removing %s", tools[n-1])
		}
	}
}

func TestANameIsFreeOnceItsOwnerIsGone(t *testing.T) {
	old := stubsOf(t, `[{"name":"get-user","inputSchema":{"type":"object"}}]`)
	renamed := `[{"name":"get_user","inputSchema":{"type":"object"}}]`
	assert.Equal(t, stubsOf(t, renamed), stubsOf(t, renamed, old))
}

func TestNamesOutliveAModelThatBecomesShared(t *testing.T) {
	const event = `{"type":"object","title":"Event","properties":{"state":{"enum":["open"]},"at":{"type":["string","integer"]}}}`
	create, get := `{"name":"create","inputSchema":{"type":"object"},"outputSchema":`+event+`}`, `{"name":"get","inputSchema":{"type":"object"},"outputSchema":`+event+`}`
	before := stubsOf(t, toolList(create))
	after := stubsOf(t, toolList(create, get), before)
	got := after.declarations(t)
	for name := range before.declarations(t) {
		assert.Contains(t, got, name)
	}
	assert.Equal(t, "CreateResult = Event", got["CreateResult"])
	assert.Equal(t, "GetResult = Event", got["GetResult"])
	assert.Equal(t, "CreateResultStateOpen = EventStateOpen", got["CreateResultStateOpen"])
	typeCheck(t, after.Package)
	assert.Equal(t, after, stubsOf(t, toolList(create, get), after), "a second run is no drift")
}

func TestAToolsSchemaNeverReadsAFile(t *testing.T) {
	p, _, err := gen.GenerateTools(gen.ToolsConfig{Package: "p", Catalogue: gen.Source{
		Name: "tools.json", Data: []byte(`[{"name":"a","inputSchema":{"type":"object","properties":{"a":{"$ref":"other.json"}}}}]`),
		ReadFile: func(path string) ([]byte, error) { panic("read " + path) },
	}})
	require.NoError(t, err)
	assert.Contains(t, p.Warnings[0].Message, "another document")
}

func TestCommittedStubsAreCurrent(t *testing.T) {
	for _, dir := range []string{"../examples/echo/tools", "../test/toolstubs/stubs"} {
		data, err := os.ReadFile(filepath.Join(dir, "../tools.json"))
		require.NoError(t, err)
		p, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Data: data}, Package: filepath.Base(dir), Previous: os.DirFS(dir)})
		require.NoError(t, err)
		drift, err := p.Check(dir)
		require.NoError(t, err)
		assert.Empty(t, drift, "run go generate in %s", filepath.Dir(dir))
	}
}

func TestOnlyEqualDefinitionsAreShared(t *testing.T) {
	// A and B refer to each other, and differ between tools only through C.
	ring := func(name, kind string) string {
		return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{
			"A":{"type":"object","properties":{"b":{"$ref":"#/$defs/B"},"c":{"$ref":"#/$defs/C"}}},
			"B":{"type":"object","properties":{"a":{"$ref":"#/$defs/A"}}},"C":{"type":%q}}}}`, name, kind)
	}
	got := stubsOf(t, toolList(ring("one", "string"), ring("two", "integer"), ring("three", "integer"))).declarations(t)
	for name, want := range map[string]string{
		"TwoArgs": "A *A ", "ThreeArgs": "A *A ", "A": "B *B ", "B": "A *A ", "C": "int64",
		"OneArgs": "A *OneA ", "OneA": "B *OneB ", "OneB": "A *OneA ", "OneC": "string",
	} {
		assert.Contains(t, got[name], want, name)
	}
}

func TestNamesOfALaterFormatAreRefused(t *testing.T) {
	folder := fstest.MapFS{}
	for _, f := range stubsOf(t, toolList()).Files {
		folder[f.Name] = &fstest.MapFile{Data: []byte(strings.Replace(string(f.Data), "// format = 1", "// format = 2", 1))}
	}
	_, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Data: []byte(toolList())}, Package: "p", Previous: folder})
	require.ErrorContains(t, err, "names.go in the output folder: it has format 2")
}
