package wire

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Canonical returns the one spelling of r's value: no white space, members in
// order of name, only the escapes that are needed, and one form for each number.
// Numbers lose no digit, and one with a large exponent keeps an exponent.
func (r Raw) Canonical() Raw {
	if r.Kind() < KindArray {
		return Raw{canonicalScalar(r.text)}
	}
	root, _ := parseNode(r.text, 0)
	return Raw{string(root.appendTo(make([]byte, 0, len(r.text))))}
}

// node is a value in canonical form. Sorting a tree moves no text, so the time
// does not grow with the depth.
type node struct {
	name     string // with its quotes; empty unless a member
	text     string // a scalar, or a pair of brackets
	children []node
}

func parseNode(s string, i int) (n node, end int) {
	c, i := scan.Next(s, i)
	switch c {
	case '{':
		n.text = "{}"
	case '[':
		n.text = "[]"
	default:
		end = scan.ValueEnd(s, i)
		return node{text: canonicalScalar(s[i:end])}, end
	}
	for c, i = scan.Next(s, i+1); c != n.text[1]; c, i = scan.Next(s, i) {
		if c == ',' {
			i++
		}
		var name, child node
		if n.text == "{}" {
			name, i = parseNode(s, i)
			_, i = scan.Next(s, i)
			i++
		}
		child, i = parseNode(s, i)
		child.name = name.text
		n.children = append(n.children, child)
	}
	if n.text == "{}" {
		slices.SortStableFunc(n.children, func(a, b node) int {
			return strings.Compare(a.name[:len(a.name)-1], b.name[:len(b.name)-1])
		})
	}
	return n, i + 1
}

func (n *node) appendTo(b []byte) []byte {
	if n.name != "" {
		b = append(append(b, n.name...), ':')
	}
	if len(n.children) == 0 {
		return append(b, n.text...)
	}
	separator := n.text[0]
	for i := range n.children {
		b, separator = n.children[i].appendTo(append(b, separator)), ','
	}
	return append(b, n.text[1])
}

func canonicalScalar(text string) string {
	switch kinds[scan.At(text, 0)] {
	case KindString:
		return canonicalString(text)
	case KindNumber:
		return canonicalNumber(text)
	}
	return text
}

// canonicalString keeps a lone surrogate as an escape, so that strings that
// differ only in one stay different.
func canonicalString(text string) string {
	i := strings.IndexByte(text, '\\')
	if i < 0 {
		return text
	}
	b := make([]byte, 0, len(text))
	for ; i >= 0; i = strings.IndexByte(text, '\\') {
		r, end := scan.EscapeAt(text, i)
		b, text = scan.AppendCharacter(append(b, text[:i]...), r), text[end:]
	}
	return string(append(b, text...))
}

// A number is canonically written without an exponent if that takes no more
// than this many digits before the point, or zeros after it.
const (
	plainDigits = 21
	plainZeros  = 5
)

func canonicalNumber(text string) string {
	if len(text) <= plainDigits && scan.DigitsEnd(text, 0) == len(text) {
		return text
	}
	d := parseDecimal(Number(text))
	digits, sign := d.head+d.tail, ""
	if d.negative {
		sign = "-"
	}
	switch point := int64(len(digits)) + d.exponent; {
	case digits == "":
		return "0"
	case point > plainDigits || point < -plainZeros:
		return sign + digits + "e" + d.exponentText()
	case d.exponent >= 0:
		return sign + digits + strings.Repeat("0", int(d.exponent))
	case point > 0:
		return sign + digits[:point] + "." + digits[point:]
	default:
		return sign + "0." + strings.Repeat("0", int(-point)) + digits
	}
}
