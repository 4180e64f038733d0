package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// typeSet is a set of JSON Schema types. Unlike wire.Kind it tells whole
// numbers from others.
type typeSet uint8

const (
	stringType typeSet = 1 << iota
	integerType
	fractionType
	boolType
	arrayType
	objectType
	nullType

	numberType = integerType | fractionType
	anyType    = nullType<<1 - 1
)

var typeNames = map[string]typeSet{
	"string": stringType, "integer": integerType, "number": numberType, "boolean": boolType,
	"array": arrayType, "object": objectType, "null": nullType,
}

// groups divides the types into those that one shape can hold.
var groups = []struct {
	types typeSet
	kinds wire.Kind
}{
	{stringType, wire.KindString}, {numberType, wire.KindNumber}, {boolType, wire.KindBool},
	{arrayType, wire.KindArray}, {objectType, wire.KindObject}, {nullType, wire.KindNull},
}

func (t typeSet) kinds() (kinds wire.Kind) {
	for _, g := range groups {
		if t&g.types != 0 {
			kinds |= g.kinds
		}
	}
	return kinds
}

// split divides t into the sets that one shape each can hold.
func (t typeSet) split() (sets []typeSet) {
	for _, g := range groups {
		if t&g.types != 0 {
			sets = append(sets, t&g.types)
		}
	}
	return sets
}

// declaredTypes returns what a schema's "type" allows.
func declaredTypes(s *jsondoc.Value) (types typeSet) {
	if not := s.Get("not"); s.IsBool(false) || not.IsBool(true) || not.Is(wire.KindObject) && len(not.Members()) == 0 {
		return 0
	}
	for _, name := range append([]*jsondoc.Value{s.Get("type")}, s.Get("type").Items()...) {
		types |= typeNames[name.Text()]
	}
	if types == 0 {
		return anyType
	}
	return types
}

// typeOf returns the type of a value, given as canonical JSON text.
func typeOf(text string) typeSet {
	kind := wire.MustRaw(text).Kind()
	if kind == wire.KindNumber {
		if isWhole(text) {
			return integerType
		}
		return fractionType
	}
	for _, g := range groups {
		if g.kinds == kind {
			return g.types
		}
	}
	return 0
}

// impliedTypes guesses the type that a schema without one means. Such a schema
// lets every other type through, which its author hardly ever intends.
func impliedTypes(parts []part) (types typeSet) {
	for _, p := range parts {
		if p.schema.Get("properties") != nil || p.schema.Get("additionalProperties") != nil || p.schema.Get("required") != nil {
			types |= objectType
		}
		if p.schema.Get("items") != nil {
			types |= arrayType
		}
	}
	if types == 0 {
		return anyType
	}
	return types
}

// dropRedundant removes the parts that only repeat a type which another part
// has, so that {"type":"object","oneOf":[{"$ref":A}]} has A itself as a variant.
func (b *builder) dropRedundant(parts []part) []part {
	onlyType := func(p part) bool {
		return p.choice == "" && p.schema.Get("type") != nil &&
			!slices.ContainsFunc(p.schema.Members(), func(m *jsondoc.Value) bool { return m.Key() != "type" && b.counts(m) })
	}
	others := anyType
	for _, p := range parts {
		if p.choice == "" && !onlyType(p) {
			others &= declaredTypes(p.schema)
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return onlyType(p) && others&^declaredTypes(p.schema) == 0 })
}

// enumerated returns the values that every const and enum among the parts
// allows, and whether there is any such keyword.
func enumerated(parts []part) (values []string, found bool) {
	narrow := func(list []*jsondoc.Value) {
		var texts []string
		seen := map[string]bool{}
		for _, v := range list {
			if text := v.Canonical(); !seen[text] {
				seen[text] = true
				texts = append(texts, text)
			}
		}
		if found {
			texts = intersect(values, texts)
		}
		values, found = texts, true
	}
	for _, p := range parts {
		if enum := p.schema.Get("enum"); enum.Is(wire.KindArray) {
			narrow(enum.Items())
		}
		if c := p.schema.Get("const"); c != nil {
			narrow([]*jsondoc.Value{c})
		}
	}
	return values, found
}
