package load

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Document is a 2020-12 schema whose references all resolve, and none of them dynamically.
type Document struct {
	Root *jsondoc.Value
	// Targets maps each schema that has a "$ref" to the schema that it names.
	Targets map[*jsondoc.Value]*jsondoc.Value

	written schemadoc.Dialect // the dialect that the root was written in
}

// bundleKeyword is the member of the root that holds the schemas which were not
// written in it: other files, and the copies that dynamic references need.
const bundleKeyword = "x-mcpgen-bundle"

// bundle makes s a part of the document, as a definition if it has a name.
func (d *Document) bundle(name string, s *jsondoc.Value) {
	if d.Root.Get(bundleKeyword) == nil {
		d.Root.Set(bundleKeyword, jsondoc.Array())
	}
	if name != "" {
		holder, defs := jsondoc.Object(), jsondoc.Object()
		holder.Set("$defs", defs)
		defs.Set(name, s)
		s = holder
	}
	d.Root.Get(bundleKeyword).Append(s)
}

// ReferenceError is a reference that cannot be followed.
type ReferenceError struct {
	// Place is as [Place] gives it, after the file's name if it is in another.
	Place string
	Err   error
}

func (e *ReferenceError) Error() string { return e.Place + ": " + e.Err.Error() }
func (e *ReferenceError) Unwrap() error { return e.Err }

// Resolve makes a Document of root, which it rewrites in place. It refuses
// references that are dangling or circular, or that lead to another document.
func Resolve(root *jsondoc.Value) (*Document, error) { return ResolveFiles(root, Files{}) }

// ResolveFiles is like [Resolve], but also follows references to local files.
func ResolveFiles(root *jsondoc.Value, files Files) (*Document, error) {
	root.Delete(bundleKeyword)
	r := &resolver{shelf: newShelf(root, files), dialects: map[*jsondoc.Value]schemadoc.Dialect{}}
	r.collect(root)
	for i := 0; i < len(r.references); i++ {
		keyword := r.references[i].keyword
		target, err := r.find(keyword)
		if err != nil {
			return nil, &ReferenceError{r.shelf.place(keyword), err}
		}
		r.references[i].target = target
		r.collect(target) // it may be in another file, or under a keyword that Walk does not know
	}

	doc := &Document{Root: root, Targets: map[*jsondoc.Value]*jsondoc.Value{}, written: dialectOf(root)}
	for _, s := range r.schemas {
		upgrade(s, r.dialects[s])
	}
	if root.Get("$schema") != nil {
		root.Set("$schema", jsondoc.String(schemadoc.Draft2020.URI()))
	}
	for _, f := range r.shelf.files[1:] {
		doc.bundle(f.name(), f.root)
	}
	referrers, err := r.link(doc)
	if err != nil {
		return nil, err
	}
	open := map[*jsondoc.Value]bool{}
	for _, s := range referrers {
		if err := doc.checkCycle(s, open); err != nil {
			return nil, err
		}
	}
	return doc, nil
}

type resolver struct {
	shelf      *shelf
	schemas    []*jsondoc.Value
	dialects   map[*jsondoc.Value]schemadoc.Dialect // of each of schemas
	references []reference
}

// reference is the value of a "$ref", "$dynamicRef" or "$recursiveRef", and the schema that it names.
type reference struct{ keyword, target *jsondoc.Value }

// collect notes the schemas at and below s, and their references.
func (r *resolver) collect(s *jsondoc.Value) {
	if _, seen := r.dialects[s]; seen || !s.Is(wire.KindObject) {
		return
	}
	dialect := dialectOf(s)
	r.schemas, r.dialects[s] = append(r.schemas, s), dialect
	for _, name := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if keyword := s.Get(name); keyword.Is(wire.KindString) && dialect.Knows(name) {
			r.references = append(r.references, reference{keyword: keyword})
		}
	}
	for _, inner := range subschemas(s) {
		r.collect(inner)
	}
}

func (r *resolver) find(keyword *jsondoc.Value) (*jsondoc.Value, error) {
	s, ref := keyword.Parent(), keyword.Text()
	target, err := r.shelf.resolve(s, ref)
	if err != nil {
		if target = findEnclosed(s, ref); target == nil {
			return nil, err
		}
	}
	if !target.Is(wire.KindObject | wire.KindBool) {
		return nil, fmt.Errorf("the reference %q points at %s, which is not a schema", ref, target.Kind())
	}
	return target, nil
}

// findEnclosed serves bundlers that paste whole schemas under $defs and leave
// their references as they were, so that those resolve only within an enclosing schema.
func findEnclosed(s *jsondoc.Value, ref string) (target *jsondoc.Value) {
	pointer, err := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	if err != nil || !strings.HasPrefix(ref, "#/") {
		return nil
	}
	for scope := s; target == nil && scope != nil; scope = scope.Parent() {
		if scope.Get("$defs") != nil || scope.Get("definitions") != nil {
			target = scope.At(pointer)
		}
	}
	return target
}

// link makes every reference a "$ref" with an entry in doc.Targets, and returns
// the schemas that have one.
func (r *resolver) link(doc *Document) (referrers []*jsondoc.Value, err error) {
	dynamic := map[*jsondoc.Value]string{}
	for _, ref := range r.references {
		s, keyword := ref.keyword.Parent(), ref.keyword.Key()
		if strings.HasPrefix(keyword, ignoredPrefix) {
			continue
		}
		if keyword != "$ref" {
			if s.Delete(keyword); s.Get("$ref") != nil {
				s = conjunct(s)
			}
			s.Set("$ref", ref.keyword)
			_, fragment, _ := strings.Cut(ref.keyword.Text(), "#")
			if anchor, ok := dynamicAnchor(ref.target, r.dialects[ref.target]); ok && anchor == fragment {
				dynamic[s] = anchor
			}
		}
		doc.Targets[s], referrers = ref.target, append(referrers, s)
	}
	if len(dynamic) == 0 {
		return referrers, nil
	}
	return r.specialize(doc, referrers, dynamic)
}

// checkCycle refuses a schema that applies to a value by way of itself, with
// no step into a member or an item: checking a value would never end.
func (d *Document) checkCycle(s *jsondoc.Value, open map[*jsondoc.Value]bool) error {
	if isOpen, visited := open[s]; isOpen {
		return &ReferenceError{Place(s), errors.New("a reference cycle with no object or array in it leads back here")}
	} else if visited || s == nil {
		return nil
	}
	open[s] = true
	next := []*jsondoc.Value{d.Targets[s], s.Get("not"), s.Get("if"), s.Get("then"), s.Get("else")}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		next = append(next, s.Get(keyword).Items()...)
	}
	for _, n := range append(next, s.Get("dependentSchemas").Members()...) {
		if err := d.checkCycle(n, open); err != nil {
			return err
		}
	}
	open[s] = false
	return nil
}

// Place names a schema in a message: its JSON pointer, or "the root".
func Place(s *jsondoc.Value) string {
	if s.Parent() == nil {
		return "the root"
	}
	return s.Pointer()
}
