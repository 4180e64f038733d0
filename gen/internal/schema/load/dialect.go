package load

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ignoredPrefix starts the new name of a keyword that has no effect where it
// stands. It is not deleted, because a reference may lead into it.
const ignoredPrefix = "x-mcpgen-ignored-"

// dialectOf returns the dialect that the nearest "$schema" around s names.
func dialectOf(s *jsondoc.Value) schemadoc.Dialect {
	for ; s != nil; s = s.Parent() {
		if named := s.Get("$schema"); named.Is(wire.KindString) {
			if dialect, ok := schemadoc.DialectOf(named.Text()); ok {
				return dialect
			}
		}
	}
	return schemadoc.Draft2020
}

// upgrade restates the keywords of one schema, but not of those inside it, in 2020-12.
func upgrade(s *jsondoc.Value, dialect schemadoc.Dialect) {
	if dialect == schemadoc.Draft4 && s.Get("id").Is(wire.KindString) {
		s.Rename("id", "$id")
	}
	onlyRef := dialect <= schemadoc.Draft7 && s.Get("$ref") != nil
	for _, m := range s.Members() {
		if k := m.Key(); Asserts(k) && (onlyRef && k != "$ref" || !dialect.Knows(k)) {
			s.Rename(k, ignoredPrefix+k)
		}
	}
	if s.Get("items").Is(wire.KindArray) && s.Get("prefixItems") == nil {
		s.Rename("items", "prefixItems")
		s.Rename("additionalItems", "items")
	}
	s.Rename("additionalItems", ignoredPrefix+"additionalItems")
	upgradeBound(s, "minimum", "exclusiveMinimum")
	upgradeBound(s, "maximum", "exclusiveMaximum")
	upgradeDependencies(s)
	if s.Get("nullable").IsBool(true) && s.Get("type") != nil {
		admitNull(s)
	}
}

// upgradeBound restates draft-04's boolean that makes a bound exclusive.
func upgradeBound(s *jsondoc.Value, bound, exclusive string) {
	if flag := s.Get(exclusive); flag.Is(wire.KindBool) {
		if s.Delete(exclusive); flag.IsBool(true) {
			s.Rename(bound, exclusive)
		}
	}
}

func upgradeDependencies(s *jsondoc.Value) {
	for _, dependency := range s.Get("dependencies").Members() {
		keyword, holder := "dependentSchemas", s
		if dependency.Is(wire.KindArray) {
			keyword = "dependentRequired"
		}
		if s.Get(keyword).Get(dependency.Key()) != nil {
			holder = conjunct(s)
		}
		if holder.Get(keyword) == nil {
			holder.Set(keyword, jsondoc.Object())
		}
		holder.Get(keyword).Set(dependency.Key(), dependency)
	}
	s.Delete("dependencies")
}

// conjunct adds an empty schema to the "allOf" of s, and returns it.
func conjunct(s *jsondoc.Value) *jsondoc.Value {
	if s.Get("allOf") == nil {
		s.Set("allOf", jsondoc.Array())
	}
	added := jsondoc.Object()
	s.Get("allOf").Append(added)
	return added
}

// admitNull restates OpenAPI's "nullable".
func admitNull(s *jsondoc.Value) {
	types := s.Get("type")
	if !types.Is(wire.KindArray) {
		single := types
		types = jsondoc.Array()
		types.Append(single.Clone())
		s.Set("type", types)
	}
	if !slices.ContainsFunc(types.Items(), func(name *jsondoc.Value) bool { return name.Text() == "null" }) {
		types.Append(jsondoc.String("null"))
	}
	s.Delete("nullable")
}
