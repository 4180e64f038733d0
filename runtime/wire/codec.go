package wire

import (
	"reflect"

	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Encodable is a value that can write itself. Generated types implement it.
type Encodable interface{ EncodeWire(*wireimpl.Encoder) }

// Decodable is a value that can read itself. Pointers to generated types
// implement it.
type Decodable interface{ DecodeWire(*wireimpl.Decoder) }

// Marshal validates v and returns its JSON text.
func Marshal(v Encodable, opts ...Option) ([]byte, error) {
	data, failure := write(wireimpl.NewEncoder(combine(opts)), v).FinishBytes()
	return data, errorOf(failure)
}

// MarshalJSON is what json.Marshal does with a generated type. It is [Marshal],
// except that a value which holds anything that only lenient decoding lets
// through is written with [Lenient], so that what was received can be logged.
func MarshalJSON(v Encodable) ([]byte, error) {
	data, err := Marshal(v)
	if err == nil {
		return data, nil
	}
	e := write(wireimpl.NewEncoder(combine([]Option{Lenient()})), v)
	received := e.WroteTolerated()
	data, failure := e.FinishBytes()
	if !received {
		return nil, err
	}
	return data, errorOf(failure)
}

// Append is like [Marshal], but appends to dst. It allocates nothing when dst
// has room. With an error it returns dst as it was.
func Append(dst []byte, v Encodable, opts ...Option) ([]byte, error) {
	dst, failure := write(wireimpl.NewAppender(dst, combine(opts)), v).FinishAppend(dst)
	return dst, errorOf(failure)
}

// ToRaw is like [Marshal], but returns a Raw.
func ToRaw(v Encodable, opts ...Option) (Raw, error) {
	text, failure := write(wireimpl.NewEncoder(combine(opts)), v).FinishText()
	return Raw{text}, errorOf(failure)
}

// Validate returns the error that [Marshal] would.
func Validate(v Encodable, opts ...Option) error {
	return errorOf(write(wireimpl.NewEncoder(combine(opts)), v).Finish())
}

func write(e *wireimpl.Encoder, v Encodable) *wireimpl.Encoder {
	if v != nil && !isNil(v) {
		v.EncodeWire(e)
	}
	return e
}

func isNil(v any) bool {
	p := reflect.ValueOf(v)
	return p.Kind() == reflect.Pointer && p.IsNil()
}

// Unmarshal validates data, which must be one JSON value, and reads it into v.
// It keeps no reference to data. After an error, v may have changed.
func Unmarshal(data []byte, v Decodable, opts ...Option) error {
	return read(wireimpl.NewDecoder(data, combine(opts)), v)
}

func read(d *wireimpl.Decoder, v Decodable) error {
	if v == nil || isNil(v) {
		d.Fail("a value to decode into", "nil")
	} else {
		v.DecodeWire(d)
	}
	return errorOf(d.Finish())
}

// Codec encodes and decodes T, which is a type as programs hold it: a pointer
// to a struct, or a union's interface. Programs call its methods; its fields are
// only for generated code.
type Codec[T any] struct {
	Encode func(*wireimpl.Encoder, T)
	Decode func(*wireimpl.Decoder) T
}

// CodecFor returns the codec of a generated struct. It writes nil as the zero T.
func CodecFor[T Encodable, P interface {
	*T
	Decodable
}]() Codec[*T] {
	return Codec[*T]{
		Encode: func(e *wireimpl.Encoder, v *T) {
			if v == nil {
				v = new(T)
			}
			(*v).EncodeWire(e)
		},
		Decode: func(d *wireimpl.Decoder) *T {
			v := new(T)
			P(v).DecodeWire(d)
			return v
		},
	}
}

// RawCodec passes any JSON value through.
var RawCodec = Codec[Raw]{
	Encode: func(e *wireimpl.Encoder, r Raw) { e.Raw(r.text) },
	Decode: func(d *wireimpl.Decoder) Raw { return Raw{d.Raw()} },
}

// Append is like the function [Append].
func (c Codec[T]) Append(dst []byte, v T, opts ...Option) ([]byte, error) {
	e := wireimpl.NewAppender(dst, combine(opts))
	c.Encode(e, v)
	dst, failure := e.FinishAppend(dst)
	return dst, errorOf(failure)
}

// Marshal is like the function [Marshal].
func (c Codec[T]) Marshal(v T, opts ...Option) ([]byte, error) {
	e := wireimpl.NewEncoder(combine(opts))
	c.Encode(e, v)
	data, failure := e.FinishBytes()
	return data, errorOf(failure)
}

// ToRaw is like the function [ToRaw].
func (c Codec[T]) ToRaw(v T, opts ...Option) (Raw, error) {
	e := wireimpl.NewEncoder(combine(opts))
	c.Encode(e, v)
	text, failure := e.FinishText()
	return Raw{text}, errorOf(failure)
}

// Unmarshal is like the function [Unmarshal]. With an error it returns the zero T.
func (c Codec[T]) Unmarshal(data []byte, opts ...Option) (T, error) {
	return c.decode(wireimpl.NewDecoder(data, combine(opts)))
}

// FromRaw is like [Codec.Unmarshal], and quicker. The zero Raw reads as an empty
// object, as absent params do.
func (c Codec[T]) FromRaw(raw Raw, opts ...Option) (T, error) {
	if raw.IsZero() {
		raw.text = "{}"
	}
	return c.decode(wireimpl.NewTextDecoder(raw.text, combine(opts)))
}

func (c Codec[T]) decode(d *wireimpl.Decoder) (T, error) {
	v := c.Decode(d)
	if failure := d.Finish(); failure != nil {
		var zero T
		return zero, errorOf(failure)
	}
	return v, nil
}
