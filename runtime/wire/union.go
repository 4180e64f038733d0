package wire

import (
	"sync/atomic"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Variant describes one alternative of a [Union]. It is only for generated code.
type Variant struct {
	Name    string
	Only    Set // the revisions that have it; 0 for all
	Kinds   Kind
	Members []Member
}

// Union describes the alternatives at one position. It is only for generated
// code. It must not be changed or copied after its first use, and is then safe for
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

// checkpoint is all that a failed attempt can have disturbed.
type checkpoint struct {
	pos, depth, names int
	set               Set
}

func (d *Decoder) checkpoint() checkpoint { return checkpoint{d.pos, d.depth, len(d.names), d.set} }

func (d *Decoder) rewind(c checkpoint) {
	d.pos, d.depth, d.names, d.set = c.pos, c.depth, truncate(d.names, c.names), c.set
	d.err, d.refusal = nil, nil
}

// fatal reports whether there is an error that no other variant may overturn.
func (d *Decoder) fatal() bool { return d.err != nil && d.err.class != classInvalid }

// DecodeUnion reads a value of u by calling variant with the index of the one
// that fits best. If that fails it tries the others that are not ruled out, and
// if they all fail the error is the first one's. In lenient mode a value that
// fits none is read by variant(d, -1).
//
// Variants are ruled out by their kinds, by a constant or enum member that the
// value contradicts, and by a required member that it lacks. Of the rest, the
// best has the most required members, then the most declared members present,
// then the first place.
//
// It is only for generated code.
func DecodeUnion[T any](d *Decoder, u *Union, variant func(d *Decoder, i int) T) T {
	var zero T
	kind := d.Peek()
	if d.err != nil {
		return zero
	}
	start := d.checkpoint()
	var room [4]candidate
	ranked := d.rank(u, kind, room[:0])

	var v T
	if len(ranked) > 1 && d.opts.lenient && kind < KindArray {
		// Leniency would let the first variant take a scalar that truly
		// belongs to a later one.
		d.opts.lenient = false
		v = attempt(d, u, ranked, false, variant)
		d.opts.lenient = true
		if d.err == nil {
			return v
		}
		d.rewind(start)
	}
	if len(ranked) > 0 {
		v = attempt(d, u, ranked, u.Exclusive && !d.opts.lenient, variant)
	}
	if d.err != nil && d.opts.lenient && !d.fatal() {
		v = retry(d, start, -1, 1, variant)
	}
	if d.err != nil {
		return zero
	}
	return v
}

// attempt tries the candidates in order, until one fits or, if exclusive, two do.
func attempt[T any](d *Decoder, u *Union, ranked []candidate, exclusive bool, variant func(*Decoder, int) T) T {
	start := d.checkpoint()
	chosen := ranked[0].variant
	v := variant(d, chosen)
	d.set = start.set
	if len(ranked) == 1 {
		return v
	}
	after, err, refusal := d.checkpoint(), d.err, d.refusal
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
		v, chosen, after, err, refusal = other, c.variant, d.checkpoint(), nil, nil
	}
	if !d.fatal() {
		after.names = start.names
		d.rewind(after)
		d.err, d.refusal = err, refusal
	}
	return v
}

// retry reads the value at start again. Retries within retries can take
// exponential time, so each is charged for what it reads. The alternatives of
// one value share the cost, so that a wide union is not punished for its width.
func retry[T any](d *Decoder, start checkpoint, i, alternatives int, variant func(*Decoder, int) T) (v T) {
	d.rewind(start)
	if d.spent > retryFactor*len(d.src)+retryExtra {
		d.fail(classLimit, "a value whose variants can be told apart in linear time", "too many nested retries")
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
