package model

import (
	"fmt"
	"slices"
)

// shareGetters gives a union the getters for the members that all its variants have.
func (b *builder) shareGetters(union *Type) {
	if !union.Sealed() {
		return
	}
	seen := map[string]bool{}
	for i, v := range union.Variants {
		for _, f := range v.Type.Fields {
			// A getter that was promised stays, even if a later variant lacks the member.
			promise := b.Promised[union.Name+"."+f.Member]
			g, ok := getterOf(f)
			if ok && !seen[f.Member] && !v.Type.Tuple && (i == 0 && promise == "" || promise == g.describe()) {
				seen[f.Member] = true
				shareGetter(union, g, promise != "")
			}
		}
	}
}

// getterOf returns the getter that a field has, or that a constant string could have.
func getterOf(f *Field) (Getter, bool) {
	switch f.Type.Kind {
	case Const:
		return Getter{Name: "Get" + f.Name, Member: f.Member, Result: &Type{Kind: String}, Literal: f.Type.Literal}, f.Type.Literal[0] == '"'
	case Nullable:
		return Getter{Name: f.Getter, Member: f.Member, Result: f.Type.Elem}, true
	default:
		return Getter{Name: f.Getter, Member: f.Member, Result: f.Type}, f.HasField()
	}
}

func (g Getter) describe() string { return fmt.Sprintf("getter %s %s", g.Name, g.Result.spell(false)) }

// shareGetter adds a getter to a union, if every variant has it or can be given it.
func shareGetter(union *Type, shared Getter, promised bool) {
	fixed := map[*Type]Getter{}
	varies := promised
	for _, v := range union.Variants {
		t, g := v.Type, Getter{Name: shared.Name, Member: shared.Member, Result: shared.Result}
		if f := t.fields[t.Name+"."+shared.Member]; f != nil && !t.Tuple {
			var ok bool
			if g, ok = getterOf(f); !ok || g.describe() != shared.describe() {
				return
			}
			if f.HasField() {
				varies = true
				continue
			}
		} else if !promised {
			return
		}
		varies = varies || g.Literal != shared.Literal
		if !slices.ContainsFunc(t.Fixed, func(has Getter) bool { return has.Member == g.Member }) {
			if fixed[t] = g; t.scope[g.Name] > 0 {
				return
			}
		}
	}
	if !varies {
		return // the same constant everywhere tells nothing
	}
	for t, g := range fixed {
		if t.Fixed = append(t.Fixed, g); t.scope != nil {
			t.scope.claim(g.Name)
		}
	}
	shared.Literal = ""
	union.Shared = append(union.Shared, shared)
}
