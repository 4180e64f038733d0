package tool

import (
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func isGenerated(t reflect.Type) bool {
	return implements[wire.Encodable](t) && implements[wire.Decodable](t)
}

// generatedForm leaves a value to its own codec, which checks it.
func (in *inference) generatedForm(t reflect.Type) form {
	return form{
		schema: in.outline(t, nil),
		decode: func(d *wireimpl.Decoder, v reflect.Value) { v.Addr().Interface().(wire.Decodable).DecodeWire(d) },
		encode: func(e *wireimpl.Encoder, v reflect.Value) { v.Addr().Interface().(wire.Encodable).EncodeWire(e) },
	}
}

// outline returns a schema that every valid value of a generated type meets:
// its members, their kinds and its constants. The codec checks the rest.
func (in *inference) outline(t reflect.Type, outer []reflect.Type) schema {
	if s, _, ok := knownSchema(t); ok {
		return s
	}
	if f, ok := in.scalarForm(t); ok {
		return f.schema
	}
	switch {
	case slices.Contains(outer, t):
		return schema{}
	case t.PkgPath() == wirePackage && strings.HasPrefix(t.Name(), "Map["), t.Kind() == reflect.Map:
		return schema{kind: "object"}
	case t.PkgPath() == wirePackage:
		return schema{}
	case t.Kind() == reflect.Pointer:
		return in.outline(t.Elem(), outer)
	case t.Kind() == reflect.Slice && t.Elem().PkgPath() != wirePackage:
		return schema{kind: "array", items: new(in.outline(t.Elem(), append(outer, t)))}
	case t.Kind() == reflect.Struct:
		return in.outlineStruct(t, append(outer, t))
	}
	return schema{}
}

func (in *inference) outlineStruct(t reflect.Type, outer []reflect.Type) schema {
	extra, ok := t.FieldByName("Extra")
	fields, err := fieldsOf(t, "")
	if !ok || !isGenerated(t) || extra.Type != reflect.TypeFor[wire.Extra]() || err != nil {
		return schema{}
	}
	s := schema{kind: "object", properties: wire.Map[schema]{}}
	// Constants are the members that the zero value writes without a field.
	// A type whose zero value cannot be written shows none.
	zero, _ := wire.ToRaw(reflect.New(t).Interface().(wire.Encodable), wire.Lenient())
	for name, value := range zero.Members() {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			s.properties.Set(name, schema{}.with("const", value))
			if isRequired(t, zero, name) {
				s.required = append(s.required, name)
			}
		}
	}
	for _, f := range fields {
		if !f.tagged {
			continue
		}
		s.properties.Set(f.name, in.outline(f.Type, outer))
		if f.required {
			s.required = append(s.required, f.name)
		}
	}
	return s
}

// isRequired reports whether the generated type t refuses a value without one of its members.
func isRequired(t reflect.Type, value wire.Raw, name string) bool {
	return wire.Unmarshal(value.Without(name).Bytes(), reflect.New(t).Interface().(wire.Decodable), wire.Lenient()) != nil
}
