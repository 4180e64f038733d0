package wireimpl

import (
	"strings"
	"unicode/utf16"

	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
)

// Null reads a null if one is next, and reports whether it did.
func (d *Decoder) Null() bool {
	if d.peek() == 'n' && strings.HasPrefix(d.src[d.pos:], "null") {
		d.pos += len("null")
		return true
	}
	return false
}

// LenientNull is [Decoder.Null] in lenient mode, and otherwise false.
func (d *Decoder) LenientNull() bool { return d.opts.Lenient && d.Null() }

// Bool reads a boolean.
func (d *Decoder) Bool() bool {
	switch rest := d.src[d.Mark():]; {
	case strings.HasPrefix(rest, "true"):
		d.pos += len("true")
		return true
	case strings.HasPrefix(rest, "false"):
		d.pos += len("false")
	default:
		d.mismatch("a boolean")
	}
	return false
}

// String reads a string. An escape of a lone surrogate counts as invalid UTF-8.
func (d *Decoder) String() string {
	if scan.At(d.src, d.pos) == '"' {
		end := scan.QuickPlainEnd(d.src, d.pos+1)
		if value, ok := d.keeper.InWindow(d.pos+1, end); ok && scan.At(d.src, end) == '"' {
			d.pos = end + 1
			return value
		}
		return d.stringFrom(end)
	}
	if d.peek() != '"' {
		d.mismatch("a string")
		return ""
	}
	return d.stringFrom(d.pos + 1)
}

// stringFrom reads the string that is next, which is known to be plain up to i.
func (d *Decoder) stringFrom(i int) string {
	start, end := d.pos, scan.PlainEnd(d.src, i)
	if scan.At(d.src, end) != '"' {
		return d.escapedString(start, end)
	}
	d.pos = end + 1
	return d.keeper.Cut(start+1, end)
}

// escapedString reads the string at start, which is plain up to i.
func (d *Decoder) escapedString(start, i int) string {
	s := d.src
	if len(s)-start > pooledBytes && cap(d.scratch) <= pooledBytes {
		d.scratch = borrow(d.scratch[:0]) // the string may be long
	}
	d.scratch, i = scan.AppendUnescaped(append(d.scratch[:0], s[start+1:i]...), s, i, d.opts.Lenient)
	if scan.At(s, i) == '"' {
		d.pos = i + 1
		return string(d.scratch)
	}
	if utf16.IsSurrogate(scan.CodeUnit(s, i)) {
		d.pos = i
		d.fail(ClassSyntax, "valid UTF-8", "the lone surrogate "+s[i:i+6])
	} else {
		d.syntax(scan.String(s, start))
	}
	return ""
}

// Base64 reads a string that must be padded standard base64, unless lenient.
func (d *Decoder) Base64() string {
	// No byte of the alphabet is special, so one pass can check the string as
	// JSON and as base64.
	if d.peek() == '"' {
		rest := d.src[d.pos+1:]
		if end := scan.Base64End(rest); scan.At(rest, end) == '"' {
			d.pos += end + 2
			return d.keeper.Cut(d.pos-1-end, d.pos-1)
		}
	}
	s := d.String()
	d.checkBase64(s)
	return s
}

// number reads a literal, which it returns as a view of the input.
func (d *Decoder) number(expected string) string {
	if d.Peek() != KindNumber {
		d.mismatch(expected)
		return ""
	}
	start := d.pos
	end, fault := scan.Number(d.src, start)
	if fault != "" {
		d.syntax(end, fault)
		return ""
	}
	d.pos = end
	return d.src[start:end]
}

// Number reads a number's literal.
func (d *Decoder) Number() string { return d.keepLast(d.number("a number")) }

// keepLast returns, in memory that may be kept, the view that was just read.
func (d *Decoder) keepLast(view string) string {
	if view == "" {
		return ""
	}
	return d.keeper.Cut(d.pos-len(view), d.pos)
}

// Integer reads the literal of a whole number of any size, such as 1.0 or 1e99.
func (d *Decoder) Integer() string {
	n := d.number("an integer")
	if n != "" && !jsonvalue.IsWhole(n) {
		d.Fail("an integer", jsonvalue.Describe(n))
		return ""
	}
	return d.keepLast(n)
}

// Int reads a whole number, however it is spelled. It never rounds.
func (d *Decoder) Int() int64 {
	if v, end := jsonvalue.ShortInt(d.src, d.pos); end > d.pos {
		d.pos = end
		return v
	}
	n := d.number("an integer")
	if n == "" {
		return 0
	}
	v, expected := jsonvalue.Int(n)
	if expected != "" {
		d.Fail(expected, jsonvalue.Describe(n))
	}
	return v
}

// Float reads a number as the nearest float64. One too large for that fails.
func (d *Decoder) Float() float64 {
	n := d.number("a number")
	if n == "" {
		return 0
	}
	v, expected := jsonvalue.Float(n)
	if expected != "" {
		d.Fail(expected, jsonvalue.Describe(n))
	}
	return v
}

// block hands out pointers into ever larger arrays, so that many optional
// members cost few allocations.
type block[T any] []T

func (b *block[T]) put(v T) *T {
	if len(*b) == cap(*b) {
		*b = make([]T, 0, min(max(4*cap(*b), 2), 32))
	}
	n := len(*b)
	*b = (*b)[:n+1]
	(*b)[n] = v
	return &(*b)[n]
}

// StringPtr returns a pointer to a copy of v.
func (d *Decoder) StringPtr(v string) *string {
	if len(v) > jsonvalue.Window/2 {
		return new(v) // a block would let its other pointers keep this string alive
	}
	return d.strings.put(v)
}

// IntPtr returns a pointer to a copy of v.
func (d *Decoder) IntPtr(v int64) *int64 { return d.ints.put(v) }

// FloatPtr returns a pointer to a copy of v.
func (d *Decoder) FloatPtr(v float64) *float64 { return d.floats.put(v) }

// BoolPtr returns a pointer to a copy of v.
func (d *Decoder) BoolPtr(v bool) *bool { return d.bools.put(v) }
