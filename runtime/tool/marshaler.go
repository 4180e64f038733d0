package tool

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

var wirePackage = reflect.TypeFor[wire.Raw]().PkgPath()

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func codesJSON(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[json.Unmarshaler](t)
}

// codesItself reports whether t has methods that decide its JSON form.
func codesItself(t reflect.Type) bool {
	return codesJSON(t) || implements[encoding.TextMarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

// selfCoded returns the form of a type whose Go structure does not show it.
func (in *inference) selfCoded(t reflect.Type, path string) (form, bool, error) {
	if s, kind, ok := knownSchema(t); ok {
		return jsonForm(s, kind), true, nil
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 && codesItself(t) {
		for f := range t.Fields() {
			if f.Anonymous && (codesItself(f.Type) || f.Type.Kind() == reflect.Pointer && codesItself(f.Type.Elem())) {
				return form{}, false, fmt.Errorf("%s.%s: the embedded type's marshaling methods would hide the other fields; give the field a name", path, f.Name)
			}
		}
	}
	switch {
	case isGenerated(t):
		return generatedForm(t), true, nil
	case codesJSON(t):
		return jsonForm(schema{}, wire.KindAny), true, nil
	case codesItself(t):
		return jsonForm(schema{Type: kinds{"string"}}, wire.KindString), true, nil
	case t.PkgPath() == wirePackage && t.Kind() != reflect.String:
		return form{}, false, fmt.Errorf("%s: only generated code can convert a %s; use a pointer or a map", path, t)
	}
	return form{}, false, nil
}

func knownSchema(t reflect.Type) (schema, wire.Kind, bool) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return schema{Type: kinds{"string"}, Format: "date-time"}, wire.KindString, true
	case reflect.TypeFor[json.Number](), reflect.TypeFor[wire.Number]():
		return schema{Type: kinds{"number"}}, wire.KindNumber, true
	case reflect.TypeFor[wire.Base64]():
		return schema{Type: kinds{"string"}, ContentEncoding: "base64"}, wire.KindString, true
	case reflect.TypeFor[wire.RequestID](), reflect.TypeFor[wire.ProgressToken]():
		return schema{Type: kinds{"string", "number"}}, wire.KindString | wire.KindNumber, true
	}
	// By name, so that a program need not link these packages.
	switch t.PkgPath() + "." + t.Name() {
	case "math/big.Int":
		return schema{Type: kinds{"integer"}}, wire.KindNumber, true
	case "log/slog.Level":
		return schema{Type: kinds{"string"}}, wire.KindString, true
	}
	return schema{}, 0, false
}

// jsonForm leaves a value to encoding/json, and so to its own methods.
func jsonForm(s schema, kind wire.Kind) form {
	return form{
		s,
		func(d *wireimpl.Decoder, v reflect.Value) {
			r := wire.RawCodec.Decode(d)
			if d.RawKind(r.String(), kind); d.Failed() {
				return
			}
			if err := r.Decode(v.Addr().Interface()); err != nil {
				d.Fail("a valid "+v.Type().String(), clip(r.String())+" ("+clip(err.Error())+")")
			}
		},
		func(e *wireimpl.Encoder, v reflect.Value) {
			r, err := wire.RawOf(v.Addr().Interface())
			if err != nil {
				e.Fail("a valid "+v.Type().String(), "one that cannot be written ("+err.Error()+")")
			}
			r.EncodeWire(e)
		},
	}
}

func isGenerated(t reflect.Type) bool {
	return implements[wire.Encodable](t) && implements[wire.Decodable](t)
}

// generatedForm leaves a value to its own codec, which checks it.
func generatedForm(t reflect.Type) form {
	return form{
		outline(t, nil),
		func(d *wireimpl.Decoder, v reflect.Value) { v.Addr().Interface().(wire.Decodable).DecodeWire(d) },
		func(e *wireimpl.Encoder, v reflect.Value) { v.Addr().Interface().(wire.Encodable).EncodeWire(e) },
	}
}

// outline returns a schema that every valid value of a generated type meets:
// its members, their kinds and its constants. The codec checks the rest.
func outline(t reflect.Type, outer []reflect.Type) schema {
	if s, _, ok := knownSchema(t); ok {
		return s
	}
	if f, ok := scalarForm(t); ok {
		return f.schema
	}
	switch {
	case slices.Contains(outer, t):
		return schema{}
	case t.PkgPath() == wirePackage && strings.HasPrefix(t.Name(), "Map["), t.Kind() == reflect.Map:
		return schema{Type: kinds{"object"}}
	case t.PkgPath() == wirePackage:
		return schema{}
	case t.Kind() == reflect.Pointer:
		return outline(t.Elem(), outer)
	case t.Kind() == reflect.Slice && t.Elem().PkgPath() != wirePackage:
		return schema{Type: kinds{"array"}, Items: new(outline(t.Elem(), append(outer, t)))}
	case t.Kind() == reflect.Struct:
		return outlineStruct(t, append(outer, t))
	}
	return schema{}
}

func outlineStruct(t reflect.Type, outer []reflect.Type) schema {
	extra, ok := t.FieldByName("Extra")
	fields, err := fieldsOf(t, "")
	if !ok || !isGenerated(t) || extra.Type != reflect.TypeFor[wire.Extra]() || err != nil {
		return schema{}
	}
	s := schema{Type: kinds{"object"}, Properties: properties{}}
	// Constants are the members that the zero value writes without a field.
	// A type whose zero value cannot be written shows none.
	zero, _ := wire.Marshal(reflect.New(t).Interface().(wire.Encodable), wire.Lenient())
	written, _ := wire.ParseRaw(zero)
	for name, value := range written.Members() {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			s.Properties = append(s.Properties, wire.Entry[schema]{Key: name, Value: schema{Const: value}})
			if isRequired(t, written, name) {
				s.Required = append(s.Required, name)
			}
		}
	}
	for _, f := range fields {
		if !f.tagged {
			continue
		}
		s.Properties = append(s.Properties, wire.Entry[schema]{Key: f.name, Value: outline(f.Type, outer)})
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

// isRequired reports whether the generated type t refuses a value without one of its members.
func isRequired(t reflect.Type, value wire.Raw, name string) bool {
	return wire.Unmarshal(value.Without(name).Bytes(), reflect.New(t).Interface().(wire.Decodable), wire.Lenient()) != nil
}
