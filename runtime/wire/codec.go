package wire

// Encodable is a value that can write itself. Generated types implement it.
type Encodable interface{ EncodeWire(*Encoder) }

// Decodable is a value that can read itself. Pointers to generated types
// implement it.
type Decodable interface{ DecodeWire(*Decoder) }

// Marshal validates v and returns its JSON text.
func Marshal(v Encodable, opts ...Option) ([]byte, error) {
	e := newEncoder(opts)
	e.encode(v)
	return e.toBytes()
}

// Append is like [Marshal], but appends to dst. It allocates nothing when dst
// has room. With an error it returns dst as it was.
func Append(dst []byte, v Encodable, opts ...Option) ([]byte, error) {
	e := newEncoder(opts)
	e.buf, e.lent = dst, true
	e.encode(v)
	return e.toAppended(dst)
}

// ToRaw is like [Marshal], but returns a Raw.
func ToRaw(v Encodable, opts ...Option) (Raw, error) {
	e := newEncoder(opts)
	e.encode(v)
	return e.toRaw()
}

// Validate returns the error that [Marshal] would.
func Validate(v Encodable, opts ...Option) error {
	e := newEncoder(opts)
	defer e.release()
	e.encode(v)
	e.keepBuffer()
	return e.finish(0)
}

func (e *Encoder) encode(v Encodable) {
	if v != nil && !isNil(v) {
		v.EncodeWire(e)
	}
}

// Unmarshal validates data, which must be one JSON value, and reads it into v.
// It keeps no reference to data; the strings of v share one copy of it. After an
// error, v may have changed.
func Unmarshal(data []byte, v Decodable, opts ...Option) error {
	d := newDecoder(string(data), opts)
	d.checkUTF8()
	return d.into(v)
}

func (d *Decoder) into(v Decodable) error {
	if v == nil || isNil(v) {
		d.failWith(&Error{Expected: "a value to decode into", Found: "nil"})
	} else {
		v.DecodeWire(d)
	}
	return d.finish()
}

// Codec encodes and decodes T, which is a type as programs hold it: a pointer
// to a struct, or a union's interface. Programs call its methods; its fields are
// only for generated code.
type Codec[T any] struct {
	Encode func(*Encoder, T)
	Decode func(*Decoder) T
}

// CodecFor returns the codec of a generated struct. It writes nil as the zero T.
func CodecFor[T Encodable, P interface {
	*T
	Decodable
}]() Codec[*T] {
	return Codec[*T]{Encode: EncodeStruct[T], Decode: DecodeStruct[T, P]}
}

// RawCodec passes any JSON value through.
var RawCodec = Codec[Raw]{Encode: (*Encoder).Raw, Decode: (*Decoder).Raw}

// Append is like the function [Append].
func (c Codec[T]) Append(dst []byte, v T, opts ...Option) ([]byte, error) {
	e := newEncoder(opts)
	e.buf, e.lent = dst, true
	c.Encode(e, v)
	return e.toAppended(dst)
}

// Marshal is like the function [Marshal].
func (c Codec[T]) Marshal(v T, opts ...Option) ([]byte, error) {
	e := newEncoder(opts)
	c.Encode(e, v)
	return e.toBytes()
}

// ToRaw is like [Codec.Marshal], but returns a Raw.
func (c Codec[T]) ToRaw(v T, opts ...Option) (Raw, error) {
	e := newEncoder(opts)
	c.Encode(e, v)
	return e.toRaw()
}

// Unmarshal is like the function [Unmarshal]. With an error it returns the zero T.
func (c Codec[T]) Unmarshal(data []byte, opts ...Option) (T, error) {
	d := newDecoder(string(data), opts)
	d.checkUTF8()
	return c.decode(d)
}

// FromRaw is like [Codec.Unmarshal], but the result shares the memory of raw.
// The zero Raw reads as an empty object, as absent params do.
func (c Codec[T]) FromRaw(raw Raw, opts ...Option) (T, error) {
	if raw.IsZero() {
		raw.text = "{}"
	}
	return c.decode(newDecoder(raw.text, opts))
}

func (c Codec[T]) decode(d *Decoder) (T, error) {
	v := c.Decode(d)
	if err := d.finish(); err != nil {
		var zero T
		return zero, err
	}
	return v, nil
}

// EncodeStruct is the Encode of a struct's [Codec]. It writes nil as the zero T.
// It is only for generated code.
func EncodeStruct[T Encodable](e *Encoder, v *T) {
	set := e.set
	if v == nil {
		var zero T
		zero.EncodeWire(e)
	} else {
		(*v).EncodeWire(e)
	}
	e.set = set
}

// DecodeStruct is the Decode of a struct's [Codec]. It is only for generated code.
func DecodeStruct[T any, P interface {
	*T
	Decodable
}](d *Decoder) *T {
	set := d.set
	v := new(T)
	P(v).DecodeWire(d)
	d.set = set
	return v
}
