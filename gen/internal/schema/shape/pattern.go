package shape

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/ecma"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // a declared name may have to be matched against any pattern
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// pattern is a regular expression of the schema.
type pattern struct {
	source string
	// inGo is the same for package regexp, unless the pattern needs backtracking.
	inGo       string
	backtracks bool
	compiled   *ecma.Pattern // made on first use
}

// pattern reads the regular expression that stands at a place.
func (b *builder) pattern(at *jsondoc.Value, source string) *pattern {
	p := b.patterns[source]
	if p == nil {
		inGo, err := ecma.Translate(source)
		p = &pattern{source: source, inGo: inGo, backtracks: errors.Is(err, ecma.ErrBacktracking)}
		if b.patterns[source] = p; err != nil && !p.backtracks {
			b.fail(at, err)
		}
	}
	return p
}

// governs reports whether an entry of "patternProperties" applies to a member.
func (b *builder) governs(entry *jsondoc.Value, name string) bool {
	p := b.pattern(entry, entry.Key())
	var err error
	if p.compiled == nil {
		p.compiled, err = ecma.Compile(p.source)
	}
	matches := false
	if err == nil && b.err == nil {
		matches, err = p.compiled.Match(name, new(time.Duration))
	}
	if err != nil {
		b.fail(entry, err)
	}
	return matches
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
