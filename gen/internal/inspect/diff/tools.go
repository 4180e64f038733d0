package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// CompareTools returns the changes from one catalogue to another, in the order
// of [Compare]. Only clients can break: they send arguments, and receive results.
func CompareTools(from, to []catalogue.Entry) []Change {
	old := map[string]wire.Raw{}
	for _, t := range from {
		old[t.Name] = t.JSON
	}
	var c toolChanges
	for _, t := range to {
		if was, ok := old[t.Name]; ok {
			c.compareTool(t.Name, was, t.JSON)
		} else {
			c.report(toolAdded, senders, t.Name, "tool added")
		}
		delete(old, t.Name)
	}
	for name := range old {
		c.report(toolRemoved, senders, name, "tool removed")
	}
	slices.SortFunc(c.all, order)
	return slices.CompactFunc(c.all, func(a, b Change) bool { return order(a, b) == 0 })
}

type toolChanges struct{ all []Change }

// report notes a change at a location where clients have a role.
func (c *toolChanges) report(rule *Rule, clients role, location, detail string) {
	change := Change{Rule: rule, Location: location, Position: location, Detail: detail, Methods: []string{"tools/call"}}
	if rule.breaks&clients != 0 {
		change.Breaks = []string{"clients"}
	}
	c.all = append(c.all, change)
}

func (c *toolChanges) compareTool(name string, from, to wire.Raw) {
	old, current := toolMembers(from), toolMembers(to)
	anyObject := wire.MustRaw(`{"type":"object"}`)
	c.compareSchemas(name+" arguments", senders, cmp.Or(old["inputSchema"], anyObject), cmp.Or(current["inputSchema"], anyObject))
	switch was, is := old["outputSchema"], current["outputSchema"]; {
	case !was.IsZero() && !is.IsZero():
		c.compareSchemas(name+" result", receivers, was, is)
	case !was.IsZero():
		c.report(outputSchemaRemoved, receivers, name+" result", "output schema removed")
	case !is.IsZero():
		c.report(outputSchemaAdded, receivers, name+" result", "output schema added")
	}
	for _, member := range unionOfKeys(old, current) {
		if was, is := old[member].Canonical().String(), current[member].Canonical().String(); was != is && member != "inputSchema" && member != "outputSchema" {
			rule := annotationRule(member)
			if member == "execution.taskSupport" && is != `"optional"` && cmp.Or(was, `"forbidden"`) != cmp.Or(is, `"forbidden"`) {
				rule = taskSupportNarrowed
			}
			c.report(rule, senders, name, describeAnnotation(member, was, is))
		}
	}
}

// toolMembers returns the members of a tool that are not null, with those of
// "annotations" and "execution" under names such as "annotations.title".
func toolMembers(tool wire.Raw) map[string]wire.Raw {
	members := map[string]wire.Raw{}
	set := func(name string, value wire.Raw) {
		if value.Kind() != wire.KindNull {
			members[name] = value
		}
	}
	for name, value := range tool.Members() {
		if name != "annotations" && name != "execution" || value.Kind() != wire.KindObject {
			set(name, value)
			continue
		}
		for inner, value := range value.Members() {
			set(name+"."+inner, value)
		}
	}
	return members
}

func (c *toolChanges) compareSchemas(location string, clients role, from, to wire.Raw) {
	if from.String() == to.String() {
		return
	}
	err := c.compareReadable(location, clients, from, to)
	if err != nil && !from.Equal(to) {
		c.report(notComparable, clients, location, "the schema has changed, and cannot be compared: "+err.Error())
	}
}

func (c *toolChanges) compareReadable(location string, clients role, from, to wire.Raw) error {
	oldDoc, old, err := readToolSchema(from, clients == senders)
	if err != nil {
		return fmt.Errorf("the old one: %w", err)
	}
	currentDoc, current, err := readToolSchema(to, clients == senders)
	if err != nil {
		return fmt.Errorf("the new one: %w", err)
	}
	d := newToolDiffer(&prover{roots: [2]*shape.Node{old, current}, verdicts: map[[2]*shape.Node]role{}})
	d.visit(d.root("", "", 0), old, current)
	d.drain()
	d.compareAnnotations(oldDoc, currentDoc)
	if d.steps > maxSteps {
		return errTooManySteps
	}
	for _, f := range d.findings {
		c.report(f.rule, clients, location+f.at.position(), f.detail)
	}
	return nil
}

// readToolSchema reads a schema as the standard does, and keeps every format,
// which servers and clients often enforce.
func readToolSchema(raw wire.Raw, arguments bool) (*load.Document, *shape.Node, error) {
	root, err := catalogue.ParseSchema(raw)
	if err == nil {
		err = load.Check(root)
	}
	if err != nil {
		return nil, nil, err
	}
	doc, err := load.Resolve(root)
	if err != nil {
		return nil, nil, err
	}
	options := shape.Options{Foreign: true, Literal: true, Arguments: arguments}
	load.Walk(root, func(s *jsondoc.Value) {
		if format := s.Get("format").Text(); format != "" && !slices.Contains(options.Formats, format) {
			options.Formats = append(options.Formats, format)
		}
		sortKeywords(s)
	})
	shapes, err := shape.Build(doc, options)
	if err != nil {
		return nil, nil, err
	}
	return doc, shapes.Defs[0].Node, nil
}

// sortKeywords puts in order what has none in a schema, since the rules that no
// shape expresses are compared as they are written.
func sortKeywords(schema *jsondoc.Value) {
	for _, object := range []*jsondoc.Value{schema, schema.Get("properties")} {
		slices.SortFunc(object.Members(), func(a, b *jsondoc.Value) int { return strings.Compare(a.Key(), b.Key()) })
	}
	for _, keyword := range []string{"required", "type", "enum"} {
		slices.SortFunc(schema.Get(keyword).Items(), func(a, b *jsondoc.Value) int { return strings.Compare(a.Text(), b.Text()) })
	}
}
