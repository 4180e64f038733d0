package checker

import (
	"cmp"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

// A fault notes why a value was refused. Noting one costs a few stores, and the
// next overwrites it: only the last is put into words.
type fault struct {
	reason  reason
	earlier int32 // the first of two equal items
	at      int
	count   int   // how many were found, or which of the node's rules was broken
	node    *node // that has the rule
	entry   *node // at which the check of a scalar began
	union   *union
	syntax  string // what malformed text lacks
}

type reason uint8

const (
	malformedText reason = iota
	repeatedName
	wrongKind
	wrongValue
	notInteger
	outOfBounds
	notMultiple
	wrongLength
	wrongPattern
	wrongName
	missingMember
	missingDependent
	wrongMemberCount
	wrongItemCount
	wrongMatchCount
	repeatedItem
	ruledOut
	noVariant
	severalVariants
)

// refuse notes a fault, and returns false.
func (r *run) refuse(f fault) bool {
	r.fault = f
	return false
}

func (r *run) malformed(at int, expected string) int {
	r.fault = fault{reason: malformedText, at: at, syntax: expected}
	return failed
}

// explain returns the error of a run that has failed.
func (r *run) explain() *Error {
	if f := r.fault; r.limit == nil && f.reason > repeatedName && r.whole(anything) {
		// The rest of the text is well-formed too, so the first fault stands.
		r.soundFrom, r.soundTo = 0, len(r.text)
		r.refill()
		return r.word(f)
	}
	if r.limit != nil {
		return r.limit
	}
	e := &Error{Pointer: jsontext.PointerAt(r.text, r.fault.at), Offset: r.fault.at}
	if r.fault.reason == repeatedName {
		e.Expected, e.Found = "each member once", "a duplicate of "+phrase.Quote(jsontext.Unquote(r.text[r.fault.at:jsontext.QuoteEnd(r.text, r.fault.at)]))
		return e
	}
	e.Expected, e.Found, e.kind = r.fault.syntax, "the end of the input", ErrSyntax
	if rest := r.text[r.fault.at:]; rest != "" {
		first, size := utf8.DecodeRuneInString(rest)
		if e.Found = strconv.QuoteRune(first); first == utf8.RuneError && size == 1 {
			e.Found = fmt.Sprintf("the byte %#x", rest[0])
		}
	}
	e.cause = fmt.Sprintf("malformed JSON at offset %d: %s", r.fault.at, e.Cause())
	return e
}

// word puts a fault in well-formed text into words.
func (r *run) word(f fault) *Error {
	for f.reason == noVariant {
		e, variant := r.meant(f.union, f.at)
		if e != nil {
			return e
		}
		if r.check(variant, f.at) != failed || r.limit != nil {
			break
		}
		f = r.fault
	}
	n := f.node
	e := &Error{Pointer: jsontext.PointerAt(r.text, f.at), Offset: f.at, Found: describe(r.text[f.at:])}
	switch f.reason {
	case wrongKind:
		r.wordKind(e, n, f.at)
	case wrongValue:
		e.Expected = either(n.values[f.count].texts)
		if listed, ok := r.unlisted([]*node{f.entry}, f.at); ok {
			e.Expected = either(listed)
		}
	case notInteger:
		e.Expected = "an integer"
	case outOfBounds:
		e.Expected = n.number.bounds[f.count].String()
	case notMultiple:
		e.Expected = "a multiple of " + printable(n.number.multiple.text, longestValue)
	case wrongLength:
		n.text.size.word(e, f.count, "character")
	case wrongPattern:
		e.Expected = "a string that matches " + printable(n.text.pattern.Source, 200)
	case wrongName:
		r.check(n, f.at)
		if r.limit == nil {
			e = r.word(r.fault)
		}
		e.cause = "this member's name is not allowed: " + e.Cause()
		e.Expected = "a name that is " + cmp.Or(e.Expected, "allowed")
	case missingMember:
		r.wordMissing(e, f.at, n.object.required, "")
	case missingDependent:
		d := n.object.dependents[f.count]
		r.wordMissing(e, f.at, d.required, ", since "+strconv.Quote(d.name)+" is present")
	case wrongMemberCount:
		n.object.size.word(e, f.count, "member")
	case wrongItemCount:
		n.array.size.word(e, f.count, "item")
	case wrongMatchCount:
		n.array.matches.word(e, f.count, "item")
		e.Expected += ` of the sort that "contains" describes`
	case repeatedItem:
		e.Expected, e.Found = "unique items", fmt.Sprintf("items %d and %d equal", f.earlier, f.count)
	case ruledOut:
		e.Expected, e.cause = "a value that is not ruled out", e.Found+" matches a schema that is ruled out here"
		if ruled := n.not.as[kindObject]; r.text[f.at] == '{' && ruled.object != nil && len(ruled.object.required) == 1 && len(ruled.object.members) == 1 {
			name := ruled.object.required[0]
			e.Pointer += jsontext.Segment(name)
			e.Expected, e.Found, e.cause = "no such member", describe(jsontext.Member(r.text[f.at:], name)), "not allowed here"
		}
	case severalVariants:
		e.Expected, e.Found = "a value that fits exactly one variant", e.Found+", which fits several"
	default:
		e.Expected = "a value that fits one of the variants"
	}
	return e
}

func (r *run) wordKind(e *Error, n *node, at int) {
	k := kindOf[r.text[at]]
	if listed, ok := r.unlisted([]*node{n}, at); ok && n.types.has(k) {
		e.Expected = either(listed)
		return
	}
	switch names := admitted(n); {
	case n == unknownMember:
		e.Expected, e.cause = "no such member", "unknown member, which is not allowed here"
	case len(names) == 0:
		e.Expected, e.cause = "nothing", "not allowed here"
	default:
		e.Expected = either(names)
	}
}

func (r *run) wordMissing(e *Error, at int, required []string, because string) {
	absent := map[string]bool{}
	for _, name := range required {
		absent[name] = true
	}
	for name := range jsontext.Members(r.text[at:]) {
		delete(absent, name)
	}
	for _, name := range required {
		if absent[name] {
			e.Pointer += jsontext.Segment(name)
			break
		}
	}
	e.Expected, e.Found, e.cause = "a required member", "nothing", "required member is missing"+because
}

func (s size) word(e *Error, found int, noun string) {
	e.Expected, e.Found = "at most "+phrase.Count(s.max, noun), strconv.Itoa(found)
	if found < s.min {
		e.Expected = "at least " + phrase.Count(s.min, noun)
	}
}

func (b *bound) String() string {
	words := "at most "
	switch {
	case b.side > 0 && b.exclusive:
		words = "more than "
	case b.side > 0:
		words = "at least "
	case b.exclusive:
		words = "less than "
	}
	return words + printable(b.text, longestValue)
}
