package emit

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 96

// Comment returns text as a doc comment, to which a declaration can be added.
// Whatever the text holds, it stays a comment and never becomes a directive.
func Comment(text string) *jen.Statement {
	s := jen.Null()
	for _, line := range commentLines(text) {
		s.Comment(line).Line()
	}
	return s
}

func commentLines(text string) []string {
	var out []string
	for paragraph := range strings.Lines(strings.TrimSpace(text)) {
		line := "//"
		for word := range strings.FieldsSeq(plainText(paragraph)) {
			if len(line) > 2 && len(line)+len(word) >= commentWidth {
				out, line = append(out, line), "//"
			}
			if line == "//" && strings.HasPrefix(word, "+build") {
				word = `\` + word // gofmt would make a build constraint of it
			}
			line += " " + word
		}
		if line != "//" || len(out) > 0 && out[len(out)-1] != "//" {
			out = append(out, line)
		}
	}
	if len(out) > 0 && out[len(out)-1] == "//" {
		return out[:len(out)-1]
	}
	return out
}

// plainText makes one line of text, with a space for each character that does
// not show: controls, byte order marks and changes of direction.
func plainText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Text returns s as a Go string literal, a raw one where that reads better.
func Text(s string) *jen.Statement {
	if strings.ContainsAny(s, `"\`) && !strings.Contains(s, "`") && plainText(s) == s {
		return jen.Id("`" + s + "`")
	}
	return jen.Id(strconv.Quote(s))
}

func texts(all []string) []jen.Code {
	codes := make([]jen.Code, len(all))
	for i, s := range all {
		codes[i] = Text(s)
	}
	return codes
}
