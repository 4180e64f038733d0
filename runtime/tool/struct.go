package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// A field is a struct field that JSON shows, perhaps from an embedded struct.
type field struct {
	reflect.StructField
	name     string
	options  []string
	tagged   bool
	required bool
	key      string // `"name":`
	form     form
}

// fieldsOf lists the fields of t by encoding/json's rules: of those with one
// name, the shallowest wins, and then the only tagged one.
func fieldsOf(t reflect.Type, path string) ([]field, error) {
	all, err := appendFields(nil, t, nil, []reflect.Type{t}, true, path)
	if err != nil {
		return nil, err
	}
	var visible []field
	for i, f := range all {
		hidden := false
		for j, g := range all {
			if i != j && g.name == f.name {
				hidden = hidden || len(g.Index) < len(f.Index) || len(g.Index) == len(f.Index) && (g.tagged || !f.tagged)
			}
		}
		if !hidden {
			visible = append(visible, f)
		}
	}
	return visible, nil
}

func appendFields(all []field, t reflect.Type, index []int, outer []reflect.Type, required bool, path string) ([]field, error) {
	for sf := range t.Fields() {
		tag := sf.Tag.Get("json")
		words := strings.Split(tag, ",")
		sf.Index = slices.Concat(index, sf.Index)
		inner, pointer := sf.Type, sf.Type.Kind() == reflect.Pointer
		if pointer {
			inner = inner.Elem()
		}
		embedded := sf.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case tag == "-", !sf.IsExported() && !embedded:
		case !sf.IsExported() && (pointer || words[0] != ""):
			return nil, fmt.Errorf("%s.%s: the embedded type must be exported", path, sf.Name)
		case embedded && words[0] == "":
			if slices.Contains(outer, inner) {
				continue
			}
			var err error
			if all, err = appendFields(all, inner, sf.Index, append(outer, inner), required && !pointer, path); err != nil {
				return nil, err
			}
		default:
			f := field{StructField: sf, name: cmp.Or(words[0], sf.Name), options: words[1:], tagged: words[0] != ""}
			f.required = required && !pointer && !f.has("omitempty") && !f.has("omitzero")
			all = append(all, f)
		}
	}
	return all, nil
}

func (f *field) has(option string) bool { return slices.Contains(f.options, option) }

// omits reports whether the field is left out when its value is v.
func (f *field) omits(v reflect.Value) bool {
	if f.has("omitzero") {
		if v.IsZero() {
			return true
		}
		if z, ok := v.Addr().Interface().(interface{ IsZero() bool }); ok && z.IsZero() {
			return true
		}
	}
	if !f.has("omitempty") {
		return false
	}
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Array:
		return v.Len() == 0
	case reflect.Struct:
		// The zero values of wire's types mean "absent", and cannot be written.
		return v.Type().PkgPath() == wirePackage && v.IsZero()
	}
	return v.IsZero()
}

// reach returns the field of v, and makes the embedded pointers on the way.
func (f *field) reach(v reflect.Value) reflect.Value {
	for _, i := range f.Index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func (in *inference) structForm(t reflect.Type, path string) (form, error) {
	fields, err := fieldsOf(t, path)
	if err != nil {
		return form{}, err
	}
	s := schema{Type: kinds{"object"}, Properties: properties{}}
	if in.input {
		s.AdditionalProperties = wire.MustRaw("false")
	}
	codec := structCodec{fields: fields, byName: map[string]int{}}
	for i := range fields {
		f := &fields[i]
		if f.form, err = in.form(f.Type, path+"."+f.Name); err != nil {
			return form{}, err
		}
		if f.has("string") {
			f.form = quotedForm(f.Type, f.form)
		}
		key, err := wire.RawOf(f.name)
		if err != nil {
			return form{}, fmt.Errorf("%s.%s: %w", path, f.Name, err)
		}
		f.key, codec.byName[f.name] = key.String()+":", i
		if f.form.schema.Description = f.Tag.Get("jsonschema"); hasKeywords(f.form.schema.Description) {
			return form{}, fmt.Errorf("%s.%s: the jsonschema tag is a description, and takes no keywords: give rules with WithInputSchema", path, f.Name)
		}
		s.Properties = append(s.Properties, wire.Entry[schema]{Key: f.name, Value: f.form.schema})
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return form{s, codec.decode, codec.encode}, nil
}

type structCodec struct {
	fields []field
	byName map[string]int
}

func (c structCodec) decode(d *wireimpl.Decoder, v reflect.Value) {
	var o wireimpl.Object
	var unknown wireimpl.Extra
	for d.Member(&o) {
		i, ok := c.byName[o.Key]
		if !ok {
			d.Closed(&o, &unknown)
			continue
		}
		if f := &c.fields[i]; f.required && d.Field(&o, i) || !f.required && d.OptionalField(&o, i) {
			f.form.decode(d, f.reach(v))
		}
	}
	for i := range c.fields {
		if c.fields[i].required {
			d.Require(&o, i, c.fields[i].name)
		}
	}
}

func (c structCodec) encode(e *wireimpl.Encoder, v reflect.Value) {
	if !e.BeginObject() {
		return
	}
	for i := range c.fields {
		f := &c.fields[i]
		// An error means that an embedded pointer is nil.
		if value, err := v.FieldByIndexErr(f.Index); err == nil && !f.omits(value) {
			e.Field(f.key)
			f.form.encode(e, value)
		}
	}
	e.EndObject()
}

// quotedForm applies the tag option "string", which puts a scalar's JSON in a string.
func quotedForm(t reflect.Type, plain form) form {
	elem := t
	if t.Kind() == reflect.Pointer {
		elem = t.Elem()
	}
	if _, ok := scalarForm(elem); !ok || elem.Kind() == reflect.Slice || codesItself(elem) {
		return plain
	}
	quoted := form{
		schema{Type: kinds{"string"}},
		func(d *wireimpl.Decoder, v reflect.Value) {
			if text := d.String(); json.Unmarshal([]byte(text), v.Addr().Interface()) != nil {
				d.Fail("a string that holds a JSON "+plain.schema.Type[0], strconv.Quote(clip(text)))
			}
		},
		func(e *wireimpl.Encoder, v reflect.Value) {
			text, err := json.Marshal(v.Interface())
			if err != nil {
				e.Fail("a value that JSON can hold", err.Error())
			}
			e.String(string(text))
		},
	}
	if t != elem {
		return pointerForm(t, quoted)
	}
	return quoted
}

// hasKeywords recognises the tags of libraries that write "required,minimum=1",
// whose rules would otherwise go unchecked.
func hasKeywords(tag string) bool {
	const keywords = "title description type format pattern enum default example minimum maximum exclusiveMinimum" +
		" exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems"
	for part := range strings.SplitSeq(tag, ",") {
		if name, _, ok := strings.Cut(strings.TrimSpace(part), "="); ok && slices.Contains(strings.Fields(keywords), name) {
			return true
		}
	}
	return tag == "required"
}
