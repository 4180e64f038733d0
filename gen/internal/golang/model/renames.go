package model

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// Renames puts the user's names in place of those that a package would have.
// A nil *Renames changes nothing.
type Renames struct {
	// rules maps a Go name, or a field's position, to the name that it gets. If
	// both end in *, the rule replaces the start of each name that it fits.
	rules  map[string]string
	used   map[string]bool
	owners map[string]string // by final name, the name that it would have had
	given  map[string]string // the reverse
	errs   []error
}

// NewRenames returns the renaming for one package, or nil if there are no rules.
func NewRenames(rules map[string]string) *Renames {
	if len(rules) == 0 {
		return nil
	}
	return &Renames{rules: rules, used: map[string]bool{}, owners: map[string]string{}, given: map[string]string{}}
}

// Name returns the name for one of the package's identifiers.
func (r *Renames) Name(old string) string { return r.name(old, old) }

// Given returns what an identifier that has been renamed already is called now.
func (r *Renames) Given(old string) string {
	if r == nil {
		return old
	}
	return r.given[old]
}

// name is like Name, for an identifier that is called otherwise if no rule names it.
func (r *Renames) name(old, otherwise string) string {
	if r == nil || old == "" {
		return otherwise
	}
	for from, to := range r.rules {
		if to == old {
			r.used[from] = true // a constant that has kept its new name from the last run
		}
	}
	name, key := r.lookUp(old, otherwise)
	if r.used[key] = true; r.owners[name] != "" {
		r.errs = append(r.errs, fmt.Errorf("%s and %s would both be called %s", r.owners[name], old, name))
	}
	r.owners[name], r.given[old] = old, name
	return r.checked(old, name)
}

// lookUp returns the name that the rules give an identifier, and the rule's key. It records nothing.
func (r *Renames) lookUp(old, otherwise string) (name, key string) {
	if r == nil {
		return otherwise, ""
	}
	if to, ok := r.rules[old]; ok {
		return to, old
	}
	name = otherwise
	for from, to := range r.rules {
		if prefix, wild := strings.CutSuffix(from, "*"); wild && len(from) > len(key) && strings.HasPrefix(old, prefix) {
			key, name = from, strings.TrimSuffix(to, "*")+old[len(prefix):]
		}
	}
	return name, key
}

// field takes the name of the field at a position, however that is spelled, from its struct's scope.
func (r *Renames) field(names scope, spellings []string, otherwise string) string {
	i := slices.IndexFunc(spellings, func(position string) bool { return r != nil && r.rules[position] != "" })
	if i < 0 {
		return names.claim(otherwise)
	}
	position := spellings[i]
	name := r.rules[position]
	if r.used[position] = true; names[name] > 0 {
		r.errs = append(r.errs, fmt.Errorf("%s cannot be called %s, since its struct has that name already", position, name))
	}
	return names.claim(r.checked(position, name))
}

func (r *Renames) checked(old, name string) string {
	if !token.IsIdentifier(name) || !token.IsExported(name) {
		r.errs = append(r.errs, fmt.Errorf("%s cannot be called %q, which is no exported Go name", old, name))
	}
	return name
}

// Err reports clashes, bad names and rules that fit nothing, once the whole package has been renamed.
func (r *Renames) Err() error {
	if r == nil {
		return nil
	}
	errs := slices.Clone(r.errs)
	for _, from := range slices.Sorted(maps.Keys(r.rules)) {
		if !r.used[from] {
			errs = append(errs, fmt.Errorf("there is no %q to rename; write the Go name that is generated, or Type.member for a field", from))
		}
	}
	return errors.Join(errs...)
}

// rename applies Renames to the package's identifiers. The constants and
// functions that are named after a type follow it.
func (b *builder) rename() {
	r := b.Renames
	if r == nil {
		return
	}
	for _, name := range b.fixedNames() {
		r.owners[name] = "the generated " + name
	}
	follow := func(old, name string, followers ...*string) {
		for _, follower := range followers {
			*follower = r.name(*follower, strings.Replace(*follower, old, name, 1))
		}
	}
	for _, t := range b.pkg.Types {
		t.Name = r.Name(t.key)
		follow(t.key, t.Name, &t.Unknown, &t.Unmarshal, &t.Codec)
		for i := range t.Constants {
			follow(t.key, t.Name, &t.Constants[i].Name)
		}
	}
	for _, a := range b.pkg.Aliases {
		a.Name = r.Name(a.key)
		follow(a.key, a.Name, &a.Codec, &a.Unmarshal)
	}
	for _, m := range b.pkg.Methods {
		m.Name = r.Name(m.Name)
	}
}
