package wireimpl

import (
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/scan"
)

// Object is the state of one object while it is read. It is used like this:
//
//	var o wireimpl.Object
//	for d.Member(&o) {
//		switch o.Key { ... }
//	}
type Object struct {
	// Key is the current member's name. It is a view of the input, and may be
	// kept only after [Decoder.Key].
	Key string

	start    int // where the object starts
	keyStart int // where Key starts, if it is a view
	size     int
	seen     uint64 // the first 64 declared members
	nulls    uint64 // those of them that a lenient null made absent
	stacked  int    // how many of Decoder.names are this object's
	kept     bool   // the Extra's array was made for this object
	large    *largeObject
}

// largeObject holds what does not fit an Object's bits or a short search.
type largeObject struct {
	declared map[int]bool // false for a lenient null
	names    map[string]bool
}

// shortSearch is the most names that are compared one by one.
const shortSearch = 16

func (o *Object) grow() *largeObject {
	if o.large == nil {
		o.large = &largeObject{map[int]bool{}, map[string]bool{}}
	}
	return o.large
}

// Has reports whether declared member number i has been read.
func (o *Object) Has(i int) bool {
	if i < 64 {
		return (o.seen&^o.nulls)>>uint(i)&1 != 0
	}
	return o.large != nil && o.large.declared[i]
}

// Len returns the number of members so far.
func (o *Object) Len() int { return o.size }

// Item moves to item i of an array, which it opens when i is 0. It returns false
// at the end of the array, or after an error.
func (d *Decoder) Item(i int) bool {
	switch c := d.peek(); {
	case i == 0:
		return d.begin(c, '[') && !d.end(']')
	case c == ',':
		d.pos++
		return true
	case !d.end(']'):
		d.syntax(d.pos, "',' or ']'")
	}
	return false
}

// AddItem adds a zero item to a list that is being read, and returns its address.
// The list must start without capacity.
func AddItem[T any](d *Decoder, list *[]T) *T {
	n := len(*list)
	if cap(*list) == 0 {
		*list = make([]T, 0, 1) // quicker than growing
	} else if n == cap(*list) {
		*list = slices.Grow(*list, d.moreItems(n))
	}
	*list = (*list)[:n+1] // only AddItem has had this array, so the item is zero
	return &(*list)[n]
}

// moreItems guesses how many items follow the n that a list has. A long list is
// mostly the bulk of its message, so the guess is that the rest of the input
// holds them at the same rate, within a limit on what a wrong guess wastes.
func (d *Decoder) moreItems(n int) int {
	const short, greatestGrowth = 8, 8
	if n < short {
		return 3
	}
	rest := float64(len(d.src)-d.pos) / float64(d.pos)
	return int(float64(n)*min(1.125*rest, greatestGrowth)) + 1
}

func (d *Decoder) begin(c, bracket byte) bool {
	if c != bracket {
		d.mismatch(kinds[bracket].String())
		return false
	}
	if d.depth >= d.opts.MaxDepth {
		d.tooDeep()
		return false
	}
	d.depth++
	d.pos++
	return true
}

func (d *Decoder) end(bracket byte) bool {
	if d.peek() != bracket {
		return false
	}
	d.depth--
	d.pos++
	return true
}

// Member moves to the value of an object's next member and sets o.Key. The first
// call opens the object. It returns false at the end, or after an error.
func (d *Decoder) Member(o *Object) (more bool) {
	// Inlined, this stores to the caller's stack, which needs no write barrier.
	o.Key, more = d.member(o)
	return more
}

func (d *Decoder) member(o *Object) (name string, more bool) {
	s, i := d.src, d.pos+1 // where the name starts in compact text
	switch {
	case o.size > 0 && scan.PairAt(s, d.pos, ',', '"'):
	case o.size == 0 && scan.PairAt(s, d.pos, '{', '"') && d.depth < d.opts.MaxDepth:
		o.start = d.pos
		d.depth++
	case o.size > 0 && scan.At(s, d.pos) == '}' && o.stacked == 0:
		d.depth--
		d.pos++
		return "", false
	case d.nextName(o):
		i = d.pos
	default:
		return "", false
	}
	o.size++
	end := scan.NameEnd(s, i+1)
	if !scan.PairAt(s, end, '"', ':') {
		return d.rareName(o, i)
	}
	o.keyStart, d.pos = i+1, end+2
	return s[i+1 : end], true
}

// nextName moves to the opening quote of the next member's name, if there is one.
func (d *Decoder) nextName(o *Object) bool {
	switch c := d.peek(); {
	case o.size == 0:
		o.start = d.pos
		if c != '{' || d.depth >= d.opts.MaxDepth {
			if !d.skipEmptyList() {
				d.begin(c, '{') // it fails, and says why
			}
			return false
		}
		d.depth++
		if d.pos++; d.end('}') {
			return false
		}
	case c == ',':
		d.pos++
	case c == '}':
		d.depth--
		d.pos++
		if o.stacked > 0 {
			d.names = truncate(d.names, len(d.names)-o.stacked)
		}
		return false
	default:
		d.syntax(d.pos, "',' or '}'")
		return false
	}
	if d.peek() != '"' {
		d.syntax(d.pos, "a member's name")
		return false
	}
	return true
}

// rareName reads the name at i, which has an escape in it or no colon right after it.
func (d *Decoder) rareName(o *Object, i int) (name string, more bool) {
	d.pos, o.keyStart = i, 0
	if name = d.String(); d.peek() != ':' {
		d.syntax(d.pos, "':'")
		return "", false
	}
	d.pos++
	return name, true
}

// Field notes that the current member is declared member number i. It fails,
// and returns false, if that is a duplicate.
func (d *Decoder) Field(o *Object, i int) bool {
	seen := o.seen
	o.seen |= 1 << i
	return o.seen > seen || d.rareField(o, i)
}

func (d *Decoder) rareField(o *Object, i int) bool {
	if i >= 64 {
		declared := o.grow().declared
		if _, seen := declared[i]; !seen {
			declared[i] = true
			return true
		}
	}
	d.duplicate(o.Key)
	return false
}

// OptionalField is like [Decoder.Field], but in lenient mode it reads a null as
// an absent member, and returns false.
func (d *Decoder) OptionalField(o *Object, i int) bool {
	if !d.Field(o, i) {
		return false
	}
	if !d.LenientNull() {
		return true
	}
	if i < 64 {
		o.nulls |= 1 << uint(i)
	} else {
		o.large.declared[i] = false
	}
	return false
}

// Require fails unless the object that just ended had declared member number i.
func (d *Decoder) Require(o *Object, i int, name string) {
	if (o.seen&^o.nulls)>>i&1 == 0 {
		d.require(o, i, name)
	}
}

func (d *Decoder) require(o *Object, i int, name string) {
	if !o.Has(i) {
		d.missing(name)
	}
}

// Key notes the current member as a map's entry. It fails, and returns false, if
// that is a duplicate.
func (d *Decoder) Key(o *Object) bool {
	if d.err != nil {
		return false
	}
	if o.keyStart > 0 {
		o.Key, o.keyStart = d.keeper.Cut(o.keyStart, o.keyStart+len(o.Key)), 0
	}
	seen := slices.Contains(d.names[len(d.names)-o.stacked:], o.Key)
	if o.stacked < shortSearch {
		d.names = append(d.names, o.Key)
		o.stacked++
	} else if !seen {
		names := o.grow().names
		seen, names[o.Key] = names[o.Key], true
	}
	if seen {
		d.duplicate(o.Key)
	}
	return !seen
}

// Extra reads a member that the struct does not declare into x, or fails
// under wire.RejectUnknown.
func (d *Decoder) Extra(o *Object, x *Extra) {
	if !d.Key(o) {
		return
	}
	if d.opts.RejectUnknown {
		d.undeclared(o.Key)
		return
	}
	d.keep(o, x, d.Raw())
}

// Keep puts the current member into x, when its value has been read since mark.
func (d *Decoder) Keep(o *Object, x *Extra, mark int) {
	if d.Key(o) && d.Since(mark) != "" {
		d.keep(o, x, d.rawSince(mark))
	}
}

func (d *Decoder) keep(o *Object, x *Extra, text string) {
	if d.err != nil {
		return
	}
	if !o.kept {
		// Copies of x may share the array that it has.
		x.entries, o.kept = nil, true
	}
	x.entries = append(x.entries, ExtraMember{o.Key, text})
}

// Closed is [Decoder.Extra] for a closed object: it fails unless lenient.
func (d *Decoder) Closed(o *Object, x *Extra) {
	if d.Broken() {
		d.undeclared(o.Key)
	} else {
		d.Extra(o, x)
	}
}

// Forbid fails, because the current member is not allowed here.
func (d *Decoder) Forbid(o *Object) { d.forbidden(o.Key) }

func (s *state) undeclared(name string) {
	s.Fail("only declared members", "the unknown member "+phrase.Quote(name))
}

func (s *state) forbidden(name string) {
	s.Fail("no member "+phrase.Quote(name)+" here", "one")
}

// Alternatives checks that the object that just ended meets at least one of
// some conditions or, if exclusive, exactly one. It cannot fail when lenient.
func (d *Decoder) Alternatives(exclusive bool, description string, met ...bool) {
	n := 0
	for _, ok := range met {
		if ok {
			n++
		}
	}
	switch {
	case n == 1, n > 1 && !exclusive, !d.Broken():
	case n == 0:
		d.Fail(description, "an object that meets none of these")
	default:
		d.Fail(description, "an object that meets "+strconv.Itoa(n)+" of these, where only one is allowed")
	}
}
