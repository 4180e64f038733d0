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
	for _, p := range own {
		for _, m := range p.schema.Get("properties").Members() {
			declare(m.Key())
		}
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
	b.constrainKeys(n, own)
	b.fillUndeclared(n, own)
}

func (b *builder) constrainKeys(n *Node, own []part) {
	var parts []part
	for _, p := range own {
		parts = b.join(parts, b.expand(p.schema.Get("propertyNames")))
	}
	if len(parts) == 0 {
		return
	}
	keys := b.shape(parts, stringType)
	if keys.Kind == String && keys.Check == nil {
		if len(keys.Values)+len(keys.Rules) > 0 {
			n.Keys = keys
		}
		return
	}
	for _, p := range own {
		if p.schema.Get("propertyNames") != nil {
			b.leave(n, p.schema, "propertyNames")
		}
	}
}

// prop merges what each part says about one member.
func (b *builder) prop(name string, own []part) *Prop {
	b.budget -= len(own)
	prop := &Prop{Name: name}
	var schemas []*jsondoc.Value
	for _, p := range own {
		s := p.schema.Get("properties").Get(name)
		covered := s != nil
		entries := p.schema.Get("patternProperties").Members()
		b.budget -= len(entries) / 8 // a match costs less than a part
		for _, entry := range entries {
			if b.budget >= 0 && b.governs(entry, name) {
				schemas, covered = append(schemas, entry), true
			}
		}
		if !covered {
			schemas = append(schemas, p.schema.Get("additionalProperties"))
		}
		if s == nil {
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
