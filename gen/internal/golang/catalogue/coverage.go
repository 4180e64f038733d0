package catalogue

import "github.com/mcpgen/mcpgen/gen/internal/schema/shape"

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
	reasons map[*shape.Node]string
	seen    map[*shape.Node]bool
	tool    string
}

func measure(tools []*Tool, reasons map[*shape.Node]string) Coverage {
	v := surveyor{reasons: reasons, seen: map[*shape.Node]bool{}}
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
	case v.reasons[raw] != "":
		v.Raw = append(v.Raw, Position{v.tool, path, v.reasons[raw]})
	default:
		v.Open = append(v.Open, Position{v.tool, path, "the schema allows any value"})
	}
	for _, variant := range n.Alternatives() {
		v.inside(path, variant)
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
	switch {
	case n.Kind == shape.Array:
		v.position(path+"[]", n.Elem)
	case n.IsMap():
		v.position(path+"{}", n.Elem)
	}
}
