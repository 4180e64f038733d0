package wire

import (
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// RequestID identifies a request: a string or any number, which is written back
// byte for byte as it was read. The zero RequestID is no id.
//
// The == operator compares spelling. Match a response to its request with
// [RequestID.Equal] or [RequestID.Key], which compare value.
type RequestID struct{ text string }

// StringID returns the id that is the string s.
func StringID(s string) RequestID {
	return RequestID(StringOf(s))
}

// IntID returns the id that is the number n.
func IntID(n int64) RequestID { return RequestID{string(IntNumber(n))} }

// IsZero reports whether there is no id.
func (id RequestID) IsZero() bool { return id.text == "" }

// Equal reports whether both have the same value: 1.0 equals 1, and "1" does not.
func (id RequestID) Equal(other RequestID) bool { return id.Raw().Equal(other.Raw()) }

// Key returns a map key that is the same exactly for ids that are Equal. It may
// share the memory of id.
func (id RequestID) Key() string { return jsonvalue.Canonical(id.text) }

// String returns the JSON text, in which a string has quotes. It is empty for
// the zero RequestID.
func (id RequestID) String() string { return id.text }

// Raw returns id as a JSON value.
func (id RequestID) Raw() Raw { return Raw(id) }

// Clone returns id in memory of its own, so that it keeps nothing of its message alive.
func (id RequestID) Clone() RequestID { return RequestID(id.Raw().Clone()) }

// MarshalJSON implements json.Marshaler. It fails for the zero RequestID.
func (id RequestID) MarshalJSON() ([]byte, error) { return Marshal(id) }

// UnmarshalJSON implements json.Unmarshaler. It takes a string or a number.
func (id *RequestID) UnmarshalJSON(data []byte) error {
	return assign(id, data)
}

// Validate fails for the zero RequestID.
func (id RequestID) Validate() error { return Validate(id) }

// EncodeWire implements [Encodable].
func (id RequestID) EncodeWire(e *wireimpl.Encoder) { e.Required(id.text, "a request id") }

// DecodeWire implements [Decodable].
func (id *RequestID) DecodeWire(d *wireimpl.Decoder) { id.text = d.ID() }
