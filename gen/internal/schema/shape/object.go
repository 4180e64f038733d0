package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// onlyRequires reports whether each branch of an anyOf or oneOf does no more
// than require members. That is a rule on one object, not a union.
func onlyRequires(p part) bool {
	return !slices.ContainsFunc(p.schema.Get(p.choice).Items(), func(branch *jsondoc.Value) bool {
		return len(branch.Get("required").Items()) == 0 || slices.ContainsFunc(branch.Members(), func(m *jsondoc.Value) bool {
			return !slices.Contains([]string{"required", "description", "title"}, m.Key())
		})
	})
}

func texts(list *jsondoc.Value) []string {
	var all []string
	for _, item := range list.Items() {
		all = append(all, item.Text())
	}
	return all
}

func (b *builder) fillObject(n *Node, own, choices []part) {
	props := map[string]*Prop{}
	declare := func(name string) *Prop {
		if props[name] == nil {
			props[name] = b.prop(name, own)
			n.Props = append(n.Props, props[name])
		}
		return props[name]
	}
	var rest, keys []*jsondoc.Value
	for _, p := range own {
		for _, m := range p.schema.Get("properties").Members() {
			declare(m.Key())
		}
		rest = append(rest, additional(p.schema))
		keys = append(keys, p.schema.Get("propertyNames"))
	}
	for _, p := range own {
		for _, name := range texts(p.schema.Get("required")) {
			declare(name).Required = true
		}
	}
	for _, p := range choices {
		choice := Choice{Exclusive: p.choice == "oneOf"}
		for _, branch := range p.schema.Get(p.choice).Items() {
			set := texts(branch.Get("required"))
			for _, name := range set {
				declare(name)
			}
			choice.Sets = append(choice.Sets, set)
		}
		n.Choices = append(n.Choices, choice)
	}
	n.Elem = b.node(rest...)
	b.constrainKeys(n, keys)
}

// additional returns the schema of the members that s does not declare. Beside
// patternProperties it covers only some of them, so it cannot be applied.
func additional(s *jsondoc.Value) *jsondoc.Value {
	if s.Get("patternProperties") != nil {
		return nil
	}
	return s.Get("additionalProperties")
}

func (b *builder) constrainKeys(n *Node, schemas []*jsondoc.Value) {
	var parts []part
	for _, s := range schemas {
		parts = b.join(parts, b.expand(s))
	}
	if len(parts) == 0 {
		return
	}
	if keys := b.shape(parts, stringType); keys.Kind != String {
		b.warn(parts[0].schema, false, `"propertyNames" is not enforced, since it is not one kind of string`)
	} else if !keys.Plain() {
		if keys.Base64 {
			b.warn(parts[0].schema, false, `"format" is not enforced for the names of members`)
		}
		n.Keys = keys
	}
}

// prop merges what each part says about one member.
func (b *builder) prop(name string, own []part) *Prop {
	b.budget -= len(own)
	prop := &Prop{Name: name}
	var schemas []*jsondoc.Value
	for _, p := range own {
		s := p.schema.Get("properties").Get(name)
		if s == nil {
			schemas = append(schemas, additional(p.schema))
			continue
		}
		schemas = append(schemas, s)
		if text := s.Get("description").Text(); text != "" {
			prop.Description = text
		}
		if value := s.Get("default"); value != nil && !value.Is(wire.KindNull) {
			prop.Default = value.Canonical()
			prop.Written = b.extension(s, "write-default").IsBool(true)
		}
		prop.NullIsAbsent = prop.NullIsAbsent || b.extension(s, "null-is-absent").IsBool(true)
	}
	prop.Node = b.node(schemas...)
	if prop.NullIsAbsent && prop.Node.Kind == Nullable {
		prop.Node = prop.Node.Elem
	}
	return prop
}
