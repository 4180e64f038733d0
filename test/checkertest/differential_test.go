package checkertest

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

// A maker draws schemas and values from few names and scalars, so that they often meet.
type maker struct {
	*rand.Rand
	dialect schemadoc.Dialect
}

func pick[T any](m maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m maker) name() string { return pick(m, "a", "b", "ab", "é") }

func (m maker) number() json.Number {
	return pick[json.Number](m, "0", "1", "1.0", "2", "-1", "0.5", "-2.5", "25e-1", "1e2", "100", "9007199254740993", "1e20")
}

func (m maker) value(depth int) any {
	switch choice := m.IntN(7); {
	case depth > 0 && choice < 3:
		members := map[string]any{}
		for range m.IntN(4) {
			members[m.name()] = m.value(depth - 1)
		}
		return members
	case depth > 0 && choice < 4:
		items := []any{}
		for range m.IntN(4) {
			items = append(items, m.value(depth-1))
		}
		return items
	}
	return pick[any](m, m.name(), m.name(), m.name(), "", "a\nb", m.number(), m.number(), m.number(), true, false, nil)
}

func (m maker) several(depth int, inner bool) (schemas []any) {
	for range 1 + m.IntN(3) {
		schemas = append(schemas, m.schema(depth, inner))
	}
	return schemas
}

// schema makes a subschema. One that is inner, within a member or an item, may refer to the root.
func (m maker) schema(depth int, inner bool) any {
	s := map[string]any{}
	if m.dialect > schemadoc.Draft4 && m.IntN(12) == 0 {
		return m.IntN(3) > 0
	}
	for range 1 + m.IntN(3) {
		if depth == 0 || m.IntN(3) == 0 {
			m.addRule(s)
		} else {
			m.addApplicator(s, depth-1, inner)
		}
	}
	return s
}

func (m maker) addRule(s map[string]any) {
	switch m.IntN(10) {
	case 0, 1:
		s["type"] = pick[any](m, "object", "array", "string", "integer", "number", []string{"null", "string"}, []string{"object", "integer", "boolean"})
	case 2:
		s["const"] = m.value(1)
	case 3:
		s["enum"] = []any{m.name(), pick[any](m, m.number(), nil, true), []any{m.value(0)}}
	case 4:
		s[pick(m, "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains")] = m.IntN(3)
	case 5:
		if m.dialect == schemadoc.Draft4 {
			s["minimum"], s["exclusiveMinimum"] = m.number(), m.IntN(2) == 0
		} else {
			s[pick(m, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = m.number()
		}
	case 6:
		s["multipleOf"] = pick[json.Number](m, "2", "0.5", "2.5", "3e1")
	case 7:
		s["required"] = []string{m.name()}
	case 8:
		s["pattern"] = pick(m, "^a", "b$", "^.$", "é|^$")
	default:
		s["uniqueItems"], s["dependentRequired"] = true, map[string]any{m.name(): []string{m.name()}}
	}
}

func (m maker) addApplicator(s map[string]any, depth int, inner bool) {
	switch m.IntN(11) {
	case 0, 1:
		s["properties"] = map[string]any{m.name(): m.schema(depth, true), m.name(): m.schema(depth, true)}
	case 2:
		s["patternProperties"] = map[string]any{pick(m, "^a", "b"): m.schema(depth, true)}
	case 3, 4:
		s[pick(m, "additionalProperties", "propertyNames", "unevaluatedProperties", "items", "contains", "unevaluatedItems")] = m.schema(depth, true)
	case 5:
		if m.dialect == schemadoc.Draft2020 {
			s["prefixItems"] = m.several(depth, true)
		} else {
			s["items"], s["additionalItems"] = m.several(depth, true), m.schema(depth, true)
		}
	case 6:
		s[pick(m, "allOf", "anyOf", "oneOf")] = m.several(depth, inner)
	case 7:
		s["if"], s[pick(m, "then", "else")] = m.schema(depth, inner), m.schema(depth, inner)
	case 8:
		if keyword := pick(m, "not", "dependencies", "dependentSchemas"); keyword == "not" {
			s[keyword] = m.schema(depth, inner)
		} else {
			s[keyword] = map[string]any{m.name(): m.schema(depth, inner)}
		}
	case 9:
		var variants []any
		for range 2 + m.IntN(2) {
			tag := map[string]any{"a": map[string]any{"enum": []string{m.name()}}}
			variants = append(variants, map[string]any{"properties": tag, "allOf": m.several(depth, inner)[:1]})
		}
		s[pick(m, "anyOf", "oneOf")] = variants
	default:
		if inner {
			s["$ref"] = "#"
		}
	}
}

func TestVerdictsAgreeWithAnOutsideValidator(t *testing.T) {
	accepted, refused := 0, 0
	for seed := range uint64(2500) {
		m := maker{rand.New(rand.NewPCG(seed, 0)), schemadoc.Draft4 + schemadoc.Dialect(seed%5)}
		root := map[string]any{"$schema": m.dialect.URI()}
		m.addApplicator(root, 2, false)
		m.addApplicator(root, 2, false)
		if m.IntN(3) == 0 {
			root[pick(m, "unevaluatedProperties", "unevaluatedItems")] = false
		}
		schema, err := json.Marshal(root)
		require.NoError(t, err)
		outside, err := jsonschema.CompileString("urn:schema", string(schema))
		require.NoError(t, err, "%s", schema)
		ours, err := checker.Compile(string(schema), checker.Options{})
		require.NoError(t, err, "%s", schema)
		for range 30 {
			value := m.value(3)
			text, err := json.MarshalIndent(value, "", pick(m, "", " "))
			require.NoError(t, err)
			spelled := strings.ReplaceAll(string(text), pick(m, "é", `\u00e9`), `\u00e9`)
			got, want := ours.Check(spelled), outside.Validate(value)
			if (got == nil) != (want == nil) {
				t.Fatalf("seed %d\nschema: %s\nvalue: %s\nours: %v\noutside: %v", seed, schema, spelled, got, want)
			}
			if got == nil {
				accepted++
			} else {
				refused++
			}
		}
	}
	require.Greater(t, min(accepted, refused), 10_000)
}
