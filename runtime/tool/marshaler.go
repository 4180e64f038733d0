package tool

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

var wirePackage = reflect.TypeFor[wire.Raw]().PkgPath()

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// codesJSON reports whether t has a JSON method for the server's direction.
// A method for the other direction says nothing about the schema.
func (in *inference) codesJSON(t reflect.Type) bool {
	if in.input {
		return implements[json.Unmarshaler](t)
	}
	return implements[json.Marshaler](t)
}

// codesItself is like codesJSON, for a JSON or a text method.
func (in *inference) codesItself(t reflect.Type) bool {
	if in.input {
		return in.codesJSON(t) || implements[encoding.TextUnmarshaler](t)
	}
	return in.codesJSON(t) || implements[encoding.TextMarshaler](t)
}

// selfCoded returns the form of a type whose Go structure does not show it.
func (in *inference) selfCoded(t reflect.Type, path string) (form, bool, error) {
	if s, kind, ok := knownSchema(t); ok {
		return jsonForm(s, kind), true, nil
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 && in.codesItself(t) {
		for f := range t.Fields() {
			if f.Anonymous && (in.codesItself(f.Type) || f.Type.Kind() == reflect.Pointer && in.codesItself(f.Type.Elem())) {
				return form{}, false, fmt.Errorf("%s.%s: the embedded type's marshaling methods would hide the other fields; give the field a name", path, f.Name)
			}
		}
	}
	switch {
	case isGenerated(t):
		return in.generatedForm(t), true, nil
	case in.codesJSON(t):
		return jsonForm(schema{}, wire.KindAny), true, nil
	case in.codesItself(t):
		return jsonForm(schema{kind: "string"}, wire.KindString), true, nil
	case t.PkgPath() == wirePackage && t.Kind() != reflect.String:
		return form{}, false, fmt.Errorf("%s: only generated code can convert a %s; use a pointer or a map", path, t)
	}
	return form{}, false, nil
}

func knownSchema(t reflect.Type) (schema, wire.Kind, bool) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return schema{kind: "string"}.with("format", wire.StringOf("date-time")), wire.KindString, true
	case reflect.TypeFor[json.Number](), reflect.TypeFor[wire.Number]():
		return schema{kind: "number"}, wire.KindNumber, true
	case reflect.TypeFor[wire.Base64]():
		return base64Schema, wire.KindString, true
	case reflect.TypeFor[wire.RequestID](), reflect.TypeFor[wire.ProgressToken]():
		return schema{}.with("anyOf", wire.MustRaw(`[{"type":"string"},{"type":"number"}]`)), wire.KindString | wire.KindNumber, true
	}
	// By name, so that a program need not link these packages.
	switch t.PkgPath() + "." + t.Name() {
	case "math/big.Int":
		return schema{kind: "integer"}, wire.KindNumber, true
	case "log/slog.Level":
		return schema{kind: "string"}, wire.KindString, true
	}
	return schema{}, 0, false
}

// jsonForm leaves a value to encoding/json, and so to its own methods. A client
// runs them in the direction that the schema does not describe, so the kind of
// value is checked both ways.
func jsonForm(s schema, kind wire.Kind) form {
	return form{
		schema: s,
		decode: func(d *wireimpl.Decoder, v reflect.Value) {
			r := wire.RawCodec.Decode(d)
			if d.RawKind(r.String(), kind); d.Failed() {
				return
			}
			if err := r.Decode(v.Addr().Interface()); err != nil {
				d.Fail("a valid "+v.Type().String(), phrase.Clip(r.String(), shownBytes)+" ("+phrase.Clip(err.Error(), shownBytes)+")")
			}
		},
		encode: func(e *wireimpl.Encoder, v reflect.Value) {
			r, err := wire.RawOf(v.Addr().Interface())
			if err != nil {
				e.Fail("a valid "+v.Type().String(), "one that cannot be written ("+err.Error()+")")
			}
			r.EncodeWire(e)
			e.RawKind(r.String(), kind)
		},
	}
}
