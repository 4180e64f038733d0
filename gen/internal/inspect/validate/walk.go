package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A walker goes through a value beside its shape, and beside the shapes that
// the other revisions have at the same position.
type walker struct {
	*Validator
	subject subject
	path    []string
	fault   *schemacheck.Error // what the schema found, or nil
	hint    string             // to add to the fault
}

func (w *walker) pointer() string {
	var b strings.Builder
	for _, name := range w.path {
		b.WriteString(segment(name))
	}
	return b.String()
}

func (w *walker) walk(value wire.Raw, n *shape.Node, others []*shape.Node) {
	if n.Kind == shape.Raw || n.Kind < shape.Array && !n.Base64 && w.fault == nil {
		return
	}
	var members []member
	if value.Kind() == wire.KindObject {
		members = membersOf(value)
	}
	own := choose(n, value, members)
	chosen := make([]*shape.Node, len(others))
	for i, other := range others {
		chosen[i] = choose(other, value, members)
	}
	switch {
	case own == nil:
		w.explain(chosen)
	case own.Base64:
		w.checkBase64(value)
	case own.Kind == shape.Array:
		inner := each(chosen, func(n *shape.Node) *shape.Node { return n.Elem })
		i := 0
		for item := range value.Items() {
			w.descend(strconv.Itoa(i), item, own.Elem, inner)
			i++
		}
	case own.Kind == shape.Object:
		w.walkObject(members, own, chosen)
	}
}

func (w *walker) descend(name string, value wire.Raw, n *shape.Node, others []*shape.Node) {
	w.path = append(w.path, name)
	w.walk(value, n, others)
	w.path = w.path[:len(w.path)-1]
}

func (w *walker) walkObject(members []member, n *shape.Node, others []*shape.Node) {
	for _, m := range members {
		inner := each(others, func(n *shape.Node) *shape.Node { return inside(n, m.name) })
		if own := inside(n, m.name); own != nil {
			w.descend(m.name, m.value, own, inner)
		} else if in := w.revisions(others, func(n *shape.Node) bool { return declares(n, m.name) }); in != "" {
			w.warn(w.subject, w.pointer()+segment(m.name), "not a member in revision %s; it belongs to %s", w.Revision.Name, in)
		}
	}
	for _, p := range n.Props {
		if p.Written && find(members, p.Name).IsZero() {
			w.warn(w.subject, w.pointer()+segment(p.Name), "a sender must write this member; a reader takes it as %s", p.Default)
		}
	}
}

// explain adds to the fault at a value that has no shape here, if other revisions have one for it.
func (w *walker) explain(others []*shape.Node) {
	if w.fault == nil || w.hint != "" {
		return
	}
	if here := w.pointer(); w.fault.Pointer != here && parent(w.fault.Pointer) != here {
		return
	}
	what := "this"
	if in := w.revisions(others, func(n *shape.Node) bool {
		if n.Name != "" && n.Kind == shape.Object {
			what = n.Name
		}
		return true
	}); in != "" {
		w.hint = fmt.Sprintf("; %s is allowed here in %s", what, in)
	}
}

// revisions lists the other revisions whose shape passes a test.
func (w *walker) revisions(others []*shape.Node, test func(*shape.Node) bool) string {
	var names []string
	for i, n := range others {
		if n != nil && test(n) {
			names = append(names, w.Others[i].Name)
		}
	}
	return and(names)
}

func (w *walker) checkBase64(value wire.Raw) {
	text, _ := value.Text()
	_, err := wire.Codec[wire.Base64]{Encode: (*wire.Encoder).Base64}.Marshal(wire.Base64(text))
	if err == nil {
		return
	}
	cause := "its length or its padding with \"=\" is wrong"
	stray := strings.IndexFunc(text, func(r rune) bool {
		return !strings.ContainsRune("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=", r)
	})
	switch {
	case strings.HasPrefix(text, "data:"):
		cause = "it is a data URL; send only what follows the comma"
	case stray < 0:
	case text[stray] == '-' || text[stray] == '_':
		cause = fmt.Sprintf("%q at offset %d is of the URL-safe alphabet; use the standard one", text[stray], stray)
	default:
		cause = fmt.Sprintf("it has %.1q at offset %d", text[stray:], stray)
	}
	w.fail(w.subject, w.pointer(), "not base64: %s", cause)
}

func each(nodes []*shape.Node, inner func(*shape.Node) *shape.Node) []*shape.Node {
	all := make([]*shape.Node, len(nodes))
	for i, n := range nodes {
		if n != nil {
			all[i] = inner(n)
		}
	}
	return all
}

// inside returns the shape of an object's member, or nil if it may be anything.
func inside(n *shape.Node, name string) *shape.Node {
	if p := n.Prop(name); p != nil {
		return p.Node
	}
	return n.Elem
}

func declares(n *shape.Node, name string) bool {
	p := n.Prop(name)
	return p != nil && p.Node.Kind != shape.Never
}

type member struct {
	name  string
	value wire.Raw
}

func membersOf(object wire.Raw) []member {
	var members []member
	for name, value := range object.Members() {
		members = append(members, member{name, value})
	}
	return members
}

func find(members []member, name string) wire.Raw {
	if i := slices.IndexFunc(members, func(m member) bool { return m.name == name }); i >= 0 {
		return members[i].value
	}
	return wire.Raw{}
}

// choose returns the variant of n that a value was meant as, or nil if its
// kind or its tag fits none. n may be nil.
func choose(n *shape.Node, value wire.Raw, members []member) *shape.Node {
	if n != nil && n.Kind == shape.Nullable {
		n = n.Elem
	}
	if n == nil || n.Kinds&value.Kind() == 0 || !allows(n, value) {
		return nil
	}
	if n.Kind != shape.Union {
		return n
	}
	var best *shape.Node
	var bestFit []int
	for _, variant := range n.Variants {
		if variant.Kinds&value.Kind() == 0 || !allows(variant, value) {
			continue
		}
		if f := measure(variant, members); !f.contradicted && (best == nil || slices.Compare(f.rank(), bestFit) > 0) {
			best, bestFit = variant, f.rank()
		}
	}
	return best
}

// allows reports whether a value is among a const's or an enum's, if n is one.
func allows(n *shape.Node, value wire.Raw) bool {
	if len(n.Values) == 0 || slices.Contains(n.Values, value.String()) {
		return true
	}
	if text, ok := value.Text(); ok {
		return slices.Contains(n.Values, jsondoc.Quote(text))
	}
	return slices.ContainsFunc(n.Values, func(allowed string) bool { return wire.MustRaw(allowed).Equal(value) })
}

// A fit says how well an object's members suit a shape.
type fit struct {
	contradicted bool // a constant member has another value
	tags         int  // constant members that agree
	declared     int  // declared members that are present
	required     int  // required ones among them
	missing      int
}

func measure(n *shape.Node, members []member) (f fit) {
	for _, p := range n.Props {
		value := find(members, p.Name)
		if value.IsZero() {
			if p.Required {
				f.missing++
			}
			continue
		}
		f.declared++
		if p.Required {
			f.required++
		}
		if len(p.Node.Values) == 1 && allows(p.Node, value) {
			f.tags++
		} else if len(p.Node.Values) == 1 || p.Node.Kind == shape.Never {
			f.contradicted = true
		}
	}
	return f
}

// rank is greater for the shape that is more likely to have been meant.
func (f fit) rank() []int { return []int{f.tags, f.required, -f.missing, f.declared} }
