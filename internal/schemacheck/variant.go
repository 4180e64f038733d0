package schemacheck

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A variant is one alternative of an anyOf or oneOf that a value failed.
type variant struct {
	failure *jsonschema.ValidationError
	parts   []*jsonschema.Schema // the alternative, with its $ref and allOf

	contradicted []string // members whose const or enum the value contradicts
	forbidden    int      // members that are present and must not be
	tagged       int      // members whose const or enum the value meets
	missing      int
	required     int
	declared     int // declared members that are present
}

// rank orders variants: the greater one is more likely to have been meant.
func (v *variant) rank() []int {
	complete, required := 0, 0
	if v.missing == 0 {
		complete, required = 1, v.required
	}
	return []int{-len(v.contradicted), v.tagged, -v.forbidden, complete, required, v.declared, -v.missing}
}

// choose explains a failed anyOf or oneOf by the variant that was meant.
func (e explainer) choose(f *jsonschema.ValidationError) finding {
	pointer, value := e.locate(f)
	var fitting []*variant
	var kinds []string
	for _, v := range e.flatten(f, nil) {
		if types := v.otherKinds(value); types != nil {
			kinds = append(kinds, types...)
			continue
		}
		if object, ok := value.(map[string]any); ok {
			v.measure(object)
		}
		fitting = append(fitting, v)
	}
	if len(fitting) == 0 {
		return finding{Error: &Error{Pointer: pointer, Cause: wrongKind(kinds, value)}}
	}
	best := slices.MaxFunc(fitting, func(a, b *variant) int { return slices.Compare(a.rank(), b.rank()) })

	// A value or a tag that no variant knows is reported with all that are known.
	if allowed, ok := known(fitting, value, func(v *variant) []*jsonschema.Schema { return v.parts }); ok {
		return wrongValue(pointer, allowed, value)
	}
	object, _ := value.(map[string]any)
	for _, name := range best.contradicted {
		if allowed, ok := known(fitting, object[name], func(v *variant) []*jsonschema.Schema { return v.member(name) }); ok {
			return wrongValue(pointer+"/"+escaper.Replace(name), allowed, object[name])
		}
	}
	return e.explain(best.failure)
}

// known returns the values that the variants allow at a place, if each lists
// some and none lists value.
func known(variants []*variant, value any, at func(*variant) []*jsonschema.Schema) ([]any, bool) {
	var all []any
	for _, v := range variants {
		allowed := valuesOf(at(v))
		if allowed == nil || contains(allowed, value) {
			return nil, false
		}
		all = append(all, allowed...)
	}
	return all, true
}

// flatten lists the alternatives of f, and of those that are only a choice themselves.
func (e explainer) flatten(f *jsonschema.ValidationError, into []*variant) []*variant {
	keyword, s := e.index.keyword(f)
	alternatives := s.AnyOf
	if keyword == "oneOf" {
		alternatives = s.OneOf
	}
	for i, cause := range f.Causes {
		inner := cause
		keyword, _ := e.index.keyword(inner)
		for keyword == "$ref" && len(inner.Causes) == 1 {
			inner = inner.Causes[0]
			keyword, _ = e.index.keyword(inner)
		}
		if (keyword == "anyOf" || keyword == "oneOf") && len(inner.Causes) > 0 && inner.InstanceLocation == f.InstanceLocation {
			into = e.flatten(inner, into)
		} else {
			into = append(into, &variant{failure: cause, parts: partsOf(alternatives[i], nil)})
		}
	}
	return into
}

func partsOf(s *jsonschema.Schema, into []*jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(into, s) {
		return into
	}
	into = partsOf(s.Ref, append(into, s))
	for _, part := range s.AllOf {
		into = partsOf(part, into)
	}
	return into
}

func (v *variant) member(name string) []*jsonschema.Schema {
	var parts []*jsonschema.Schema
	for _, part := range v.parts {
		parts = partsOf(part.Properties[name], parts)
	}
	return parts
}

// otherKinds returns the variant's types if value is of none of them.
func (v *variant) otherKinds(value any) []string {
	kind := "null"
	switch value.(type) {
	case map[string]any:
		kind = "object"
	case []any:
		kind = "array"
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case json.Number:
		kind = "number"
	}
	for _, part := range v.parts {
		if len(part.Types) > 0 && !slices.Contains(part.Types, kind) && (kind != "number" || !slices.Contains(part.Types, "integer")) {
			return part.Types
		}
	}
	return nil
}

func (v *variant) measure(object map[string]any) {
	declared, required := map[string]bool{}, map[string]bool{}
	for _, part := range v.parts {
		for name := range part.Properties {
			declared[name] = true
		}
		for _, name := range part.Required {
			required[name] = true
		}
		if part.Not != nil && len(part.Not.Required) > 0 {
			if _, missing := firstMissing(part.Not.Required, object); !missing {
				v.forbidden++
			}
		}
	}
	for name := range required {
		v.required++
		value, ok := object[name]
		if !ok {
			v.missing++
		}
		// Some variants differ only in what an inline member requires.
		inner, _ := value.(map[string]any)
		for _, part := range v.parts {
			if member := part.Properties[name]; member != nil && inner != nil {
				if _, missing := firstMissing(member.Required, inner); missing {
					v.missing++
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, ok := object[name]
		if !ok {
			continue
		}
		parts := v.member(name)
		allowed := valuesOf(parts)
		switch {
		case slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return s.Always != nil && !*s.Always }):
			v.forbidden++
			continue
		case allowed == nil:
		case contains(allowed, value):
			v.tagged++
		default:
			v.contradicted = append(v.contradicted, name)
		}
		v.declared++
	}
}

// valuesOf returns the const or the enum of a schema, or nil.
func valuesOf(parts []*jsonschema.Schema) []any {
	var values []any
	for _, part := range parts {
		if len(part.Constant) > 0 {
			return part.Constant
		}
		if values == nil && len(part.Enum) > 0 {
			values = part.Enum
		}
	}
	return values
}

func contains(values []any, v any) bool {
	return slices.ContainsFunc(values, func(w any) bool {
		switch w := w.(type) {
		case json.Number:
			v, _ := v.(json.Number)
			x, okX := new(big.Rat).SetString(string(v))
			y, okY := new(big.Rat).SetString(string(w))
			return okX && okY && x.Cmp(y) == 0
		case map[string]any, []any:
			return text(v) == text(w)
		}
		return v == w
	})
}
