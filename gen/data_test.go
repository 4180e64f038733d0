package gen

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/errata"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

func builtIn(t *testing.T) *library {
	t.Helper()
	l, err := openLibrary(nil, false)
	require.NoError(t, err)
	return l
}

// builtInModels returns the merged model and the exact ones.
func builtInModels(t *testing.T, l *library) []*model.Package {
	t.Helper()
	sets := [][]string{l.revisions()}
	for _, r := range l.revisions() {
		sets = append(sets, []string{r})
	}
	var models []*model.Package
	for _, set := range sets {
		p, err := l.planRevisions(set, model.Input{})
		require.NoError(t, err)
		require.Empty(t, p.warnings)
		models = append(models, p.model)
	}
	return models
}

func TestEveryTypeAndMemberIsDocumented(t *testing.T) {
	var missing []string
	for _, m := range builtInModels(t, builtIn(t)) {
		missing = append(missing, m.Undocumented...)
	}
	slices.Sort(missing)
	assert.Empty(t, strings.Join(slices.Compact(missing), " "), "add these keys to schemas/docs.json")
}

func TestEveryDocIsUsed(t *testing.T) {
	l := builtIn(t)
	var all strings.Builder
	for key := range l.docs {
		l.docs[key] = "<" + key + ">"
	}
	for _, m := range builtInModels(t, l) {
		for _, typ := range m.Types {
			all.WriteString(typ.Doc)
			for _, f := range typ.Fields {
				all.WriteString(f.Doc)
			}
			for _, c := range typ.Constants {
				all.WriteString(c.Doc)
			}
		}
		for _, a := range m.Aliases {
			all.WriteString(a.Doc)
		}
	}
	for key, marker := range l.docs {
		assert.True(t, strings.Contains(all.String(), marker), "nothing uses %q of schemas/docs.json", key)
	}
}

func TestEveryErratumAppliesSomewhereAndIsInTheManual(t *testing.T) {
	l := builtIn(t)
	file, err := jsondoc.Parse(l.errata)
	require.NoError(t, err)
	entries := file.Get("errata").Items()
	total := make([]int, len(entries))
	for _, r := range l.revisions() {
		data, err := l.read(r + "/schema.json")
		require.NoError(t, err)
		root, err := jsondoc.Parse(data)
		require.NoError(t, err)
		counts, err := errata.Apply(l.errata, root)
		require.NoError(t, err)
		for i, n := range counts {
			total[i] += n
		}
		again, err := errata.Apply(l.errata, root)
		require.NoError(t, err)
		assert.Zero(t, slices.Max(again), "%s: a corrected schema needs no correction", r)
	}
	manual, err := os.ReadFile("../docs/errata.md")
	require.NoError(t, err)
	for i, entry := range entries {
		id := entry.Get("id").Text()
		assert.NotZero(t, total[i], "%s applies nowhere", id)
		assert.True(t, strings.Contains(string(manual), "`"+id+"`"), "docs/errata.md lacks %s", id)
	}
}

func TestStoredSchemasAreTheImportedOnes(t *testing.T) {
	l := builtIn(t)
	for _, r := range l.revisions() {
		published, err := os.ReadFile(filepath.Join(sharedDir(t), "spec/schema", r, "schema.json"))
		require.NoError(t, err)
		var origin struct{ URL, Commit, SHA256 string }
		record, err := l.read(r + "/source.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(record, &origin))
		digest := sha256.Sum256(published)
		assert.Equal(t, hex.EncodeToString(digest[:]), origin.SHA256)

		imported, err := Import(Source{Name: r, Data: published}, r, Origin{URL: origin.URL, Commit: origin.Commit})
		require.NoError(t, err)
		for _, f := range imported.Files {
			stored, err := l.read(r + "/" + f.Name)
			require.NoError(t, err)
			assert.Equal(t, string(f.Data), string(stored), "%s/%s", r, f.Name)
		}
	}
}

func sharedDir(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the published schemas are not at hand")
	}
	return dir
}
