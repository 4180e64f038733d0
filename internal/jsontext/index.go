package jsontext

import "unsafe"

// An Index knows where the first objects and arrays of one text end, so that
// going through them again and again takes no time for what lies inside them.
type Index struct {
	text  string
	spans []extent // in the order of their starts
	open  []int
}

type extent struct{ start, end int }

// maxIndexed keeps an index small. What comes later is read as without one.
const maxIndexed = 1024

// Reset indexes a well-formed text.
func (x *Index) Reset(text string) {
	x.text, x.spans, x.open = text, x.spans[:0], x.open[:0]
	for i := 0; i < len(text); i++ {
		if !structural[text[i]] {
			continue
		}
		switch last := len(x.open) - 1; {
		case text[i] == '"':
			i = QuoteEnd(text, i) - 1
		case text[i] == '}' || text[i] == ']':
			x.spans[x.open[last]].end, x.open = i+1, x.open[:last]
		case len(x.spans) == maxIndexed:
			i = End(text, i) - 1
		default:
			x.open, x.spans = append(x.open, len(x.spans)), append(x.spans, extent{start: i})
		}
	}
}

// end is [End], and is quick if s is a part of the indexed text. x may be nil.
func (x *Index) end(s string, i int) int {
	if x == nil || s[i] != '{' && s[i] != '[' {
		return End(s, i)
	}
	// The offset is outside the text, and so is not found, if s lies elsewhere in memory.
	offset := int(uintptr(unsafe.Pointer(unsafe.StringData(s[i:]))) - uintptr(unsafe.Pointer(unsafe.StringData(x.text))))
	for low, high := 0, len(x.spans); low < high; {
		middle := (low + high) / 2
		switch span := x.spans[middle]; {
		case span.start == offset:
			return i + span.end - span.start
		case span.start < offset:
			low = middle + 1
		default:
			high = middle
		}
	}
	return End(s, i)
}
