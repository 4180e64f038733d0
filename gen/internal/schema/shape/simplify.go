package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// simplify gives finished shapes their one spelling.
func (b *builder) simplify() {
	for _, n := range b.all {
		if spellsOutAny(n) {
			n.Kind, n.Elem = Raw, nil
		}
	}
	for _, n := range b.all {
		if n.Kind != Object || n.Elem == nil {
			continue
		}
		if n.Closed = n.Elem.Kind == Never; n.Closed || n.Elem.IsAny() {
			n.Elem = nil
		}
	}
}

// spellsOutAny recognises "any JSON value" written as a recursive union.
func spellsOutAny(n *Node) bool {
	if n.Kind != Nullable || n.Kinds != wire.KindAny {
		return false
	}
	return !slices.ContainsFunc(n.Elem.Alternatives(), func(v *Node) bool {
		return !v.Plain() || v.Kind == Integer || v.HasParts() || v.Elem != nil && v.Elem != n && !v.Elem.IsAny()
	}) && len(n.Elem.Variants) == len(groups)-1
}
