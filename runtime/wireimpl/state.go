package wireimpl

import (
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsonptr"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

// Set is a set of revisions: bit i is a merged package's i-th revision.
type Set uint32

// Every is the [Set] of all revisions.
const Every = ^Set(0)

// Member describes a declared member of an object.
type Member struct {
	Name      string
	Only      Set      // the revisions that have it; 0 for all
	Required  Set      // the revisions that require it; 0 for none
	Forbidden bool     // it must be absent
	Values    []string // JSON texts, for a constant or an enum
	Members   []Member // those of a required inline object
}

// Options says how a value is encoded or decoded. Package wire describes each field.
type Options struct {
	Revision      string
	MaxDepth      int
	Lenient       bool
	RejectUnknown bool
}

// state is what an Encoder and a Decoder share. One of src and buf is empty, so
// pos+len(buf) is the current offset in both.
type state struct {
	src string
	pos int
	buf []byte

	err   *Failure // the first failure
	depth int
	set   Set
	opts  Options

	toleratedAt int // the last position at which leniency let a check pass
}

// Failed reports whether there has been an error. The first error is the one
// reported; after it, reads return zero values and nothing written is kept.
func (s *state) Failed() bool { return s.err != nil }

// In reports whether any of the current revisions is in set.
func (s *state) In(set Set) bool { return s.set&set != 0 }

// Within reports whether all of the current revisions are in set.
func (s *state) Within(set Set) bool { return s.set&^set == 0 }

// Enter sets the current revisions for a merged type, which exists in the
// subset in of its package's revisions all. They become the one that
// wire.ForRevision gave or, without that option, the whole of in.
func (s *state) Enter(all []string, in Set, typeName string) {
	if s.opts.Revision == "" {
		s.set = in
		return
	}
	i := len(all) - 1 // most peers speak a recent revision
	for i >= 0 && all[i] != s.opts.Revision {
		i--
	}
	if i < 0 {
		s.Fail("the revision "+phrase.Either(all), phrase.Quote(s.opts.Revision))
		return
	}
	s.set = 1 << i
	if !s.In(in) {
		s.refuse("type "+typeName, RefusedType)
	}
}

// Fail records an error about the value that was just read or written, or the
// one that is due.
func (s *state) Fail(expected, found string) { s.fail(ClassInvalid, expected, found) }

// FailLimit is like Fail, for a value that would take too much time or memory.
func (s *state) FailLimit(expected, found string) { s.fail(ClassLimit, expected, found) }

func (s *state) fail(c Class, expected, found string) {
	if s.err == nil {
		s.failWith(&Failure{Expected: expected, Found: found, Class: c})
	}
}

// failMember is Fail for a member of the object that was just read or written.
func (s *state) failMember(name, expected, found string) {
	s.failWith(&Failure{Expected: expected, Found: found, member: jsonptr.Append("", name)})
}

func (s *state) failWith(err *Failure) {
	if s.err != nil {
		return
	}
	err.Offset = s.pos + len(s.buf)
	s.err = err
	// With no input left every read takes its slow path, so the fast paths need
	// not look for an error.
	s.pos = len(s.src)
}

func (s *state) refuse(what string, kind Refusal) {
	if s.err == nil {
		s.failWith(&Failure{Found: what, Refusal: kind, Revision: s.opts.Revision})
	}
}

func (s *state) tooDeep() {
	s.fail(ClassLimit, "at most "+phrase.Count(s.opts.MaxDepth, "level")+" of nesting", "more")
}

func (s *state) duplicate(name string) {
	s.fail(ClassDuplicate, "each member once", "a duplicate of "+phrase.Quote(name))
}

// report completes the failure, given the text up to its offset. The failure
// shares no memory with the input, which may be the caller's buffer.
func (s *state) report(prefix string) *Failure {
	s.err.Pointer = pointerAt(prefix) + s.err.member
	s.err.Expected, s.err.Found = strings.Clone(s.err.Expected), strings.Clone(s.err.Found)
	return s.err
}

// Broken is called for a value that breaks a rule, and reports whether the caller
// must fail. In lenient mode it notes that the value was tolerated instead.
func (s *state) Broken() bool {
	if s.opts.Lenient {
		s.toleratedAt = s.pos
		return false
	}
	return s.err == nil
}
