package tool

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func pointerForm(t reflect.Type, elem form) form {
	s := elem.schema
	if len(s.Type) > 0 && !slices.Contains(s.Type, "null") {
		s.Type = append(slices.Clone(s.Type), "null")
	}
	return form{
		s,
		func(d *wireimpl.Decoder, v reflect.Value) {
			if !d.Null() {
				v.Set(reflect.New(t.Elem()))
				elem.decode(d, v.Elem())
			}
		},
		func(e *wireimpl.Encoder, v reflect.Value) {
			if v.IsNil() {
				e.Null()
				return
			}
			elem.encode(e, v.Elem())
		},
	}
}

func listForm(t reflect.Type, elem form) form {
	f := form{schema: schema{Type: kinds{"array"}, Items: &elem.schema}}
	f.encode = func(e *wireimpl.Encoder, v reflect.Value) {
		if !e.BeginArray() {
			return
		}
		for i := range v.Len() {
			e.Item()
			elem.encode(e, v.Index(i))
		}
		e.EndArray()
	}
	decodeSlice := func(d *wireimpl.Decoder, v reflect.Value) {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		if d.LenientNull() {
			return
		}
		for i := 0; d.Item(i); i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			elem.decode(d, v.Index(i))
		}
	}
	if t.Kind() == reflect.Slice {
		f.decode = decodeSlice
		return f
	}
	f.schema.MinItems, f.schema.MaxItems = new(t.Len()), new(t.Len())
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		items := reflect.New(reflect.SliceOf(t.Elem())).Elem()
		decodeSlice(d, items)
		if items.Len() != t.Len() {
			d.Fail(fmt.Sprintf("%d items", t.Len()), strconv.Itoa(items.Len()))
		}
		reflect.Copy(v, items)
	}
	return f
}

func mapForm(t reflect.Type, elem form, path string) (form, error) {
	key := reflect.New(t.Key())
	if _, text := key.Interface().(textKey); !text && t.Key().Kind() != reflect.String && !key.Elem().CanInt() && !key.Elem().CanUint() {
		return form{}, fmt.Errorf("%s: the keys of %s cannot be written as text", path, t)
	}
	values, err := wire.RawOf(elem.schema)
	return form{
		schema{Type: kinds{"object"}, AdditionalProperties: values},
		func(d *wireimpl.Decoder, v reflect.Value) {
			v.Set(reflect.MakeMap(t))
			if d.LenientNull() {
				return
			}
			var o wireimpl.Object
			for d.Member(&o) && d.Key(&o) {
				name := o.Key
				key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
				elem.decode(d, value)
				if err := parseKey(name, key); err != nil {
					d.Fail("a name that is a valid "+t.Key().String(), strconv.Quote(clip(name)))
				}
				v.SetMapIndex(key, value)
			}
		},
		func(e *wireimpl.Encoder, v reflect.Value) {
			members := make(map[string]reflect.Value, v.Len())
			for key, value := range v.Seq2() {
				name, err := formatKey(addressable(key))
				if err != nil {
					e.Fail("a map whose keys can be written", err.Error())
				}
				members[name] = addressable(value)
			}
			wireimpl.EncodeMap(e, members, elem.encode)
		},
	}, err
}

type textKey interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func parseKey(name string, key reflect.Value) error {
	if text, ok := key.Addr().Interface().(textKey); ok {
		return text.UnmarshalText([]byte(name))
	}
	switch {
	case key.CanInt():
		n, err := strconv.ParseInt(name, 10, key.Type().Bits())
		key.SetInt(n)
		return err
	case key.CanUint():
		n, err := strconv.ParseUint(name, 10, key.Type().Bits())
		key.SetUint(n)
		return err
	}
	key.SetString(name)
	return nil
}

func formatKey(key reflect.Value) (string, error) {
	if text, ok := key.Addr().Interface().(textKey); ok {
		name, err := text.MarshalText()
		return string(name), err
	}
	switch {
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10), nil
	case key.CanUint():
		return strconv.FormatUint(key.Uint(), 10), nil
	}
	return key.String(), nil
}

func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}
