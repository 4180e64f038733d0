package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/internal/variant"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A walker goes through a value beside its shape, and beside the shapes that
// the other revisions have at the same position. Those are nil in a first walk,
// which is all that a usual message needs.
type walker struct {
	*Validator
	subject    subject
	fault      *checker.Error // what the schema found, or nil
	hint       string         // to add to the fault
	undeclared bool           // a member was met that may belong to another revision
}

// A step leads to a member or, if it has no name, to an item.
type step struct {
	name  string
	index int // negative for a member
}

func (w *walker) pointer() (pointer string) {
	for _, s := range w.path {
		if s.index < 0 {
			pointer = jsonptr.Append(pointer, s.name)
		} else {
			pointer = jsonptr.AppendIndex(pointer, s.index)
		}
	}
	return pointer
}

func (w *walker) walk(value raw, n *shape.Node, others []*shape.Node) {
	if n.Kind == shape.Raw || n.Kind < shape.Array && !n.Base64 && w.fault == nil {
		return
	}
	if value.kind() == wire.KindObject && w.belongsToTool(n) {
		return
	}
	held := len(w.members)
	members := w.membersOf(value)
	own := choose(n, value, members)
	chosen := each(others, func(other *shape.Node) *shape.Node { return choose(other, value, members) })
	switch {
	case own == nil:
		w.explain(chosen)
	case own.Base64:
		w.checkBase64(value)
	case own.Kind == shape.Array && own.Elem != nil:
		inner := each(chosen, func(n *shape.Node) *shape.Node { return n.Elem })
		for i, item := range w.index.Items(string(value)) {
			w.descend(step{index: i}, raw(item.Text), own.Elem, inner)
		}
	case own.Kind == shape.Object:
		w.walkObject(members, own, chosen)
	}
	w.members = w.members[:held]
}

// belongsToTool reports whether the members of the object at hand, whose shape is n,
// are a tool's to name. No revision has anything to say of them.
func (w *walker) belongsToTool(n *shape.Node) bool {
	if n.Kind != shape.Object || len(n.Props) > 0 || n.Elem != nil || len(w.path) == 0 {
		return false
	}
	name := w.path[len(w.path)-1].name
	return name == "arguments" || name == "structuredContent"
}

func (w *walker) descend(s step, value raw, n *shape.Node, others []*shape.Node) {
	w.path = append(w.path, s)
	w.walk(value, n, others)
	w.path = w.path[:len(w.path)-1]
}

func (w *walker) walkObject(members []member, n *shape.Node, others []*shape.Node) {
	for _, m := range members {
		if own := inside(n, m.name); own != nil {
			w.descend(step{m.name, -1}, m.value, own, each(others, func(n *shape.Node) *shape.Node { return inside(n, m.name) }))
			continue
		}
		w.undeclared = w.undeclared || w.declaredAnywhere(m.name)
		if in := w.revisions(others, func(n *shape.Node) bool { return declares(n, m.name) }); in != "" {
			w.warn(w.subject, jsonptr.Append(w.pointer(), m.name), "not a member in revision %s; it belongs to %s", w.revision.Name, in)
		}
	}
	for _, p := range n.Props {
		if p.Written && find(members, p.Name) == "" {
			w.warn(w.subject, jsonptr.Append(w.pointer(), p.Name), "a sender must write this member; a reader takes it as %s", p.Default)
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
			names = append(names, w.allRevisions()[i].Name)
		}
	}
	return and(names)
}

func (w *walker) checkBase64(value raw) {
	text, _ := value.text()
	if scan.IsBase64(text) {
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
	if nodes == nil {
		return nil
	}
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

// choose returns the variant of n that a value was meant as, or nil if its
// kind or its tag fits none. n may be nil.
func choose(n *shape.Node, value raw, members []member) *shape.Node {
	if n != nil && n.Kind == shape.Nullable {
		n = n.Elem
	}
	if n == nil || n.Kinds&value.kind() == 0 || !allows(n, value) {
		return nil
	}
	if n.Kind != shape.Union {
		return n
	}
	var best *shape.Node
	var bestFit variant.Fit
	for _, option := range n.Variants {
		if option.Kinds&value.kind() == 0 || !allows(option, value) {
			continue
		}
		if f := measure(option, members); f.Contradicted+f.Forbidden == 0 && (best == nil || variant.Compare(f, bestFit) < 0) {
			best, bestFit = option, f
		}
	}
	return best
}

// allows reports whether a value is among a const's or an enum's, if n is one.
func allows(n *shape.Node, value raw) bool {
	if len(n.Values) == 0 || slices.Contains(n.Values, string(value)) {
		return true
	}
	if text, ok := value.text(); ok {
		return slices.ContainsFunc(n.Values, func(allowed string) bool { return allowed[0] == '"' && jsontext.Unquote(allowed) == text })
	}
	return slices.ContainsFunc(n.Values, func(allowed string) bool { return wire.MustRaw(allowed).Equal(wire.MustRaw(string(value))) })
}

// measure says how well an object's members suit a shape.
func measure(n *shape.Node, members []member) (f variant.Fit) {
	for _, p := range n.Props {
		value := find(members, p.Name)
		if p.Required {
			if f.Required++; value == "" {
				f.Missing++
			}
		}
		if value == "" {
			continue
		}
		switch f.Present++; {
		case p.Node.Kind == shape.Never:
			f.Forbidden++
		case len(p.Node.Values) != 1:
		case allows(p.Node, value):
			f.Matched++
		default:
			f.Contradicted++
		}
	}
	return f
}

// met counts the required members that are present.
func met(f variant.Fit) int { return f.Required - f.Missing }
