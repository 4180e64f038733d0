package shape

import (
	"regexp/syntax"
	"slices"
	"strings"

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

// fillUndeclared types the members that no part declares by name.
func (b *builder) fillUndeclared(n *Node, own []part) {
	var rest, common []*jsondoc.Value // common applies to a member whatever its name
	var entries []*jsondoc.Value
	for _, p := range own {
		patterns := p.schema.Get("patternProperties").Members()
		if rest = append(rest, p.schema.Get("additionalProperties")); len(patterns) == 0 {
			common = append(common, p.schema.Get("additionalProperties"))
		}
		entries = append(entries, patterns...)
	}
	n.Elem = b.node(rest...)
	if len(entries) == 0 {
		return
	}
	backtracks := false
	for _, entry := range entries {
		p := b.pattern(entry, entry.Key())
		backtracks = backtracks || p.backtracks
		n.Patterns = append(n.Patterns, &Pattern{Source: p.source, InGo: p.inGo, Node: b.node(append(slices.Clip(common), entry)...)})
	}
	// If the patterns all say the same, it is no matter which of them a name matches.
	alike := !slices.ContainsFunc(entries, func(entry *jsondoc.Value) bool {
		return entry.Parent() != entries[0].Parent() || !b.same(entry, entries[0])
	})
	switch closed := n.Elem.Kind == Never; {
	case alike && b.same(entries[0], entries[0].Parent().Parent().Get("additionalProperties")):
		n.Patterns = nil
		return
	case alike && closed && len(n.Props) == 0 && n.Patterns[0].Node.Kind != Never:
		b.makeMap(n, entries, backtracks)
		return
	case backtracks:
		n.Patterns, n.Elem = nil, b.node(common...)
	case alike || apart(n.Patterns) && entries[0].Parent() == entries[len(entries)-1].Parent():
		return
	}
	for _, p := range own {
		if len(p.schema.Get("patternProperties").Members()) > 0 {
			b.leave(n, p.schema, "patternProperties", "additionalProperties")
		}
	}
}

// same reports whether two schemas are written alike.
func (b *builder) same(s, other *jsondoc.Value) bool {
	return other != nil && (s == other || new(Comparer).EqualChecks(b.fragment(s), b.fragment(other)))
}

// makeMap turns an object whose members must each match one of several like
// patterns into a map with a rule for its keys.
func (b *builder) makeMap(n *Node, entries []*jsondoc.Value, backtracks bool) {
	var inGo, schemas []string
	for _, p := range n.Patterns {
		inGo, schemas = append(inGo, "(?:"+p.InGo+")"), append(schemas, `{"pattern":`+jsondoc.Quote(p.Source)+"}")
	}
	if len(inGo) == 1 {
		inGo[0] = n.Patterns[0].InGo
	}
	n.Elem, n.Patterns = n.Patterns[0].Node, nil
	if backtracks {
		n.addCheck(&Fragment{Text: `{"propertyNames":{"anyOf":[` + strings.Join(schemas, ",") + "]}}", Backtracks: true})
		return
	}
	keys := Node{Kind: String, Kinds: wire.KindString, Source: entries[0]}
	if n.Keys != nil {
		keys = *n.Keys
	}
	keys.Rules = append(slices.Clip(keys.Rules), Rule{"pattern", strings.Join(inGo, "|")})
	n.Keys = &keys
}

// apart reports whether no name can match two of the patterns, because each
// demands another start.
func apart(patterns []*Pattern) bool {
	var starts []string
	for _, p := range patterns {
		re, err := syntax.Parse(p.InGo, syntax.Perl)
		if err != nil || re.Op != syntax.OpConcat || re.Sub[0].Op != syntax.OpBeginText || re.Sub[1].Op != syntax.OpLiteral || re.Sub[1].Flags&syntax.FoldCase != 0 {
			return false
		}
		starts = append(starts, string(re.Sub[1].Rune))
	}
	slices.Sort(starts)
	for i := 1; i < len(starts); i++ {
		if strings.HasPrefix(starts[i], starts[i-1]) {
			return false
		}
	}
	return true
}

// prop merges what each part says about one member.
func (b *builder) prop(name string, own []part) *Prop {
	b.budget -= len(own)
	prop := &Prop{Name: name}
	var schemas []*jsondoc.Value
	for _, p := range own {
		s := p.schema.Get("properties").Get(name)
		covered := s != nil
		for _, entry := range p.schema.Get("patternProperties").Members() {
			if b.governs(entry, name) {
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
