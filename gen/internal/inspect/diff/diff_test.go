package diff_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/diff"
)

var update = flag.Bool("update", false, "rewrite the expected changes in testdata")

func file(data []byte) gen.DiffInput {
	return gen.DiffInput{Schema: &gen.Source{Name: "schema.json", Data: data}}
}

func revision(name string) gen.DiffInput { return gen.DiffInput{Revision: name} }

func changes(t *testing.T, config gen.DiffConfig) []gen.Change {
	t.Helper()
	result, err := gen.Diff(config)
	require.NoError(t, err)
	return result.Changes
}

func TestFixtures(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			var got strings.Builder
			for _, c := range changes(t, gen.DiffConfig{Old: file(archive.Files[0].Data), New: file(archive.Files[1].Data)}) {
				fmt.Fprintf(&got, "%s | %s | %s | breaks %v\n", c.Rule, c.Location, c.Detail, c.Breaks)
			}
			if *update {
				archive.Files[2].Data = []byte(got.String())
				require.NoError(t, os.WriteFile(name, txtar.Format(archive), 0o644))
			}
			assert.Equal(t, string(archive.Files[2].Data), got.String())
		})
	}
}

func TestEveryRuleHasAFixtureAndIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/diff.md")
	require.NoError(t, err)
	for _, rule := range diff.Rules() {
		fixture, err := os.ReadFile("testdata/" + rule.Name + ".txtar")
		require.NoError(t, err)
		assert.Contains(t, string(fixture), "\n"+rule.Name+" | ")
		assert.Regexp(t, "\\| `"+rule.Name+"` \\| \\w+ \\| "+regexp.QuoteMeta(rule.Purpose), string(page))
	}
}

func TestSchemasThatPairUpEndlesslyAreRefused(t *testing.T) {
	// Rings of coprime lengths meet in every combination.
	ring := func(size int) gen.DiffInput {
		var defs []string
		for i := range size {
			defs = append(defs, fmt.Sprintf(`"T%d":{"properties":{"a":{"$ref":"#/$defs/T%d"},"b":{},"c":{},"d":{},"e":{},"f":{}}}`, i, (i+1)%size))
		}
		return file([]byte(`{"$ref":"#/$defs/T0","$defs":{` + strings.Join(defs, ",") + "}}"))
	}
	_, err := gen.Diff(gen.DiffConfig{Old: ring(400), New: ring(401)})
	assert.ErrorContains(t, err, "too many ways")
}

func sharedFile(t *testing.T, name string) []byte {
	t.Helper()
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the published schemas and their audit are not at hand")
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return data
}

func TestASchemaEqualsItsPublishedFile(t *testing.T) {
	for _, name := range gen.Revisions(nil) {
		published := file(sharedFile(t, "spec/schema/"+name+"/schema.json"))
		assert.Empty(t, changes(t, gen.DiffConfig{Old: revision(name), New: published}), name)
	}
	for _, name := range []string{"ext-apps", "ext-tasks"} {
		extension := file(sharedFile(t, "extensions/"+name+".schema.json"))
		assert.Empty(t, changes(t, gen.DiffConfig{Old: extension, New: extension}), name)
	}
}

// The audit is model-labelled. It compares the uncorrected schemas by name, so
// it lists a shared type's change once for each use, and lists changes of spelling.
func TestAgreesWithTheAudit(t *testing.T) {
	rules := map[string][]string{
		"optional+": {"optional-member-added"}, "required+": {"required-member-added"},
		"vanished":        {"optional-member-removed", "required-member-removed"},
		"became-required": {"member-made-required"}, "became-optional": {"member-made-optional"},
		"variant+": {"variant-added"}, "variant-": {"variant-removed"}, "constraint": {"constraint-tightened"},
		"json-type": {"variant-added", "variant-removed", "type-widened"},
	}
	// These are not on the wire: the envelope's view of params, bases that no
	// message is, unions of messages, and variants that were only renamed.
	spelling := regexp.MustCompile(`^((JSONRPC|Paginated)?(Request|Notification|Result)(Params)?|ResourceContents|ResourceRequestParams)\.|` +
		`^(Client|Server)(Request|Notification|Result)$|^CompleteRequest\.params\.ref$`)
	found := map[string][]gen.Change{}
	checked := 0
	for line := range strings.Lines(string(sharedFile(t, "audit/changes.jsonl"))) {
		var row struct{ Frm, To, Kind, Path string }
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		renamed := row.To == "2025-11-25" && (row.Path == "JSONRPCMessage" || row.Path == "PrimitiveSchemaDefinition" && row.Kind == "variant-")
		if rules[row.Kind] == nil || spelling.MatchString(row.Path) || renamed {
			continue
		}
		if found[row.To] == nil {
			found[row.To] = changes(t, gen.DiffConfig{Old: revision(row.Frm), New: revision(row.To), NoErrata: true})
		}
		checked++
		assert.True(t, slices.ContainsFunc(found[row.To], func(c gen.Change) bool {
			return slices.Contains(rules[row.Kind], c.Rule) && samePlace(row.Path, c.Location)
		}), line)
	}
	t.Logf("%d changes of the audit checked", checked)
	assert.Positive(t, checked)
}

// samePlace compares a path of the audit with a location, which starts at the nearest named type.
func samePlace(path, location string) bool {
	path = strings.NewReplacer("Request.params.", "RequestParams.", "Notification.params.", "NotificationParams.", ".*", "{}").Replace(path)
	location = strings.NewReplacer("Request.params.", "RequestParams.", "Notification.params.", "NotificationParams.").Replace(location)
	name, member, _ := strings.Cut(location, ".")
	switch {
	case strings.HasSuffix(name, "MetaObject"):
		return strings.HasSuffix(path, "._meta."+member)
	case name == "PaginatedRequestParams" && strings.HasPrefix(path, "List"):
		return strings.HasSuffix(path, "RequestParams."+member)
	case location == "ContentBlock":
		return path == "CallToolResult.content[]" || path == "PromptMessage.content"
	}
	return path == location
}
