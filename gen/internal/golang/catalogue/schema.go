package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

const (
	inputSchema  = "inputSchema"
	outputSchema = "outputSchema"
)

// readSchemas gives a tool its shapes, and decides whether it needs the
// validator. It adds to reasons why each node that is raw was left so.
func (c *Catalogue) readSchemas(t *Tool, reasons map[*shape.Node]string) {
	t.input.label, t.output.label = "arguments", "result"
	var unchecked []Warning
	for i, member := range []string{inputSchema, outputSchema} {
		s, raw, pointer := t.sides()[i], t.raw.Get(member), t.pointer+"/"+member
		if member == outputSchema && (raw.IsZero() || raw.Kind() == wire.KindNull) {
			continue
		}
		root, shapes, err := reduce(raw)
		if err == nil && member == inputSchema {
			err = c.checkRoot(t, root, shapes.Defs[0].Node)
		}
		if err != nil {
			s.failure = err.Error()
			c.warn(pointer, "tool %q has untyped %s: %s", t.Name, s.label, s.failure)
			t.Validated = true
			continue
		}
		s.node = shapes.Defs[0].Node
		why := map[*jsondoc.Value]string{}
		for _, w := range shapes.Warnings {
			at := root.At(w.Pointer)
			if w.Raw {
				why[at] = w.Message
			}
			warning := Warning{pointer + w.Pointer, fmt.Sprintf("tool %q: %s", t.Name, w.Message)}
			if isBeyondGo(at) {
				c.Warnings = append(c.Warnings, warning)
			} else {
				unchecked = append(unchecked, warning)
			}
		}
		separate(s.node)
		refine(s.node, why, reasons)
	}
	if t.Validated = (t.Validated || len(unchecked) > 0) && t.compiles(); !t.Validated {
		c.Warnings = append(c.Warnings, unchecked...)
	}
}

func reduce(raw wire.Raw) (*jsondoc.Value, *shape.Schema, error) {
	if raw.IsZero() {
		return nil, nil, errors.New("the schema is missing")
	}
	if raw.Kind() != wire.KindObject {
		return nil, nil, fmt.Errorf("expected a schema object, found %s", raw.Kind())
	}
	root, err := jsondoc.Parse(raw.Bytes())
	if err != nil {
		if _, pointed := (wire.Codec[wire.Raw]{Decode: rejectDuplicates}).FromRaw(raw); pointed != nil {
			err = pointed // a line within the schema would mislead
		}
		return nil, nil, err
	}
	load.Walk(root, dropNulls)
	if err := schemacheck.CheckSchema([]byte(root.JSON())); err != nil {
		return nil, nil, fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	doc, err := load.Resolve(root)
	if err != nil {
		return nil, nil, err
	}
	shapes, err := shape.Build(doc, shape.Options{Foreign: true})
	return root, shapes, err
}

func rejectDuplicates(d *wireimpl.Decoder) wire.Raw {
	switch d.Peek() {
	case wire.KindObject:
		var o wireimpl.Object
		for d.Member(&o) && d.Key(&o) {
			rejectDuplicates(d)
		}
	case wire.KindArray:
		for i := 0; d.Item(i); i++ {
			rejectDuplicates(d)
		}
	default:
		d.Skip()
	}
	return wire.Raw{}
}

// dropNulls removes the nulls that some serializers write for absent keywords.
func dropNulls(schema *jsondoc.Value) {
	for _, m := range schema.Members() {
		if m.Is(wire.KindNull) && slices.Contains(neverNull, m.Key()) {
			schema.Delete(m.Key())
		}
	}
}

var neverNull = []string{
	"$defs", "$ref", "$schema", "additionalProperties", "allOf", "anyOf", "definitions", "description", "enum", "examples",
	"exclusiveMaximum", "exclusiveMinimum", "format", "items", "maxItems", "maxLength", "maximum", "minItems", "minLength",
	"minimum", "oneOf", "pattern", "properties", "required", "title", "type",
}

// checkRoot refuses an input schema that does not describe an object.
func (c *Catalogue) checkRoot(t *Tool, root *jsondoc.Value, n *shape.Node) error {
	const rule = `"type" must be "object"`
	switch {
	case n.Kinds != wire.KindObject && root.Get("type").Text() == "object":
		return errors.New("the schema cannot be reduced to objects")
	case n.Kinds != wire.KindObject:
		return errors.New(rule)
	case root.Get("type").Text() != "object":
		c.warn(t.pointer+"/"+inputSchema, "tool %q: %s; it is typed as if it were", t.Name, rule)
	}
	return nil
}

// isBeyondGo reports whether a keyword is a pattern that the validator skips too.
func isBeyondGo(keyword *jsondoc.Value) bool {
	if !keyword.Is(wire.KindString) || keyword.Key() != "pattern" {
		return false
	}
	_, compiles := schemacheck.GoPattern(keyword.Text())
	return !compiles
}

// compiles reports whether the validator takes the tool's schemas as they are.
func (t *Tool) compiles() bool {
	for _, member := range []string{inputSchema, outputSchema} {
		raw := t.raw.Get(member)
		if member == outputSchema && (raw.IsZero() || raw.Kind() == wire.KindNull) {
			continue
		}
		if _, err := schemacheck.Compile(raw.Bytes(), ""); err != nil || raw.Kind() != wire.KindObject {
			return false
		}
	}
	return true
}

// refine makes a map of each inner object that declares no member, and gives
// every open position a node of its own, so that each can have its reason.
func refine(root *shape.Node, why map[*jsondoc.Value]string, reasons map[*shape.Node]string) {
	walk(root, func(n *shape.Node) {
		open := func(reason string) *shape.Node {
			values := &shape.Node{Kind: shape.Raw, Kinds: wire.KindAny, Source: n.Source}
			reasons[values] = reason
			return values
		}
		switch {
		case n.Kind == shape.Raw && !n.IsAny():
			reasons[n] = cmp.Or(why[n.Source], rawReason(n))
		case n.Kind == shape.Raw && n.Source.Parent() != nil && why[n.Source] != "" && reasons[n] == "":
			reasons[n] = why[n.Source]
		case n.Kind == shape.Array && n.Elem.IsAny() && why[n.Source] != "":
			n.Elem = open(why[n.Source])
		case n.IsOpen() && n.Source.Get("patternProperties") != nil:
			n.Elem = open(`the values of "patternProperties" are left as raw JSON`)
		case n.IsOpen() && n != root:
			n.Elem = open("")
		}
	})
}

func rawReason(n *shape.Node) string {
	switch {
	case n.Kinds == wire.KindNull:
		return "null is its only value"
	case len(n.Values) > 0:
		return "its enum lists objects or arrays"
	}
	return "it has no Go type"
}

// walk visits each node below root once, parents first. visit may replace a
// node's children.
func walk(root *shape.Node, visit func(*shape.Node)) {
	seen := map[*shape.Node]bool{}
	for queue := []*shape.Node{root}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n == nil || seen[n] {
			continue
		}
		seen[n] = true
		visit(n)
		for _, slot := range children(n) {
			queue = append(queue, *slot)
		}
	}
}

// children returns the places in n that hold other nodes.
func children(n *shape.Node) []**shape.Node {
	var slots []**shape.Node
	for _, p := range n.Props {
		slots = append(slots, &p.Node)
	}
	for i := range n.Variants {
		slots = append(slots, &n.Variants[i])
	}
	if n.Elem != nil {
		slots = append(slots, &n.Elem)
	}
	return slots
}
