package validate

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/checker"
)

// Revision is one corrected schema: that of a revision, or of an extension.
type Revision struct {
	Name string
	Doc  *load.Document
	*exchange.Table

	subschemas *checker.Set
	compiled   map[subschema]*checker.Schema
}

// A subschema is a definition, known by its name, or else the source of a shape.
type subschema struct {
	name  string
	shape *shape.Node
}

// Known is a revision that is read when it is first needed. A sound capture needs only its own.
type Known struct {
	Name string
	// Read returns the same each time.
	Read func() (*Revision, error)
}

// read returns nil for a revision that cannot be read, which ends the run.
func (v *Validator) read(k Known) *Revision {
	r, err := k.Read()
	if err != nil {
		v.err = err
	}
	return r
}

// allRevisions returns the revisions, oldest first.
func (v *Validator) allRevisions() []*Revision {
	if v.all == nil {
		for _, k := range v.Revisions {
			if r := v.read(k); r != nil {
				v.all = append(v.all, r)
			}
		}
	}
	return v.all
}

// declaredAnywhere reports whether some object of some revision has a member of this name.
func (v *Validator) declaredAnywhere(name string) bool {
	if v.declared == nil {
		v.declared = map[string]bool{}
		for _, r := range v.allRevisions() {
			load.Walk(r.Doc.Root, func(s *jsondoc.Value) {
				for _, property := range s.Get("properties").Members() {
					v.declared[property.Key()] = true
				}
			})
		}
	}
	return v.declared[name]
}

// othersWith lists the other revisions that pass a test.
func (v *Validator) othersWith(test func(*Revision) bool) string {
	var names []string
	for _, r := range v.allRevisions() {
		if r != v.revision && test(r) {
			names = append(names, r.Name)
		}
	}
	return and(names)
}

// against checks a value with the definition that has a name, or else with the
// source of a shape. It returns the value's fault, or nil.
func (v *Validator) against(r *Revision, n *shape.Node, name string, value raw) *checker.Error {
	schema := r.compiled[subschema{name, n}]
	if schema == nil {
		if r.compiled == nil {
			r.subschemas, r.compiled = checker.NewSet(string(r.Doc.JSON()), checker.Options{}), map[subschema]*checker.Schema{}
		}
		pointer := r.definition(name)
		if name == "" {
			pointer = n.Source.Pointer()
		}
		var err error
		if schema, err = r.subschemas.Compile("#" + pointer); err != nil {
			v.err = fmt.Errorf("the schema of %s: %w", r.Name, err)
			return nil
		}
		r.compiled[subschema{name, n}] = schema
	}
	fault, _ := errors.AsType[*checker.Error](schema.Check(string(value)))
	return fault
}

// definition returns the JSON pointer of a definition.
func (r *Revision) definition(name string) string {
	root := r.Doc.Root
	for _, keyword := range []string{"$defs", "definitions"} {
		if def := root.Get(keyword).Get(name); def != nil {
			return def.Pointer()
		}
	}
	return "" // the schema's own value
}
