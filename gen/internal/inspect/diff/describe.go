package diff

import (
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// describe names a shape in a few words.
func (d *differ) describe(n *shape.Node) string { return d.words(n, true, 0) }

// describeKind is describe for a change of JSON type, about which a name says nothing.
func (d *differ) describeKind(n *shape.Node) string { return d.words(n, false, 0) }

func (d *differ) words(n *shape.Node, named bool, depth int) string {
	const deepest = 2 // shapes may be recursive
	switch {
	case d.labels[n] != "":
		return d.labels[n]
	case named && n.Name != "":
		return n.Name
	case len(n.Values) > 0:
		return list(n.Values)
	case n.Kind == shape.Raw && n.Kinds != wire.KindAny:
		return n.Kinds.String()
	case depth > deepest:
	case n.Kind == shape.Array && !n.Elem.IsAny():
		return "an array of " + strings.TrimPrefix(strings.TrimPrefix(d.words(n.Elem, true, depth+1), "an "), "a ")
	case n.Kind == shape.Union || n.Kind == shape.Nullable:
		var all []string
		for _, v := range variants(n) {
			all = append(all, d.words(v, true, depth+1))
		}
		return list(all)
	}
	return n.Kind.String()
}

// describeVariant also says how an object is told from the other variants.
func (d *differ) describeVariant(n *shape.Node) string {
	text := d.describe(n)
	if tags := tags(n); tags != "" {
		return text + " (" + tags + ")"
	}
	if n.Name == "" && n.Kind == shape.Object {
		return text + " " + shape.Signature(n)
	}
	return text
}

// list spells alternatives, as in "a, b or c".
func list(all []string) string {
	const most = 8
	last := len(all) - 1
	switch {
	case last == 0:
		return all[0]
	case last >= most:
		return fmt.Sprintf("%s or %d others", strings.Join(all[:most-1], ", "), len(all)-most+1)
	}
	return strings.Join(all[:last], ", ") + " or " + all[last]
}
