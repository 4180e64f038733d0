package shape

import (
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

// fillArray gives an array its items: the first few each their own, if it is a
// tuple, and then the rest.
func (b *builder) fillArray(n *Node, own []part) {
	var rest []*jsondoc.Value
	length := 0
	for _, p := range own {
		rest = append(rest, p.schema.Get("items"))
		length = max(length, len(p.schema.Get("prefixItems").Items()))
	}
	least, most := n.count("minItems", 0, slices.Max), n.count("maxItems", length+1, slices.Min)
	n.Elem = b.node(rest...)
	for i := range min(length, most) {
		item := &Prop{Name: strconv.Itoa(i), Required: i < least}
		schemas := slices.Clone(rest)
		for j, p := range own {
			if prefix := p.schema.Get("prefixItems").Items(); i < len(prefix) {
				schemas[j] = prefix[i]
				item.Title, item.Description = prefix[i].Get("title").Text(), prefix[i].Get("description").Text()
			}
		}
		if item.Node = b.node(schemas...); item.Node.Kind == Never {
			n.Elem = item.Node
			return
		}
		n.Props = append(n.Props, item)
	}
	if length > 0 && most <= length {
		n.Elem = b.newNode(Never, 0, own)
	}
}

// count returns the strictest of a keyword's arguments among the rules, and otherwise.
func (n *Node) count(keyword string, otherwise int, strictest func([]int) int) int {
	counts := []int{otherwise}
	for _, r := range n.Rules {
		if count, err := strconv.Atoi(r.Arg); r.Keyword == keyword && err == nil {
			counts = append(counts, count)
		}
	}
	return strictest(counts)
}
