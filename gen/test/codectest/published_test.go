package codectest

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// through decodes and encodes data strictly as a definition: in the revision's
// own package, and then in the merged one if it has a type of that name.
func through(t *testing.T, revision, definition string, data []byte) []probe.Reply {
	t.Helper()
	requests := []probe.Request{{Package: exact(revision), Type: builtIn.TypeOf(exact(revision), definition), Data: data}}
	if goType, opts := builtIn.TypeOf(merged, definition), (probe.Options{Revision: revision}); goType != "" {
		requests = append(requests, probe.Request{Package: merged, Type: goType, Data: data, Decode: opts, Encode: opts})
	}
	return builtIn.Do(t, requests...)
}

// assertLossless returns the differences that were excused in the exact package.
func assertLossless(t *testing.T, revision, definition string, data []byte, source string) (excused map[difftest.Difference]int) {
	t.Helper()
	for i, reply := range through(t, revision, definition, data) {
		seen := map[difftest.Difference]int{}
		if assert.Nil(t, cmp.Or(reply.Decode, reply.Encode), source) {
			assert.Empty(t, schemaOf(t, revision).Changed(difftest.Parse(t, data), difftest.Parse(t, reply.Out), seen), source)
		}
		if i == 0 {
			excused = seen
		}
		assert.Equal(t, excused, seen, source)
	}
	return excused
}

func TestOfficialExamplesComeBackTheSame(t *testing.T) {
	paths, err := filepath.Glob(outside(t, "spec/schema/2026-07-28/examples/*/*.json"))
	require.NoError(t, err)
	require.Len(t, paths, 129)
	var changed []map[difftest.Difference]int
	for _, path := range paths {
		if excused := assertLossless(t, "2026-07-28", filepath.Base(filepath.Dir(path)), readFile(t, path), path); len(excused) > 0 {
			changed = append(changed, excused)
		}
	}
	assert.Equal(t, []map[difftest.Difference]int{{difftest.WrittenDefault: 2}}, changed, "one example lacks ttlMs and cacheScope")
}

func TestMessagesOfTheProse(t *testing.T) {
	type row struct {
		Revision, Source, Type, At string
		Message                    json.RawMessage
		Valid, Embedded            bool
	}
	rows := readLines[row](t, outside(t, "spec/prose-messages.jsonl"))
	require.Len(t, rows, 282)
	for _, r := range rows {
		data, err := json.Marshal(difftest.At(difftest.Parse(t, r.Message), r.At))
		require.NoError(t, err)
		if !r.Valid {
			// A request without an id passes as its own definition, in the revisions that leave the envelope out of it.
			assert.NotNil(t, cmp.Or(through(t, r.Revision, r.Type, data)[0].Decode, through(t, r.Revision, "JSONRPCRequest", data)[0].Decode), r.Source)
			continue
		}
		assert.Empty(t, assertLossless(t, r.Revision, r.Type, data, r.Source), r.Source)
		if !r.Embedded && difftest.At(difftest.Parse(t, r.Message), "/jsonrpc") != nil {
			assert.Empty(t, assertLossless(t, r.Revision, "JSONRPCMessage", r.Message, r.Source), r.Source)
		}
	}
}

func TestAuditedMistakesAreDecided(t *testing.T) {
	// Where the instance is refused. Every other one is accepted and kept: what
	// the published schema wrongly refuses, and rules of the prose that no codec checks.
	refusedAt := map[string]string{
		"R10": "/size", "W1": "/result/content", "W3": "/id", "W4": "/result", "W5": "", "W11": "/data",
	}
	type row struct {
		ID         string
		ByRevision map[string]struct {
			Definition string
			Instance   json.RawMessage
		}
	}
	for _, r := range readLines[row](t, outside(t, "audit/errata.jsonl")) {
		for revision, c := range r.ByRevision {
			source := r.ID + " in " + revision
			pointer, refused := refusedAt[r.ID]
			if !refused {
				changes := map[string]map[difftest.Difference]int{
					"R4": {difftest.NullID: 1}, "R5": {difftest.WrittenDefault: 1}, "R6": {difftest.WrittenDefault: 2},
				}[r.ID]
				if excused := assertLossless(t, revision, c.Definition, c.Instance, source); len(excused)+len(changes) > 0 {
					assert.Equal(t, changes, excused, source)
				}
				continue
			}
			for _, reply := range through(t, revision, c.Definition, c.Instance) {
				if assert.NotNil(t, reply.Decode, source) {
					assert.Equal(t, pointer, reply.Decode.Pointer, "%s: %v", source, reply.Decode)
				}
			}
		}
	}
}
