package checker_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

// chain returns a schema of definitions, each of which refers to the next as format says.
func chain(format string, length int, last string) string {
	var defs strings.Builder
	for i := range length {
		fmt.Fprintf(&defs, `"d%d":%s,`, i, strings.ReplaceAll(format, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":%s}}`, &defs, length, last)
}

func nested(opening, core, closing string, depth int) string {
	return strings.Repeat(opening, depth) + core + strings.Repeat(closing, depth)
}

// needsOptimizedCode skips a test in the short run, which is built for the race
// detector without optimizations: it is many times slower, and allocates more.
func needsOptimizedCode(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("the short run leaves out large inputs and counts of allocations")
	}
}

func TestHostileInputMeetsALimit(t *testing.T) {
	needsOptimizedCode(t)
	for name, c := range map[string][2]string{
		"doubling allOf":    {chain(`{"allOf":[NEXT,NEXT]}`, 60, `{"minimum":0}`), `1`},
		"doubling anyOf":    {chain(`{"anyOf":[NEXT,NEXT]}`, 60, `{"required":["a"]}`), `{}`},
		"under a not":       {strings.Replace(chain(`{"anyOf":[NEXT,NEXT]}`, 60, `{"minimum":2}`), `"$ref":"#/$defs/d0"`, `"not":{"$ref":"#/$defs/d0"}`, 1), `1`},
		"recursive union":   {`{"anyOf":[{"items":{"$ref":"#"},"type":"array"},{"items":{"$ref":"#"},"type":"array"}]}`, nested("[", "1", "]", 100)},
		"long string":       {chain(`{"allOf":[NEXT,NEXT]}`, 60, `{"pattern":"^a*$"}`), `"` + strings.Repeat("a", 100_000) + `"`},
		"white space":       {chain(`{"allOf":[NEXT,NEXT]}`, 60, `{"minItems":0,"maxItems":1}`), `[` + strings.Repeat(" ", 100_000) + `]`},
		"deep value":        {`true`, nested("[", "", "]", 1_000_000)},
		"long exponent":     {`{"not":{"minimum":0}}`, "1e" + strings.Repeat("9", 19)},
		"exponent in items": {`{"uniqueItems":true}`, "[1,1e" + strings.Repeat("9", 19) + "]"},
	} {
		if err := compile(t, c[0]).Check(c[1]); !errors.Is(err, checker.ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestHostileSchemasAreRefused(t *testing.T) {
	needsOptimizedCode(t)
	// Each level may or may not pass a dynamic anchor of its own, so the scopes double.
	var scopes strings.Builder
	for i := range 40 {
		fmt.Fprintf(&scopes, `"s%d":{"$id":"s%[1]d","anyOf":[{"$ref":"a%[1]d"},{"$ref":"s%[2]d"}]},"a%[1]d":{"$id":"a%[1]d","$dynamicAnchor":"a%[1]d","$ref":"s%[2]d"},`, i, i+1)
	}
	for want, schema := range map[string]string{
		"at most 200 nested subschemas": chain(`NEXT`, 10_000, `true`),
		"at most 250000 subschemas":     `{"$ref":"s0","$defs":{` + scopes.String() + `"end":{"$id":"s40"}}}`,
		"more than 1000 levels deep":    nested(`{"items":`, "true", "}", 5000),
		"longer than 2048 bytes":        nested(`{"$id":"folder/","items":`, "true", "}", 500),
		"ranges of characters in all":   `{"allOf":[` + numbered(`{"pattern":"%d[`+strings.Repeat(`\\p{L}`, 100)+`]"}`, 100) + `]}`,
	} {
		if _, err := checker.Compile(schema, checker.Options{}); !strings.Contains(message(err), want) {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}

// The budget of steps is linear in the text, so what passes here is not quadratic.
func TestLargeInputIsWithinTheLimits(t *testing.T) {
	needsOptimizedCode(t)
	const count = 50_000
	for name, c := range map[string][2]string{
		"unique numbers": {`{"uniqueItems":true}`, "[" + numbered("%d", count) + "]"},
		"unique objects": {`{"uniqueItems":true}`, "[" + numbered(`{"a":[%d]}`, count) + "]"},
		"similar names":  {`{"properties":{` + numbered(`"head%05d------------tail":true`, 2000) + `},"allOf":[{"minProperties":1}]}`, "{" + numbered(`"head%05d------------tail":0`, count) + "}"},
		"many constants": {`{"items":{"oneOf":[` + numbered(`{"const":"c%d"}`, 5000) + `]}}`, "[" + numbered(`"c%d"`, 5000) + "]"},
		"many tags":      {`{"items":{"oneOf":[` + numbered(`{"properties":{"t":{"const":"c%d"}}}`, 5000) + `]}}`, "[" + numbered(`{"t":"c%d"}`, 5000) + "]"},
		"long number":    {`{"multipleOf":7,"minimum":1}`, strings.Repeat("7", 1_000_000)},
		"deep value":     {`{"items":{"$ref":"#"},"unevaluatedItems":false}`, nested("[", "", "]", 1000)},
	} {
		if err := compile(t, c[0]).Check(c[1]); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

const (
	orderSchema = `{"type":"object","required":["id","lines"],"additionalProperties":false,"properties":{
		"id":{"type":"string","pattern":"^[A-Z]{2}-\\d+$"},"note":{"type":["string","null"],"maxLength":200},
		"tags":{"type":"array","uniqueItems":true,"items":{"enum":["gift","rush"]}},
		"lines":{"type":"array","items":{"oneOf":[
			{"required":["kind","sku"],"properties":{"kind":{"const":"goods"},"sku":{"type":"string"},"count":{"type":"integer","minimum":1}}},
			{"required":["kind","amount"],"properties":{"kind":{"const":"credit"},"amount":{"type":"number","multipleOf":0.01}}}]}}}}`
	order = `{"id":"EU-1042","note":"Leave it\nat the door","tags":["gift","rush"],"lines":[{"kind":"goods","sku":"lamp","count":2},{"kind":"credit","amount":4.95}]}`
)

func TestAllocations(t *testing.T) {
	needsOptimizedCode(t)
	s := compile(t, orderSchema)
	if n := testing.AllocsPerRun(20, func() { _ = s.Check(order) }); n > 0 || s.Check(order) != nil {
		t.Errorf("accepting takes %v allocations, and gives %v", n, s.Check(order))
	}
	wrong := `{"id":"EU-1","lines":[` + numbered(`{"kind":"other","sku":%d}`, 2000) + `]}`
	if n := testing.AllocsPerRun(20, func() { _ = s.Check(wrong) }); n > 200 || s.Check(wrong) == nil {
		t.Errorf("refusing takes %v allocations, and gives %v", n, s.Check(wrong))
	}
}

func BenchmarkCheck(b *testing.B) {
	s := compile(b, orderSchema)
	b.SetBytes(int64(len(order)))
	for b.Loop() {
		if err := s.Check(order); err != nil {
			b.Fatal(err)
		}
	}
}
