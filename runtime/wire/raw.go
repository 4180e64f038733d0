package wire

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"

	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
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
	r, err := ParseRaw([]byte(text))
	if err != nil {
		panic("wire.MustRaw: " + err.Error())
	}
	return r
}

// RawOf encodes v: by its own code if it is [Encodable], and otherwise with
// encoding/json, without HTML escaping.
func RawOf(v any) (Raw, error) {
	if own, ok := v.(Encodable); ok && !isNil(v) {
		return ToRaw(own)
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

// IsZero reports whether r is absent.
func (r Raw) IsZero() bool { return r.text == "" }

// Kind returns the kind of r, or 0 if it is absent.
func (r Raw) Kind() Kind { return wireimpl.KindOf(r.text) }

// String returns the JSON text, which is empty if r is absent.
func (r Raw) String() string { return r.text }

// Bytes returns a copy of the JSON text, or nil if r is absent.
func (r Raw) Bytes() []byte { return append([]byte(nil), r.text...) }

// Clone returns r in memory of its own, so that it keeps nothing of its message alive.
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
func (r Raw) Get(name string) Raw {
	var found jsonvalue.Extent
	for key, value := range jsonvalue.Members(r.text) {
		if scan.Unquote(key.In(r.text)) == name {
			found = value
		}
	}
	if found.End == 0 {
		return Raw{}
	}
	return Raw{jsonvalue.CutOne(r.text, found)}
}

// Members yields the members of an object in order, and nothing for other kinds.
func (r Raw) Members() iter.Seq2[string, Raw] {
	return func(yield func(string, Raw) bool) {
		var keeper jsonvalue.Keeper
		keeper.Open(r.text, false)
		for key, value := range jsonvalue.Members(r.text) {
			if !yield(scan.Unquote(keeper.Cut(key.Start, key.End)), Raw{keeper.Cut(value.Start, value.End)}) {
				return
			}
		}
	}
}

// Items yields the items of an array, and nothing for other kinds.
func (r Raw) Items() iter.Seq[Raw] {
	return func(yield func(Raw) bool) {
		var keeper jsonvalue.Keeper
		keeper.Open(r.text, false)
		for item := range jsonvalue.Items(r.text) {
			if !yield(Raw{keeper.Cut(item.Start, item.End)}) {
				return
			}
		}
	}
}

// Equal reports whether r and other are the same value, however they are spelled.
func (r Raw) Equal(other Raw) bool { return jsonvalue.Equal(r.text, other.text) }

// Canonical returns the one spelling of r's value: no white space, members in
// order of name, only the escapes that are needed, and one form for each number.
// Numbers lose no digit, and one with a large exponent keeps an exponent.
func (r Raw) Canonical() Raw { return Raw{jsonvalue.Canonical(r.text)} }

// MarshalJSON implements json.Marshaler. The zero Raw gives null; the omitzero
// tag leaves it out instead.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	return r.Bytes(), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Raw) UnmarshalJSON(data []byte) error { return assign(r, data) }

// assign decodes data into *v, which an error leaves as it was.
func assign[T any, P interface {
	*T
	Decodable
}](v *T, data []byte) error {
	var decoded T
	err := Unmarshal(data, P(&decoded))
	if err == nil {
		*v = decoded
	}
	return err
}

// Validate fails for the zero Raw.
func (r Raw) Validate() error { return Validate(r) }

// EncodeWire implements [Encodable].
func (r Raw) EncodeWire(e *wireimpl.Encoder) { e.Raw(r.text) }

// DecodeWire implements [Decodable].
func (r *Raw) DecodeWire(d *wireimpl.Decoder) { r.text = d.Raw() }
