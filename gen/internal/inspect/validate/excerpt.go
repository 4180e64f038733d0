package validate

import (
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
)

// excerpt returns a schema without the definitions that the subschema at a
// pointer does not need. Compiling takes time in the size of the whole
// document, and a capture needs many subschemas compiled.
func excerpt(doc *load.Document, pointer string) []byte {
	needed := map[*jsondoc.Value]bool{}
	var need func(s *jsondoc.Value)
	need = func(s *jsondoc.Value) {
		for s.Parent() != nil && s.Parent().Parent() != nil && s.Parent().Parent() != doc.Root {
			s = s.Parent() // up to the definition that holds it
		}
		if !needed[s] {
			needed[s] = true
			load.Walk(s, func(inner *jsondoc.Value) {
				if target := doc.Targets[inner]; target != nil {
					need(target)
				}
			})
		}
	}
	text := doc.JSON()
	root, err := jsondoc.Parse(text)
	if err != nil || load.DescribesValue(doc.Root) {
		return text // the schema's own value may need any of them
	}
	need(doc.Root.At(pointer))
	for _, def := range load.Definitions(doc.Root) {
		if !needed[def] && !needed[doc.Root] {
			root.Get(def.Parent().Key()).Delete(def.Key())
		}
	}
	return []byte(root.JSON())
}
