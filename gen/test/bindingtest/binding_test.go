package bindingtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/schemas"
	"github.com/mcpgen/mcpgen/test/difftest"
)

func source(t *testing.T, path string) *gen.Source {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return &gen.Source{Name: path, Data: data}
}

func files(name string, generated *gen.Package) difftest.Package {
	pkg := difftest.Package{Name: name, Files: map[string][]byte{}}
	for _, f := range generated.Files {
		pkg.Files[f.Name] = f.Data
	}
	return pkg
}

func generate(t *testing.T, config gen.Config) difftest.Package {
	config.Strict = true
	generated, err := gen.Generate(config)
	require.NoError(t, err)
	return files(config.Package, generated)
}

// run runs some of the tests in testdata/use.
func run(t *testing.T, tests []string, packages ...difftest.Package) {
	sources := map[string][]byte{}
	for _, name := range tests {
		sources[name+"_test.go"] = source(t, filepath.Join("testdata/use", name+"_test.go")).Data
	}
	difftest.RunTests(t, sources, packages...)
}

// stored returns a schemas folder into which an extension has been imported.
func stored(t *testing.T, name, path, options string) fs.FS {
	imported, err := gen.ImportExtension(*source(t, path), name, gen.Origin{})
	require.NoError(t, err)
	folder := fstest.MapFS{"ext/" + name + "/options.json": {Data: []byte(options)}}
	for _, f := range imported.Files {
		folder["ext/"+name+"/"+f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return folder
}

// split returns a schemas folder with a revision in which a resource's size has become text.
func split(t *testing.T) fs.FS {
	data, err := fs.ReadFile(schemas.Files(), slices.Max(gen.Revisions(nil))+"/schema.json")
	require.NoError(t, err)
	schema, err := jsondoc.Parse(data)
	require.NoError(t, err)
	schema.At("/$defs/Resource/properties/size").Set("type", jsondoc.String("string"))
	return fstest.MapFS{
		"2099-01-01/schema.json": {Data: schema.Indented()},
		"2099-01-01/source.json": {Data: []byte(`{"format":1}`)},
		"policy.json":            {Data: []byte(`{"format":1,"merge":{"splits":{"Resource.size":{"from":"2099-01-01","name":"SizeText"}}}}`)},
	}
}

func TestShapedPackagesInUse(t *testing.T) {
	t.Parallel()
	calendar, _, err := gen.GenerateTools(gen.ToolsConfig{
		Catalogue: *source(t, "testdata/calendar.json"), Package: "calendar", Strict: true,
		Shaping: gen.Shaping{Rename: map[string]string{"ListEventsTool": "Agenda"}},
	})
	require.NoError(t, err)
	later := split(t)
	run(t, []string{"shop", "calendar", "notes", "split", "edges"},
		generate(t, gen.Config{Schema: source(t, "testdata/edges.yaml"), Package: "edges", Shaping: gen.Shaping{GoTypes: map[string]string{"date-time": "time.Time"}}}),
		files("calendar", calendar),
		generate(t, gen.Config{Schema: source(t, "testdata/shop.yaml"), Package: "shop", Shaping: gen.Shaping{
			GoTypes: map[string]string{"date-time": "time.Time", "Order.host": "net/netip.Addr", "Order.count": "uint8"},
			Rename:  map[string]string{"OrderAt": "Place", "Order.serial": "Number", "OrderPriority": "Priority"},
		}}),
		generate(t, gen.Config{Extension: "notes", Package: "notes", Schemas: stored(t, "notes", "testdata/notes.json", `{"format":1,"rename":{"PinNoteRequest*":"Pin*"}}`)}),
		generate(t, gen.Config{Revisions: gen.Revisions(later), Package: "split", Schemas: later, Shaping: gen.Shaping{Only: []string{"Resource"}}}),
	)
}

func TestPublishedExtensionsOnTheCore(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the extensions' schemas are not at hand")
	}
	run(t, []string{"published"},
		generate(t, gen.Config{Schema: source(t, filepath.Join(dir, "extensions/ext-tasks.schema.json")), Package: "tasks", Core: true}),
		generate(t, gen.Config{Extension: "apps", Package: "apps", Schemas: stored(t, "apps", filepath.Join(dir, "extensions/ext-apps.schema.json"), `{"format":1}`)}),
	)
}
