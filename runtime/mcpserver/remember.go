package mcpserver

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Remember runs compute the first time that a handler reaches it with this key,
// and returns the same value each time the handler runs again. An error is not
// remembered. Before the first question, it implies [Call.DeclareRepeatable].
//
// The value travels as JSON (see [wire.RawOf]) in sealed request state, so keep
// it small. A type is refused if JSON would lose a part of it: an unexported
// field that is not tagged `json:"-"`, or an interface with methods, outside a
// type that marshals itself. An any comes back as maps, slices and scalars.
func Remember[T any](call *Call, key string, compute func() (T, error)) (T, error) {
	var none, value T
	call.DeclareRepeatable()
	call.mu.Lock()
	raw, ok := call.state.Memory[key]
	call.mu.Unlock()
	if !ok {
		if part := lostPart(reflect.TypeFor[T](), map[reflect.Type]bool{}); part != "" {
			return none, fmt.Errorf("remembering %q: JSON would lose %s", key, part)
		}
		fresh, err := compute()
		if err != nil {
			return none, err
		}
		// By address, so that methods of *T apply, as they do in decoding.
		if raw, err = wire.RawOf(&fresh); err != nil {
			return none, fmt.Errorf("remembering %q: %w", key, err)
		}
		call.mu.Lock()
		put(&call.state.Memory, key, raw)
		call.mu.Unlock()
	}
	// The first run gets a decoded value too, so that all runs see the same.
	if err := raw.Decode(&value); err != nil {
		return none, fmt.Errorf("recalling %q: %w", key, err)
	}
	return value, nil
}

// lostPart names what JSON cannot bring back of t, or returns "".
func lostPart(t reflect.Type, seen map[reflect.Type]bool) string {
	p := reflect.PointerTo(t)
	if seen[t] || p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return lostPart(t.Elem(), seen)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return "the type in the interface " + t.String()
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("json") == "-" || f.Name == "_" {
				continue
			}
			if embedded := f.Anonymous && f.Type.Kind() == reflect.Struct; !f.IsExported() && !embedded {
				return "the unexported field " + t.String() + "." + f.Name
			}
			if part := lostPart(f.Type, seen); part != "" {
				return part
			}
		}
	}
	return ""
}
