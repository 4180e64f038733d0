// Package difftest holds generated code against santhosh-tekuri/jsonschema/v5.
// It is for tests only.
//
// From a schema it builds instances and mutations of them. The strict decoder
// must accept just those that the validator accepts, they must encode to the
// same JSON value, and whatever the encoder emits for any Go value must be
// valid. The constants of type [Difference] are the exceptions.
//
// Runs are seeded by the type's name. MCPGEN_ROUNDS=n tries n times as much.
package difftest

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

// Subject is a Go type and the subschema that it stands for.
type Subject struct {
	Package, Type string
	// Pointer leads from the schema's root, and is empty for the root itself.
	Pointer string
	// Revision is the peer's, for a merged package.
	Revision string
	// Effort multiplies the number of cases, if it is not 0.
	Effort int
	// OneSided says that the subschema takes every value or none. Otherwise a
	// run without both valid and invalid instances fails.
	OneSided bool
	// Instances are tried besides those that are built from the subschema.
	Instances [][]byte
}

// Tally counts what a run tried.
type Tally struct {
	Valid, Invalid int
	// Emitted and Refused count the Go values that did not come from strict decoding.
	Emitted, Refused int
	Differences      map[Difference]int
}

// Add adds another run to t.
func (t *Tally) Add(other Tally) {
	t.Valid, t.Invalid = t.Valid+other.Valid, t.Invalid+other.Invalid
	t.Emitted, t.Refused = t.Emitted+other.Emitted, t.Refused+other.Refused
	if t.Differences == nil {
		t.Differences = map[Difference]int{}
	}
	for d, n := range other.Differences {
		t.Differences[d] += n
	}
}

// Rounds returns the factor by which MCPGEN_ROUNDS asks for more cases.
func Rounds() int {
	n, _ := strconv.Atoi(os.Getenv("MCPGEN_ROUNDS"))
	return max(n, 1)
}

// Instances returns JSON texts in and around the subschema at a pointer. The
// same seed gives the same texts.
func (s *Schema) Instances(pointer, seed string, rounds int) (texts [][]byte) {
	hash := fnv.New64a()
	hash.Write([]byte(seed))
	b := &builder{Schema: s, rand: rand.New(rand.NewPCG(hash.Sum64(), 0))}
	build := func(density, slips float64) any {
		b.density, b.slips, b.budget = density, slips, 40
		return b.value(0, At(s.root, pointer))
	}
	instances := slices.Clone(oneOfEachKind)
	for range rounds {
		full := build(1, 0)
		instances = append(append(instances, full, build(0, 0)), b.neighbours(full, 1)...)
		for range 6 {
			v := build(0.6, 0)
			instances = append(instances, v, b.mutate(v), b.mutate(v), b.mutate(full), build(0.6, 0.25))
		}
	}
	for _, v := range instances {
		texts = append(texts, b.spell(nil, v, b.chance(0.2)))
	}
	return texts
}

// run is the state of one [Schema.Check].
type run struct {
	*Schema
	t              testing.TB
	literal, typed *jsonschema.Schema
	tally          Tally
	faults         []string
}

// Check tests one type, and reports the shortest few cases that fail.
func (s *Schema) Check(t testing.TB, p *Program, subject Subject) Tally {
	t.Helper()
	r := &run{Schema: s, t: t, literal: s.compile(t, s.literal, subject.Pointer), tally: Tally{Differences: map[Difference]int{}}}
	r.typed = s.compile(t, s.typed, subject.Pointer)
	strict, lenient := probe.Options{Revision: subject.Revision}, probe.Options{Revision: subject.Revision, Lenient: true}
	instances := append(s.Instances(subject.Pointer, subject.Type, max(subject.Effort, 1)*Rounds()), subject.Instances...)
	var requests []probe.Request
	for i, data := range instances {
		request := probe.Request{Package: subject.Package, Type: subject.Type, Data: data, Seed: uint64(i), Decode: strict, Encode: strict}
		tolerant, odd := request, request
		tolerant.Decode = lenient
		if odd.Source = probe.Disturbed; i%4 == 0 {
			odd.Source = probe.Wild
		}
		requests = append(requests, request, tolerant, odd)
	}
	replies := p.Do(t, requests...)
	for i, data := range instances {
		exact, tolerant, odd := replies[3*i], replies[3*i+1], replies[3*i+2]
		r.checkDecoded(data, exact)
		if exact.Decode != nil {
			r.checkEmitted(fmt.Sprintf("the lenient reading of %s", data), tolerant)
		} else if tolerant.Decode != nil {
			r.fault("only strict decoding takes %s: %v", data, tolerant.Decode)
		}
		if odd.Encode != nil || !bytes.Equal(odd.Out, exact.Out) {
			r.checkEmitted(fmt.Sprintf("the Go value of seed %d", i), odd)
		}
	}
	if !subject.OneSided && (r.tally.Valid == 0 || r.tally.Invalid == 0) {
		r.fault("the run proves little: %d valid and %d invalid instances", r.tally.Valid, r.tally.Invalid)
	}
	slices.SortStableFunc(r.faults, func(a, b string) int { return len(a) - len(b) })
	for _, fault := range r.faults[:min(len(r.faults), 2)] {
		t.Errorf("%s.%s %s (%d faults): %.1500s", subject.Package, subject.Type, subject.Revision, len(r.faults), fault)
	}
	return r.tally
}

func (r *run) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *run) checkDecoded(data []byte, reply probe.Reply) {
	in := Parse(r.t, data)
	verdict, accepted := r.literal.Validate(in), reply.Decode == nil
	if verdict == nil {
		r.tally.Valid++
	} else {
		r.tally.Invalid++
	}
	switch {
	case !accepted && (!reply.Decode.Typed || reply.Decode.Syntax || reply.Decode.Limit):
		r.fault("%s gives the wrong class of error: %v", data, reply.Decode)
	case accepted == (verdict == nil):
	case slices.ContainsFunc(placesIn(in), func(p place) bool { return outOfRange(p.value) }) && (!accepted || failsOneOf(verdict)):
		r.tally.Differences[NumberRange]++
	case accepted == (r.typed.Validate(in) == nil):
		r.tally.Differences[ImpliedType]++
	case accepted:
		r.fault("the decoder takes %s, but %v", data, verdict)
	default:
		r.fault("the decoder refuses the valid %s: %v", data, reply.Decode)
	}
	switch {
	case !accepted:
	case reply.Encode != nil:
		r.fault("%s decodes, but does not encode: %v", data, reply.Encode)
	default:
		if change := r.Changed(in, Parse(r.t, reply.Out), r.tally.Differences); change != "" {
			r.fault("%s comes back as %s: %s", data, reply.Out, change)
		}
	}
}

func (r *run) checkEmitted(what string, reply probe.Reply) {
	switch {
	case reply.Decode != nil:
		return
	case reply.Encode != nil:
		if r.tally.Refused++; !reply.Encode.Typed {
			r.fault("encoding %s gives an error of no known type: %v", what, reply.Encode)
		}
		return
	case !utf8.Valid(reply.Out) || bytes.ContainsAny(reply.Out, "\r\n"):
		r.fault("%s is not encoded as one line of UTF-8: %q", what, reply.Out)
	}
	r.tally.Emitted++
	out := Parse(r.t, reply.Out)
	if name, found := duplicateMember(reply.Out); found {
		r.fault("%s is encoded with %q twice: %s", what, name, reply.Out)
	}
	if verdict := r.literal.Validate(out); verdict != nil && r.typed.Validate(out) != nil {
		r.fault("%s is encoded as %s, but %v", what, reply.Out, verdict)
	}
}
