package catalogue

import (
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Coverage counts positions: each tool's arguments and result, and each member,
// array item and map value within them. Those of a shared definition count once.
type Coverage struct {
	Typed int
	// Open is the raw positions whose schema says nothing of their type, and Raw the others.
	Open, Raw []Position
}

// Position is a place that is left as raw JSON.
type Position struct {
	Tool, Path, Reason string
}

type surveyor struct {
	Coverage
	seen map[*shape.Node]bool
	tool string
}

func measure(tools []*Tool) Coverage {
	v := surveyor{seen: map[*shape.Node]bool{}}
	for _, t := range tools {
		v.tool = t.Name
		for _, s := range t.sides() {
			if s.node != nil {
				v.position(s.label, s.node)
			} else if s.failure != "" {
				v.Raw = append(v.Raw, Position{t.Name, s.label, s.failure})
			}
		}
	}
	return v.Coverage
}

func (v *surveyor) position(path string, n *shape.Node) {
	if n.Kind == shape.Nullable {
		n = n.Elem
	}
	var raw *shape.Node
	for _, variant := range n.Alternatives() {
		if variant.Kind == shape.Raw {
			raw = variant
		}
	}
	switch {
	case raw == nil:
		v.Typed++
	case !raw.IsAny():
		v.Raw = append(v.Raw, Position{v.tool, path, rawReason(raw)})
	default:
		v.Open = append(v.Open, Position{v.tool, path, "the schema allows any value"})
	}
	for _, variant := range n.Alternatives() {
		v.inside(path, variant)
	}
}

func rawReason(n *shape.Node) string {
	switch {
	case n.Kinds == wire.KindNull:
		return "null is its only value"
	case len(n.Values) > 0:
		return "its enum lists objects, arrays or very large numbers"
	default:
		return "the schema gives it rules, which are checked, but no type"
	}
}

func (v *surveyor) inside(path string, n *shape.Node) {
	if v.seen[n] {
		return
	}
	v.seen[n] = true
	for _, p := range n.Props {
		v.position(path+"."+p.Name, p.Node)
	}
	for _, p := range n.Patterns {
		if p.Node.Kind != shape.Never {
			v.position(path+"{"+p.Source+"}", p.Node)
		}
	}
	switch {
	case n.IsTuple() && n.Elem.Kind == shape.Never:
	case n.Kind == shape.Array:
		v.position(path+"[]", n.Elem)
	case n.IsMap():
		v.position(path+"{}", n.Elem)
	}
}
