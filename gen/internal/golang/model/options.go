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
	// Import is empty for a predeclared type, and for one of the generated package itself.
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
	keys := b.spellings(s.position)
	if n.Name != "" {
		keys = append(keys, GoName(n.Name))
	}
	var chosen *Type
	for _, key := range append(keys, s.nullable, n.Format) {
		own, ok := b.GoTypes[key]
		if ok && chosen == nil {
			chosen = &Type{Kind: Custom, Import: own.Import, GoName: own.Name, site: s}
		}
		// A format that gives way to a position has matched all the same.
		if ok && (key == n.Format || own == GoType{chosen.Import, chosen.GoName}) {
			b.used[key] = true
		}
	}
	return chosen
}

// spellings returns a position within a type, and the same by each alias of that type.
func (b *builder) spellings(position string) []string {
	all := []string{position}
	if end := strings.IndexAny(position, ".[{"); end >= 0 {
		for _, alias := range b.synonyms[position[:end]] {
			all = append(all, alias+position[end:])
		}
	}
	return all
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
		switch {
		case b.used[key]:
		case token.IsExported(key):
			errs = append(errs, fmt.Errorf("a Go type is given for %q, but there is no such position, or it holds a constant or a union's variant, "+
				"or an alias gives it another type; write Type.member, with the member's JSON name", key))
		default: // A format starts with a small letter, and a schema need not use it.
			b.pkg.UnusedFormats = append(b.pkg.UnusedFormats, key)
		}
	}
	return errors.Join(errs...)
}
