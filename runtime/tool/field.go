package tool

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A field is a struct field that JSON shows, perhaps from an embedded struct.
type field struct {
	reflect.StructField
	name      string
	tagged    bool // the name comes from the json tag
	omitEmpty bool
	omitZero  bool
	quoted    bool
	required  bool

	key    string   // the name as the encoder takes it: `"name":`
	preset wire.Raw // the default, if there is one
	form   form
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
		name, options := words[0], words[1:]
		if strings.ContainsFunc(name, spoilsName) {
			name = ""
		}
		sf.Index = slices.Concat(index, sf.Index)
		inner, pointer := sf.Type, sf.Type.Kind() == reflect.Pointer
		if pointer {
			inner = inner.Elem()
		}
		embedded := sf.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case tag == "-", !sf.IsExported() && !embedded:
		case !sf.IsExported() && (pointer || name != ""):
			return nil, fmt.Errorf("%s.%s: the embedded type must be exported", path, sf.Name)
		case embedded && name == "":
			if slices.Contains(outer, inner) {
				continue
			}
			var err error
			if all, err = appendFields(all, inner, sf.Index, append(outer, inner), required && !pointer, path); err != nil {
				return nil, err
			}
		default:
			f := field{StructField: sf, name: cmp.Or(name, sf.Name), tagged: name != "", quoted: slices.Contains(options, "string")}
			f.omitEmpty, f.omitZero = slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero")
			f.required = required && !pointer && !f.omitEmpty && !f.omitZero
			all = append(all, f)
		}
	}
	return all, nil
}

// spoilsName reports whether encoding/json passes over a tag's name that holds r.
func spoilsName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < ' ' || r > '~' || strings.ContainsRune("\"'\\`", r))
}

// omits reports whether the json tag leaves the field out when its value is v.
func (f *field) omits(v reflect.Value) bool {
	return f.omitZero && isZero(v) || f.omitEmpty && isEmpty(v)
}

type zeroTester interface{ IsZero() bool }

// isZero lets a type's own IsZero decide, where there is one to call.
func isZero(v reflect.Value) bool {
	held := v
	if held.Kind() == reflect.Interface {
		held = held.Elem()
	}
	switch tests := v.Type().Implements(reflect.TypeFor[zeroTester]()); {
	case tests && (!held.IsValid() || held.Kind() == reflect.Pointer && held.IsNil()):
		return true
	case tests:
		return v.Interface().(zeroTester).IsZero()
	case implements[zeroTester](v.Type()):
		return v.Addr().Interface().(zeroTester).IsZero()
	}
	return v.IsZero()
}

func isEmpty(v reflect.Value) bool {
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
