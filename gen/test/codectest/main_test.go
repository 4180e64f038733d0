package codectest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/schema/errata"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/schemas"
	"github.com/mcpgen/mcpgen/test/difftest"
)

const merged = "mcp"

var (
	revisions = gen.Revisions(nil)
	// builtIn has the packages under generated/ linked in.
	builtIn *difftest.Program
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "codectest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	packages := []difftest.Package{{Name: merged}}
	for _, r := range revisions {
		packages = append(packages, difftest.Package{Name: exact(r)})
	}
	if builtIn, err = difftest.Launch(dir, packages...); err != nil {
		return err
	}
	m.Run() // its result becomes the exit code
	return builtIn.Close()
}

// exact names a revision's own package.
func exact(revision string) string { return "mcp" + strings.ReplaceAll(revision, "-", "") }

// corrected returns a schema file after the errata.
func corrected(t *testing.T, data []byte) []byte {
	t.Helper()
	list, err := fs.ReadFile(schemas.Files(), "errata.json")
	require.NoError(t, err)
	root, err := load.Parse(data)
	require.NoError(t, err)
	_, err = errata.Apply(list, root)
	require.NoError(t, err)
	doc, err := load.Resolve(root)
	require.NoError(t, err)
	return doc.JSON()
}

func published(t *testing.T, revision string) []byte {
	t.Helper()
	data, err := fs.ReadFile(schemas.Files(), revision+"/schema.json")
	require.NoError(t, err)
	return data
}

var loaded sync.Map

// schemaOf returns a revision's corrected schema.
func schemaOf(t *testing.T, revision string) *difftest.Schema {
	t.Helper()
	s, ok := loaded.Load(revision)
	if !ok {
		s, _ = loaded.LoadOrStore(revision, difftest.Load(t, corrected(t, published(t, revision)), difftest.Options{}))
	}
	return s.(*difftest.Schema)
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// outside returns the path of material that is not in the repository.
func outside(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so " + name + " is not at hand")
	}
	return filepath.Join(dir, name)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func readLines[T any](t *testing.T, path string) (rows []T) {
	t.Helper()
	for line := range bytes.Lines(readFile(t, path)) {
		var row T
		require.NoError(t, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	require.NotEmpty(t, rows)
	return rows
}
