package model

import (
	"fmt"
	"maps"
	"slices"
)

// Lock is the content of schemas/lock.json: the Go API that the merged package
// has promised so far.
type Lock struct {
	Format int `json:"format"`
	// Order is the order in which revisions are merged. New ones go last, so
	// that they cannot rename anything.
	Order []string `json:"order"`
	// API maps each position to its Go name and type.
	API map[string]string `json:"api"`
}

// API describes what the package exports, by position.
func (p *Package) API() map[string]string {
	api := map[string]string{}
	for _, t := range p.Types {
		api[t.Name] = "type " + t.underlying()
		for _, f := range t.Fields {
			if f.HasField() {
				api[f.position] = fmt.Sprintf("field %s %s, %s", f.Name, f.Type.spell(f.Pointer), f.Getter)
			}
		}
		for _, p := range t.Patterns {
			if p.Name != "" {
				api[t.Name+"{"+p.source+"}"] = fmt.Sprintf("field %s map[string]%s", p.Name, p.Elem.spell(false))
			}
		}
		for _, g := range t.Shared {
			api[t.Name+"."+g.Member] = g.describe()
		}
		for _, c := range t.Constants {
			api[t.Name+"="+c.JSON] = "const " + c.Name
		}
		for _, v := range t.Variants {
			api[t.Name+"|"+v.Type.Name] = "variant"
		}
	}
	for _, a := range p.Aliases {
		api[a.Name] = "alias " + a.Type.spell(false)
	}
	for _, m := range p.Methods {
		api["method "+m.Method] = fmt.Sprintf("var %s (%s) %s", m.Name, m.Params.spell(false), m.Result.spell(false))
	}
	return api
}

// Check returns a problem for each promise that an API does not keep.
func (l Lock) Check(api map[string]string) (problems Problems) {
	for _, position := range slices.Sorted(maps.Keys(l.API)) {
		was, now := l.API[position], api[position]
		if now == was {
			continue
		}
		if now == "" {
			now = "nothing"
		}
		problems = append(problems, Problem{
			Position: position,
			Cause:    fmt.Sprintf("lock.json promises %q, but it would become %q", was, now),
			Remedy: "if a required member became optional, list it under merge.values in policy.json; " +
				"to break the Go API on purpose, delete its line from lock.json",
		})
	}
	return problems
}

func (t *Type) spell(pointer bool) string {
	switch {
	case t == nil:
		return "none"
	case pointer:
		return "*" + t.spell(false)
	case t.Import != "" || t.Kind == Custom:
		return t.Import + "." + t.Name + t.GoName
	case t.Name != "":
		return t.Name
	default:
		return t.underlying()
	}
}

func (t *Type) underlying() string {
	name := [...]string{
		Raw: "wire.Raw", Bool: "bool", Int: "int64", Uint: "uint64", Float: "float64", Number: "wire.Number", String: "string", Base64: "wire.Base64",
		ID: "wire." + t.Wire, Slice: "[]", List: "[]", Map: "map[string]", Ordered: "wire.Map of ", Nullable: "wire.Nullable of ",
		Struct: "struct", Union: "interface",
	}[t.Kind]
	if t.Elem != nil && t.Kind != Struct {
		name += t.Elem.spell(false)
	}
	return name
}
