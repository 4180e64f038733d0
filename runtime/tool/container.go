package tool

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

func pointerForm(t reflect.Type, elem form) form {
	f := form{schema: elem.schema}
	f.schema.nullable = true
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		if !d.Null() {
			v.Set(reflect.New(t.Elem()))
			elem.decode(d, v.Elem())
		}
	}
	f.encode = func(e *wireimpl.Encoder, v reflect.Value) {
		if v.IsNil() {
			e.Null()
			return
		}
		elem.encode(e, v.Elem())
	}
	return f
}

func (in *inference) listForm(t reflect.Type, at place) (form, error) {
	own := place{path: at.path, tags: at.tags.take("array")}
	elem, err := in.form(t.Elem(), place{path: at.path, tags: at.tags})
	if err != nil {
		return form{}, err
	}
	elem = in.orNull(elem)
	f := form{schema: schema{kind: "array", items: &elem.schema}}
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
		return in.constrain(f, t, own)
	}
	f.schema = f.schema.with("minItems", rawInt(int64(t.Len()))).with("maxItems", rawInt(int64(t.Len())))
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		items := reflect.New(reflect.SliceOf(t.Elem())).Elem()
		decodeSlice(d, items)
		if items.Len() != t.Len() {
			d.Fail(fmt.Sprintf("%d items", t.Len()), strconv.Itoa(items.Len()))
		}
		reflect.Copy(v, items)
	}
	return in.constrain(f, t, own)
}

func (in *inference) mapForm(t reflect.Type, at place) (form, error) {
	keys, ok := in.keyFormOf(t.Key())
	if !ok {
		return form{}, fmt.Errorf("%s: the keys of %s cannot be converted to or from text", at.path, t)
	}
	elem, err := in.form(t.Elem(), place{path: at.path})
	if err != nil {
		return form{}, err
	}
	elem = in.orNull(elem)
	f := form{schema: schema{kind: "object", values: &elem.schema}}
	f.decode = func(d *wireimpl.Decoder, v reflect.Value) {
		v.Set(reflect.MakeMap(t))
		if d.LenientNull() {
			return
		}
		var o wireimpl.Object
		for d.Member(&o) && d.Key(&o) {
			name := o.Key
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			elem.decode(d, value)
			if err := keys.parse(name, key); err != nil {
				d.Fail("a name that is a valid "+t.Key().String(), phrase.Quote(name))
			} else if v.MapIndex(key).IsValid() {
				d.Fail("each key once", phrase.Quote(name)+", another spelling of an earlier one")
			}
			v.SetMapIndex(key, value)
		}
	}
	f.encode = func(e *wireimpl.Encoder, v reflect.Value) {
		members := make(map[string]reflect.Value, v.Len())
		for key, value := range v.Seq2() {
			name, err := keys.format(addressable(key))
			if err != nil {
				e.Fail("a map whose keys can be written", err.Error())
			} else if members[name].IsValid() {
				e.Fail("keys that are written differently", "two that are written "+phrase.Quote(name))
			}
			members[name] = addressable(value)
		}
		wireimpl.EncodeMap(e, members, elem.encode)
	}
	return in.constrain(f, t, at)
}

// A keyForm converts between a map's keys and the names of an object's members.
type keyForm struct {
	text bool // by the key's MarshalText and UnmarshalText, not by its kind
}

// keyFormOf chooses as encoding/json does in the server's direction. It reads a
// key by its method if there is one, but writes a string as it is.
func (in *inference) keyFormOf(t reflect.Type) (keyForm, bool) {
	text := implements[encoding.TextUnmarshaler](t)
	if !in.input {
		text = implements[encoding.TextMarshaler](t) && t.Kind() != reflect.String
	}
	zero := reflect.Zero(t)
	return keyForm{text}, text || t.Kind() == reflect.String || zero.CanInt() || zero.CanUint()
}

func (k keyForm) parse(name string, key reflect.Value) error {
	switch {
	case k.text:
		if text, ok := key.Addr().Interface().(encoding.TextUnmarshaler); ok {
			return text.UnmarshalText([]byte(name))
		}
		return errors.New("the type has no UnmarshalText")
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

func (k keyForm) format(key reflect.Value) (string, error) {
	text, marshals := key.Addr().Interface().(encoding.TextMarshaler)
	switch {
	case k.text && marshals:
		name, err := text.MarshalText()
		return string(name), err
	case key.Kind() == reflect.String:
		return key.String(), nil
	case k.text:
		return "", fmt.Errorf("the type %s has no MarshalText", key.Type())
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10), nil
	}
	return strconv.FormatUint(key.Uint(), 10), nil
}

func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}
