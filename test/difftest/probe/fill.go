package probe

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxDepth is where filling stops, so that recursive types end.
const maxDepth = 12

// filler sets Go values at random, as a program might that never read the schema.
type filler struct {
	types     []reflect.Type
	constants map[reflect.Type][]any
	variants  map[reflect.Type][]reflect.Type

	rand    *rand.Rand
	wild    bool
	density float64 // the chance that an optional part is set
}

func newFiller(p Package) *filler {
	f := &filler{constants: map[reflect.Type][]any{}, variants: map[reflect.Type][]reflect.Type{}}
	for _, name := range slices.Sorted(maps.Keys(p.Codecs)) {
		if t := reflect.TypeOf(p.Codecs[name]); t.Kind() == reflect.Pointer {
			f.types = append(f.types, t.Elem())
		}
	}
	for _, c := range p.Constants {
		f.constants[reflect.TypeOf(c)] = append(f.constants[reflect.TypeOf(c)], c)
	}
	return f
}

func pick[T any](f *filler, from ...T) T { return from[f.rand.IntN(len(from))] }

func (f *filler) chance(p float64) bool { return f.rand.Float64() < p }

// odd reports whether to make a part that may well be invalid.
func (f *filler) odd() bool { return f.wild && f.chance(0.15) }

func (f *filler) change(v reflect.Value, source Source, seed uint64) {
	f.rand, f.wild = rand.New(rand.NewPCG(seed, 0)), source != Plausible
	f.density = pick(f, 0.15, 0.5, 0.8, 1)
	if source != Disturbed {
		f.fill(v, "", 0)
		return
	}
	part := pick(f, parts(v, nil)...)
	switch {
	case part.v.Type() == reflect.TypeFor[wire.Extra]():
		f.addExtra(part.v, part.parent)
	case part.v.Kind() == reflect.Slice && part.v.Len() > 0 && f.chance(0.5):
		part.v.Set(reflect.Append(part.v, part.v.Index(0)))
	case f.chance(0.3):
		part.v.SetZero()
	default:
		f.fill(part.v, "", maxDepth/2)
	}
}

type part struct {
	v      reflect.Value
	parent reflect.Type
}

// parts lists everything in v that a program can assign to.
func parts(v reflect.Value, parent reflect.Type) (all []part) {
	if v.CanSet() {
		all = append(all, part{v, parent})
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			all = append(all, parts(v.Elem(), nil)...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				all = append(all, parts(value, v.Type())...)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			all = append(all, parts(v.Index(i), nil)...)
		}
	}
	return all
}

// fill sets v, which is the field called name.
func (f *filler) fill(v reflect.Value, name string, depth int) {
	v.SetZero()
	if depth > maxDepth || f.wild && f.chance(0.03) {
		return
	}
	if value := f.special(v.Type(), name); value != nil {
		v.Set(reflect.ValueOf(value))
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(f.chance(0.5))
	case reflect.Int64:
		v.SetInt(f.rand.Int64N(12))
		if f.odd() {
			v.SetInt(pick[int64](f, -1, -7, 101, math.MaxInt64, math.MinInt64))
		}
	case reflect.Uint64:
		v.SetUint(pick[uint64](f, 0, 7, math.MaxUint64))
	case reflect.Float64:
		v.SetFloat(pick(f, 0, 0.25, 1))
		if f.odd() {
			v.SetFloat(pick(f, -0.5, 1.5, 1e300, 1e-9, math.NaN(), math.Inf(1)))
		}
	case reflect.String:
		// The tame strings are also number literals, for the types that hold one.
		v.SetString(pick(f, "1", "25", "1234"))
		if f.odd() {
			v.SetString(pick(f, "", "a", "2.5", "two\nlines", `"\`, "é\xff", "\u2028😀", strings.Repeat("long", 30)))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), name, depth)
	case reflect.Interface:
		variant := reflect.New(pick(f, f.variantsOf(v.Type())...)).Elem()
		f.fill(variant, name, depth)
		v.Set(variant)
	case reflect.Slice:
		n := f.count(depth)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			f.fill(v.Index(i), name, depth+1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range f.count(depth) {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			f.fill(key, "", 0)
			f.fill(value, name, depth+1)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		f.fillStruct(v, depth)
	}
}

func (f *filler) count(depth int) int {
	if depth > maxDepth/2 {
		return f.rand.IntN(2)
	}
	return pick(f, 0, 1, 1, 1, 2)
}

func (f *filler) fillStruct(v reflect.Value, depth int) {
	if t := v.Type(); t.PkgPath() == reflect.TypeFor[wire.Raw]().PkgPath() && strings.HasPrefix(t.Name(), "Nullable[") {
		f.fillNullable(v, depth)
		return
	}
	for field, value := range v.Fields() {
		switch {
		case !field.IsExported():
		case field.Type == reflect.TypeFor[wire.Extra]():
			if f.odd() {
				f.addExtra(value, v.Type())
			}
		case !strings.HasSuffix(field.Tag.Get("json"), ",omitzero") || f.chance(f.density) && f.rand.IntN(maxDepth) >= depth-3:
			f.fill(value, field.Name, depth+1)
		}
	}
}

// fillNullable does what wire.Some and wire.Null do, which reflection cannot
// instantiate: it copies the flags of one of them, and fills the value.
func (f *filler) fillNullable(v reflect.Value, depth int) {
	model := wire.Some(0)
	null := f.chance(0.3)
	if null {
		model = wire.Null[int]()
	}
	open := func(v reflect.Value) reflect.Value { return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() }
	for i := range v.NumField() {
		if from := open(reflect.ValueOf(&model).Elem().Field(i)); from.Type() != reflect.TypeFor[int]() {
			open(v.Field(i)).Set(from)
		} else if !null {
			f.fill(open(v.Field(i)), "", depth+1)
		}
	}
}

// addExtra sets a member that may clash with one that the struct declares.
func (f *filler) addExtra(v reflect.Value, in reflect.Type) {
	names := []string{"other", "Other", "", "type", "method", "jsonrpc", "id", "result", "error", "title", "_meta"}
	for field := range in.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	v.Addr().Interface().(*wire.Extra).Set(pick(f, names...), f.anyRaw())
}

func (f *filler) anyRaw() wire.Raw {
	return wire.MustRaw(pick(f, `null`, `true`, `7`, `1.5`, `"a"`, `[]`, `[1,1]`, `{}`, `{"type":"array"}`, `{"a":{"b":null}}`))
}

// special returns a value of an enum or of one of package wire's types, or nil.
func (f *filler) special(t reflect.Type, name string) any {
	switch t {
	case reflect.TypeFor[wire.Raw]():
		if f.chance(0.05) || f.odd() {
			return f.anyRaw()
		} else if strings.HasSuffix(name, "Schema") {
			return wire.MustRaw(`{"type":"object"}`)
		}
		return wire.MustRaw(`{}`)
	case reflect.TypeFor[wire.RequestID]():
		return pick(f, wire.IntID(0), wire.IntID(7), wire.StringID("7"))
	case reflect.TypeFor[wire.ProgressToken]():
		return pick(f, wire.IntToken(0), wire.StringToken(""))
	case reflect.TypeFor[wire.Base64]():
		if !f.odd() {
			return wire.Base64Of([]byte("bytes")[:f.rand.IntN(5)])
		}
	}
	if constants := f.constants[t]; len(constants) > 0 && !f.odd() {
		return pick(f, constants...)
	}
	return nil
}

// variantsOf lists the types that a union holds: structs by pointer, others as they are.
func (f *filler) variantsOf(union reflect.Type) []reflect.Type {
	if f.variants[union] == nil {
		for _, t := range f.types {
			if t.Implements(union) {
				f.variants[union] = append(f.variants[union], t)
			} else if reflect.PointerTo(t).Implements(union) {
				f.variants[union] = append(f.variants[union], reflect.PointerTo(t))
			}
		}
	}
	return f.variants[union]
}
