package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// finish makes the decisions that need every revision to be in.
func (b *builder) finish() {
	for _, a := range b.pkg.Aliases {
		a.Name = b.claim(GoName(a.Name), GoName(a.Name))
		if a.key = a.Name; a.Type.Name == "" {
			a.Codec = b.claim(a.Name+" codec", a.Name+"Codec")
		} else if a.Type.Kind == Union {
			a.Unmarshal = b.claim(a.Name+" unmarshal", "Unmarshal"+a.Name)
		}
	}
	for _, t := range b.all {
		t.collectRules(&b.pkg.Checks)
		if t.Kind == Custom && t.Import != "" {
			b.pkg.Imports = append(b.pkg.Imports, t.Import)
		}
	}
	b.pkg.Imports = slices.Compact(slices.Sorted(slices.Values(b.pkg.Imports)))
	b.pkg.Checks.write()
	for _, t := range b.pkg.Types {
		switch t.Kind {
		case Struct:
			b.finishStruct(t)
		case Union:
			t.Unknown = b.claim(t.Name+" unknown", "Unknown"+t.Name)
			t.Unmarshal = b.claim(t.Name+" unmarshal", "Unmarshal"+t.Name)
			t.Codec = b.claim(t.Name+" codec", t.Name+"Codec")
		case String, Int:
			b.nameConstants(t)
		}
	}
	open := map[*Type]bool{}
	for _, t := range b.pkg.Types {
		breakCycles(t, open)
		if t.Kind == Union {
			findTags(t)
			b.shareGetters(t)
		}
	}
	for _, m := range b.pkg.Methods {
		b.finishMethod(m)
	}
	b.rename()
	slices.SortFunc(b.pkg.Types, func(a, b *Type) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(b.pkg.Aliases, func(a, b *Alias) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(b.pkg.Methods, func(a, b *Method) int { return strings.Compare(a.Method, b.Method) })
	b.document()
}

func (b *builder) finishStruct(t *Type) {
	t.FreeForm = t.Closed == 0 && listed(b.Policy.FreeForm, t.Name)
	names := newScope("Extra", "MarshalJSON", "UnmarshalJSON", "Validate", "EncodeWire", "DecodeWire")
	t.scope = names
	for _, f := range t.Fields {
		if f.Type.Kind == Never {
			f.Name = ""
			continue
		}
		f.Name = b.Renames.field(names, b.spellings(t.Name+"."+f.Member), f.Name)
		if listed(b.Policy.Merge.Everywhere, f.position) {
			f.In = t.In
		}
		f.Optional = f.Required != t.In && !listed(b.Policy.Merge.Values, f.position)
		f.Pointer = f.Optional && f.HasField() && !f.Type.HasNil()
		f.Descriptive = f.Required == 0 && f.HasField() && listed(b.Policy.Descriptive, f.position)
		f.Refuse = f.In != t.In && listed(b.Policy.Merge.Refuse, f.position)
		if f.Optional && f.Required != 0 && f.HasField() {
			b.settleRequired(t, f)
		}
		if !f.Type.Accepts(f.Default) {
			f.Default, f.Written = "", 0
		}
		f.Default = f.Type.withinBounds(f.Default)
	}
	for _, f := range t.Fields {
		if split, ok := b.Policy.Merge.Splits[f.position]; ok {
			if later := t.fields[f.position+"@"+split.From]; later != nil && later.Type.Kind != Never {
				f.SupersededBy = later
			}
		}
		if f.HasField() {
			f.Getter = names.claim("Get" + f.Name)
		}
		if f.HasField() && listed(b.Policy.Setters, f.position) {
			f.Setter = names.claim("With" + f.Name)
		}
	}
	for _, p := range t.Patterns {
		if p.Elem != nil {
			p.Name = b.Renames.field(names, b.spellings(t.Name+"{"+p.source+"}"), "Matching")
		}
	}
	if t.Tuple {
		if t.Elem != nil {
			t.Rest = b.Renames.field(names, b.spellings(t.Name+"[]"), "Rest")
		}
		return
	}
	// Constants go first on the wire, so that a reader can choose a variant at once.
	rank := func(f *Field) int {
		switch {
		case f.Type.Kind == Const:
			return 0
		case !f.Optional || f.Type.Kind == ID:
			return 1
		case strings.HasPrefix(f.Member, "_"):
			return 3
		default:
			return 2
		}
	}
	slices.SortStableFunc(t.Fields, func(f, g *Field) int { return cmp.Compare(rank(f), rank(g)) })
}

// settleRequired decides what is written for a member that only some revisions require.
func (b *builder) settleRequired(t *Type, f *Field) {
	merge := b.Policy.Merge
	value, hasDefault := lookup(merge.Defaults, f.position)
	switch {
	case hasDefault && f.Type.Accepts(value.String()):
		f.Default, f.Written = value.String(), f.Written|f.Required
	case hasDefault:
		b.problem(f.position, fmt.Sprintf("its default %s is not %s that it may hold", value, f.Type.Kind), "correct it under merge.defaults in policy.json")
	case !f.Type.IsCollection() && !listed(merge.Demand, f.position):
		b.problem(f.position, fmt.Sprintf("is required in %s but not in %s, and has no default", b.pkg.Span(f.Required), b.pkg.Span(t.In&^f.Required)),
			"in policy.json, give it a value under merge.defaults, or list it under merge.demand to refuse a value that lacks it; "+
				"if it is already released as a plain field, list it under merge.values")
	}
}

// IsCollection reports whether the type has an empty value to write for nil.
func (t *Type) IsCollection() bool { return t.Kind == Slice || t.Kind == Map || t.Kind == Ordered }

// Accepts reports whether a default, given as JSON text, is a value of the type.
// A scalar's default becomes a Go literal, so it is checked in full.
func (t *Type) Accepts(text string) bool {
	if t.Kind == Custom {
		return t.Elem.Accepts(text)
	}
	raw, err := wire.ParseRaw([]byte(text))
	if err != nil || len(t.forms) == 0 || t.forms[0].node.Kinds&raw.Kind() == 0 {
		return false
	}
	switch t.Kind {
	case Int:
		_, err = wire.Number(text).Int64()
	case Uint:
		_, err = strconv.ParseUint(text, 10, 64)
	case Float:
		_, err = wire.Number(text).Float64()
	}
	return err == nil && (t.Values() == nil || slices.Contains(t.Values(), text))
}

// withinBounds returns a default or, if it is a number that rounds to a bound
// which the float64 then breaks, the next one that does not.
func (t *Type) withinBounds(text string) string {
	if t.Kind == Nullable {
		t = t.Elem
	}
	if t.Kind != Float {
		return text
	}
	value, err := wire.Number(text).Float64()
	for _, r := range t.Rules {
		if err != nil || len(r.Args) != 1 {
			continue
		}
		// Some schemas have a default such as 0 that their own exclusive bound refuses, to mean "not given".
		excluded := strings.HasPrefix(r.Keyword, "exclusive") && wire.MustRaw(text).Equal(wire.MustRaw(r.Args[0]))
		if bound, ok := shape.FloatBoundOf(r.Keyword, r.Args[0]); ok && value == bound.Nearest && value != bound.Last && !excluded {
			return strconv.FormatFloat(bound.Last, 'g', -1, 64)
		}
	}
	return text
}

// breakCycles makes a pointer of each field by which a struct would contain itself.
func breakCycles(t *Type, open map[*Type]bool) {
	if _, seen := open[t]; seen {
		return
	}
	open[t] = true
	for _, f := range t.Fields {
		if f.Type.Kind == Struct && !f.Pointer {
			f.Pointer = open[f.Type]
			breakCycles(f.Type, open)
		}
	}
	open[t] = false
}

func (b *builder) finishMethod(m *Method) {
	prefix := "Method"
	if m.Notification {
		prefix = "Notification"
	}
	m.Name = b.scope.claim(prefix + camel(m.base))
	for _, f := range m.Message.Fields {
		if f.Member == "params" && m.Params == nil && f.HasField() {
			m.Params = f.Type
		}
	}
	slices.SortFunc(m.Uses, func(a, b wire.MethodUse) int { return cmp.Compare(a.Revision, b.Revision) })
}
