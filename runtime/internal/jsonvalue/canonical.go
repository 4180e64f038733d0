package jsonvalue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Canonical returns the one spelling of a value: no white space, members in
// order of name, only the escapes that are needed, and one form for each number.
// Digests of it are stored, so it must never change.
func Canonical(text string) string {
	if c := scan.At(text, 0); c != '{' && c != '[' {
		return canonicalScalar(text)
	}
	w := canonicalWriter{text: text, out: make([]byte, 0, len(text))}
	w.noteEnds()
	w.value(0)
	return string(w.out)
}

// canonicalWriter copies arrays straight through, and lists only the members of
// the objects that are open, so its memory is a small multiple of the text.
type canonicalWriter struct {
	text    string
	out     []byte
	ends    map[int]int // where the large values of members end, by where they start
	members []member    // those of each open object
}

type member struct {
	name  string // canonical, without its closing quote
	value int    // where the value starts
}

// noteEnds lets an object list its members without scanning their values, which
// would read the same text again at every depth.
func (w *canonicalWriter) noteEnds() {
	const large = 64
	open := make([]int, 0, 16) // the start of each open container, or -1 if it is no member's value
	for last, i := byte(0), 0; i < len(w.text); i++ {
		var c byte
		switch c, i = scan.Next(w.text, i); c {
		case '"':
			i = scan.ValueEnd(w.text, i) - 1
		case '{', '[':
			if open = append(open, i); last != ':' {
				open[len(open)-1] = -1
			}
		case '}', ']':
			if start := open[len(open)-1]; start >= 0 && i-start >= large {
				if w.ends == nil {
					w.ends = map[int]int{}
				}
				w.ends[start] = i + 1
			}
			open = open[:len(open)-1]
		}
		last = c
	}
}

// value writes the value at i, and returns its end.
func (w *canonicalWriter) value(i int) (end int) {
	switch c, i := scan.Next(w.text, i); c {
	case '{':
		return w.object(i)
	case '[':
		w.out = append(w.out, '[')
		for c, i = scan.Next(w.text, i+1); c != ']'; c, i = scan.Next(w.text, w.value(i)) {
			if c == ',' {
				w.out, i = append(w.out, ','), i+1
			}
		}
		w.out = append(w.out, ']')
		return i + 1
	default:
		end = scan.ValueEnd(w.text, i)
		w.out = append(w.out, canonicalScalar(w.text[i:end])...)
		return end
	}
}

func (w *canonicalWriter) object(i int) (end int) {
	first := len(w.members)
	c, i := scan.Next(w.text, i+1)
	for ; c != '}'; c, i = scan.Next(w.text, end) {
		if c == ',' {
			_, i = scan.Next(w.text, i+1)
		}
		end = scan.ValueEnd(w.text, i)
		name := canonicalString(w.text[i:end])
		_, colon := scan.Next(w.text, end)
		_, i = scan.Next(w.text, colon+1)
		if end = w.ends[i]; end == 0 {
			end = scan.ValueEnd(w.text, i)
		}
		w.members = append(w.members, member{name[:len(name)-1], i})
	}
	members := w.members[first:]
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(strings.Compare(a.name, b.name), a.value-b.value) })
	w.out = append(w.out, '{')
	for n, m := range members {
		if n > 0 {
			w.out = append(w.out, ',')
		}
		w.out = append(append(w.out, m.name...), `":`...)
		w.value(m.value)
	}
	w.out, w.members = append(w.out, '}'), w.members[:first]
	return i + 1
}

func canonicalScalar(text string) string {
	switch {
	case scan.At(text, 0) == '"':
		return canonicalString(text)
	case isNumber(text):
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
	d := parseDecimal(text)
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
