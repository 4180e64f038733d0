package gen_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
)

// compilesOrIsRefused is the generator's promise for any input.
func compilesOrIsRefused(t *testing.T, schema string) (generated bool) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(schema)
		}
	}()
	config := gen.Config{Schema: &gen.Source{Name: "in.json", Data: []byte(schema)}, Package: "p"}
	if config.Literal = len(schema)%2 == 0; len(schema)%3 == 0 {
		config.GoTypes = map[string]string{"own": "container/list.List"}
	}
	pkg, err := gen.Generate(config)
	if err != nil {
		require.True(t, strings.HasPrefix(err.Error(), "in.json: "), err)
		return false
	}
	typeCheck(t, pkg)
	return true
}

func FuzzSchema(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(randomSchema(seed))
	}
	f.Add(`{"$schema":"http://json-schema.org/draft-07/schema#","definitions":{"A":{"items":[{"$ref":"#/definitions/A"}]}}}`)
	f.Fuzz(func(t *testing.T, schema string) { compilesOrIsRefused(t, schema) })
}

// FuzzSchemaShapes reaches the combinations of keywords that changing bytes hardly would.
func FuzzSchemaShapes(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) { compilesOrIsRefused(t, randomSchema(seed)) })
}

func TestRandomSchemasCompile(t *testing.T) {
	const runs = 150
	generated := 0
	for seed := range uint64(runs) {
		if compilesOrIsRefused(t, randomSchema(seed)) {
			generated++
		}
	}
	require.Greater(t, generated, runs/2)
}

type object = map[string]any

// schemaMaker draws from few names and values, so that they clash.
type schemaMaker struct{ *rand.Rand }

var definitionNames = []string{"A", "a", "AValue", "UnknownA", "PingRequest", "PingResult", "Revision"}

func randomSchema(seed uint64) string {
	m := schemaMaker{rand.New(rand.NewPCG(seed, 0))}
	defs := object{}
	for _, name := range definitionNames {
		defs[name] = m.schema(0)
	}
	text, _ := json.Marshal(object{"$defs": defs}) // it holds only maps, slices and scalars
	return string(text)
}

func pick[T any](m schemaMaker, options ...T) T { return options[m.IntN(len(options))] }

func (m schemaMaker) name() string {
	return pick(m, "a", "A", "b", "extra", "getA", "matching", "method", "params", "", "-", "x.y/z")
}

func (m schemaMaker) value() any {
	return pick[any](m, "a", "A", "", "-", 1, -1, 2.5, 1e30, true, nil, []any{1}, object{"a": 1})
}

func (m schemaMaker) several(depth int) []any {
	list := make([]any, 1+m.IntN(3))
	for i := range list {
		list[i] = m.schema(depth)
	}
	return list
}

func (m schemaMaker) schema(depth int) any {
	types := []string{"string", "integer", "number", "boolean", "null", "array", "object"}
	s := object{}
	switch n := m.IntN(12); {
	case n == 0:
		return m.IntN(3) > 0
	case n == 1 && depth > 0 || n == 2 && depth > 1:
		return object{"$ref": "#/$defs/" + pick(m, definitionNames...)}
	case n == 3:
		s["const"] = m.value()
	case n == 4:
		s["enum"] = []any{m.value(), pick[any](m, "b", 7, false)}
	case n == 5:
		m.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
		s["type"] = types[:2+m.IntN(2)]
	case n < 8 || depth > 2:
		s["type"] = pick(m, types...)
	case n < 10:
		s["type"], s["required"] = "object", []string{m.name()}
		s["properties"] = object{m.name(): m.schema(depth + 1), m.name(): m.schema(depth + 1), m.name(): m.schema(depth + 1)}
	default:
		s[pick(m, "anyOf", "oneOf", "allOf")] = m.several(depth + 1)
	}
	for range m.IntN(3) {
		m.constrain(s, depth)
	}
	return s
}

func (m schemaMaker) constrain(s object, depth int) {
	switch m.IntN(13) {
	case 0:
		s[pick(m, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = pick(m, 0, -1.5, 1e30, -1e30, 7)
	case 1:
		s[pick(m, "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "multipleOf")] = pick(m, 1, 2, 1e12)
	case 2:
		s["default"], s["x-mcpgen-write-default"] = m.value(), m.IntN(2) == 0
	case 3:
		s["uniqueItems"], s["pattern"] = true, "^a"
	case 4:
		s["propertyNames"] = pick(m, object{"maxLength": 2}, object{"enum": []string{"a", "b"}})
	case 5:
		s["format"] = pick(m, "byte", "own")
	case 6:
		s["oneOf"] = []object{{"required": []string{m.name()}}, {"required": []string{m.name()}}}
	case 7:
		s[pick(m, "not", "contains", "unevaluatedProperties")] = pick(m, object{"const": m.value()}, object{"pattern": "(?=`)"})
	case 8:
		s["minimum"], s["maximum"] = 0, json.Number("18446744073709551615")
	case 9:
		if depth < 3 {
			s["prefixItems"], s["title"] = m.several(depth+1), pick(m, "rest", "validate", "item1")
		}
	case 10:
		if depth < 3 {
			s["patternProperties"] = object{"^a": m.schema(depth + 1), pick(m, "^a", "^b", "(?!a)"): m.schema(depth + 1)}
		}
	default:
		if depth < 3 {
			s["items"], s["additionalProperties"] = m.schema(depth+1), m.schema(depth+1)
		}
	}
}
