package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func (d *differ) compareMethods() {
	for _, to := range d.to.Methods {
		if from := d.from.Method(to.Name); from != nil {
			d.compareMethod(from, to)
		} else {
			d.report(methodAdded, d.methodRoot(to, to.Direction), "method added: %s", describeMethod(to))
		}
	}
	for _, from := range d.from.Methods {
		if d.to.Method(from.Name) == nil {
			d.report(methodRemoved, d.methodRoot(from, from.Direction), "method removed: %s", describeMethod(from))
		}
	}
}

func (d *differ) methodRoot(m *exchange.Method, sentBy wire.Direction) place {
	return d.root(m.Name, m.Name, sentBy, m.Name)
}

func (d *differ) compareMethod(from, to *exchange.Method) {
	if gained := to.Direction &^ from.Direction; gained != 0 {
		d.report(senderAdded, d.methodRoot(to, gained), "now also sent by %s", describeSenders(gained))
	}
	if lost := from.Direction &^ to.Direction; lost != 0 {
		d.report(senderRemoved, d.methodRoot(to, lost), "no longer sent by %s", describeSenders(lost))
	}
	sentBy := cmp.Or(from.Direction&to.Direction, eitherWay)
	if delivery(from) != delivery(to) {
		d.report(deliveryChanged, d.methodRoot(to, sentBy), "was %s, is now %s", delivery(from), delivery(to))
	}
	// The envelope is compared once, since only some revisions repeat it in each message.
	envelope := []string{"jsonrpc", "id", "method"}
	d.compareMembers(d.root(to.Name+" ", to.Message.Name, sentBy, to.Name), without(from.Message.Node, envelope), without(to.Message.Node, envelope))

	result := func(location string) place { return d.root(to.Name+" .result", location, reverse(sentBy), to.Name) }
	if from.Result.Node != nil && to.Result.Node != nil {
		d.visit(result(to.Result.Name), from.Result.Node, to.Result.Node)
	}
	for _, r := range to.Others {
		switch old, ok := from.Other(r.Name); {
		case ok:
			d.visit(result(r.Name), old.Node, r.Node)
		case r.AskedBy != "":
			d.report(optInResultAdded, result(to.Name), "may now be answered with %s, if params has %q", r.Name, r.AskedBy)
		default:
			d.report(resultAdded, result(to.Name), "may now be answered with %s", r.Name)
		}
	}
	for _, r := range from.Others {
		if _, ok := to.Other(r.Name); !ok {
			d.report(resultRemoved, result(to.Name), "is no longer answered with %s", r.Name)
		}
	}
}

func delivery(m *exchange.Method) string {
	switch {
	case m.Notification:
		return "a notification"
	case m.Embedded:
		return "a request inside a result"
	}
	return "a request"
}

func describeSenders(sentBy wire.Direction) string {
	return strings.Join(parties(senders, sentBy), " and ")
}

func describeMethod(m *exchange.Method) string {
	text := m.Message.Name + ", sent by " + describeSenders(m.Direction)
	if m.Result.Node != nil {
		text += " and answered with " + m.Result.Name
	}
	return text
}

// without returns a copy of an object that lacks some members.
func without(n *shape.Node, names []string) *shape.Node {
	c := *n
	c.Props = slices.DeleteFunc(slices.Clone(n.Props), func(p *shape.Prop) bool { return slices.Contains(names, p.Name) })
	return &c
}

func (d *differ) compareEnvelopes() {
	if d.from.Envelope != nil && d.to.Envelope != nil {
		name := d.options.Protocol.Envelope
		d.visit(d.root(name, name, eitherWay), d.hollow(d.from.Schema, d.from.Envelope, 0), d.hollow(d.to.Schema, d.to.Envelope, 0))
	}
}

// hollow returns a copy of an envelope that says nothing of what is inside
// params and results, which is for each method to say.
func (d *differ) hollow(s *shape.Schema, n *shape.Node, depth int) *shape.Node {
	const deepest = 3 // a message, in a union, in a batch, in the envelope
	if depth > deepest {
		return n
	}
	c := *n
	c.Variants, c.Props = nil, nil
	for _, v := range n.Variants {
		c.Variants = append(c.Variants, d.hollow(s, v, depth+1))
	}
	for _, p := range n.Props {
		if (p.Name == "params" || p.Name == "result") && p.Node.Kind == shape.Object {
			p = &shape.Prop{Name: p.Name, Required: p.Required, Node: &shape.Node{Kind: shape.Object, Kinds: wire.KindObject}}
		}
		c.Props = append(c.Props, p)
	}
	if n.Kind == shape.Array {
		c.Elem = d.hollow(s, n.Elem, depth+1)
		d.labels[&c] = "a batch of " + d.describe(n.Elem)
		if def, ok := definitionOf(s, n); ok {
			d.labels[&c] = def.Name + " (" + d.labels[&c] + ")"
		}
	}
	return &c
}

// definitionOf finds the definition that n spells out again.
func definitionOf(s *shape.Schema, n *shape.Node) (shape.Def, bool) {
	if i := slices.IndexFunc(s.Defs, func(def shape.Def) bool { return shape.Equal(def.Node, n) }); i >= 0 {
		return s.Defs[i], true
	}
	return shape.Def{}, false
}

// compareErrors pairs errors by their code. Every error that a schema defines is one that servers send.
func (d *differ) compareErrors() {
	root := func(e exchange.Error) place { return d.root("error "+e.Code, e.Name, wire.ServerToClient) }
	for _, to := range d.to.Errors {
		from, ok := d.from.Error(to.Code)
		if at := root(to); !ok {
			d.report(errorAdded, at, "error code %s defined", to.Code)
		} else if to.Whole {
			d.visit(at.step(".error"), from.Body(), to.Body())
		} else {
			d.visit(at, from.Body(), to.Body())
		}
	}
	for _, from := range d.from.Errors {
		if _, ok := d.to.Error(from.Code); !ok {
			d.report(errorRemoved, root(from), "error code %s no longer defined", from.Code)
		}
	}
}
