package gen_test

import (
	"go/constant"
	"go/types"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
)

const shop = `{"$defs":{
	"Order":{"type":"object","properties":{"item":{"$ref":"#/$defs/Item"},"note":{"type":"string"}}},
	"Item":{"type":"object","properties":{"size":{"enum":["s","l"]}}},
	"Invoice":{"type":"object"}}}`

func shaped(shaping gen.Shaping) (*gen.Package, error) {
	return gen.Generate(gen.Config{Schema: &gen.Source{Name: "in.json", Data: []byte(shop)}, Package: "p", Shaping: shaping})
}

func exported(t *testing.T, pkg *gen.Package) (names []string) {
	scope := typeCheck(t, pkg).Scope()
	for _, name := range scope.Names() {
		if scope.Lookup(name).Exported() {
			names = append(names, name)
		}
	}
	return names
}

func TestOnlyTakesWhatIsNamedAndWhatItNeeds(t *testing.T) {
	pkg, err := shaped(gen.Shaping{Only: []string{"Order"}, Rename: map[string]string{"ItemSize": "Size", "ItemSizeL": "Large"}})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"Item", "Large", "Order", "Size", "SizeS"}, exported(t, pkg))

	pkg, err = gen.Generate(gen.Config{Revisions: gen.Revisions(nil), Package: "p", Strict: true, Shaping: gen.Shaping{Only: []string{"prompts/get"}}})
	require.NoError(t, err)
	assert.Subset(t, exported(t, pkg), []string{"MethodGetPrompt", "GetPromptResult", "TextContent"})
	assert.NotContains(t, exported(t, pkg), "Tool")

	tools := gen.ToolsConfig{Catalogue: gen.Source{Data: []byte(toolList(goodTool, `{"name":"bad"}`))}, Package: "p", Strict: true, SDK: gen.SDKNone, Shaping: gen.Shaping{Only: []string{"good"}}}
	pkg, _, err = gen.GenerateTools(tools)
	require.NoError(t, err)
	assert.Equal(t, []string{"GoodArgs", "GoodTool"}, exported(t, pkg))
	tools.Only = []string{"god"}
	_, _, err = gen.GenerateTools(tools)
	assert.ErrorContains(t, err, `no tool "god"`)
}

func TestAFormatsTypeIsOnlyForThatFormat(t *testing.T) {
	const schema = `{"$defs":{"Due":{"type":["string","null"],"format":"date-time"},"Due2":{"type":["integer","null"]},"A":{"type":"object","properties":{
		"due":{"$ref":"#/$defs/Due"},"own":{"$ref":"#/$defs/Due2"},"either":{"anyOf":[{"type":"string","format":"date-time"},{"type":"string"}]}}}}}`
	pkg, err := gen.Generate(gen.Config{
		Schema: &gen.Source{Name: "in.json", Data: []byte(schema)}, Package: "p",
		Shaping: gen.Shaping{GoTypes: map[string]string{"date-time": "time.Time", "Due2": "math/big.Int"}},
	})
	require.NoError(t, err)
	fields := typeCheck(t, pkg).Scope().Lookup("A").Type().Underlying().String()
	for _, want := range []string{"Nullable[time.Time]", "Nullable[math/big.Int]", "Either *string"} {
		assert.Contains(t, fields, want)
	}
}

func TestAnOptionThatCannotApplyIsAnError(t *testing.T) {
	type pairs = map[string]string
	for want, shaping := range map[string]gen.Shaping{
		`no definition or method "Ordr"`:             {Only: []string{"Ordr"}},
		`given for "Order.Note", but there is no`:    {GoTypes: pairs{"Order.Note": "time.Time"}},
		`"Time" names no Go type`:                    {GoTypes: pairs{"date-time": "Time"}},
		`"a\"; import \"b.T" names no Go type`:       {GoTypes: pairs{"date-time": `a"; import "b.T`}},
		`no "Ordr" to rename`:                        {Rename: pairs{"Ordr": "Purchase"}},
		`Item and Invoice would both be called Item`: {Rename: pairs{"Invoice": "Item"}},
		`"order", which is no exported Go name`:      {Rename: pairs{"Order": "order"}},
		`Order.note cannot be called Extra`:          {Rename: pairs{"Order.note": "Extra"}},
	} {
		_, err := shaped(shaping)
		assert.ErrorContains(t, err, want)
	}
}

// constantsOf returns the name of each value of an enum, and the folder with its package.
func constantsOf(t *testing.T, values string, previous fs.FS) (map[string]string, fs.FS) {
	pkg, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "E.json", Data: []byte(`{"enum":[` + values + `]}`)}, Package: "p", Previous: previous})
	require.NoError(t, err)
	names, scope := map[string]string{}, typeCheck(t, pkg).Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok {
			names[constant.StringVal(c.Val())] = strings.TrimPrefix(name, "E")
		}
	}
	return names, fstest.MapFS{pkg.Files[0].Name: {Data: pkg.Files[0].Data}}
}

func TestConstantsKeepTheirNamesWhenAnEnumGrows(t *testing.T) {
	got, _ := constantsOf(t, `"<=","<",">","!=","","-","c#","c","-date","date","--color-fg","text/plain","UTF-8","a-b","a_b","n--1","n-1"`, nil)
	assert.Equal(t, map[string]string{
		"<=": "LessEqual", "<": "Less", ">": "Greater", "!=": "NotEqual", "": "Blank", "-": "Minus", "c#": "CSharp", "c": "C", "-date": "MinusDate",
		"date": "Date", "--color-fg": "ColorFg", "text/plain": "TextPlain", "UTF-8": "Utf8", "a-b": "AB", "a_b": "AUnderscoreB",
		"n--1": "NMinus1", "n-1": "N1",
	}, got)

	_, folder := constantsOf(t, `"a_b"`, nil)
	got, _ = constantsOf(t, `"a-b","a_b"`, folder)
	assert.Equal(t, map[string]string{"a-b": "AMinusB", "a_b": "AB"}, got)
}

func TestConstantsKeepTheirNamesWhenARenamedEnumGrows(t *testing.T) {
	for _, rename := range []map[string]string{{"E": "Kind"}, {"E*": "Kind*"}} {
		var folder fs.FS
		var source string
		for _, values := range []string{`"a_b"`, `"a-b","a_b"`} {
			pkg, err := gen.Generate(gen.Config{
				Schema: &gen.Source{Name: "E.json", Data: []byte(`{"enum":[` + values + `]}`)}, Package: "p", Previous: folder, Shaping: gen.Shaping{Rename: rename},
			})
			require.NoError(t, err)
			folder, source = fstest.MapFS{pkg.Files[0].Name: {Data: pkg.Files[0].Data}}, string(pkg.Files[0].Data)
		}
		assert.Regexp(t, `KindAB +Kind = "a_b"`, source)
		assert.Regexp(t, `KindAMinusB +Kind = "a-b"`, source)
	}
}

func TestBadYAMLAndBadFilesNameThePlace(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 9 {
		laughs += strings.NewReplacer("N", string(rune('1'+i)), "M", string(rune('0'+i))).Replace("aN: &aN [*aM, *aM, *aM, *aM, *aM, *aM, *aM, *aM]\n")
	}
	files := fstest.MapFS{"dangling.json": {Data: []byte(`{"items":{"$ref":"#/gone"}}`)}, "broken.json": {Data: []byte(`{"type":1}`)}}
	for text, want := range map[string]string{
		"# nothing\n":                       "the file is empty",
		"type: [a\n":                        "cannot be read as YAML: line",
		"type: string\ntype: string\n":      `line 2: the key "type" is there twice`,
		"type: string\n---\ntype: string\n": "more than one YAML document",
		"maximum: .inf\n":                   "line 1: JSON has no number .inf",
		"items: &a {items: *a}\n":           "line 1: ",
		laughs:                              "aliases repeat more than",
		"$ref: absent.json\n":               `/$ref: the reference "absent.json" is to the file absent.json, which does not exist`,
		"$ref: dangling.json\n":             `dangling.json: /items/$ref: the reference "#/gone" points at nothing`,
		"$ref: broken.json\n":               "is to broken.json, which cannot be used: not a valid JSON Schema: /type",
		"$ref: https://example.com/a.json":  "none is ever fetched",
	} {
		_, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "in.yaml", Data: []byte(text), ReadFile: files.ReadFile}, Package: "p"})
		assert.ErrorContains(t, err, want)
	}
}

func TestAFormatThatNothingHasIsAWarning(t *testing.T) {
	const schema = `{"type":"object","properties":{"at":{"type":"string","format":"date-time"}}}`
	const want = `the format "datetime", but nothing that is generated has it; did you mean "date-time"?`
	shaping := gen.Shaping{GoTypes: map[string]string{"datetime": "time.Time"}}
	_, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "in.json", Data: []byte(schema)}, Package: "p", Shaping: shaping, Strict: true})
	assert.ErrorContains(t, err, want)
	pkg, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Data: []byte(`[{"name":"t","inputSchema":` + schema + `}]`)}, Package: "p", Shaping: shaping})
	require.NoError(t, err)
	require.Len(t, pkg.Warnings, 1)
	assert.Contains(t, pkg.Warnings[0].Message, want)
}

func TestAPositionMayGoByAnAlias(t *testing.T) {
	const event = `{"title":"Event","type":"object","properties":{"id":{"type":"integer"}}}`
	config := gen.ToolsConfig{
		Catalogue: gen.Source{Data: []byte(`[{"name":"copy","inputSchema":` + event + `,"outputSchema":` + event + `}]`)}, Package: "p", SDK: gen.SDKNone,
		Shaping: gen.Shaping{GoTypes: map[string]string{"CopyResult.id": "uint64"}, Rename: map[string]string{"CopyArgs.id": "Number"}},
	}
	pkg, _, err := gen.GenerateTools(config)
	require.NoError(t, err)
	assert.Contains(t, typeCheck(t, pkg).Scope().Lookup("Event").Type().Underlying().String(), "Number *uint64")
	config.GoTypes["Event.id"] = "int32"
	_, _, err = gen.GenerateTools(config)
	assert.ErrorContains(t, err, "an alias gives it another type")
}

func TestAGoTypeMayBeOfThePackageItself(t *testing.T) {
	pkg, err := gen.Generate(gen.Config{
		Schema: &gen.Source{Name: "in.json", Data: []byte(shop)}, Package: "p", ImportPath: "example.com/p",
		Shaping: gen.Shaping{GoTypes: map[string]string{"Order.note": "example.com/p.Note", "Item": "example.com/p.Item"}},
	})
	require.NoError(t, err)
	pkg.Files = append(pkg.Files, gen.File{Name: "mine.go", Data: []byte("// Code generated by hand. DO NOT EDIT.\n\npackage p; type (Note string; Item struct{})")})
	assert.Contains(t, typeCheck(t, pkg).Scope().Lookup("Order").Type().Underlying().String(), "Note *example.com/p.Note")
}
