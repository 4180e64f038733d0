package wire

import (
	"github.com/mcpgen/mcpgen/runtime/internal/jsonvalue"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// ProgressToken ties progress notifications to a request. It behaves as a
// [RequestID] does, and is a type of its own so that the two cannot be mixed up.
type ProgressToken struct{ text string }

// StringToken returns the token that is the string s.
func StringToken(s string) ProgressToken {
	return ProgressToken(StringOf(s))
}

// IntToken returns the token that is the number n.
func IntToken(n int64) ProgressToken { return ProgressToken{string(IntNumber(n))} }

// IsZero reports whether there is no token.
func (t ProgressToken) IsZero() bool { return t.text == "" }

// Equal reports whether both have the same value: 1.0 equals 1, and "1" does not.
func (t ProgressToken) Equal(other ProgressToken) bool { return t.Raw().Equal(other.Raw()) }

// Key returns a map key that is the same exactly for tokens that are Equal. It may
// share the memory of t.
func (t ProgressToken) Key() string { return jsonvalue.Canonical(t.text) }

// String returns the JSON text, in which a string has quotes. It is empty for
// the zero ProgressToken.
func (t ProgressToken) String() string { return t.text }

// Raw returns t as a JSON value.
func (t ProgressToken) Raw() Raw { return Raw(t) }

// Clone returns t in memory of its own, so that it keeps nothing of its message alive.
func (t ProgressToken) Clone() ProgressToken { return ProgressToken(t.Raw().Clone()) }

// MarshalJSON implements json.Marshaler. It fails for the zero ProgressToken.
func (t ProgressToken) MarshalJSON() ([]byte, error) { return Marshal(t) }

// UnmarshalJSON implements json.Unmarshaler. It takes a string or a number.
func (t *ProgressToken) UnmarshalJSON(data []byte) error {
	return assign(t, data)
}

// Validate fails for the zero ProgressToken.
func (t ProgressToken) Validate() error { return Validate(t) }

// EncodeWire implements [Encodable].
func (t ProgressToken) EncodeWire(e *wireimpl.Encoder) { e.Required(t.text, "a progress token") }

// DecodeWire implements [Decodable].
func (t *ProgressToken) DecodeWire(d *wireimpl.Decoder) { t.text = d.ID() }
