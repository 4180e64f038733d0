package diff_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

// withMember returns the schema of an object with one member. Its definitions are there for references.
func withMember(schema string) string {
	return `{"type":"object","properties":{"v":` + schema + `},"$defs":{"Text":{"type":"string"},
		"Tree":{"oneOf":[{"type":"object","properties":{"a":{"$ref":"#/$defs/Tree"}}},{"type":"object","required":["b"]}]}}}`
}

// verdict compares two schemas of a member, as an argument and in a result.
func verdict(t *testing.T, from, to string) (narrows, widens bool, all []gen.Change) {
	t.Helper()
	catalogue := func(schema string) gen.DiffInput {
		return file(fmt.Appendf(nil, `[{"name":"t","inputSchema":%s,"outputSchema":%[1]s}]`, withMember(schema)))
	}
	all = changes(t, gen.DiffConfig{Old: catalogue(from), New: catalogue(to)})
	breaks := func(side string) bool {
		return slices.ContainsFunc(all, func(c gen.Change) bool { return c.Breaking() && strings.HasPrefix(c.Location, side) })
	}
	return breaks("t arguments"), breaks("t result"), all
}

func TestNarrowingBreaksArgumentsAndWideningResults(t *testing.T) {
	for _, c := range [][2]string{ // the wider, and the narrower
		{`{"$ref":"#/$defs/Text"}`, `{"type":"string","maxLength":5}`},
		{`{"type":"string"}`, `{"type":"string","pattern":"^a"}`},
		{`{"type":"string"}`, `{"type":"string","format":"date"}`},
		{`{"anyOf":[{"type":"string","format":"date"},{"type":"string","format":"time"}]}`, `{"type":"string","format":"date"}`},
		{`{"type":["string","null"]}`, `{"type":"string"}`},
		{`{"type":"number","minimum":0}`, `{"type":"integer","exclusiveMinimum":0}`},
		{`{"enum":["a","b"]}`, `{"const":"a"}`},
		{`{"type":"string","maxLength":2,"pattern":"^a"}`, `{"enum":["a","ab"]}`},
		{`{"type":"integer","multipleOf":2,"maximum":4}`, `{"enum":[2,4]}`},
		{`{"type":"string","maxLength":9}`, `{"anyOf":[{"type":"string","maxLength":2},{"type":"string","minLength":5,"maxLength":9}]}`},
		{`{"type":"array","items":{"type":["integer","string"]}}`, `{"type":"array","items":{"type":"integer"},"uniqueItems":true}`},
		{`{"type":"object","properties":{"a":{}}}`, `{"type":"object","properties":{"a":{}},"required":["a"]}`},
		{`{"type":"object","properties":{"a":{}}}`, `{"type":"object","properties":{"a":{}},"additionalProperties":false}`},
		{`{"type":"object","additionalProperties":{"type":"number"}}`, `{"type":"object","additionalProperties":{"type":"integer"}}`},
		{`{"type":"object","properties":{"a":{}},"additionalProperties":false}`, `{"type":"object","additionalProperties":false}`},
		{`{"not":{"const":1}}`, `{"type":"string","not":{"const":1}}`},
		{`{"properties":{"a":{}}}`, `{"type":"object","properties":{"a":{}}}`},
		{`{}`, `{"$ref":"#/$defs/Tree"}`},
	} {
		narrows, widens, all := verdict(t, c[0], c[1])
		assert.True(t, narrows && !widens, "%s to %s: %v", c[0], c[1], all)
		narrows, widens, all = verdict(t, c[1], c[0])
		assert.True(t, widens && !narrows, "%s to %s: %v", c[1], c[0], all)
	}
}

func TestRespellingIsNoChange(t *testing.T) {
	for _, c := range [][2]string{
		{`{"$ref":"#/$defs/Text"}`, `{"allOf":[{"type":["string"]}],"minLength":0}`},
		{`{"type":["string","null"],"description":"d"}`, `{"anyOf":[{"type":"null"},{"$ref":"#/$defs/Text","description":"d"}],"default":null}`},
		{`{"type":"string","nullable":true}`, `{"oneOf":[{"type":"string"},{"type":"null"}]}`},
		{`{"enum":["a","b"]}`, `{"type":"string","maxLength":1,"oneOf":[{"const":"b"},{"const":"a"}]}`},
		{`{"type":"integer","exclusiveMinimum":0}`, `{"type":"integer","minimum":1.0}`},
		{`{"type":"string","pattern":"^\\d{1,}$"}`, `{"type":"string","pattern":"^[0-9]+$"}`},
		{`{"type":"object"}`, `{"type":"object","properties":{},"required":[],"additionalProperties":true}`},
		{`{"not":{"type":"object","required":["a","b"]}}`, `{"not":{"required":["b","a"],"type":"object"}}`},
		{`{"$ref":"#/$defs/Tree"}`, `{"allOf":[{"$ref":"#/$defs/Tree"}]}`},
	} {
		_, _, all := verdict(t, c[0], c[1])
		assert.Empty(t, all, "%s to %s", c[0], c[1])
	}
}

func TestWhatIsNotProvedSafeBreaks(t *testing.T) {
	for _, c := range [][2]string{
		{`{"type":"string","pattern":"^a"}`, `{"type":"string","pattern":"^b"}`},
		{`{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]}`, `{"type":["string","null"],"format":"time"}`},
		{`{"not":{"const":1}}`, `{"not":{"const":2}}`},
		{`{"oneOf":[{"type":"integer","maximum":1},{"type":"integer","minimum":3}]}`, `{"oneOf":[{"type":"integer","maximum":5},{"type":"integer","minimum":3}]}`},
	} {
		narrows, widens, all := verdict(t, c[0], c[1])
		assert.True(t, narrows && widens, "%s to %s: %v", c[0], c[1], all)
	}
}

// randomSchema makes a schema from a list of choices, so that changing one choice makes a near one.
// Its objects provide for all their members, as the comparison assumes.
func randomSchema(choices []int, at int) string {
	leaves := []string{
		`{}`, `false`, `{"type":"null"}`, `{"type":"string"}`, `{"type":"string","maxLength":1}`, `{"minLength":2}`, `{"type":"integer"}`,
		`{"type":"number","minimum":1}`, `{"maximum":1}`, `{"enum":["a",1,null]}`, `{"enum":["a","ab"]}`, `{"const":{"a":1}}`, `{"enum":[1,2]}`,
		`{"type":["string","null"]}`, `{"pattern":"^a"}`, `{"type":"boolean"}`, `{"multipleOf":2}`, `{"type":"array","minItems":1}`, `{"type":"object"}`,
	}
	branches := []string{
		`{"anyOf":[%s,%s]}`, `{"oneOf":[%s,%s]}`, `{"allOf":[%s,%s]}`, `{"not":%s,"allOf":[%s]}`, `{"type":"array","prefixItems":[%s],"items":%s}`,
		`{"type":"object","properties":{"a":%s,"b":%s},"additionalProperties":false}`,
		`{"type":"object","properties":{"a":%s,"b":%s},"required":["a"],"additionalProperties":false}`,
		`{"type":"object","properties":{"b":%s},"additionalProperties":{"allOf":[%s,{"type":["integer","string"]}]}}`,
		`{"type":"object","patternProperties":{"^a":%s},"properties":{"b":%s},"additionalProperties":false}`,
	}
	if n := choices[at] % (len(branches) + 3); 2*at+2 < len(choices) && n < len(branches) {
		return fmt.Sprintf(branches[n], randomSchema(choices, 2*at+1), randomSchema(choices, 2*at+2))
	}
	return leaves[choices[at]%len(leaves)]
}

func TestNoValueContradictsAVerdictOfSafe(t *testing.T) {
	scalars := []string{`null`, `true`, `0`, `1`, `2`, `1.5`, `""`, `"a"`, `"ab"`, `"bb"`, `[]`, `{}`}
	values := slices.Clone(scalars)
	for _, v := range scalars {
		values = append(values, `[`+v+`]`, `[1,`+v+`]`, `{"a":`+v+`}`, `{"b":`+v+`}`, `{"a":1,"b":`+v+`}`, `{"c":`+v+`}`, `{"a":{"a":`+v+`}}`)
	}
	random, safe := rand.New(rand.NewPCG(1, 2)), 0
	for range 800 {
		choices := random.Perm(1000)[:7]
		from := randomSchema(choices, 0)
		choices[random.IntN(len(choices))] = random.IntN(1000)
		to := randomSchema(choices, 0)
		old, err := checker.Compile(from, checker.Options{})
		require.NoError(t, err)
		current, err := checker.Compile(to, checker.Options{})
		require.NoError(t, err)
		narrows, widens, _ := verdict(t, from, to)
		if from != to && (!narrows || !widens) {
			safe++
		}
		for _, v := range values {
			was, is := old.Check(v) == nil, current.Check(v) == nil
			if !assert.False(t, was && !is && !narrows || is && !was && !widens, "%s\nfrom %s\nto   %s", v, from, to) {
				break
			}
		}
	}
	assert.Greater(t, safe, 150)
}

// White space differs, so that every schema is read and compared.
func TestARealCatalogueEqualsItself(t *testing.T) {
	sharedFile(t, "catalogues/memory.json")
	names, err := filepath.Glob(filepath.Join(os.Getenv("MCPGEN_TESTDATA"), "catalogues", "*.json"))
	require.NoError(t, err)
	for _, name := range names {
		data := sharedFile(t, "catalogues/"+filepath.Base(name))
		indented, err := gen.FormatCatalogue(gen.Source{Data: data})
		require.NoError(t, err)
		respaced := []byte(strings.ReplaceAll(string(indented), "\n", "\n\t"))
		assert.Empty(t, changes(t, gen.DiffConfig{Old: file(data), New: file(respaced)}), name)
	}
}
