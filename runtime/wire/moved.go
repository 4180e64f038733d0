package wire

import "github.com/mcpgen/mcpgen/runtime/wireimpl"

// These names have moved to package wireimpl.
type (
	Encoder = wireimpl.Encoder
	Decoder = wireimpl.Decoder
	Object  = wireimpl.Object
	Set     = wireimpl.Set
)

// Every has moved to package wireimpl.
const Every = wireimpl.Every

// EncodeStruct is the Encode of [CodecFor].
func EncodeStruct[T Encodable](e *Encoder, v *T) {
	if v == nil {
		v = new(T)
	}
	(*v).EncodeWire(e)
}

// DecodeStruct is the Decode of [CodecFor].
func DecodeStruct[T any, P interface {
	*T
	Decodable
}](d *Decoder) *T {
	v := new(T)
	P(v).DecodeWire(d)
	return v
}
