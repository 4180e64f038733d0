package diff

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// compareDefinitions compares a schema's own value, and then the definitions
// that no position pairs, by their names.
func (d *differ) compareDefinitions(fromRoot, toRoot shape.Def) {
	if fromRoot.Node == nil || toRoot.Node == nil {
		fromRoot, toRoot = shape.Def{}, shape.Def{}
	} else {
		d.visit(d.root(toRoot.Name, toRoot.Name, 0), fromRoot.Node, toRoot.Node)
		d.drain()
	}
	fromLoose, toLoose := d.loose(d.from, fromRoot), d.loose(d.to, toRoot)
	old, current := byName(d.from.Schema), byName(d.to.Schema)
	uses := d.uses(d.to)
	var added, removed []shape.Def
	for _, to := range d.to.Schema.Defs {
		from, ok := old[to.Name]
		use := uses[to.Node]
		// A type that kept none of its positions has moved, as capabilities did when the handshake went.
		moved := use.sentBy != 0 && !d.paired[from] && !d.paired[to.Node]
		if ok && (moved || fromLoose[to.Name] || toLoose[to.Name]) {
			d.visit(d.root(to.Name, to.Name, use.sentBy, use.methods...), from, to.Node)
		} else if toLoose[to.Name] {
			added = append(added, to)
		}
	}
	for _, from := range d.from.Schema.Defs {
		if fromLoose[from.Name] && current[from.Name] == nil {
			removed = append(removed, from)
		}
	}
	d.drain()
	d.reportUnpaired(removed, added)
}

// reportUnpaired reports the definitions that were not merely renamed, named or inlined.
func (d *differ) reportUnpaired(removed, added []shape.Def) {
	renamed := map[*shape.Node]bool{}
	bySignature := map[string][]*shape.Node{}
	for _, to := range added {
		signature := shape.Signature(to.Node)
		bySignature[signature] = append(bySignature[signature], to.Node)
	}
	for _, from := range removed {
		for _, to := range bySignature[shape.Signature(from.Node)] {
			if d.steps++; d.steps <= maxSteps && shape.Equal(from.Node, to) {
				renamed[from.Node], renamed[to] = true, true
			}
		}
		if !renamed[from.Node] && !d.paired[from.Node] {
			d.report(typeRemoved, d.root(from.Name, from.Name, 0), "type removed")
		}
	}
	for _, to := range added {
		if !renamed[to.Node] && !d.paired[to.Node] {
			d.report(typeAdded, d.root(to.Name, to.Name, 0), "type added")
		}
	}
}

func byName(s *shape.Schema) map[string]*shape.Node {
	nodes := map[string]*shape.Node{}
	for _, def := range s.Defs {
		nodes[def.Name] = def.Node
	}
	return nodes
}

// loose returns the names of the definitions that no message leads to, nor root.
func (d *differ) loose(t *exchange.Table, root shape.Def) map[string]bool {
	stack := []*shape.Node{root.Node, t.Envelope}
	for _, m := range t.Methods {
		stack = append(stack, m.Message.Node, m.Result.Node)
		for _, r := range m.Others {
			stack = append(stack, r.Node)
		}
	}
	for _, e := range t.Errors {
		stack = append(stack, e.Node)
	}
	if t.Envelope != nil {
		for _, v := range t.Envelope.Variants {
			if def, ok := definitionOf(t.Schema, v); ok {
				stack = append(stack, def.Node)
			}
		}
	}
	reached := reach(stack...)
	p := d.options.Protocol
	unions := slices.Concat(p.FromClient, p.FromServer, p.Embedded)
	loose := map[string]bool{}
	for _, def := range t.Schema.Defs {
		abstract := len(t.Methods) > 0 && slices.Contains(unions, def.Name) || t.Envelope != nil && d.options.Abstract(def.Name)
		loose[def.Name] = !reached[def.Node] && !abstract && !isFlattened(def.Node, reached)
	}
	return loose
}

// isFlattened reports whether n is a union whose variants are all on the wire,
// as those of a union that is nested in another are.
func isFlattened(n *shape.Node, reached map[*shape.Node]bool) bool {
	return n.Kind == shape.Union && !slices.ContainsFunc(n.Variants, func(v *shape.Node) bool { return !reached[v] })
}

// reach returns the shapes at and below some, which may be nil.
func reach(stack ...*shape.Node) map[*shape.Node]bool {
	reached := map[*shape.Node]bool{}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; n == nil || reached[n] {
			continue
		}
		reached[n] = true
		stack = append(append(stack, n.Elem, n.Keys), n.Variants...)
		for _, p := range n.Props {
			stack = append(stack, p.Node)
		}
	}
	return reached
}

// A use says who sends a shape, and in which methods.
type use struct {
	sentBy  wire.Direction
	methods []string
}

// uses returns the use of each shape in a method's params or own result.
func (d *differ) uses(t *exchange.Table) map[*shape.Node]use {
	uses := map[*shape.Node]use{}
	add := func(m *exchange.Method, root *shape.Node, sentBy wire.Direction) {
		for n := range reach(root) {
			d.steps++
			uses[n] = use{uses[n].sentBy | sentBy, append(uses[n].methods, m.Name)}
		}
	}
	for _, m := range t.Methods {
		if d.steps > maxSteps {
			break
		}
		if m.Params != nil {
			add(m, m.Params.Node, m.Direction)
		}
		add(m, m.Result.Node, reverse(m.Direction))
	}
	return uses
}
