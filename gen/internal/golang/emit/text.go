package emit

import (
	"go/doc/comment"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 96

// Comment returns text as a doc comment, to which a top-level declaration can be added.
// Whatever the text holds, it stays a comment and never becomes a directive.
func Comment(text string) *jen.Statement { return commentOf(commentLines(text)) }

// innerComment is [Comment] for a field or for a constant in a group, which gofmt leaves alone.
func innerComment(text string) *jen.Statement { return commentOf(wrap(text)) }

func commentOf(lines []string) *jen.Statement {
	s := jen.Null()
	for _, line := range lines {
		s.Comment(line).Line()
	}
	return s
}

var backticks = regexp.MustCompile("``+")

// commentLines gives a doc comment its final form, or running gofmt would change a generated file.
func commentLines(text string) []string {
	if !strings.ContainsAny(text, "\n`'#") && !strings.Contains(text, "]:") {
		return wrap(text) // gofmt would change nothing
	}
	// It would make curly quotes of these, and '' mostly stands for empty text.
	lines := wrap(strings.ReplaceAll(backticks.ReplaceAllString(text, "`"), "''", `""`))
	// The first pass moves link definitions to the end, which can leave a new heading for the second.
	return asGofmtWould(asGofmtWould(lines))
}

func asGofmtWould(lines []string) []string {
	var text strings.Builder
	marked := map[string]bool{} // the headings that are meant as such
	for _, line := range lines {
		text.WriteString(strings.TrimPrefix(line[len("//"):], " ") + "\n")
		if heading, ok := strings.CutPrefix(line, "// # "); ok {
			marked[heading] = true
		}
	}
	doc := new(comment.Parser).Parse(text.String())
	for i, block := range doc.Content {
		// A description that is a short phrase would be taken for a heading.
		if h, ok := block.(*comment.Heading); ok && !marked[string(h.Text[0].(comment.Plain))] {
			doc.Content[i] = &comment.Paragraph{Text: append(h.Text, comment.Plain("."))}
		}
	}
	lines = nil
	for line := range strings.Lines(string(new(comment.Printer).Comment(doc))) {
		lines = append(lines, strings.TrimSpace("// "+line))
	}
	return lines
}

// wrap breaks text into the lines of a comment.
func wrap(text string) []string {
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
