package model

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

// GoType is a type that the user's code, or Go itself, declares.
type GoType struct {
	// Import is empty for a predeclared type.
	Import, Name string
}

// ParseGoType reads a type as in "int32", "time.Time" or "github.com/google/uuid.UUID".
func ParseGoType(text string) (GoType, error) {
	dot := strings.LastIndexByte(text, '.')
	t := GoType{Import: text[:max(dot, 0)], Name: text[dot+1:]}
	_, predeclared := types.Universe.Lookup(text).(*types.TypeName)
	if !predeclared && (module.CheckImportPath(t.Import) != nil || !token.IsIdentifier(t.Name) || !token.IsExported(t.Name)) {
		return t, fmt.Errorf("%q names no Go type: write an import path, a dot and an exported name, as in time.Time or github.com/google/uuid.UUID", text)
	}
	return t, nil
}

// customType returns the user's type for a site, if there is one: by position,
// by the name of a definition, or by format.
func (b *builder) customType(s site, n *shape.Node) *Type {
	// A variant needs methods, which only its own package could give it. Null stays outside, in a Nullable.
	if len(b.GoTypes) == 0 || s.behind || s.union != nil || n.Kind == shape.Nullable {
		return nil
	}
	keys := []string{s.position, s.nullable, n.Format}
	if n.Name != "" {
		keys = slices.Insert(keys, 1, GoName(n.Name))
	}
	for _, key := range keys {
		if own, ok := b.GoTypes[key]; ok {
			b.used[key] = true
			return &Type{Kind: Custom, Import: own.Import, GoName: own.Name, site: s}
		}
	}
	return nil
}

// wants reports whether Only asks for something with one of these names.
func (b *builder) wants(names ...string) bool {
	found := len(b.Only) == 0
	for _, wanted := range b.Only {
		if slices.ContainsFunc(names, func(name string) bool { return name == wanted || GoName(name) == wanted }) {
			found, b.used["only "+wanted] = true, true
		}
	}
	return found
}

// checkUsed refuses the options that named nothing, since they are likely mistyped.
func (b *builder) checkUsed() error {
	var errs []error
	for _, name := range b.Only {
		if !b.used["only "+name] {
			errs = append(errs, fmt.Errorf("there is no definition or method %q to generate", name))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.GoTypes)) {
		// A format starts with a small letter, and a schema need not use it.
		if !b.used[key] && token.IsExported(key) {
			errs = append(errs, fmt.Errorf("a Go type is given for %q, but there is no such position, or it holds a constant or a union's variant; write Type.member, with the member's JSON name", key))
		}
	}
	return errors.Join(errs...)
}
