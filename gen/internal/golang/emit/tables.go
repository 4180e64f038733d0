package emit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

func variantTable(t *model.Type) string { return "variantsOf" + t.Name }

func hasMembers(t *model.Type) bool { return len(t.Fields) > 0 && !t.Tuple }

func memberTable(t *model.Type) *jen.Statement {
	if !hasMembers(t) {
		return jen.Nil()
	}
	return jen.Id("membersOf" + t.Name)
}

// pattern names the variable that holds a regular expression.
func (e *emitter) pattern(source string) *jen.Statement {
	if e.patterns[source] == 0 {
		e.patterns[source] = len(e.patterns) + 1
	}
	return jen.Id(fmt.Sprint("pattern", e.patterns[source]))
}

// tables declares the data by which package wireimpl chooses variants and tells
// extra members from declared ones.
func (e *emitter) tables(out *file) {
	for _, t := range e.Types {
		if hasMembers(t) {
			var rows []jen.Code
			for _, f := range t.Fields {
				rows = append(rows, e.memberRow(t, f))
			}
			out.add(jen.Var().Add(memberTable(t)).Op("=").Index().Add(implName("Member"), lines(rows...)))
		}
		if t.Kind == model.Union {
			out.add(jen.Var().Id(variantTable(t)).Op("=").Add(implName("Union"), e.unionRows(t)))
		}
	}
	for _, source := range slices.SortedFunc(maps.Keys(e.patterns), func(a, b string) int { return e.patterns[a] - e.patterns[b] }) {
		out.add(jen.Var().Add(e.pattern(source)).Op("=").Qual("regexp", "MustCompile").Call(Text(source)))
	}
}

func keyed(name string, value jen.Code) jen.Code { return jen.Id(name).Op(":").Add(value) }

func (e *emitter) memberRow(t *model.Type, f *model.Field) jen.Code {
	row := []jen.Code{keyed("Name", Text(f.Member))}
	if f.In != t.In {
		row = append(row, keyed("Only", e.set(f.In)))
	}
	if f.Type.Kind == model.Never {
		row = append(row, keyed("Forbidden", jen.True()))
	}
	if f.Required != 0 {
		row = append(row, keyed("Required", e.widened(f.Required, t.In)))
	}
	if values := f.Type.Values(); len(t.Unions) > 0 && (len(values) == 1 || len(values) > 1 && f.Required != 0) {
		row = append(row, keyed("Values", jen.Index().String().Values(texts(values)...)))
	}
	if len(t.Unions) > 0 && !f.Pointer && hasMembers(f.Type) {
		row = append(row, keyed("Members", memberTable(f.Type)))
	}
	return jen.Values(row...)
}

// importedMembers spells the table of a variant whose own is in another package.
func importedMembers(members []model.Member) jen.Code {
	var rows []jen.Code
	for _, m := range members {
		row := []jen.Code{keyed("Name", Text(m.Name))}
		if m.Required {
			row = append(row, keyed("Required", implName("Every")))
		}
		if len(m.Values) > 0 {
			row = append(row, keyed("Values", jen.Index().String().Values(texts(m.Values)...)))
		}
		rows = append(rows, jen.Values(row...))
	}
	return jen.Index().Add(implName("Member"), lines(rows...))
}

func (e *emitter) unionRows(t *model.Type) jen.Code {
	var rows []jen.Code
	for _, v := range t.Variants {
		row := []jen.Code{keyed("Name", Text(v.Type.Name)), keyed("Kinds", kinds(v.Kinds))}
		if v.In != t.In {
			row = append(row, keyed("Only", e.set(v.In)))
		}
		if hasMembers(v.Type) {
			row = append(row, keyed("Members", memberTable(v.Type)))
		} else if len(v.Members) > 0 {
			row = append(row, keyed("Members", importedMembers(v.Members)))
		}
		rows = append(rows, jen.Values(row...))
	}
	table := []jen.Code{keyed("Name", Text(t.Name))}
	if t.Exclusive {
		table = append(table, keyed("Exclusive", jen.True()))
	}
	return lines(append(table, keyed("Variants", jen.Index().Add(implName("Variant"), lines(rows...))))...)
}
