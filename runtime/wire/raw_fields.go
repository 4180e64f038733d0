package wire

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// jsonField is a field that encoding/json fills. Its Name is that of the member.
type jsonField struct {
	reflect.StructField
	tagged bool
}

// fieldCache holds the result of jsonFields for each struct type.
var fieldCache sync.Map

// fieldFor returns the field of t that encoding/json would fill from the named
// member, if any, and whether the names agree in case.
func fieldFor(t reflect.Type, name string) (f *jsonField, exact bool) {
	cached, ok := fieldCache.Load(t)
	if !ok {
		cached, _ = fieldCache.LoadOrStore(t, jsonFields(t))
	}
	for _, candidate := range cached.([]*jsonField) {
		if candidate.Name == name {
			return candidate, true
		}
		if f == nil && strings.EqualFold(candidate.Name, name) {
			f = candidate
		}
	}
	return f, false
}

// jsonFields applies the rules of encoding/json for embedded structs: of the
// fields with one name the shallowest wins, then a tagged one, and in a tie none.
func jsonFields(t reflect.Type) []*jsonField {
	all := appendFields(nil, t, nil, []reflect.Type{t})
	return slices.DeleteFunc(slices.Clone(all), func(f *jsonField) bool {
		return slices.ContainsFunc(all, func(rival *jsonField) bool {
			return rival != f && rival.Name == f.Name &&
				(len(rival.Index) < len(f.Index) || len(rival.Index) == len(f.Index) && (rival.tagged || !f.tagged))
		})
	})
}

func appendFields(all []*jsonField, t reflect.Type, index []int, outer []reflect.Type) []*jsonField {
	for f := range t.Fields() {
		f.Index = slices.Concat(index, f.Index)
		held := f.Type
		if held.Kind() == reflect.Pointer {
			held = held.Elem()
		}
		embedsStruct := f.Anonymous && held.Kind() == reflect.Struct
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Tag.Get("json") == "-", !f.IsExported() && !embedsStruct:
		case name != "":
			f.Name = name
			all = append(all, &jsonField{f, true})
		case !embedsStruct:
			all = append(all, &jsonField{f, false})
		case !slices.Contains(outer, held):
			all = appendFields(all, held, f.Index, append(outer, held))
		}
	}
	return all
}
