package tool

import (
	"math"
	"reflect"
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// scalarForm returns the form of a type that JSON writes as one token.
func (in *inference) scalarForm(t reflect.Type) (form, bool) {
	zero := reflect.Zero(t)
	switch {
	case t.Kind() == reflect.Bool:
		return form{
			schema: schema{kind: "boolean"},
			decode: func(d *wireimpl.Decoder, v reflect.Value) { v.SetBool(d.Bool()) },
			encode: func(e *wireimpl.Encoder, v reflect.Value) { e.Bool(v.Bool()) },
		}, true
	case t.Kind() == reflect.String:
		return form{
			schema: schema{kind: "string"},
			decode: func(d *wireimpl.Decoder, v reflect.Value) { v.SetString(d.String()) },
			encode: func(e *wireimpl.Encoder, v reflect.Value) { e.String(v.String()) },
		}, true
	case zero.CanInt():
		return intForm(t.Bits()), true
	case zero.CanUint():
		return uintForm(t.Bits()), true
	case zero.CanFloat():
		return floatForm(t.Bits()), true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !in.codesItself(t.Elem()):
		return form{schema: base64Schema, decode: decodeBytes, encode: encodeBytes}, true
	}
	return form{}, false
}

func intForm(bits int) form {
	s := schema{kind: "integer"}
	most := int64(math.MaxInt64) >> (64 - bits)
	if bits < 64 {
		s = s.with("minimum", rawInt(-most-1)).with("maximum", rawInt(most))
	}
	return form{
		schema: s,
		decode: func(d *wireimpl.Decoder, v reflect.Value) {
			n := d.Int()
			if v.OverflowInt(n) {
				d.Fail("an integer from "+strconv.FormatInt(-most-1, 10)+" to "+strconv.FormatInt(most, 10), strconv.FormatInt(n, 10))
			}
			v.SetInt(n)
		},
		encode: func(e *wireimpl.Encoder, v reflect.Value) { e.Int(v.Int()) },
	}
}

func uintForm(bits int) form {
	s := schema{kind: "integer"}.with("minimum", rawInt(0))
	most := uint64(math.MaxUint64) >> (64 - bits)
	if bits < 64 {
		s = s.with("maximum", rawInt(int64(most)))
	}
	return form{
		schema: s,
		decode: func(d *wireimpl.Decoder, v reflect.Value) {
			literal := wire.Number(d.Integer())
			digits := string(literal)
			if n, err := literal.Int64(); err == nil {
				digits = strconv.FormatInt(n, 10)
			}
			n, err := strconv.ParseUint(digits, 10, bits)
			if err != nil {
				d.Fail("an integer from 0 to "+strconv.FormatUint(most, 10), phrase.Clip(string(literal), shownBytes))
			}
			v.SetUint(n)
		},
		encode: func(e *wireimpl.Encoder, v reflect.Value) { e.Literal(strconv.FormatUint(v.Uint(), 10)) },
	}
}

func floatForm(bits int) form {
	return form{
		schema: schema{kind: "number"},
		decode: func(d *wireimpl.Decoder, v reflect.Value) {
			x := d.Float()
			if bits == 32 && math.IsInf(float64(float32(x)), 0) {
				d.Fail("a number that fits 32 bits", strconv.FormatFloat(x, 'g', -1, 64))
			}
			v.SetFloat(x)
		},
		encode: func(e *wireimpl.Encoder, v reflect.Value) {
			x := v.Float()
			if bits == 32 { // so that float32(0.1) is written 0.1
				x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', -1, 32), 64)
			}
			e.Float(x)
		},
	}
}

// offBound makes f, the form of a float, keep clear of an exclusive bound. A number
// such as 1e-400 is above 0, but would round to it.
func offBound(f form, bound wire.Raw, above bool) form {
	limit, _ := strconv.ParseFloat(bound.String(), 64) // A number out of range gives an infinity, which no value equals.
	inside, decode := math.Inf(-1), f.decode
	if above {
		inside = math.Inf(1)
	}
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		decode(d, v) // The checker reads the text, and so still refuses the bound itself.
		switch {
		case v.Kind() == reflect.Float32 && float32(v.Float()) == float32(limit):
			v.SetFloat(float64(math.Nextafter32(float32(limit), float32(inside))))
		case v.Float() == limit:
			v.SetFloat(math.Nextafter(limit, inside))
		}
	}
	return f
}

var base64Schema = schema{kind: "string"}.with("contentEncoding", wire.StringOf("base64"))

func decodeBytes(d *wireimpl.Decoder, v reflect.Value) {
	data, err := wire.Base64(d.String()).Bytes()
	if err != nil {
		d.Fail("base64", "other text")
	}
	v.SetBytes(data)
}

func encodeBytes(e *wireimpl.Encoder, v reflect.Value) {
	e.String(string(wire.Base64Of(v.Bytes())))
}

// quotedForm applies the json option "string", which puts a scalar's JSON in a string.
func quotedForm(plain form) form {
	return form{
		schema: schema{kind: "string"},
		decode: func(d *wireimpl.Decoder, v reflect.Value) {
			text := d.String()
			if value, err := wire.ParseRaw([]byte(text)); err != nil || plain.decodeInto(v, value) != nil {
				d.Fail("a string that holds a JSON "+plain.schema.kind, phrase.Quote(text))
			}
		},
		encode: func(e *wireimpl.Encoder, v reflect.Value) {
			text, err := wire.Codec[reflect.Value]{Encode: plain.encode}.Marshal(v)
			if err != nil {
				e.Fail("a value that JSON can hold", err.Error())
			}
			e.String(string(text))
		},
	}
}

// shownBytes is how much outside text an error quotes.
const shownBytes = 120
