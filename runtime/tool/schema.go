package tool

import (
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A schema is what inference knows about one position of a JSON value.
type schema struct {
	kind       string // the JSON type; empty if any will do, or if ref says
	ref        string
	nullable   bool
	about      wire.Map[wire.Raw] // the description, the default and the like
	rules      wire.Map[wire.Raw] // the keywords that hold no subschema
	items      *schema
	values     *schema          // of a map
	properties wire.Map[schema] // not nil for a struct
	required   []string
}

func (s schema) allowsAnything() bool { return s.kind == "" && s.ref == "" && s.rules == nil }

// isRecursive reports whether s, or a schema within it, is a reference.
func (s schema) isRecursive() bool {
	return s.ref != "" || s.items != nil && s.items.isRecursive() || s.values != nil && s.values.isRecursive() ||
		slices.ContainsFunc(s.properties, func(property wire.Entry[schema]) bool { return property.Value.isRecursive() })
}

// with returns s with one more rule, or another value for one that it has.
func (s schema) with(keyword string, value wire.Raw) schema {
	s.rules = slices.Clone(s.rules)
	s.rules.Set(keyword, value)
	return s
}

// json writes the schema, with null as an alternative where showNull allows.
// It writes no list of types, which some model providers refuse.
func (s schema) json(showNull bool) wire.Raw {
	var members wire.Map[wire.Raw]
	if showNull && s.nullable && !s.allowsAnything() {
		about := s.about
		s.nullable, s.about = false, nil
		members.Set("anyOf", wire.ArrayOf(s.json(showNull), wire.MustRaw(`{"type":"null"}`)))
		return wire.ObjectOf(append(members, about...))
	}
	if s.ref != "" {
		members.Set("$ref", wire.StringOf(s.ref))
	}
	if s.kind != "" {
		members.Set("type", wire.StringOf(s.kind))
	}
	members = append(members, s.about...)
	if s.items != nil {
		members.Set("items", s.items.json(showNull))
	}
	if s.properties != nil {
		var properties wire.Map[wire.Raw]
		for name, property := range s.properties.All() {
			properties = append(properties, wire.Entry[wire.Raw]{Key: name, Value: property.json(showNull)})
		}
		members.Set("properties", wire.ObjectOf(properties))
	}
	if s.required != nil {
		var names []wire.Raw
		for _, name := range s.required {
			names = append(names, wire.StringOf(name))
		}
		members.Set("required", wire.ArrayOf(names...))
	}
	if s.values != nil {
		members.Set("additionalProperties", s.values.json(showNull))
	}
	return wire.ObjectOf(append(members, s.rules...))
}

func rawInt(n int64) wire.Raw { return wire.MustRaw(strconv.FormatInt(n, 10)) }
