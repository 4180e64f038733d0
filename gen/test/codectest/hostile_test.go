package codectest

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/test/difftest"
	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

const veryDeep = 100_000

// malformed returns texts that are not JSON, most of them nearly the given one.
func malformed(valid []byte) [][]byte {
	texts := [][]byte{nil, []byte(" "), []byte("nul"), []byte("01"), []byte(`"\x"`), []byte("\"\n\""), []byte("[1,]"), []byte(`{"a":1,}`), []byte(`{"a"}`)}
	texts = append(texts, slices.Concat(valid, []byte("]")), slices.Concat(valid, []byte(" "), valid), slices.Concat(valid, []byte{0}))
	if bytes.ContainsAny(valid[:1], `{["`) {
		for end := len(valid) - 1; end > 0; end -= 1 + len(valid)/12 {
			texts = append(texts, valid[:end], slices.Concat(valid[:end], []byte{1}, valid[end:]))
		}
	}
	return texts
}

// checkHostile gives every type of a package input that it must refuse cleanly.
func checkHostile(t *testing.T, program *difftest.Program, pkg string) {
	deep := [][]byte{
		[]byte(strings.Repeat("[", veryDeep) + strings.Repeat("]", veryDeep)),
		[]byte(`{"_meta":{"":` + strings.Repeat("[", veryDeep)),
	}
	types := program.Types(pkg)
	require.NotEmpty(t, types)
	for n, goType := range types {
		sample := []byte(`{"a":[1,"b"]}`)
		if made := program.Do(t, probe.Request{Package: pkg, Type: goType, Source: probe.Plausible})[0]; made.Encode == nil {
			sample = made.Out
		}
		var requests []probe.Request
		for i, data := range slices.Concat(deep, malformed(sample)) {
			requests = append(requests, probe.Request{Package: pkg, Type: goType, Data: data, Decode: probe.Options{Lenient: (n+i)%2 == 0}})
		}
		for i, reply := range program.Do(t, requests...) {
			if f := reply.Decode; f == nil || !f.Typed || i >= len(deep) && !f.Syntax || len(f.Text) > 4096 {
				t.Fatalf("%s.%s given %.200q: %.300v", pkg, goType, requests[i].Data, f)
			}
		}
	}
}

func TestEveryTypeRefusesMalformedAndDeepJSON(t *testing.T) {
	t.Parallel()
	checkHostile(t, builtIn, merged)
	for _, revision := range revisions {
		checkHostile(t, builtIn, exact(revision))
	}
}

// checkNestedChecks gives a type with a check at every level so much text at the
// deepest that reading it again at each would pass the decoder's limit.
func checkNestedChecks(t *testing.T, program *difftest.Program) {
	nested := func(core string) probe.Request {
		const depth = 500
		return probe.Request{Package: "checked", Type: "Conditions", Data: []byte(strings.Repeat(`{"next":`, depth) + core + strings.Repeat("}", depth))}
	}
	text := `"` + strings.Repeat("x", 1<<18) + `"`
	replies := program.Do(t, nested(`{"a":`+text+"}"), nested(`{"b":`+text+"}"))
	require.Nil(t, replies[0].Decode)
	require.Nil(t, replies[0].Encode)
	require.True(t, replies[1].Decode != nil && !replies[1].Decode.Limit, "%.300v", replies[1].Decode)
	require.Equal(t, 500, strings.Count(replies[1].Decode.Pointer, "/next"))
}

// checkRecursion nests the types that contain themselves, within the limit and far past it.
func checkRecursion(t *testing.T, program *difftest.Program) {
	for _, c := range []struct{ pkg, goType, open, core, shut string }{
		{"values", "JSONWithoutNull", `{"a":`, `1`, `}`},
		{"objects", "Chain", `{"next":`, `{}`, `}`},
		{"objects", "NullEndedChain", `{"next":`, `null`, `}`},
		{"objects", "Tree", `{"children":[`, `{"children":[]}`, `]}`},
		{"objects", "Folder", `{"a":`, `{}`, `}`},
		{"objects", "Nest", `[`, ``, `]`},
		{"objects", "RestOfItself", `{"b":`, `{}`, `}`},
		{"unions", "Expression", `{"of":`, `1`, `,"op":"neg"}`},
		{"unions", "TextTree", `[`, `"a"`, `]`},
		{"unions", "UntaggedCycle", `{"a":"text","next":`, `{}`, `}`},
	} {
		nested := func(depth int) probe.Request {
			return probe.Request{Package: c.pkg, Type: c.goType, Data: []byte(strings.Repeat(c.open, depth) + c.core + strings.Repeat(c.shut, depth))}
		}
		within := nested(400)
		replies := program.Do(t, within, nested(veryDeep))
		require.Nil(t, replies[0].Decode, c.goType)
		require.JSONEq(t, string(within.Data), string(replies[0].Out), c.goType)
		require.True(t, replies[1].Decode != nil && replies[1].Decode.Limit, "%s: %.300v", c.goType, replies[1].Decode)
	}
}
