package gen_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
)

// imports reads compiled packages from the build cache.
var imports = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
	file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
})

// typeCheck fails the test unless the package would compile.
func typeCheck(t *testing.T, pkg *gen.Package) *types.Package {
	t.Helper()
	positions := token.NewFileSet()
	var files []*ast.File
	for _, f := range pkg.Files {
		parsed, err := parser.ParseFile(positions, f.Name, f.Data, parser.ParseComments)
		require.NoError(t, err)
		require.True(t, ast.IsGenerated(parsed), f.Name)
		files = append(files, parsed)
	}
	checked, err := (&types.Config{Importer: imports}).Check("example.com/p", positions, files, nil)
	require.NoError(t, err)
	return checked
}

func fromSchema(text string) (*gen.Package, error) {
	return gen.Generate(gen.Config{Schema: &gen.Source{Name: "in.json", Data: []byte(text)}, Package: "p"})
}

// code returns a package's source without its comments or its layout.
func code(t *testing.T, pkg *gen.Package) string {
	t.Helper()
	var out strings.Builder
	for _, f := range pkg.Files {
		positions := token.NewFileSet()
		parsed, err := parser.ParseFile(positions, f.Name, f.Data, 0)
		require.NoError(t, err)
		require.NoError(t, format.Node(&out, positions, parsed))
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestCommittedPackagesAreCurrent(t *testing.T) {
	packages := map[string][]string{"mcp": gen.Revisions(nil)}
	for _, r := range gen.Revisions(nil) {
		packages["mcp"+strings.ReplaceAll(r, "-", "")] = []string{r}
	}
	for name, revisions := range packages {
		pkg, err := gen.Generate(gen.Config{Revisions: revisions, Package: name, Strict: true})
		require.NoError(t, err)
		for _, f := range pkg.Files {
			committed, err := os.ReadFile(filepath.Join("../generated", name, f.Name))
			require.NoError(t, err)
			assert.True(t, string(f.Data) == string(committed), "%s/%s is stale: run go generate ./generated", name, f.Name)
		}
	}
}

func TestPublishedFilesGiveTheBuiltInCode(t *testing.T) {
	shared := os.Getenv("MCPGEN_TESTDATA")
	if shared == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the published schemas are not at hand")
	}
	revisionOf := map[string]string{"draft": "2026-07-28"}
	for _, r := range gen.Revisions(nil) {
		revisionOf[r] = r
	}
	for folder, revision := range revisionOf {
		data, err := os.ReadFile(filepath.Join(shared, "spec/schema", folder, "schema.json"))
		if folder != "draft" && os.IsNotExist(err) {
			continue // a revision that was imported later
		}
		require.NoError(t, err)
		published, err := fromSchema(string(data))
		require.NoError(t, err)
		assert.Empty(t, published.Warnings)
		builtIn, err := gen.Generate(gen.Config{Revisions: []string{revision}, Package: "p"})
		require.NoError(t, err)
		assert.True(t, code(t, builtIn) == code(t, published), "%s differs from %s", folder, revision)
	}
}

func TestSchemasTakenLiterallyCompile(t *testing.T) {
	for _, revisions := range [][]string{{"2024-11-05"}, {"2025-11-25"}, {"2026-07-28"}, {"2025-03-26", "2025-06-18"}} {
		pkg, err := gen.Generate(gen.Config{Revisions: revisions, Package: "p", NoErrata: true})
		require.NoError(t, err)
		id := typeCheck(t, pkg).Scope().Lookup("RequestID").Type()
		assert.True(t, types.IsInterface(id), "without errata an id is a plain union of a string and an integer")
	}
}

func TestBadSchemasNameThePlaceAndTheCause(t *testing.T) {
	for name, c := range map[string]struct{ schema, want string }{
		"empty":          {" \n", "in.json: the file is empty"},
		"not JSON":       {"{\n  \"a\": tru }", "in.json: line 2, column 11"},
		"a duplicate":    {`{"type":"object","type":"array"}`, "line 1, column"},
		"an array":       {`[1]`, "expected an object, found an array"},
		"other JSON":     {`{"name":"x","version":"1"}`, "describes anything"},
		"bad keyword":    {`{"$defs":{"A":{"type":"strin"}}}`, "/$defs/A/type"},
		"dangling":       {`{"$defs":{"A":{"$ref":"#/$defs/B"}}}`, `/$defs/A/$ref: the reference "#/$defs/B" points at nothing`},
		"not to schema":  {`{"$defs":{"A":{"type":"string"},"B":{"$ref":"#/$defs/A/type"}}}`, "points at a string"},
		"remote":         {`{"$defs":{"A":{"$ref":"https://example.com/b.json"}}}`, "/$defs/A/$ref: the reference \"https://example.com/b.json\" is to another document"},
		"a local file":   {`{"$defs":{"A":{"$ref":"file:///b.json#/x"}}}`, "is to another document"},
		"cycle":          {`{"$defs":{"A":{"$ref":"#/$defs/B"},"B":{"$ref":"#/$defs/A"}}}`, "/$defs/A: a reference cycle"},
		"cycle in anyOf": {`{"$defs":{"A":{"anyOf":[{"type":"string"},{"$ref":"#/$defs/A"}]}}}`, "a reference cycle"},
		"root cycle":     {`{"$ref":"#"}`, "the root: a reference cycle"},
		"bad pattern":    {`{"$defs":{"A":{"not":{"pattern":"(a"}}}}`, "/$defs/A/not/pattern: "},
		"too deep":       {strings.Repeat(`{"items":`, 100_000), "1000"},
		"too large":      {`{"title":"` + strings.Repeat("x", gen.MaxSchemaSize) + `"}`, "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := fromSchema(c.schema)
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "\n")
		})
	}
}

func TestBadConfigurations(t *testing.T) {
	_, err := gen.Generate(gen.Config{Revisions: []string{"2025-01-01"}, Package: "p"})
	require.ErrorContains(t, err, "the known ones are 2024-11-05, 2025-03-26")
	_, err = gen.Generate(gen.Config{Revisions: []string{"2025-06-18"}, Package: "func"})
	require.ErrorContains(t, err, `"func" cannot be the name of a Go package`)
	_, err = gen.Import(gen.Source{Data: []byte(`{"type":"object"}`)}, "../up", gen.Origin{})
	require.ErrorContains(t, err, "cannot name a revision")
}

func TestOnlyWhatNeedsTheCheckerImportsIt(t *testing.T) {
	const checker = "github.com/mcpgen/mcpgen/runtime/checker"
	for member, want := range map[string][]string{
		`{"type":"string","pattern":"^\\s+$","maxLength":3}`:                        nil,
		`{"type":"array","prefixItems":[{"type":"integer"}],"uniqueItems":true}`:    nil,
		`{"type":"object","patternProperties":{"^a":{"type":"string"},"^b":false}}`: nil,
		`{"type":"integer","minimum":0,"maximum":18446744073709551615,"if":{}}`:     nil,
		`{"type":"number","multipleOf":0.1}`:                                        {checker},
		`{"type":"string","not":{"pattern":"^x"}}`:                                  {checker},
		`{"type":"string","pattern":"^(?!x)"}`:                                      {checker, checker + "/backtrack"},
		`{"not":{"patternProperties":{"(a)\\1":false}}}`:                            {checker, checker + "/backtrack"},
	} {
		pkg, err := fromSchema(`{"type":"object","properties":{"v":` + member + `}}`)
		require.NoError(t, err)
		assert.Empty(t, pkg.Warnings)
		var got []string
		for _, imported := range typeCheck(t, pkg).Imports() {
			if strings.HasPrefix(imported.Path(), checker) {
				got = append(got, imported.Path())
			}
		}
		assert.ElementsMatch(t, want, got, member)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for _, text := range []string{
		`x\n//go:generate touch pwned`, `x\r//go:build ignore`, `*/ func init() { panic(1) } /*`, `\n+build ignore\n`, "` + panic(1) + `",
		`\"); panic(1); (\"`, `\u2028//line x.go:1`, `\ufeff\u0000\u202e`, `\\`, `go:embed x`, `%s %d`, `名前`, ``, `1`,
		// What gofmt rewrites in a doc comment.
		`A.\n\nA short phrase\n\nB.`, `A.\n\n#  Heading\n\nB.`, "``quoted''", `[x]: https://example.com\n\nSee [x].`,
		`A.\n\n[y]: https://example.com\n\nA last phrase`, "``` `` `````",
	} {
		schema := strings.ReplaceAll(`{"title":"@","description":"@","type":"object","required":["@"],
			"properties":{"@":{"const":"@"},"a@":{"description":"@","enum":["@","b"],"default":"@"},"method":{"$ref":"#/$defs/B"}},
			"$defs":{"B":{"description":"@","anyOf":[{"type":"string"},{"type":"object","title":"@"}]},
			"@Request":{"type":"object","required":["method"],"properties":{"method":{"const":"@"}}}}}`, "@", text)
		pkg, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "a\n//go:generate x", Data: []byte(schema)}, Package: "p"})
		require.NoError(t, err, text)
		typeCheck(t, pkg)
		for _, f := range pkg.Files {
			formatted, err := format.Source(f.Data)
			require.NoError(t, err)
			assert.Equal(t, string(formatted), string(f.Data))
			parsed, err := parser.ParseFile(token.NewFileSet(), f.Name, f.Data, parser.ParseComments)
			require.NoError(t, err)
			ast.Inspect(parsed, func(n ast.Node) bool {
				name, ok := n.(*ast.Ident)
				assert.False(t, ok && (name.Name == "panic" || name.Name == "init"), text)
				return true
			})
			for line := range strings.Lines(string(f.Data)) {
				assert.NotRegexp(t, `^\s*//(\S| \+build)`, line)
			}
		}
	}
}

func TestSchemasThatMultiplyAreLeftToTheChecker(t *testing.T) {
	var defs []string
	for i := range 60 {
		defs = append(defs, fmt.Sprintf(`"D%d":{"allOf":[{"$ref":"#/$defs/D%d"},{"$ref":"#/$defs/D%[2]d"}],"anyOf":[{"properties":{"a%[1]d":{}}},{"properties":{"b%[1]d":{}}}]}`, i, i+1))
	}
	pkg, err := fromSchema(`{"$defs":{` + strings.Join(defs, ",") + `,"D60":{"type":"object"}}}`)
	require.NoError(t, err)
	assert.Empty(t, pkg.Warnings)
	assert.Less(t, len(typeCheck(t, pkg).Scope().Names()), 5000)
}

func BenchmarkGenerate(b *testing.B) {
	for b.Loop() {
		_, err := gen.Generate(gen.Config{Revisions: []string{"2026-07-28"}, Package: "p"})
		require.NoError(b, err)
	}
}
