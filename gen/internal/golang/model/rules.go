package model

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// collectRules gathers the constraints of every revision's form.
func (t *Type) collectRules(checks *Checks) {
	if t.Kind == Const || t.Kind == Never || t.Kind == Custom || t.Kind == List {
		return
	}
	if t.Kind == Union {
		// A form may be just one variant, which has its own rules.
		t.addChecks(checks, slices.DeleteFunc(slices.Clone(t.forms), func(f form) bool { return f.node.Kind != shape.Union }))
		return
	}
	var keys []form
	for _, f := range t.forms {
		if f.node.Keys != nil {
			keys = append(keys, form{f.in, f.node.Keys})
		}
	}
	if t.Kind == Raw {
		t.Rules = kindRules(t.forms)
		// What the policy made raw is checked only for its kind.
		if slices.ContainsFunc(t.forms, func(f form) bool { return f.node.Kind != shape.Raw }) {
			return
		}
	}
	t.Rules = append(t.Rules, rulesOf(t.forms)...)
	t.KeyRules = rulesOf(keys)
	t.addChecks(checks, t.forms)
}

func (t *Type) addChecks(checks *Checks, forms []form) {
	for _, f := range forms {
		if f.node.Check != nil && t.Import == "" {
			t.Rules = withRule(t.Rules, Rule{Keyword: CheckRule, Check: checks.add(f.node), In: f.in})
		}
	}
}

// kindRules returns the JSON kinds that some revision allows, and then the
// narrower ones of each revision.
func kindRules(forms []form) (rules []Rule) {
	widest := Rule{Keyword: KindRule}
	for _, f := range forms {
		widest.Kinds, widest.In = widest.Kinds|f.node.Kinds, widest.In|f.in
	}
	if widest.Kinds != wire.KindAny {
		rules = append(rules, widest)
	}
	for _, f := range forms {
		if f.node.Kinds != widest.Kinds {
			rules = withRule(rules, Rule{Keyword: KindRule, Kinds: f.node.Kinds, In: f.in})
		}
	}
	return rules
}

// rulesOf does the same for enumerated values, and adds the other constraints.
func rulesOf(forms []form) (rules []Rule) {
	widest := Rule{Keyword: EnumRule}
	everywhere := len(forms) > 0
	seen := map[string]bool{}
	for _, f := range forms {
		everywhere = everywhere && len(f.node.Values) > 0
		widest.In |= f.in
		for _, value := range f.node.Values {
			if !seen[value] {
				seen[value] = true
				widest.Args = append(widest.Args, value)
			}
		}
	}
	if everywhere {
		rules = append(rules, widest)
	}
	for _, f := range forms {
		if n := len(f.node.Values); n > 0 && (!everywhere || n < len(widest.Args)) {
			rules = withRule(rules, Rule{Keyword: EnumRule, Args: f.node.Values, In: f.in})
		}
		for _, r := range f.node.Rules {
			rules = withRule(rules, Rule{Keyword: r.Keyword, Args: []string{r.Arg}, In: f.in})
		}
	}
	return rules
}

func withRule(rules []Rule, rule Rule) []Rule {
	for i, r := range rules {
		if r.Keyword == rule.Keyword && r.Kinds == rule.Kinds && r.Check == rule.Check && slices.Equal(r.Args, rule.Args) {
			rules[i].In |= rule.In
			return rules
		}
	}
	return append(rules, rule)
}

// IsTextRule reports whether a rule is checked on the value's JSON text,
// because Go cannot compare such values as JSON does.
func (t *Type) IsTextRule(r Rule) bool {
	return r.Keyword == "uniqueItems" || r.Keyword == EnumRule && (t.Kind == Bool || t.Kind == Float)
}
