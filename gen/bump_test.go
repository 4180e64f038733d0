package gen_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/schemas"
)

const invented = "2099-01-01"

func newest() string { return slices.Max(gen.Revisions(nil)) }

// bump is a schemas folder into which an edited copy of the newest revision is imported.
type bump struct {
	t              *testing.T
	schema, policy *jsondoc.Value
}

func newBump(t *testing.T) bump {
	read := func(name string) *jsondoc.Value {
		data, err := fs.ReadFile(schemas.Files(), name)
		require.NoError(t, err)
		return parse(t, string(data))
	}
	return bump{t, read(newest() + "/schema.json"), parse(t, `{"format":1,"merge":{"refuse":[],"demand":[],"values":[],"defaults":{},"splits":{}}}`)}
}

func parse(t *testing.T, text string) *jsondoc.Value {
	v, err := jsondoc.Parse([]byte(text))
	require.NoError(t, err)
	return v
}

func (b bump) set(pointer, name, value string) { b.schema.At(pointer).Set(name, parse(b.t, value)) }
func (b bump) add(pointer, value string)       { b.schema.At(pointer).Append(parse(b.t, value)) }

func (b bump) folder() fs.FS {
	imported, err := gen.Import(gen.Source{Name: "new.json", Data: b.schema.Indented()}, invented, gen.Origin{})
	require.NoError(b.t, err)
	folder := fstest.MapFS{"policy.json": {Data: b.policy.Indented()}}
	for _, f := range imported.Files {
		folder[invented+"/"+f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return folder
}

func (b bump) generate() (*gen.Package, error) {
	folder := b.folder()
	return gen.Generate(gen.Config{Revisions: gen.Revisions(folder), Package: "mcp", Schemas: folder})
}

// additions returns what the merged package gains, and fails on any other change.
func (b bump) additions() string {
	before, err := gen.Generate(gen.Config{Revisions: gen.Revisions(nil), Package: "mcp"})
	require.NoError(b.t, err)
	after, err := b.generate()
	require.NoError(b.t, err)
	var added []string
	for _, change := range apidiff.Changes(typeCheck(b.t, before), typeCheck(b.t, after)).Changes {
		assert.True(b.t, change.Compatible, change.Message)
		added = append(added, change.Message)
	}
	return strings.Join(added, "\n")
}

func TestANewRevisionOnlyAdds(t *testing.T) {
	b := newBump(t)
	b.set("/$defs", "InventedContent", `{"type":"object","required":["type","url"],"properties":{"type":{"const":"invented"},"url":{"type":"string"}}}`)
	b.add("/$defs/ContentBlock/anyOf", `{"$ref":"#/$defs/InventedContent"}`)
	b.set("/$defs/Tool/properties", "invented", `{"type":"number"}`)
	b.add("/$defs/Role/enum", `"invented"`)
	b.set("/$defs", "InventToolsRequest", `{"type":"object","required":["id","jsonrpc","method","params"],"properties":{
		"id":{"$ref":"#/$defs/RequestId"},"jsonrpc":{"const":"2.0"},"method":{"const":"tools/invent"},"params":{"$ref":"#/$defs/PaginatedRequestParams"}}}`)
	b.set("/$defs", "InventToolsResult", `{"type":"object","required":["names"],"properties":{"names":{"type":"array","items":{"type":"string"}}}}`)
	b.add("/$defs/ClientRequest/anyOf", `{"$ref":"#/$defs/InventToolsRequest"}`)

	added := b.additions()
	for _, name := range []string{"InventedContent", "Tool.Invented", "RoleInvented", "MethodInventTools", "InventToolsRequestParams", "Revision20990101"} {
		assert.Contains(t, added, name+": added")
	}
	exact, err := gen.Generate(gen.Config{Revisions: []string{invented}, Package: "p", Schemas: b.folder()})
	require.NoError(t, err)
	assert.Contains(t, typeCheck(t, exact).Scope().Lookup("RequestID").String(), "wire.RequestID", "the new revision inherits the errata")

	lock, err := gen.Lock(b.folder())
	require.NoError(t, err)
	order := parse(t, string(lock.Data)).Get("order").Items()
	assert.Equal(t, invented, order[len(order)-1].Text())
	assert.Contains(t, string(lock.Data), `"Tool.invented": "field Invented *float64`)
}

func TestARenameChangesNothing(t *testing.T) {
	b := newBump(t)
	renames := strings.NewReplacer(`"Tool"`, `"Function"`, `/Tool"`, `/Function"`, `ImageContent"`, `Picture"`, `"ListPromptsRe`, `"BrowsePromptsRe`, `/ListPromptsRe`, `/BrowsePromptsRe`)
	b.schema = parse(t, renames.Replace(b.schema.JSON()))
	// The errata find a tool's schemas by the old name, so this revision states them as they are corrected.
	b.set("/$defs/Function/properties", "inputSchema", `{"type":"object"}`)
	b.set("/$defs/Function/properties", "outputSchema", `{"type":"object"}`)
	assert.Equal(t, "Revision20990101: added", b.additions())
}

func TestEveryOpenDecisionIsNamedAndCanBeSettled(t *testing.T) {
	b := newBump(t)
	b.set("/$defs/Prompt", "required", `[]`)
	b.set("/$defs/Resource/properties", "size", `{"type":"string"}`)
	b.set("/$defs/Root/properties", "invented", `{"type":"boolean"}`)
	b.add("/$defs/Root/required", `"invented"`)

	_, err := b.generate()
	for _, want := range []string{
		"Prompt.name: is required in 2024-11-05 to " + newest() + " but not in 2099-01-01", "merge.values",
		"Resource.size: is an integer in 2024-11-05 to " + newest() + ", but a string in 2099-01-01", "merge.splits in policy.json",
		"Root.invented: is required in 2099-01-01", "merge.defaults",
	} {
		require.ErrorContains(t, err, want)
	}

	b.policy.At("/merge/demand").Append(jsondoc.String("Prompt.name"))
	_, err = b.generate()
	require.ErrorContains(t, err, `Prompt.name: lock.json promises "field Name string, GetName", but it would become "field Name *string, GetName"`)

	b.policy.At("/merge/values").Append(jsondoc.String("Prompt.name"))
	b.policy.At("/merge/splits").Set("Resource.size", parse(t, `{"from":"2099-01-01","name":"SizeText"}`))
	b.policy.At("/merge/defaults").Set("Root.invented", parse(t, `false`))
	added := b.additions()
	assert.Contains(t, added, "Resource.SizeText: added")
	assert.Contains(t, added, "Root.Invented: added")
}

// The backtest replays history: each revision meets the lock that those before it left.
func TestRevisionsCanBeAddedOneAtATime(t *testing.T) {
	revisions := gen.Revisions(nil)
	for n := 2; n <= len(revisions); n++ {
		order := `"` + strings.Join(revisions[:n], `","`) + `"`
		folder := fstest.MapFS{"lock.json": {Data: []byte(`{"format":1,"api":{},"order":[` + order + `]}`)}}
		for name, schemas := range map[string]fs.FS{"oldest first": folder, "as locked": nil} {
			pkg, err := gen.Generate(gen.Config{Revisions: revisions[:n], Package: "mcp", Schemas: schemas})
			require.NoError(t, err, "%d revisions, %s", n, name)
			require.NotNil(t, typeCheck(t, pkg).Scope().Lookup("MethodCallTool"))
		}
	}
}

func TestDataFilesOfAnotherFormatAreRefused(t *testing.T) {
	for _, name := range []string{"policy.json", "errata.json", "docs.json", "lock.json", "2025-06-18/source.json"} {
		_, err := gen.Generate(gen.Config{Revisions: []string{"2025-06-18"}, Package: "p", Schemas: fstest.MapFS{name: {Data: []byte(`{"format":2}`)}}})
		require.ErrorContains(t, err, name+": /format: expected 1")
	}
}

func TestADecisionThatMatchesNothingIsReported(t *testing.T) {
	folder := fstest.MapFS{"policy.json": {Data: []byte(`{"format":1,"merge":{"refuse":["CallToolRequestParams.dryrun"]}}`)}}
	for _, revisions := range [][]string{gen.Revisions(nil), {"2024-11-05", "2025-03-26"}} {
		pkg, err := gen.Generate(gen.Config{Revisions: revisions, Package: "p", Schemas: folder})
		require.NoError(t, err)
		assert.Equal(t, []gen.Warning{{Source: "policy.json", Pointer: "/merge/refuse", Message: `"CallToolRequestParams.dryrun" matches no member`}}, pkg.Warnings)
	}
}

func TestAUsersDataAddsToTheBuiltInData(t *testing.T) {
	pkg, err := gen.Generate(gen.Config{Revisions: []string{"2025-06-18"}, Package: "p", Schemas: fstest.MapFS{
		"policy.json": {Data: []byte(`{"format":1,"names":{"ElicitResult.action":"Verdict"}}`)},
		"docs.json":   {Data: []byte(`{"format":1,"docs":{"Root":"is where it all starts."}}`)},
		"errata.json": {Data: []byte(`{"format":1,"errata":[
			{"id":"X1","reason":"Ours.","target":"/$defs/Root/properties","expect":{},"set":{"depth":{"type":"integer"}}}]}`)},
	}})
	require.NoError(t, err)
	for _, want := range []string{"type Verdict string", "type FormSchema struct", "// Root is where it all starts.", "Depth *int64", "= wire.RequestID"} {
		assert.Contains(t, string(pkg.Files[0].Data), want)
	}
}

func TestImportingASchemaWithoutMethodsWarns(t *testing.T) {
	pkg, err := gen.Import(gen.Source{Name: "a.json", Data: []byte(`{"type":"object"}`)}, invented, gen.Origin{})
	require.NoError(t, err)
	require.Len(t, pkg.Warnings, 1)
	assert.Contains(t, pkg.Warnings[0].Message, "no MCP method")
}
