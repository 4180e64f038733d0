package wireimpl

import "github.com/mcpgen/mcpgen/internal/scan"

// This file holds what lenient decoding takes in place of a well-formed object
// or member. None of it applies inside raw JSON, which is never altered.

// emptyListEnd returns the end of the empty array at i, or 0 if there is none.
func emptyListEnd(text string, i int) int {
	if scan.At(text, i) == '[' {
		if c, i := scan.Next(text, i+1); c == ']' {
			return i + 1
		}
	}
	return 0
}

// skipEmptyList reads [] in place of an empty object, which is how PHP writes one.
func (d *Decoder) skipEmptyList() bool {
	end := emptyListEnd(d.src, d.pos)
	if end == 0 || !d.opts.Lenient {
		return false
	}
	d.pos = end
	return true
}

// MeansEmptyObject reports whether decoding is lenient and a raw value, which
// must be an object, is [].
func (d *Decoder) MeansEmptyObject(text string) bool {
	return d.opts.Lenient && emptyListEnd(text, 0) > 0
}

// RequireCollection is [Decoder.Require] for a list or a map. In lenient mode one
// that is absent counts as empty, since many serializers leave those out.
func (d *Decoder) RequireCollection(o *Object, i int, name string) {
	if o.seen>>i&1 == 0 && !d.opts.Lenient {
		d.require(o, i, name)
	}
}

// SetAside reports whether decoding is lenient and the current member's value,
// which began at start, was invalid. It has then undone the failure and put the
// member into x, and the caller unsets the field.
func (d *Decoder) SetAside(o *Object, x *Extra, start Checkpoint) bool {
	return d.err != nil && d.setAside(o, x, start)
}

func (d *Decoder) setAside(o *Object, x *Extra, start Checkpoint) bool {
	if !d.opts.Lenient || d.fatal() {
		return false
	}
	d.rewind(start)
	mark := d.Mark()
	d.Skip()
	d.Keep(o, x, mark)
	return true
}

// EndStruct marks the struct that was just read, through its x, if leniency let
// a broken rule pass anywhere inside it.
func (d *Decoder) EndStruct(o *Object, x *Extra) {
	if d.toleratedAt > o.start {
		d.markTolerated(o, x)
	}
}

func (d *Decoder) markTolerated(o *Object, x *Extra) {
	o.Key = ""
	d.keep(o, x, "")
}

// WroteTolerated reports whether e has written an unknown variant, or a struct
// that [Decoder.EndStruct] marked.
func (e *Encoder) WroteTolerated() bool { return e.wroteTolerated }
