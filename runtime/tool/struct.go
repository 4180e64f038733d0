package tool

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func (in *inference) structForm(t reflect.Type, at place) (form, error) {
	fields, err := fieldsOf(t, at.path)
	if err != nil {
		return form{}, err
	}
	s := schema{kind: "object", properties: wire.Map[schema]{}}
	if in.input {
		s = s.with("additionalProperties", wire.MustRaw("false"))
	}
	codec := &structCodec{fields: fields, byName: map[string]int{}, input: in.input, permissive: in.permissive}
	for i := range fields {
		f := &fields[i]
		if err := in.inferField(f, at.path+"."+f.Name); err != nil {
			return form{}, err
		}
		codec.byName[f.name] = i
		s.properties.Set(f.name, f.form.schema)
		if f.required {
			s.required = append(s.required, f.name)
		}
	}
	return in.constrain(form{schema: s, decode: codec.decode, encode: codec.encode, fillDefaults: codec.fillDefaults}, t, at)
}

func (in *inference) inferField(f *field, path string) (err error) {
	if err := checkSpelling(f.Tag); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	at := place{path: path, tags: constraintsOf(f.Tag), quoted: f.quoted}
	if f.form, err = in.form(f.Type, at); err != nil {
		return err
	}
	if len(at.tags) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(at.tags)))
		return badTag(path, name, at.tags[name], fmt.Errorf("it does not apply to the JSON form of %s", f.Type))
	}
	f.form, f.key = in.orNull(f.form), wire.StringOf(f.name).String()+":"
	if err := in.describe(f, path); err != nil {
		return err
	}
	if f.Type.Kind() != reflect.Pointer || f.Type.Elem().Kind() == reflect.Pointer {
		return nil
	}
	switch {
	case in.input && f.required:
		// The handler counts on a value, so the checker refuses null.
		f.form.schema.nullable, in.ruled = false, true
	case !in.input && !f.required && (f.omitEmpty || f.omitZero):
		f.form.schema.nullable = false // It is left out instead.
	}
	return nil
}

type structCodec struct {
	fields            []field
	byName            map[string]int
	input, permissive bool // as in inference
}

func (c *structCodec) decode(d *wireimpl.Decoder, v reflect.Value) {
	var o wireimpl.Object
	for d.Member(&o) {
		i, declared := c.byName[o.Key]
		if !declared {
			if !c.permissive && d.Broken() {
				d.Fail("only declared members", "the unknown member "+phrase.Quote(o.Key))
			} else if d.Key(&o) {
				d.Skip()
			}
			continue
		}
		if f := &c.fields[i]; f.required && d.Field(&o, i) || !f.required && d.OptionalField(&o, i) {
			if !f.preset.IsZero() && (f.form.schema.nullable || c.permissive) && d.Null() {
				f.fillDefault(v)
			} else {
				f.form.decode(d, f.reach(v))
			}
		}
	}
	for i := range c.fields {
		switch f := &c.fields[i]; {
		case o.Has(i):
		case !f.required || c.permissive:
			f.fillDefault(v)
		case f.Type.Kind() == reflect.Slice || f.Type.Kind() == reflect.Map:
			d.RequireCollection(&o, i, f.name)
		default:
			d.Require(&o, i, f.name)
		}
	}
}

func (c *structCodec) fillDefaults(v reflect.Value) {
	for i := range c.fields {
		c.fields[i].fillDefault(v)
	}
}

// fillDefault sets the field of v as for a member that was left out. A default
// is decoded afresh each time, so that calls share no list or pointer.
func (f *field) fillDefault(v reflect.Value) {
	if !f.preset.IsZero() {
		_ = f.form.decodeInto(f.reach(v), f.preset) // It was decoded once when the tool was made.
	} else if value, err := v.FieldByIndexErr(f.Index); err == nil && f.form.fillDefaults != nil {
		f.form.fillDefaults(value)
	}
}

// decodeInto reads a value from a tag.
func (f form) decodeInto(v reflect.Value, value wire.Raw) error {
	_, err := wire.Codec[struct{}]{Decode: func(d *wireimpl.Decoder) (_ struct{}) {
		f.decode(d, v)
		return
	}}.FromRaw(value)
	return err
}

func (c *structCodec) encode(e *wireimpl.Encoder, v reflect.Value) {
	if !e.BeginObject() {
		return
	}
	for i := range c.fields {
		f := &c.fields[i]
		value, err := v.FieldByIndexErr(f.Index)
		switch {
		case err != nil: // An embedded pointer is nil.
			if f.required {
				e.Fail("the required member "+phrase.Quote(f.name), "a nil pointer to the struct that has it")
			}
		case !f.required && f.omits(value):
		case !f.required && c.input && value.Kind() == reflect.Pointer && value.IsNil(): // The input schema has no null.
		default:
			e.Field(f.key)
			f.form.encode(e, value)
		}
	}
	e.EndObject()
}
