package codectest

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/test/difftest"
)

// requireBalance fails a run that saw too little of one side to mean much.
func requireBalance(t *testing.T, tally difftest.Tally) {
	t.Helper()
	t.Logf("%+v", tally)
	assert.Greater(t, 4*tally.Valid, tally.Invalid, "few instances were valid")
	assert.Greater(t, 4*tally.Invalid, tally.Valid, "few instances were invalid")
	assert.Greater(t, 10*tally.Emitted, tally.Refused, "the encoder took few values")
	assert.Greater(t, 25*tally.Refused, tally.Emitted, "the encoder refused few values")
}

func TestEveryDefinitionOfEveryRevision(t *testing.T) {
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			schema, pkg := schemaOf(t, revision), exact(revision)
			definitions := schema.Definitions()
			var tally difftest.Tally
			for _, name := range sorted(definitions) {
				goType := builtIn.TypeOf(pkg, name)
				require.NotEmpty(t, goType, "%s has no Go type", name)
				tally.Add(schema.Check(t, builtIn, difftest.Subject{Package: pkg, Type: goType, Pointer: definitions[name], OneSided: name == "JSONValue"}))
			}
			requireBalance(t, tally)
			assert.Zero(t, tally.Differences[difftest.ImpliedType], "no revision leaves a type to be guessed")
		})
	}
}

// other is a schema file that is no revision.
type other struct {
	pkg, path string
	effort    int
	// types gives the Go type of the definitions that are not named after it. The root is "".
	types    map[string]string
	oneSided []string
}

func sources(name string, generated *gen.Package) difftest.Package {
	pkg := difftest.Package{Name: name, Files: map[string][]byte{}}
	for _, f := range generated.Files {
		pkg.Files[f.Name] = f.Data
	}
	return pkg
}

func checkOthers(t *testing.T, others ...other) *difftest.Program {
	var packages []difftest.Package
	for _, o := range others {
		generated, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: o.path, Data: readFile(t, o.path)}, Package: o.pkg})
		require.NoError(t, err)
		assert.Empty(t, generated.Warnings)
		packages = append(packages, sources(o.pkg, generated))
	}
	program := difftest.Start(t, packages...)
	for _, o := range others {
		t.Run(o.pkg, func(t *testing.T) {
			schema := difftest.Load(t, corrected(t, readFile(t, o.path)), difftest.Options{})
			definitions := schema.Definitions()
			if o.types[""] != "" {
				definitions[""] = ""
			}
			var tally difftest.Tally
			for _, name := range sorted(definitions) {
				goType := cmp.Or(o.types[name], program.TypeOf(o.pkg, name))
				if assert.NotEmpty(t, goType, "%s has no Go type", name) {
					tally.Add(schema.Check(t, program, difftest.Subject{
						Package: o.pkg, Type: goType, Pointer: definitions[name], Effort: o.effort, OneSided: slices.Contains(o.oneSided, name),
					}))
				}
			}
			requireBalance(t, tally)
			checkHostile(t, program, o.pkg)
		})
	}
	return program
}

func TestExtensionSchemas(t *testing.T) {
	t.Parallel()
	checkOthers(t,
		other{pkg: "tasks", path: outside(t, "extensions/ext-tasks.schema.json"), oneSided: []string{"JSONValue"}},
		other{pkg: "apps", path: outside(t, "extensions/ext-apps.schema.json")},
	)
}

func TestEveryKeyword(t *testing.T) {
	t.Parallel()
	program := checkOthers(t,
		other{pkg: "values", path: "testdata/values.json", effort: 3, oneSided: []string{"Anything", "AnythingEmpty", "AnythingSpelledOut", "Nothing", "Contradiction", "NullOrAnything"}},
		other{pkg: "objects", path: "testdata/objects.json", effort: 3, types: map[string]string{"": "Root"}, oneSided: []string{"RequiresItself", "RequiresTheForbidden"}},
		other{pkg: "unions", path: "testdata/unions.json", effort: 4, oneSided: []string{"SameTwice"}},
		other{pkg: "names", path: "testdata/names.json", types: map[string]string{"2fa": "X2fa", "user_id": "UserID2", "日本": "X日本"}},
		other{pkg: "draft7", path: "testdata/draft7.json", effort: 3, types: map[string]string{"": "Draft7"}},
		other{pkg: "checked", path: "testdata/checked.json", effort: 3},
	)
	t.Run("recursion", func(t *testing.T) { checkRecursion(t, program) })
	t.Run("nested checks", func(t *testing.T) { checkNestedChecks(t, program) })
}
