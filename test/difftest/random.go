package difftest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

// randomMaker draws schemas and values from the same few names and scalars, so that they meet.
type randomMaker struct {
	*rand.Rand
	current int // the definition being made
}

func oneOf[T any](m *randomMaker, options ...T) T { return options[m.IntN(len(options))] }

// RandomSchema returns a document with the definitions D0, D1 and so on, which
// use every assertion of 2020-12. The same seed gives the same text.
func RandomSchema(seed uint64, definitions int) []byte {
	m := &randomMaker{Rand: rand.New(rand.NewPCG(seed, 1))}
	defs := object{}
	for m.current = range definitions {
		defs[fmt.Sprint("D", m.current)] = m.schema(0, false)
	}
	return mustMarshal(object{"$defs": defs})
}

// RandomValues returns JSON texts for a [RandomSchema].
func RandomValues(seed uint64, count int) (texts [][]byte) {
	m := &randomMaker{Rand: rand.New(rand.NewPCG(seed, 2))}
	for range count {
		texts = append(texts, mustMarshal(m.value(0)))
	}
	return texts
}

func mustMarshal(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // it holds only maps, slices and scalars
	}
	return text
}

func (m *randomMaker) name() string { return oneOf(m, "a", "b", "ab", "c") }

func (m *randomMaker) value(depth int) any {
	switch n := m.IntN(4 + 3*depth); n {
	case 0, 1:
		members := object{}
		for range m.IntN(4) {
			members[m.name()] = m.value(depth + 1)
		}
		return members
	case 2:
		items := []any{}
		for range m.IntN(4) {
			items = append(items, m.value(depth+1))
		}
		return items
	}
	return oneOf[any](m, "a", "b", "ab", "", 0, 1, 2, -1, 1.5, true, false, nil)
}

// schema makes a subschema. Only one that is inside a member or an item may refer back, or checking would not end.
func (m *randomMaker) schema(depth int, inside bool) any {
	if depth > 0 && m.IntN(12) == 0 {
		return m.IntN(3) > 0
	}
	s := object{}
	if depth > 0 && m.IntN(10) == 0 {
		if inside {
			s["$ref"] = fmt.Sprint("#/$defs/D", max(m.current-m.IntN(3), 0))
		} else if m.current > 0 {
			s["$ref"] = fmt.Sprint("#/$defs/D", m.IntN(m.current))
		}
		if m.IntN(3) > 0 {
			return s
		}
	}
	kind := oneOf(m, "object", "object", "object", "array", "array", "string", "integer", "number", "boolean", "null")
	switch n := m.IntN(8); {
	case n < 5:
		s["type"] = kind
	case n == 5 && kind != "null":
		s["type"] = []string{kind, oneOf(m, "null", map[bool]string{true: "number", false: "string"}[kind == "string"])}
	}
	for range m.IntN(4 - min(depth, 2)) {
		m.constrain(s, kind, depth)
	}
	if depth < 2 && m.IntN(2+depth) == 0 {
		m.combine(s, depth, inside)
	}
	return s
}

func (m *randomMaker) several(depth int, inside bool) (list []any) {
	for range 1 + m.IntN(3) {
		list = append(list, m.schema(depth+1, inside))
	}
	return list
}

// combine adds a keyword whose subschemas apply to the same value.
func (m *randomMaker) combine(s object, depth int, inside bool) {
	switch m.IntN(7) {
	case 0:
		s["not"] = m.schema(depth+1, inside)
	case 1:
		s["if"], s[oneOf(m, "then", "else")] = m.schema(depth+1, inside), m.schema(depth+1, inside)
	case 2:
		s["dependentSchemas"] = object{m.name(): m.schema(depth+1, inside)}
	default:
		s[oneOf(m, "allOf", "anyOf", "oneOf", "oneOf")] = m.several(depth, inside)
	}
}

// constrain adds a keyword about one kind of value.
func (m *randomMaker) constrain(s object, kind string, depth int) {
	inner := func() any { return m.schema(depth+1, true) }
	n := m.IntN(8)
	if depth >= 3 {
		n %= 3 // those that hold no subschema
	}
	switch {
	case m.IntN(12) == 0:
		s["const"] = m.value(1)
	case m.IntN(12) == 0:
		s["enum"] = []any{m.value(0), m.value(2), "c", 3}
	case kind == "object":
		m.constrainObject(s, n, inner)
	case kind == "array":
		m.constrainArray(s, n, inner)
	case kind == "string" && n%2 == 0:
		s["pattern"] = oneOf(m, "^a", "b$")
	case kind == "string":
		s[oneOf(m, "minLength", "maxLength")] = 1
	default:
		s[oneOf(m, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")] = oneOf(m, 0.5, 1, 2)
	}
}

func (m *randomMaker) constrainObject(s object, n int, inner func() any) {
	switch n {
	case 0:
		s["required"] = []string{m.name()}
	case 1:
		s[oneOf(m, "minProperties", "maxProperties")] = 1 + m.IntN(2)
	case 2:
		s["dependentRequired"] = object{m.name(): []string{m.name()}}
	case 3:
		s["patternProperties"] = object{oneOf(m, "^a", "b$"): inner(), oneOf(m, "^a", "^c"): inner()}
	case 4, 5:
		s[oneOf(m, "additionalProperties", "additionalProperties", "unevaluatedProperties", "propertyNames")] = oneOf(m, false, inner(), inner())
	default:
		s["properties"] = object{m.name(): inner(), m.name(): inner()}
	}
}

func (m *randomMaker) constrainArray(s object, n int, inner func() any) {
	switch n {
	case 0:
		s["uniqueItems"] = true
	case 1, 2:
		s[oneOf(m, "minItems", "maxItems")] = 1 + m.IntN(2)
	case 3:
		s["contains"], s[oneOf(m, "minContains", "maxContains")] = inner(), 1+m.IntN(2)
	case 4, 5:
		s["prefixItems"] = []any{inner(), inner()}
	default:
		s[oneOf(m, "items", "items", "unevaluatedItems")] = oneOf(m, false, inner(), inner())
	}
}
