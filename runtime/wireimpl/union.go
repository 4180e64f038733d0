package wireimpl

import (
	"sync/atomic"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Variant describes one alternative of a [Union].
type Variant struct {
	Name    string
	Only    Set // the revisions that have it; 0 for all
	Kinds   Kind
	Members []Member
}

// Union describes the alternatives at one position.
// It must not be changed or copied after its first use, and is then safe for
// concurrent use.
type Union struct {
	Name      string
	Exclusive bool // a oneOf whose variants can overlap
	Variants  []Variant

	index atomic.Pointer[unionIndex]
}

// Retries may read this many times the input, and a little more for short ones.
const (
	retryFactor = 16
	retryExtra  = 64 << 10
)

// Checkpoint is all that a failed attempt can have disturbed.
type Checkpoint struct {
	pos, depth, names int
	set               Set
}

// Checkpoint returns the state to which a failed attempt goes back.
func (d *Decoder) Checkpoint() Checkpoint { return Checkpoint{d.pos, d.depth, len(d.names), d.set} }

func (d *Decoder) rewind(c Checkpoint) {
	d.pos, d.depth, d.names, d.set = c.pos, c.depth, truncate(d.names, c.names), c.set
	d.err = nil
}

// fatal reports whether there is an error that no other variant may overturn.
func (d *Decoder) fatal() bool { return d.err != nil && d.err.Class != ClassInvalid }

// DecodeUnion reads a value of u by calling variant with the index of the one
// that fits best. If that fails it tries the others that are not ruled out, and
// if they all fail the error is the first one's. In lenient mode a value that
// fits none is read by variant(d, -1), unless it is an object with the tags and
// the required members of a variant: its content must not be lost in silence.
//
// Variants are ruled out by their kinds, by a constant or enum member that the
// value contradicts, and by a required member that it lacks. Of the rest, the
// best has the most required members, then the most declared members present,
// then the first place.
func DecodeUnion[T any](d *Decoder, u *Union, variant func(d *Decoder, i int) T) T {
	var zero T
	kind := d.Peek()
	if d.err != nil {
		return zero
	}
	if kind == KindArray && d.opts.Lenient && emptyListEnd(d.src, d.pos) > 0 && d.kindsOf(u)&(KindArray|KindObject) == KindObject {
		kind = KindObject
	}
	start := d.Checkpoint()
	var v T
	if i := d.evident(u, kind); i >= 0 {
		v = variant(d, i)
		d.set = start.set
	} else {
		v = decodeRanked(d, u, kind, variant)
	}
	if d.err != nil && d.opts.Lenient && !d.fatal() && (kind != KindObject || !d.recognizes(u, start)) {
		v = retry(d, start, -1, 1, variant)
	}
	if d.err != nil {
		return zero
	}
	return v
}

// decodeRanked reads a value whose variant does not show at once.
func decodeRanked[T any](d *Decoder, u *Union, kind Kind, variant func(d *Decoder, i int) T) (v T) {
	start := d.Checkpoint()
	var room [4]candidate
	ranked := d.rank(u, kind, room[:0])
	if len(ranked) == 0 {
		return v
	}
	if len(ranked) > 1 && d.insideWhole {
		// A choice between variants may turn on their rules, so those cannot be put off.
		d.insideWhole = false
		defer func() { d.insideWhole = true }()
	}
	if len(ranked) > 1 && d.opts.Lenient && kind < KindArray {
		// Leniency would let the first variant take a scalar that truly
		// belongs to a later one.
		d.opts.Lenient = false
		v = attempt(d, u, ranked, false, variant)
		if d.opts.Lenient = true; d.err == nil {
			return v
		}
		d.rewind(start)
	}
	v = attempt(d, u, ranked, u.Exclusive && !d.opts.Lenient, variant)
	if u.Exclusive && len(ranked) > 1 && d.opts.Lenient {
		d.toleratedAt = d.pos // it may fit a second variant
	}
	return v
}

// attempt tries the candidates in order, until one fits or, if exclusive, two do.
func attempt[T any](d *Decoder, u *Union, ranked []candidate, exclusive bool, variant func(*Decoder, int) T) T {
	start := d.Checkpoint()
	chosen := ranked[0].variant
	v := variant(d, chosen)
	d.set = start.set
	if len(ranked) == 1 {
		return v
	}
	after, err := d.Checkpoint(), d.err
	for _, c := range ranked[1:] {
		if d.fatal() || err == nil && !exclusive {
			break
		}
		other := retry(d, start, c.variant, len(ranked)-1, variant)
		if d.err != nil {
			continue
		}
		if err == nil {
			d.Fail("exactly one variant of "+u.Name,
				"a value that is both "+u.Variants[chosen].Name+" and "+u.Variants[c.variant].Name)
			return v
		}
		v, chosen, after, err = other, c.variant, d.Checkpoint(), nil
	}
	if !d.fatal() {
		after.names = start.names
		d.rewind(after)
		d.err = err
	}
	return v
}

// recognizes reports whether the object at start, which could not be read, has
// the tags and the required members of a variant. Either way d has failed afterwards.
func (d *Decoder) recognizes(u *Union, start Checkpoint) bool {
	failure, x := d.err, u.indexed()
	if !d.goBack(start) {
		return true
	}
	d.retrying++
	d.lookAhead(x)
	if d.retrying--; d.err != nil {
		return true
	}
	d.err, d.pos = failure, len(d.src)
	for i := range u.Variants {
		var c candidate
		if d.score(&c, x.rules[i]); d.admits(&u.Variants[i], KindObject) && c.grade() < misshapen && c.requiredNulls == 0 {
			return true
		}
	}
	return false
}

// goBack rewinds for a retry, and fails if retries have read too much.
func (d *Decoder) goBack(start Checkpoint) bool {
	d.rewind(start)
	if d.spent > retryFactor*len(d.src)+retryExtra {
		d.FailLimit("a value whose variants can be told apart in linear time", "too many nested retries")
	}
	return d.err == nil
}

// retry reads the value at start again. Retries within retries can take
// exponential time, so each is charged for what it reads. The alternatives of
// one value share the cost, so that a wide union is not punished for its width.
func retry[T any](d *Decoder, start Checkpoint, i, alternatives int, variant func(*Decoder, int) T) (v T) {
	if !d.goBack(start) {
		return v
	}
	d.retrying++
	v = variant(d, i)
	d.retrying--
	d.set = start.set
	end := d.pos
	if d.err != nil {
		end = d.err.Offset
	}
	if kinds[scan.At(d.src, start.pos)] >= KindArray {
		d.spent += (end-start.pos)/alternatives + 1
	}
	return v
}
