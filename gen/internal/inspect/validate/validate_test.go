package validate_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/schemas"
)

var update = flag.Bool("update", false, "rewrite the expected findings in testdata")

func validator(t *testing.T, config gen.ValidateConfig) *gen.Validator {
	t.Helper()
	v, err := gen.NewValidator(config)
	require.NoError(t, err)
	return v
}

func check(t *testing.T, v *gen.Validator, name, capture string) (string, gen.Tally) {
	t.Helper()
	var out strings.Builder
	tally, err := v.Check(name, strings.NewReader(capture), func(f gen.Finding) { fmt.Fprintln(&out, f) })
	require.NoError(t, err)
	return out.String(), tally
}

// Each file in testdata is named for a revision, and holds captures, each followed by its findings.
func TestCaptures(t *testing.T) {
	for _, revision := range gen.Revisions(nil) {
		name := filepath.Join("testdata", revision+".txtar")
		archive, err := txtar.ParseFile(name)
		if os.IsNotExist(err) {
			continue
		}
		require.NoError(t, err)
		t.Run(revision, func(t *testing.T) {
			v := validator(t, gen.ValidateConfig{Revision: revision})
			for i := 0; i < len(archive.Files); i += 2 {
				got, _ := check(t, v, archive.Files[i].Name, string(archive.Files[i].Data))
				if *update {
					archive.Files[i+1].Data = []byte(got)
				}
				assert.Equal(t, string(archive.Files[i+1].Data), got)
			}
			if *update {
				require.NoError(t, os.WriteFile(name, txtar.Format(archive), 0o644))
			}
		})
	}
}

func TestTrafficAsPeopleHaveIt(t *testing.T) {
	name := filepath.Join("testdata", "traffic.txtar")
	archive, err := txtar.ParseFile(name)
	require.NoError(t, err)
	for i := 0; i < len(archive.Files); i += 2 {
		got, tally := check(t, validator(t, gen.ValidateConfig{}), archive.Files[i].Name, string(archive.Files[i].Data))
		if got = fmt.Sprintf("%d messages\n%s", tally.Messages, got); *update {
			archive.Files[i+1].Data = []byte(got)
		}
		assert.Equal(t, string(archive.Files[i+1].Data), got)
	}
	if *update {
		require.NoError(t, os.WriteFile(name, txtar.Format(archive), 0o644))
	}
}

func TestTrafficThatNamesNoRevision(t *testing.T) {
	v := validator(t, gen.ValidateConfig{MaxMessageBytes: 1000})
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"
	_, err := v.Check("short", strings.NewReader(ping), nil)
	require.ErrorIs(t, err, gen.ErrNoRevision)
	long := strings.NewReader(strings.Repeat(ping, 100_000))
	_, err = v.Check("long", long, nil)
	require.ErrorIs(t, err, gen.ErrNoRevision)
	assert.Positive(t, long.Len(), "it should not wait for the end")
}

func TestADocumentMayBeLargerThanAMessage(t *testing.T) {
	entry := `{"sent":{"jsonrpc":"2.0","method":"notifications/initialized"}}`
	_, tally := check(t, validator(t, gen.ValidateConfig{Revision: "2025-06-18", MaxMessageBytes: 1000}), "c", "["+strings.Repeat(entry+",", 99)+entry+"]")
	assert.Equal(t, gen.Tally{Messages: 100}, tally)
}

// FuzzCheck looks for panics in what trusts the text before it is checked.
func FuzzCheck(f *testing.F) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "traffic.txtar"))
	require.NoError(f, err)
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(string(archive.Files[i].Data))
	}
	v, err := gen.NewValidator(gen.ValidateConfig{MaxPending: 10})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, capture string) {
		tally, _ := v.Check("c", strings.NewReader(capture), func(found gen.Finding) { require.Positive(t, found.Line) })
		require.LessOrEqual(t, tally.Invalid, tally.Messages)
	})
}

func TestASoundEnvelopeVouchesForNoOther(t *testing.T) {
	ping := func(version, id string) string {
		return `{"jsonrpc":"` + version + `","id":` + id + `,"method":"ping"}` + "\n"
	}
	capture := ping("2.0", "7") + ping("2.0", `"a"`) + ping("2.0", "true") + ping("1.0", "8") + ping("2.0", "100")
	_, tally := check(t, validator(t, gen.ValidateConfig{Revision: "2025-06-18"}), "c", capture)
	require.Equal(t, gen.Tally{Messages: 5, Invalid: 2}, tally)

	// A revision of the user's own may have rules for ids.
	data, err := fs.ReadFile(schemas.Files(), "2025-06-18/schema.json")
	require.NoError(t, err)
	schema := wire.MustRaw(string(data))
	definitions := schema.Get("$defs").With("RequestId", wire.MustRaw(`{"type":["string","integer"],"maximum":99}`))
	own := fstest.MapFS{"2025-06-18/schema.json": {Data: schema.With("$defs", definitions).Bytes()}}
	findings, tally := check(t, validator(t, gen.ValidateConfig{Revision: "2025-06-18", Schemas: own, NoErrata: true}), "c", capture)
	require.Equal(t, gen.Tally{Messages: 5, Invalid: 3}, tally, findings)
}

func TestGivingACallUpDrawsNoWarning(t *testing.T) {
	capture := `{"jsonrpc":"2.0","id":2,"method":"com.github.mcpgen/abandon","params":{"requestState":"s"}}
{"jsonrpc":"2.0","id":2,"result":{"resultType":"complete"}}`
	findings, tally := check(t, validator(t, gen.ValidateConfig{Revision: "2026-07-28"}), "c", capture)
	require.Equal(t, gen.Tally{Messages: 2}, tally, findings)
}

func TestLimits(t *testing.T) {
	v := validator(t, gen.ValidateConfig{Revision: "2025-03-26", MaxPending: 2, MaxMessageBytes: 5000})
	ping := func(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id) }
	pong := func(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{}}`+"\n", id) }
	got, _ := check(t, v, "c", ping(1)+ping(2)+ping(3)+ping(4)+pong(4)+pong(3)+pong(2))
	assert.Equal(t, `c:3: warning: more than 2 requests have had no answer; from here on the oldest are forgotten (ping request)
c:7: warning: /id: no request with id 2 is waiting for an answer, so its result is not checked (response)
`, got)

	for capture, want := range map[string]string{
		`{"id":"` + strings.Repeat("x", 5000) + `"}`:          "larger than the limit of 5000 bytes",
		strings.Repeat("[", 2000) + strings.Repeat("]", 2000): "not checked",
		"[" + strings.Repeat("{},", 500) + "{}]":              "further findings in this message are left out",
		"{\"jsonrpc\":\"2.0\",\"method\":\"caf\xe9\"}":        "UTF-8",
	} {
		got, tally := check(t, v, "c", capture)
		assert.Contains(t, got, want)
		assert.Equal(t, 1, tally.Invalid, want)
		assert.LessOrEqual(t, strings.Count(got, "\n"), 101)
	}
}

func sharedDir(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		t.Skip("MCPGEN_TESTDATA is not set, so the specification's messages are not at hand")
	}
	return dir
}

func TestValidMessagesOfTheSpecificationPass(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(sharedDir(t), "spec/prose-messages.jsonl"))
	require.NoError(t, err)
	validators := map[string]*gen.Validator{}
	for _, revision := range gen.Revisions(nil) {
		validators[revision] = validator(t, gen.ValidateConfig{Revision: revision})
	}
	checked := 0
	for line := range strings.Lines(string(data)) {
		var row struct {
			Revision, Source, Type string
			Message                json.RawMessage
			Valid, Embedded        bool
		}
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		v := validators[row.Revision]
		// The prose reuses ids freely, so a response cannot be tied to its request.
		isCall := strings.HasSuffix(row.Type, "Request") || strings.HasSuffix(row.Type, "Notification")
		if v == nil || !row.Valid || row.Embedded || !isCall || !strings.Contains(string(row.Message), `"jsonrpc"`) {
			continue
		}
		checked++
		got, tally := check(t, v, row.Source, string(row.Message))
		assert.Zero(t, tally.Invalid, got)
	}
	assert.Positive(t, checked)
}

func TestOfficialResponsesPass(t *testing.T) {
	examples := filepath.Join(sharedDir(t), "spec/schema/2026-07-28/examples")
	responses, err := filepath.Glob(filepath.Join(examples, "*ResultResponse", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, responses)
	v := validator(t, gen.ValidateConfig{Revision: "2026-07-28"})
	for _, response := range responses {
		requests, err := filepath.Glob(strings.TrimSuffix(filepath.Dir(response), "ResultResponse") + "Request/*.json")
		require.NoError(t, err)
		for _, name := range []string{requests[0], response} {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			got, tally := check(t, v, name, string(data))
			assert.Zero(t, tally.Invalid, got)
		}
	}
}
