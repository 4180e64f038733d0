package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// For returns a tool whose schemas are inferred from Go types. In is a struct,
// a map or a pointer to one. Out is any type with a JSON form. Two types make a
// tool with no output schema: a string is sent as plain text, and a
// *[mcp.CallToolResult] as it is.
//
// Fields are named as encoding/json names them, and a `jsonschema:"…"` tag is
// a field's description. A field is required unless it is a pointer or is
// tagged omitempty or omitzero. Only a pointer may be null: a nil slice or map
// is written empty. Arguments with an unknown member are refused.
//
// A type that has no schema, such as a recursive one or a channel, is reported
// by [Tool.Err] with the path to the field.
func For[In, Out any](name, description string, opts ...Option) Tool[In, Out] {
	return build(opts, func(p *parts[In, Out]) (err error) {
		p.definition.Name = name
		if description != "" {
			p.definition.Description = &description
		}
		if p.definition.InputSchema, p.in, err = infer[In](true); err != nil {
			return err
		}
		if _, p.text = any((*Out)(nil)).(*string); !p.text && !isPlain[Out]() {
			p.definition.OutputSchema, p.out, err = infer[Out](false)
		}
		return err
	})
}

// A form is the JSON form of a Go type. The schema and the codec are made
// together, so that the codec checks all that the schema says.
type form struct {
	schema schema
	decode func(*wireimpl.Decoder, reflect.Value) // both are given addressable values
	encode func(*wireimpl.Encoder, reflect.Value)
}

// A schema has the keywords that inference uses.
type schema struct {
	Type                 kinds      `json:"type,omitempty"`
	Description          string     `json:"description,omitempty"`
	Const                wire.Raw   `json:"const,omitzero"`
	Format               string     `json:"format,omitempty"`
	ContentEncoding      string     `json:"contentEncoding,omitempty"`
	Minimum              *int64     `json:"minimum,omitempty"`
	Maximum              *int64     `json:"maximum,omitempty"`
	Items                *schema    `json:"items,omitempty"`
	MinItems             *int       `json:"minItems,omitempty"`
	MaxItems             *int       `json:"maxItems,omitempty"`
	Properties           properties `json:"properties,omitzero"`
	Required             []string   `json:"required,omitempty"`
	AdditionalProperties wire.Raw   `json:"additionalProperties,omitzero"`
}

type kinds []string

func (k kinds) MarshalJSON() ([]byte, error) {
	if len(k) == 1 {
		return json.Marshal(k[0])
	}
	return json.Marshal([]string(k))
}

// properties keeps the order of a struct's fields.
type properties wire.Map[schema]

func (p properties) EncodeWire(e *wireimpl.Encoder) {
	wireimpl.EncodeOrdered(e, wire.Map[schema](p), func(e *wireimpl.Encoder, s schema) {
		r, err := wire.RawOf(s)
		if err != nil {
			e.Fail("a schema", err.Error())
		}
		r.EncodeWire(e)
	})
}

func (p properties) MarshalJSON() ([]byte, error) { return wire.Marshal(p) }

func infer[T any](input bool) (wire.Raw, wire.Codec[T], error) {
	t := reflect.TypeFor[T]()
	in := inference{input: input}
	// A pointer at the root is only a way to pass the value: nil is the zero value.
	indirect := t.Kind() == reflect.Pointer
	if indirect {
		t = t.Elem()
	}
	f, err := in.form(t, t.String())
	if err != nil {
		return wire.Raw{}, wire.Codec[T]{}, err
	}
	if input && len(f.schema.Type) == 0 {
		f.schema.Type = kinds{"object"}
	}
	if input && !slices.Equal(f.schema.Type, kinds{"object"}) {
		return wire.Raw{}, wire.Codec[T]{}, fmt.Errorf("%s: arguments must be a struct or a map", t)
	}
	root := func(v *T) reflect.Value {
		value := reflect.ValueOf(v).Elem()
		if !indirect {
			return value
		}
		if value.IsNil() {
			value.Set(reflect.New(t))
		}
		return value.Elem()
	}
	codec := wire.Codec[T]{
		Encode: func(e *wireimpl.Encoder, v T) { f.encode(e, root(&v)) },
		Decode: func(d *wireimpl.Decoder) (v T) {
			if input && d.Peek() != wire.KindObject {
				ObjectCodec.Decode(d) // fails, and says what it found
				return v
			}
			f.decode(d, root(&v))
			return v
		},
	}
	text, err := wire.RawOf(f.schema)
	return text, codec, err
}

type inference struct {
	input bool           // the type is that of arguments
	open  []reflect.Type // the types that enclose the current one
}

// form infers the form of t. Errors start with path, which leads to t.
func (in *inference) form(t reflect.Type, path string) (form, error) {
	if slices.Contains(in.open, t) {
		return form{}, fmt.Errorf("%s: the type %s is recursive; write the schema and use \"mcpgen tools\"", path, t)
	}
	in.open = append(in.open, t)
	defer func() { in.open = in.open[:len(in.open)-1] }()

	if f, ok, err := in.selfCoded(t, path); ok || err != nil {
		return f, err
	}
	if f, ok := scalarForm(t); ok {
		return f, nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return in.structForm(t, path)
	case reflect.Interface:
		if in.input && t.NumMethod() > 0 {
			return form{}, fmt.Errorf("%s: arguments cannot be decoded into the interface %s", path, t)
		}
		return jsonForm(schema{}, wire.KindAny), nil
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		elem, err := in.form(t.Elem(), path)
		switch {
		case err != nil:
			return form{}, err
		case t.Kind() == reflect.Pointer:
			return pointerForm(t, elem), nil
		case t.Kind() == reflect.Map:
			return mapForm(t, elem, path)
		}
		return listForm(t, elem), nil
	}
	return form{}, fmt.Errorf("%s: the type %s has no JSON form", path, t)
}
