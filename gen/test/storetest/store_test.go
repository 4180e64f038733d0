package storetest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// find returns the files of the checkout that fit a pattern below src.
func find(t *testing.T, pattern string) []string {
	dir := os.Getenv("MCPGEN_SCHEMASTORE")
	if dir == "" {
		t.Skip("MCPGEN_SCHEMASTORE is not set, so the schemas are not at hand")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "src", pattern))
	require.NoError(t, err)
	return paths
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestNearlyAllSchemasGenerate(t *testing.T) {
	paths, generated := find(t, "schemas/json/*.json"), 0
	require.NotEmpty(t, paths)
	for _, path := range paths {
		_, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: path, Data: read(t, path), ReadFile: os.ReadFile}, Package: "p", Strict: true})
		if err != nil {
			t.Log(err)
		} else {
			generated++
		}
	}
	t.Logf("%d of %d generate with no warning", generated, len(paths))
	assert.GreaterOrEqual(t, 100*generated, 95*len(paths))
}

// instances returns the JSON and YAML files that the repository has for a schema in a folder, as JSON.
func instances(t *testing.T, folder, name string) map[string]string {
	all := map[string]string{}
	for _, path := range find(t, folder+"/"+name+"/*") {
		parse := map[string]func([]byte) (*jsondoc.Value, error){".json": jsondoc.Parse, ".yaml": jsondoc.ParseYAML, ".yml": jsondoc.ParseYAML}[filepath.Ext(path)]
		if parse == nil {
			continue
		}
		if v, err := parse(read(t, path)); err == nil {
			all[filepath.Base(path)] = v.JSON()
		}
	}
	return all
}

// The sample is every third schema that has invalid files too, and little enough code to compile quickly.
func TestASampleTakesItsTestFiles(t *testing.T) {
	const maxSource = 400 << 10
	var names []string
	var packages []difftest.Package
	for i, folder := range find(t, "negative_test/*") {
		name := filepath.Base(folder)
		path := find(t, "schemas/json/"+name+".json")
		if i%3 != 0 || path == nil {
			continue
		}
		// A holder gives every root the same Go name.
		holder := gen.Source{Name: path[0] + ".holder", ReadFile: os.ReadFile, Data: fmt.Appendf(nil, `{"title":"Holder9","type":"object","properties":{"v":{"$ref":"%s.json"}}}`, name)}
		pkg := difftest.Package{Name: fmt.Sprint("p", i), Files: map[string][]byte{}}
		generated, err := gen.Generate(gen.Config{Schema: &holder, Package: pkg.Name})
		if err != nil {
			continue // the other test counts it
		}
		size := 0
		for _, f := range generated.Files {
			pkg.Files[f.Name], size = f.Data, size+len(f.Data)
		}
		if size <= maxSource {
			names, packages = append(names, name), append(packages, pkg)
		}
	}
	program := difftest.Start(t, packages...)
	var valid, refused int
	var accepted []string
	for i, name := range names {
		try := func(text string) (in []byte, reply probe.Reply) {
			in = []byte(`{"v":` + text + "}")
			return in, program.Do(t, probe.Request{Package: packages[i].Name, Type: "Holder9", Data: in})[0]
		}
		for file, text := range instances(t, "test", name) {
			in, reply := try(text)
			if valid++; assert.Nil(t, cmp.Or(reply.Decode, reply.Encode), "%s/%s", name, file) {
				assert.Empty(t, new(difftest.Schema).Changed(difftest.Parse(t, in), difftest.Parse(t, reply.Out), map[difftest.Difference]int{}), "%s/%s", name, file)
			}
		}
		for file, text := range instances(t, "negative_test", name) {
			if _, reply := try(text); reply.Decode != nil {
				refused++
			} else {
				// The repository's validator asserts formats, which are annotations here.
				accepted = append(accepted, name+"/"+file)
				assert.True(t, strings.Contains(string(read(t, find(t, "schemas/json/"+name+".json")[0])), `"format"`), "%s/%s is accepted", name, file)
			}
		}
	}
	slices.Sort(accepted)
	t.Logf("%d schemas: %d valid files, %d invalid ones refused, and these accepted: %s", len(names), valid, refused, strings.Join(accepted, " "))
}
