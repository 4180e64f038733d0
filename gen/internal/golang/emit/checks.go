package emit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/dave/jennifer/jen"
)

// checks declares the rules that the types leave to package checker.
func (e *emitter) checks(out *file) {
	if len(e.Checks.Used) == 0 {
		return
	}
	if e.Checks.Backtracks {
		out.anonymous = append(out.anonymous, backtrackPath)
	}
	out.add(Comment("checks holds the parts of the schema that no Go type expresses. Each is compiled when it is first needed.").
		Var().Id("checks").Op("=").Qual(checkerPath, "NewSet").Call(document(e.Checks.JSON()), jen.Qual(checkerPath, "Options").Values()))
	for _, check := range e.Checks.Used {
		fields := []jen.Code{keyed("Schema", call("checks", "Lazy", Text(check.Location())))}
		if check.Whole {
			fields = append(fields, keyed("Whole", jen.True()))
		}
		out.add(jen.Var().Id(check.Name).Op("=").Op("&").Add(implName("Rule")).Values(fields...))
	}
}

// document spells JSON text as a raw string with its lines kept. What could
// end that string, or would not show, can only stand in a JSON string, and is escaped there.
func document(text string) jen.Code {
	var source strings.Builder
	for _, r := range text {
		if r == '\n' || r != '`' && unicode.IsPrint(r) {
			source.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&source, `\u%04x`, unit)
		}
	}
	return jen.Id("`" + source.String() + "`")
}
