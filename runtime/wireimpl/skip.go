package wireimpl

import (
	"sort"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// span is the extent of a value in the input. The zero span is no value.
type span struct{ start, end int }

// lookahead is what unions have learned by reading ahead. Nested unions look
// through the same text, so the outermost notes where large values end and the
// others jump over them, which keeps the total time linear.
type lookahead struct {
	covered span   // the object that was looked through
	spans   []span // its large member values at any depth, in order of start
	found   []span // the members that one union cares about, by slot

	retrying int // how many retries are under way
	spent    int // bytes that retries have read again
}

// smallValue is the length below which a value is cheaper to scan than to note.
const smallValue = 64

// An entry of Decoder.open is one of these, or the index in spans of a member's
// value, whose first byte then gives its kind.
const (
	inArray  = -1
	inObject = -2
)

// jump moves over the value at the current position if its end is known.
func (d *Decoder) jump() bool {
	if len(d.spans) == 0 || d.pos >= d.covered.end {
		return false
	}
	i := sort.Search(len(d.spans), func(i int) bool { return d.spans[i].start >= d.pos })
	if i == len(d.spans) || d.spans[i].start != d.pos {
		return false
	}
	d.pos = d.spans[i].end
	return true
}

// skip validates the next value and moves over it. If note is set, the value is a
// member's, and it adds to spans. It returns true if it knows the value to be valid
// and on one line.
func (d *Decoder) skip(note bool) (oneLine bool) {
	switch {
	case d.Peek() < KindArray:
		end, fault := scan.Scalar(d.src, d.pos)
		if fault != "" {
			d.syntax(end, fault)
			return false
		}
		d.pos = end
		return true
	case len(d.spans) > 0 && d.jump():
		return false
	case !note:
		if end, lineBreak := scan.QuickContainer(d.src, d.pos, d.opts.MaxDepth-d.depth); end >= 0 {
			d.pos = end
			return !lineBreak
		}
	}
	d.walk(note)
	return false
}

// walk is skip for any value and any processor. It uses no recursion, and explains a fault.
func (d *Decoder) walk(note bool) {
	s, i, open := d.src, d.pos, d.open[:0]
	closer := byte(0) // of the innermost open container
	for {
		var c byte
		var fault string
		if closer == '}' {
			// The usual name and string need no more than a search for their end.
			if end := scan.NameEnd(s, i+1); scan.At(s, i) == '"' && scan.PairAt(s, end, '"', ':') {
				i = end + 2
			} else if i, fault = scan.Name(s, i); fault != "" {
				d.syntax(i, fault)
				return
			}
		}
		if c, i = scan.Next(s, i); c == '"' {
			if end := scan.PlainEnd(s, i+1); scan.At(s, end) == '"' {
				i = end + 1
			} else if i, fault = scan.String(s, i); fault != "" {
				d.syntax(i, fault)
				return
			}
		} else if c == '{' || c == '[' {
			if d.depth+len(open) >= d.opts.MaxDepth {
				d.pos = i
				d.tooDeep()
				return
			}
			entry := inArray
			if note && closer != ']' {
				entry = len(d.spans)
				d.spans = append(d.spans, span{start: i})
			} else if c == '{' {
				entry = inObject
			}
			open, closer = append(open, entry), c+2 // in ASCII, for both brackets
			if c, i = scan.Next(s, i+1); c != closer {
				continue
			}
		} else if i, fault = scan.Scalar(s, i); fault != "" {
			d.syntax(i, fault)
			return
		}

		for {
			if len(open) == 0 {
				d.pos, d.open = i, open
				return
			}
			if c, i = scan.Next(s, i); c == ',' {
				i++
				break
			}
			if c != closer {
				d.syntax(i, "',' or '"+string(closer)+"'")
				return
			}
			i++
			open, closer = d.leave(open, i)
		}
	}
}

// leave closes the innermost container at end, and returns the closing bracket
// of the one around it.
func (d *Decoder) leave(open []int, end int) ([]int, byte) {
	if entry := open[len(open)-1]; entry >= 0 {
		d.spans[entry].end = end
		if end-d.spans[entry].start < smallValue {
			d.spans = d.spans[:entry]
		}
	}
	open = open[:len(open)-1]
	if len(open) == 0 {
		return open, 0
	}
	switch entry := open[len(open)-1]; entry {
	case inArray:
		return open, ']'
	case inObject:
		return open, '}'
	default:
		return open, d.src[d.spans[entry].start] + 2
	}
}
