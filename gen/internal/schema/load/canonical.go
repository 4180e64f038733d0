package load

import (
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const dialect = "https://json-schema.org/draft/2020-12/schema"

// Canonicalize rewrites the document into the form that schemas/ stores: the
// 2020-12 dialect, with names, types and constraints, and no prose.
func (d *Document) Canonicalize() {
	draft7 := IsDraft7(d.Root)
	Walk(d.Root, func(s *jsondoc.Value) {
		for _, keyword := range []string{"description", "title", "examples", "$comment", "$id", "$schema"} {
			s.Delete(keyword)
		}
		if s.Get("$defs") == nil {
			s.Rename("definitions", "$defs")
		}
		if draft7 {
			upgrade(s)
		}
	})
	for s, target := range d.Targets {
		s.Set("$ref", refTo(target))
	}
	root := jsondoc.Object()
	root.Set("$schema", jsondoc.String(dialect))
	for _, m := range d.Root.Members() {
		root.Set(m.Key(), m)
	}
	d.Root = root
}

// upgrade respells the draft-07 keywords whose meaning 2020-12 changed.
func upgrade(s *jsondoc.Value) {
	if s.Get("$ref") != nil {
		for _, m := range s.Members() {
			if m.Key() != "$ref" && m.Key() != "$defs" {
				s.Delete(m.Key())
			}
		}
	}
	if s.Get("items").Is(wire.KindArray) {
		s.Rename("items", "prefixItems")
		s.Rename("additionalItems", "items")
	}
	for _, dependency := range s.Get("dependencies").Members() {
		keyword := "dependentSchemas"
		if dependency.Is(wire.KindArray) {
			keyword = "dependentRequired"
		}
		if s.Get(keyword) == nil {
			s.Set(keyword, jsondoc.Object())
		}
		s.Get(keyword).Set(dependency.Key(), dependency)
	}
	s.Delete("dependencies")
}
