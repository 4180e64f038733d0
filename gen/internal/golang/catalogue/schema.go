package catalogue

import (
	"errors"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

const (
	inputSchema  = "inputSchema"
	outputSchema = "outputSchema"
)

// readSchemas gives a tool its shapes.
func (t *Tool) readSchemas(opts shape.Options) {
	t.input.label, t.output.label = "arguments", "result"
	for i, member := range []string{inputSchema, outputSchema} {
		s, raw, pointer := t.sides()[i], t.raw.Get(member), t.pointer+"/"+member
		if member == outputSchema && (raw.IsZero() || raw.Kind() == wire.KindNull) {
			continue
		}
		opts.Arguments = member == inputSchema
		root, node, err := reduce(raw, opts)
		if err == nil && member == inputSchema {
			err = t.checkRoot(root, node)
		}
		if err != nil {
			s.failure = err.Error()
			t.warn(pointer, "tool %q has untyped %s: %s", t.Name, s.label, s.failure)
			t.Validated = true
			continue
		}
		s.node, s.title = node, root.Get("title").Text()
		if len(opts.Formats) > 0 {
			t.formats = append(t.formats, load.Formats(root)...)
		}
		separate(s.node)
		refine(s.node)
	}
	t.Validated = t.Validated && t.compiles()
}

func reduce(raw wire.Raw, opts shape.Options) (*jsondoc.Value, *shape.Node, error) {
	root, err := ParseSchema(raw)
	if err != nil {
		return nil, nil, err
	}
	if err := load.Check(root); err != nil {
		return nil, nil, err
	}
	doc, err := load.Resolve(root)
	if err != nil {
		return nil, nil, err
	}
	shapes, err := shape.Build(doc, opts)
	if err != nil {
		return nil, nil, err
	}
	// What the checker would refuse at the first call is better known now, and of this tool alone.
	node, checked := shapes.Defs[0].Node, false
	if shape.Walk(node, func(n *shape.Node) { checked = checked || n.Check != nil }); checked {
		_, err = checker.Compile(string(doc.JSON()), checker.Options{})
	}
	return root, node, err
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
func (t *Tool) checkRoot(root *jsondoc.Value, n *shape.Node) error {
	const rule = `"type" must be "object"`
	switch {
	case n.Kinds != wire.KindObject && root.Get("type").Text() == "object":
		return errors.New("no object fits the schema")
	case n.Kinds != wire.KindObject:
		return errors.New(rule)
	case root.Get("type").Text() != "object":
		t.warn(t.pointer+"/"+inputSchema, "tool %q: %s; it is typed as if it were", t.Name, rule)
	}
	return nil
}

// compiles reports whether the checker takes the tool's schemas as they are.
func (t *Tool) compiles() bool {
	for _, member := range []string{inputSchema, outputSchema} {
		raw := t.raw.Get(member)
		if member == outputSchema && (raw.IsZero() || raw.Kind() == wire.KindNull) {
			continue
		}
		if _, err := checker.Compile(raw.String(), checker.Options{}); err != nil || raw.Kind() != wire.KindObject {
			return false
		}
	}
	return true
}

// refine makes a map of each inner object that declares no member. It also lets
// go of the schema's document, which takes more memory than its shapes.
func refine(root *shape.Node) {
	shape.Walk(root, func(n *shape.Node) {
		if n.IsOpen() && n != root {
			n.Elem = &shape.Node{Kind: shape.Raw, Kinds: wire.KindAny}
		}
		if n.Source = nil; n.Keys != nil {
			n.Keys.Source = nil
		}
	})
}
