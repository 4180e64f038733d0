package tool

import (
	"math"
	"reflect"
	"strconv"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// scalarForm returns the form of a type that JSON writes as one token.
func scalarForm(t reflect.Type) (form, bool) {
	zero := reflect.Zero(t)
	switch {
	case t.Kind() == reflect.Bool:
		return form{
			schema{Type: kinds{"boolean"}},
			func(d *wireimpl.Decoder, v reflect.Value) { v.SetBool(d.Bool()) },
			func(e *wireimpl.Encoder, v reflect.Value) { e.Bool(v.Bool()) },
		}, true
	case t.Kind() == reflect.String:
		return form{
			schema{Type: kinds{"string"}},
			func(d *wireimpl.Decoder, v reflect.Value) { v.SetString(d.String()) },
			func(e *wireimpl.Encoder, v reflect.Value) { e.String(v.String()) },
		}, true
	case zero.CanInt():
		return intForm(t.Bits()), true
	case zero.CanUint():
		return uintForm(t.Bits()), true
	case zero.CanFloat():
		return floatForm(t.Bits()), true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !codesItself(t.Elem()):
		return form{schema{Type: kinds{"string"}, ContentEncoding: "base64"}, decodeBytes, encodeBytes}, true
	}
	return form{}, false
}

func intForm(bits int) form {
	s := schema{Type: kinds{"integer"}}
	most := int64(math.MaxInt64) >> (64 - bits)
	if bits < 64 {
		s.Minimum, s.Maximum = new(-most-1), &most
	}
	return form{
		s,
		func(d *wireimpl.Decoder, v reflect.Value) {
			n := d.Int()
			if v.OverflowInt(n) {
				d.Fail("an integer from "+strconv.FormatInt(-most-1, 10)+" to "+strconv.FormatInt(most, 10), strconv.FormatInt(n, 10))
			}
			v.SetInt(n)
		},
		func(e *wireimpl.Encoder, v reflect.Value) { e.Int(v.Int()) },
	}
}

func uintForm(bits int) form {
	s := schema{Type: kinds{"integer"}, Minimum: new(int64)}
	most := uint64(math.MaxUint64) >> (64 - bits)
	if bits < 64 {
		s.Maximum = new(int64(most))
	}
	return form{
		s,
		func(d *wireimpl.Decoder, v reflect.Value) {
			literal := wire.Number(d.Integer())
			digits := string(literal)
			if n, err := literal.Int64(); err == nil {
				digits = strconv.FormatInt(n, 10)
			}
			n, err := strconv.ParseUint(digits, 10, bits)
			if err != nil {
				d.Fail("an integer from 0 to "+strconv.FormatUint(most, 10), clip(string(literal)))
			}
			v.SetUint(n)
		},
		func(e *wireimpl.Encoder, v reflect.Value) { e.Literal(strconv.FormatUint(v.Uint(), 10)) },
	}
}

func floatForm(bits int) form {
	return form{
		schema{Type: kinds{"number"}},
		func(d *wireimpl.Decoder, v reflect.Value) {
			x := d.Float()
			if bits == 32 && math.IsInf(float64(float32(x)), 0) {
				d.Fail("a number that fits 32 bits", strconv.FormatFloat(x, 'g', -1, 64))
			}
			v.SetFloat(x)
		},
		func(e *wireimpl.Encoder, v reflect.Value) {
			x := v.Float()
			if bits == 32 { // so that float32(0.1) is written 0.1
				x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', -1, 32), 64)
			}
			e.Float(x)
		},
	}
}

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

// clip shortens outside text for an error message.
func clip(text string) string {
	const most = 120
	for i := range text {
		if i > most {
			return text[:i] + "…"
		}
	}
	return text
}
