package model

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
)

var symbolNames = map[rune]string{
	'<': "Less", '>': "Greater", '=': "Equal", '!': "Not", '+': "Plus", '*': "Star", '#': "Sharp", '%': "Percent",
	'&': "And", '|': "Or", '^': "Caret", '~': "Tilde", '?': "Question", '@': "At", '$': "Dollar",
}

// punctuationNames holds the characters that mostly just stand between words.
var punctuationNames = map[rune]string{
	'-': "Minus", '_': "Underscore", '.': "Dot", '/': "Slash", '\\': "Backslash", ':': "Colon", ';': "Semicolon", ',': "Comma",
	' ': "Space", '\t': "Tab", '\n': "LineFeed", '\r': "Return", '\'': "Apostrophe", '"': "Quote", '`': "Backquote",
	'(': "OpenParen", ')': "CloseParen", '[': "OpenBracket", ']': "CloseBracket", '{': "OpenBrace", '}': "CloseBrace",
}

// nameConstants names the values of an enum. A name depends on its value alone,
// unless two want the same: then the one that had it before keeps it, or else the first.
func (b *builder) nameConstants(t *Type) {
	seen := map[string]bool{}
	for _, f := range t.forms {
		t.Ranked = t.Ranked || f.node.Ordered
		for _, value := range f.node.Values {
			if !seen[value] {
				seen[value] = true
				t.Constants = append(t.Constants, Constant{JSON: value})
			}
		}
	}
	for i, c := range t.Constants {
		if old := b.previousConstant(t, jsondoc.Unquote(c.JSON)); old != "" && b.scope[old] == 0 {
			t.Constants[i].Name = b.scope.claim(old)
		}
	}
	for i, c := range t.Constants {
		if value := jsondoc.Unquote(c.JSON); c.Name == "" {
			t.Constants[i].Name = b.claim(t.Name+"="+value, t.Name+valueName(value, false), t.Name+valueName(value, true))
		}
	}
}

// previousConstant returns the name that a value had in the last run, as it is before renaming, or "".
func (b *builder) previousConstant(t *Type, value string) string {
	renamed, _ := b.Renames.lookUp(t.Name, t.Name)
	old := b.Constants[renamed+"="+value]
	if rest, ok := strings.CutPrefix(old, renamed); ok {
		return t.Name + rest
	}
	return cmp.Or(old, b.Constants[t.Name+"="+value])
}

// isSign reports whether the character at i is a minus that starts the value, as
// in "-date", or a number within it, as in "votes:-1".
func isSign(value string, i int) bool {
	if i == 0 {
		return value[0] == '-' && !strings.HasPrefix(value, "--")
	}
	return value[i] == '-' && punctuationNames[rune(value[i-1])] != "" && strings.IndexAny(value[i+1:], "0123456789") == 0
}

// valueName spells an enum value for the end of an identifier. Symbols become
// words. Punctuation does so only if in full is asked for, if there is nothing
// else, or if it is a minus sign.
func valueName(value string, inFull bool) string {
	inFull = inFull || !strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if strings.ToUpper(value) == value {
		value = strings.ToLower(value)
	}
	var spaced strings.Builder
	for i, r := range value {
		switch {
		case symbolNames[r] != "":
			spaced.WriteString(" " + symbolNames[r] + " ")
		case punctuationNames[r] != "" && (inFull || isSign(value, i)):
			spaced.WriteString(" " + punctuationNames[r] + " ")
		case inFull && !unicode.IsLetter(r) && !unicode.IsDigit(r):
			fmt.Fprintf(&spaced, " U%04x ", r)
		default:
			spaced.WriteRune(r)
		}
	}
	return cmp.Or(joinWords(spaced.String()), "Blank")
}
