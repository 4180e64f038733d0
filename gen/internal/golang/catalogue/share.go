package catalogue

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

// A definition is a named shape, which any number of tools may repeat.
type definition struct {
	name  string // as the schemas spell it
	node  *shape.Node
	users []user
}

type user struct {
	tool *Tool
	side *side
}

// maxCopies bounds separate, which could otherwise square a schema's size.
const maxCopies = 50_000

// separate gives the root and each definition inline shapes of their own. Where
// allOf or a $ref lets two of them hold the same one, its Go name would depend
// on which of the two some other tool uses.
func separate(root *shape.Node) {
	var owners []*shape.Node
	isOwner := func(n *shape.Node) bool { return n == root || n.Name != "" }
	shape.Walk(root, func(n *shape.Node) {
		if isOwner(n) {
			owners = append(owners, n)
		}
	})
	owned, copies := map[*shape.Node]bool{}, 0
	for _, owner := range owners {
		mine := map[*shape.Node]*shape.Node{}
		for queue := owner.Children(); len(queue) > 0; queue = queue[1:] {
			n := *queue[0]
			if isOwner(n) {
				continue
			}
			if mine[n] == nil {
				if mine[n] = n; owned[n] {
					if copies += 1 + len(n.Props); copies > maxCopies {
						return
					}
					mine[n] = shallowCopy(n)
				}
				owned[mine[n]] = true
				queue = append(queue, mine[n].Children()...)
			}
			*queue[0] = mine[n]
		}
	}
}

func shallowCopy(n *shape.Node) *shape.Node {
	c := *n
	c.Props, c.Patterns, c.Variants = nil, nil, slices.Clone(n.Variants)
	for _, p := range n.Props {
		c.Props = append(c.Props, new(*p))
	}
	for _, p := range n.Patterns {
		c.Patterns = append(c.Patterns, new(*p))
	}
	return &c
}

// share makes one node of the definitions that have the same name and shape.
// The most widely used come first, to have the first choice of Go names.
func share(tools []*Tool) []*definition {
	var all []*definition
	var comparer shape.Comparer
	alike := map[string][]*definition{}
	nameModels(tools, &comparer)
	for _, t := range tools {
		for _, s := range t.sides() {
			var nodes []*shape.Node
			shared, outlines := map[*shape.Node]*shape.Node{}, map[*shape.Node]string{}
			shape.Walk(s.node, func(n *shape.Node) {
				nodes = append(nodes, n)
				if n.Name == "" {
					return
				}
				key := outline(n, outlines)
				i := slices.IndexFunc(alike[key], func(d *definition) bool { return comparer.Equal(d.node, n) })
				if i < 0 {
					i = len(alike[key])
					alike[key] = append(alike[key], &definition{name: n.Name, node: n})
					all = append(all, alike[key][i])
				}
				d := alike[key][i]
				if len(d.users) == 0 || d.users[len(d.users)-1].side != s {
					d.users = append(d.users, user{t, s})
				}
				shared[n] = d.node
			})
			for _, n := range nodes {
				for _, slot := range n.Children() {
					*slot = cmp.Or(shared[*slot], *slot)
				}
			}
			s.node = cmp.Or(shared[s.node], s.node)
		}
	}
	slices.SortStableFunc(all, func(a, b *definition) int { return len(b.users) - len(a.users) })
	return all
}

// nameModels makes a definition of each root that is the same model as a
// definition or another root: its title is that one's name, and its shape is equal.
func nameModels(tools []*Tool, comparer *shape.Comparer) {
	// The title takes the place of a root's name, so that outlines agree.
	key := func(name string, n *shape.Node) string {
		named := *n
		named.Name = name
		return outline(&named, map[*shape.Node]string{})
	}
	titles := map[string]bool{}
	var roots []*side
	for _, t := range tools {
		for _, s := range t.sides() {
			if s.node != nil && s.node.Name == "" && s.title != "" && len(s.node.Props) > 0 {
				titles[s.title], roots = true, append(roots, s)
			}
		}
	}
	models := map[string][]*shape.Node{}
	for _, t := range tools {
		for _, s := range t.sides() {
			shape.Walk(s.node, func(n *shape.Node) {
				if titles[n.Name] {
					k := key(n.Name, n)
					models[k] = append(models[k], n)
				}
			})
		}
	}
	keys := make([]string, len(roots))
	for i, s := range roots {
		keys[i] = key(s.title, s.node)
		models[keys[i]] = append(models[keys[i]], s.node)
	}
	for i, s := range roots {
		if slices.ContainsFunc(models[keys[i]], func(n *shape.Node) bool { return n != s.node && comparer.Equal(n, s.node) }) {
			s.node.Name = s.title
		}
	}
}

// outline is a key that equal definitions share, and that few others do. It
// goes no further than the names of other definitions.
func outline(n *shape.Node, known map[*shape.Node]string) string {
	if key, ok := known[n]; ok {
		return key
	}
	known[n] = "" // for a cycle
	var parts []string
	add := func(label string, m *shape.Node) {
		if m.Name == "" {
			label += outline(m, known)
		}
		parts = append(parts, label+m.Name)
	}
	for _, p := range n.Props {
		add(p.Name+":", p.Node)
	}
	for _, p := range n.Patterns {
		add(p.Source+"~", p.Node)
	}
	for _, v := range n.Variants {
		add("|", v)
	}
	if n.Elem != nil {
		add("*", n.Elem)
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Append(nil, n.Name, n.Kind, n.Values, n.Rules, parts))
	known[n] = string(sum[:])
	return known[n]
}
