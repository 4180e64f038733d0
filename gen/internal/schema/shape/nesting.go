package shape

import "slices"

// maxRereads is how many checks may lie inside one another. Each reads all the
// text of its value, so that is how often a byte is read again.
const maxRereads = 4

// boundRereads keeps the cost of checks linear in a value's size. Where they
// could nest more deeply than maxRereads, as in a recursive shape, a check is
// widened to the node's whole schema, and those inside it need not run.
func (b *builder) boundRereads() {
	if !slices.ContainsFunc(b.all, func(n *Node) bool { return n.Check != nil }) {
		return
	}
	w := nesting{builder: b, order: map[*Node]int{}, depth: map[*Node]int{}}
	for _, n := range b.all {
		w.visit(n)
	}
}

// nesting finds the strongly connected components of the shapes, by Tarjan's algorithm.
type nesting struct {
	*builder
	order map[*Node]int // when each node was first seen
	depth map[*Node]int // how many checks nest at and below a node whose component is complete
	stack []*Node
}

// visit returns the earliest open node that n reaches, by its order.
func (w *nesting) visit(n *Node) int {
	if _, complete := w.depth[n]; complete {
		return len(w.order) + 1
	}
	if w.order[n] != 0 {
		return w.order[n]
	}
	w.order[n] = len(w.order) + 1
	earliest, start := w.order[n], len(w.stack)
	w.stack = append(w.stack, n)
	for _, slot := range n.Children() {
		earliest = min(earliest, w.visit(*slot))
	}
	if earliest == w.order[n] {
		w.complete(w.stack[start:])
		w.stack = w.stack[:start]
	}
	return earliest
}

func (w *nesting) complete(component []*Node) {
	below, cyclic, checked := 0, false, false
	for _, n := range component {
		checked = checked || n.Check != nil
		for _, slot := range n.Children() {
			depth, outside := w.depth[*slot]
			below, cyclic = max(below, depth), cyclic || !outside
		}
	}
	widen := cyclic || below >= maxRereads
	if checked && widen {
		below = 1
	} else if checked {
		below++
	}
	for _, n := range component {
		if w.depth[n] = below; widen && n.Check != nil {
			n.Whole = w.whole(w.origins[n])
		}
	}
}
