package load

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Document is a schema whose references all resolve.
type Document struct {
	Root *jsondoc.Value
	// Targets maps each schema that has a "$ref" to the schema that it names.
	Targets map[*jsondoc.Value]*jsondoc.Value
}

// Resolve follows every "$ref" under root, which must be the root of its
// document, and refuses those that are remote, dangling or circular.
func Resolve(root *jsondoc.Value) (*Document, error) {
	doc := &Document{Root: root, Targets: map[*jsondoc.Value]*jsondoc.Value{}}
	seen := map[*jsondoc.Value]bool{}
	anchors := map[string]*jsondoc.Value{}
	var referrers []*jsondoc.Value
	collect := func(s *jsondoc.Value) {
		if seen[s] {
			return
		}
		seen[s] = true
		if anchor := s.Get("$anchor"); anchor != nil {
			anchors["#"+anchor.Text()] = s
		}
		if id := s.Get("$id"); id.Is(wire.KindString) {
			anchors[strings.TrimSuffix(id.Text(), "#")] = s
		}
		if s.Get("$ref").Is(wire.KindString) {
			referrers = append(referrers, s)
		}
	}
	Walk(root, collect)
	for i := 0; i < len(referrers); i++ {
		s := referrers[i]
		target, err := find(s, anchors)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Get("$ref").Pointer(), err)
		}
		doc.Targets[s] = target
		if !seen[target] {
			Walk(target, collect) // it stands under a keyword that Walk does not know
		}
	}
	open := map[*jsondoc.Value]bool{}
	for _, s := range referrers {
		if err := doc.checkCycle(s, open); err != nil {
			return nil, err
		}
	}
	return doc, nil
}

func find(s *jsondoc.Value, anchors map[string]*jsondoc.Value) (*jsondoc.Value, error) {
	ref := s.Get("$ref").Text()
	base, fragment, _ := strings.Cut(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if err != nil {
		pointer = fragment
	}
	var target *jsondoc.Value
	switch {
	case base != "" && anchors[base] == nil:
		return nil, fmt.Errorf("the reference %q is to another document, and none is ever fetched: copy its target into this schema", ref)
	case pointer != "" && pointer[0] != '/':
		target = anchors["#"+pointer]
	case base != "":
		target = anchors[base].At(pointer)
	default:
		target = resource(s).At(pointer)
		// Bundlers paste whole schemas under $defs and leave their references
		// as they were, so those resolve only within an enclosing schema.
		for scope := s; target == nil && scope != nil; scope = scope.Parent() {
			if scope.Get("$defs") != nil || scope.Get("definitions") != nil {
				target = scope.At(pointer)
			}
		}
	}
	if target == nil {
		return nil, fmt.Errorf("the reference %q points at nothing", ref)
	}
	if !target.Is(wire.KindObject | wire.KindBool) {
		return nil, fmt.Errorf("the reference %q points at %s, which is not a schema", ref, target.Kind())
	}
	return target, nil
}

// resource returns the schema that "#" means inside s.
func resource(s *jsondoc.Value) *jsondoc.Value {
	for ; s.Parent() != nil; s = s.Parent() {
		if id := s.Get("$id"); id.Is(wire.KindString) && !strings.HasPrefix(id.Text(), "#") {
			break
		}
	}
	return s
}

// checkCycle refuses a schema that applies to a value by way of itself, with
// no step into a member or an item: checking a value would never end.
func (d *Document) checkCycle(s *jsondoc.Value, open map[*jsondoc.Value]bool) error {
	if isOpen, visited := open[s]; isOpen {
		return fmt.Errorf("%s: a reference cycle with no object or array in it leads back here", Place(s))
	} else if visited || s == nil {
		return nil
	}
	open[s] = true
	next := []*jsondoc.Value{d.Targets[s], s.Get("not"), s.Get("if"), s.Get("then"), s.Get("else")}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		next = append(next, s.Get(keyword).Items()...)
	}
	for _, n := range next {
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

// JSON returns the schema with each reference spelled as a pointer from the
// root, so that any validator resolves them as Resolve did.
func (d *Document) JSON() []byte {
	root := d.Root.Clone()
	for s, target := range d.Targets {
		root.At(s.Pointer()).Set("$ref", refTo(target))
	}
	Walk(root, func(s *jsondoc.Value) { s.Delete("$id") })
	return []byte(root.JSON())
}

func refTo(target *jsondoc.Value) *jsondoc.Value {
	return jsondoc.String("#" + (&url.URL{Fragment: target.Pointer()}).EscapedFragment())
}
