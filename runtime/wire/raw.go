package wire

import (
	"bytes"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
)

// Raw is any JSON value, held as immutable text, so that every digit and the
// order of members survive. The text is always valid JSON and UTF-8, on one line.
// Members are not checked for duplicates.
//
// The zero Raw is an absent value, which null is not. The == operator compares
// spelling; [Raw.Equal] compares value.
type Raw struct{ text string }

// ParseRaw validates and copies data. Text of several lines loses its white space.
func ParseRaw(data []byte) (Raw, error) { return RawCodec.Unmarshal(data) }

// MustRaw is [ParseRaw] for text in the program. It panics if that is not JSON.
func MustRaw(text string) Raw {
	d := newDecoder(text, nil)
	d.checkUTF8()
	r, err := RawCodec.decode(d)
	if err != nil {
		panic("wire.MustRaw: " + err.Error())
	}
	return r
}

// RawOf encodes v: by its own code if it is [Encodable], and otherwise with
// encoding/json, without HTML escaping.
func RawOf(v any) (Raw, error) {
	if own, ok := v.(Encodable); ok && !isNil(v) {
		e := newEncoder(nil)
		own.EncodeWire(e)
		return e.toRaw()
	}
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return Raw{}, err
	}
	// A json.Marshaler may have written invalid UTF-8.
	return RawCodec.Unmarshal(b.Bytes(), Lenient())
}

func isNil(v any) bool {
	p := reflect.ValueOf(v)
	return p.Kind() == reflect.Pointer && p.IsNil()
}

// Decode reads r into the value that into points at: by its own code, strictly,
// if it is [Decodable], and otherwise with encoding/json, which is told to keep
// numbers as json.Number. The zero Raw is an error.
//
// Unlike a schema, encoding/json matches names in any case, so a member "N" can
// fill a field whose member "n" a schema has checked. Typed tools have no such gap.
func (r Raw) Decode(into any) error {
	if r.IsZero() {
		return &Error{Expected: "a JSON value", Found: "nothing"}
	}
	if own, ok := into.(Decodable); ok && !isNil(into) {
		return newDecoder(r.text, nil).into(own)
	}
	dec := json.NewDecoder(strings.NewReader(r.text))
	dec.UseNumber()
	return dec.Decode(into)
}

// IsZero reports whether r is absent.
func (r Raw) IsZero() bool { return r.text == "" }

// Kind returns the kind of r, or 0 if it is absent.
func (r Raw) Kind() Kind { return kinds[scan.At(r.text, 0)] }

// String returns the JSON text, which is empty if r is absent.
func (r Raw) String() string { return r.text }

// Bytes returns a copy of the JSON text, or nil if r is absent.
func (r Raw) Bytes() []byte { return append([]byte(nil), r.text...) }

// Clone returns r in memory of its own, so that it keeps no message alive.
func (r Raw) Clone() Raw { return Raw{strings.Clone(r.text)} }

// Text returns the value of r, and true, if it is a string.
func (r Raw) Text() (string, bool) {
	if r.Kind() != KindString {
		return "", false
	}
	return scan.Unquote(r.text), true
}

// Get returns the named member, or the zero Raw if r is not an object that has
// it. Of duplicates it returns the last, as encoding/json does.
func (r Raw) Get(name string) (value Raw) {
	for key, v := range r.Members() {
		if key == name {
			value = v
		}
	}
	return value
}

// Members yields the members of an object in order, and nothing for other kinds.
func (r Raw) Members() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		for key, i := r.element('{', 0); key != ""; key, i = r.element('{', i) {
			var value string
			if value, i = r.element('{', i); !yield(scan.Unquote(key), Raw{value}) {
				return
			}
		}
	}
}

// Items yields the items of an array, and nothing for other kinds.
func (r Raw) Items() iter.Seq[Raw] {
	return func(yield func(Raw) bool) {
		for item, i := r.element('[', 0); item != "" && yield(Raw{item}); {
			item, i = r.element('[', i)
		}
	}
}

// element returns the name or value after the next bracket, comma or colon from
// i on. It is empty at the end, or if r does not start with the given bracket.
func (r Raw) element(bracket byte, i int) (text string, end int) {
	c, i := scan.Next(r.text, i)
	if scan.At(r.text, 0) != bracket || c == bracket+2 {
		return "", i
	}
	if c, i = scan.Next(r.text, i+1); c == bracket+2 {
		return "", i
	}
	end = scan.ValueEnd(r.text, i)
	return r.text[i:end], end
}

// Equal reports whether r and other are the same value, however they are spelled.
func (r Raw) Equal(other Raw) bool {
	return r == other || r.Kind() == other.Kind() && r.Canonical() == other.Canonical()
}

// among reports whether r has the value of one of some JSON texts.
func (r Raw) among(texts []string) bool {
	if slices.Contains(texts, r.text) {
		return true
	}
	var canonical Raw
	for _, text := range texts {
		if other := (Raw{text}); other.Kind() == r.Kind() {
			if canonical.IsZero() {
				canonical = r.Canonical()
			}
			if canonical == other.Canonical() {
				return true
			}
		}
	}
	return false
}

// MarshalJSON implements json.Marshaler. The zero Raw gives null; the omitzero
// tag leaves it out instead.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	return r.Bytes(), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Raw) UnmarshalJSON(data []byte) error { return assign(r, RawCodec, data) }

// assign decodes data into *v, which an error leaves as it was.
func assign[T any](v *T, c Codec[T], data []byte) error {
	decoded, err := c.Unmarshal(data)
	if err == nil {
		*v = decoded
	}
	return err
}

// Validate fails for the zero Raw.
func (r Raw) Validate() error { return Validate(r) }

// EncodeWire implements [Encodable].
func (r Raw) EncodeWire(e *Encoder) { e.Raw(r) }

// DecodeWire implements [Decodable].
func (r *Raw) DecodeWire(d *Decoder) { *r = d.Raw() }
