package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxCopied bounds the subschemas that dynamic references may have copied.
const maxCopied = 100_000

// dynamicAnchor returns the dynamic anchor that s declares. 2019-09 has only one, with no name.
func dynamicAnchor(s *jsondoc.Value, dialect schemadoc.Dialect) (name string, ok bool) {
	if dialect == schemadoc.Draft2019 {
		return "", s.Get("$recursiveAnchor").IsBool(true)
	}
	anchor := s.Get("$dynamicAnchor")
	return anchor.Text(), dialect == schemadoc.Draft2020 && anchor.Is(wire.KindString)
}

// A dynamicScope says which schema each dynamic anchor stands for: the one in
// the outermost resource that evaluation has passed through.
type dynamicScope map[string]*jsondoc.Value

// A specializer makes dynamic references static. A Go type has one meaning, so
// a schema that is reached in several dynamic scopes is copied for each, as a
// generic type is instantiated.
type specializer struct {
	doc       *Document
	static    map[*jsondoc.Value]*jsondoc.Value // each reference's target as written
	dynamic   map[*jsondoc.Value]string         // the anchor of each dynamic one
	anchors   map[*jsondoc.Value]dynamicScope   // by resource
	files     map[*jsondoc.Value]bool
	copies    map[*jsondoc.Value][]scopedCopy
	referrers []*jsondoc.Value
	copied    int
}

type scopedCopy struct {
	scope  dynamicScope
	schema *jsondoc.Value
}

// specialize retargets the references, and returns referrers with those that it added.
func (r *resolver) specialize(doc *Document, referrers []*jsondoc.Value, dynamic map[*jsondoc.Value]string) ([]*jsondoc.Value, error) {
	z := &specializer{
		doc: doc, static: maps.Clone(doc.Targets), dynamic: dynamic,
		anchors: map[*jsondoc.Value]dynamicScope{}, files: map[*jsondoc.Value]bool{}, copies: map[*jsondoc.Value][]scopedCopy{},
	}
	for _, f := range r.shelf.files {
		z.files[f.root] = true
	}
	used := slices.Compact(slices.Sorted(maps.Values(dynamic)))
	for _, s := range r.schemas {
		if name, ok := dynamicAnchor(s, r.dialects[s]); ok && slices.Contains(used, name) {
			resource := z.resource(s)
			if z.anchors[resource] == nil {
				z.anchors[resource] = dynamicScope{}
			}
			z.anchors[resource][name] = s
		}
	}
	for _, s := range referrers {
		z.retarget(s, s, z.home(s))
	}
	if z.copied > maxCopied {
		return nil, fmt.Errorf("its dynamic references multiply into more than %d subschemas; simplify them", maxCopied)
	}
	return z.referrers, nil
}

// resource returns the nearest schema around s that has a URI of its own.
func (z *specializer) resource(s *jsondoc.Value) *jsondoc.Value {
	for ; !z.files[s]; s = s.Parent() {
		if id := s.Get("$id"); id.Is(wire.KindString) && !strings.HasPrefix(id.Text(), "#") {
			break
		}
	}
	return s
}

// enter returns the scope after evaluation has passed into a resource.
func (z *specializer) enter(scope dynamicScope, resource *jsondoc.Value) dynamicScope {
	if len(z.anchors[resource]) == 0 {
		return scope
	}
	inner := maps.Clone(z.anchors[resource])
	maps.Copy(inner, scope)
	return inner
}

// home returns the scope that s has where it is written.
func (z *specializer) home(s *jsondoc.Value) dynamicScope {
	if s == nil {
		return nil
	}
	return z.enter(z.home(s.Parent()), s)
}

// retarget gives s, which is original or a copy of it, its target in a scope.
func (z *specializer) retarget(s, original *jsondoc.Value, scope dynamicScope) {
	target := z.static[original]
	if anchor, ok := z.dynamic[original]; ok {
		target = cmp.Or(scope[anchor], target)
	}
	z.referrers = append(z.referrers, s)
	z.doc.Targets[s] = z.instance(target, z.enter(scope, z.resource(target)))
}

// instance returns the schema that stands for original in a scope.
func (z *specializer) instance(original *jsondoc.Value, scope dynamicScope) *jsondoc.Value {
	if z.copied > maxCopied || !z.refers(original) || maps.Equal(scope, z.home(original)) {
		return original
	}
	for _, c := range z.copies[original] {
		if z.copied++; maps.Equal(c.scope, scope) {
			return c.schema
		}
	}
	s, name := original.Clone(), ""
	if isDefinition(original) {
		name = original.Key()
	}
	s.Delete(bundleKeyword)
	z.copies[original] = append(z.copies[original], scopedCopy{scope, s})
	z.doc.bundle(name, s)
	z.adapt(s, original, scope)
	return s
}

// refers reports whether there is a reference in s, without which no scope can matter.
func (z *specializer) refers(s *jsondoc.Value) bool {
	return z.static[s] != nil || slices.ContainsFunc(applied(s), z.refers)
}

// adapt retargets the references in a copy.
func (z *specializer) adapt(s, original *jsondoc.Value, scope dynamicScope) {
	z.copied++
	s.Delete("$defs")
	s.Delete("definitions")
	scope = z.enter(scope, original)
	if z.static[original] != nil {
		z.retarget(s, original, scope)
	}
	originals := applied(original)
	for i, inner := range applied(s) {
		z.adapt(inner, originals[i], scope)
	}
}

// applied returns the subschemas of s that take part in checking a value.
func applied(s *jsondoc.Value) []*jsondoc.Value {
	return slices.DeleteFunc(subschemas(s), func(inner *jsondoc.Value) bool {
		return inner.Parent() != s && !Asserts(inner.Parent().Key())
	})
}

func isDefinition(s *jsondoc.Value) bool {
	return s.Parent() != nil && (s.Parent().Key() == "$defs" || s.Parent().Key() == "definitions")
}
