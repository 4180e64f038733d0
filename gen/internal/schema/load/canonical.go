package load

import (
	"net/url"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
)

// Canonicalize rewrites the document into the form that schemas/ stores: names,
// types and constraints, and no prose.
func (d *Document) Canonicalize() {
	Walk(d.Root, func(s *jsondoc.Value) {
		for _, keyword := range []string{"description", "title", "examples", "$comment", "$id", "$schema"} {
			s.Delete(keyword)
		}
		if s.Get("$defs") == nil {
			s.Rename("definitions", "$defs")
		}
		if d.written <= schemadoc.Draft7 && s.Get("$ref") != nil {
			for _, m := range s.Members() {
				if m.Key() != "$ref" && m.Key() != "$defs" {
					s.Delete(m.Key())
				}
			}
		}
	})
	for s, target := range d.Targets {
		s.Set("$ref", refTo(target))
	}
	root := jsondoc.Object()
	root.Set("$schema", jsondoc.String(schemadoc.Draft2020.URI()))
	for _, m := range d.Root.Members() {
		root.Set(m.Key(), m)
	}
	d.Root = root
}

// JSON returns the schema as one document, with each reference spelled as a
// pointer from the root, so that any validator resolves them as Resolve did.
func (d *Document) JSON() []byte {
	root := d.Root.Clone()
	for s, target := range d.Targets {
		root.At(s.Pointer()).Set("$ref", refTo(target))
	}
	Walk(root, func(s *jsondoc.Value) {
		for _, keyword := range []string{"$id", "$anchor", "$dynamicAnchor", "$schema"} {
			s.Delete(keyword)
		}
	})
	root.Set("$schema", jsondoc.String(schemadoc.Draft2020.URI()))
	return []byte(root.JSON())
}

func refTo(target *jsondoc.Value) *jsondoc.Value {
	return jsondoc.String("#" + (&url.URL{Fragment: target.Pointer()}).EscapedFragment())
}
