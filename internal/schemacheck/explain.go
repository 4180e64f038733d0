package schemacheck

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// An index finds a compiled subschema by the location that an error gives.
type index map[string]*jsonschema.Schema

func indexOf(root *jsonschema.Schema) index {
	x := index{}
	x.add(root)
	return x
}

func (x index) add(v any) {
	switch s := v.(type) {
	case []*jsonschema.Schema:
		for _, item := range s {
			x.add(item)
		}
	case *jsonschema.Schema:
		if s == nil || x[s.Location] != nil {
			return
		}
		x[s.Location] = s
		for _, child := range []any{
			s.Ref, s.RecursiveRef, s.DynamicRef, s.Not, s.AllOf, s.AnyOf, s.OneOf, s.If, s.Then, s.Else,
			slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.PatternProperties)),
			slices.Collect(maps.Values(s.DependentSchemas)), s.PropertyNames, s.AdditionalProperties,
			s.UnevaluatedProperties, s.Items, s.AdditionalItems, s.PrefixItems, s.Items2020, s.Contains, s.UnevaluatedItems,
		} {
			x.add(child)
		}
		for _, child := range s.Dependencies {
			x.add(child)
		}
	}
}

// keyword returns the keyword that failed and the subschema that has it.
func (x index) keyword(f *jsonschema.ValidationError) (string, *jsonschema.Schema) {
	location := f.AbsoluteKeywordLocation
	i := strings.LastIndexByte(location, '/')
	if i < 0 || f.Message == "" || f.Message == "not allowed" || x[location[:i]] == nil {
		return "", nil
	}
	return location[i+1:], x[location[:i]]
}

// An explainer reduces the library's tree of failures to one of them.
type explainer struct {
	index index
	doc   any
}

type finding struct {
	*Error
	tag bool // a const or an enum failed, which tends to explain other failures
}

func (e explainer) explain(f *jsonschema.ValidationError) finding {
	keyword, s := e.index.keyword(f)
	if len(f.Causes) == 0 || keyword == "minContains" {
		return e.leaf(f, keyword, s)
	}
	if keyword == "anyOf" || keyword == "oneOf" {
		return e.choose(f)
	}
	// The library visits members in map order, so the choice must not depend on it.
	best := e.explain(f.Causes[0])
	for _, cause := range f.Causes[1:] {
		if next := e.explain(cause); next.before(best) {
			best = next
		}
	}
	return best
}

func (f finding) before(g finding) bool {
	a, b := strings.Split(f.Pointer, "/"), strings.Split(g.Pointer, "/")
	if f.tag != g.tag && len(a) == len(b) && slices.Equal(a[:len(a)-1], b[:len(b)-1]) {
		return f.tag
	}
	order := slices.CompareFunc(a, b, func(x, y string) int {
		i, errX := strconv.Atoi(x)
		j, errY := strconv.Atoi(y)
		if errX == nil && errY == nil && i != j {
			return i - j
		}
		return strings.Compare(x, y)
	})
	return order < 0 || order == 0 && f.Cause < g.Cause
}

// locate returns the JSON pointer and the value at an error's location.
func (e explainer) locate(f *jsonschema.ValidationError) (string, any) {
	pointer, err := url.PathUnescape(f.InstanceLocation)
	if err != nil {
		pointer = f.InstanceLocation
	}
	v := e.doc
	for _, token := range strings.Split(pointer, "/")[1:] {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[unescaper.Replace(token)]
		case []any:
			if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(parent) {
				v = parent[i]
			}
		}
	}
	return pointer, v
}

func (e explainer) leaf(f *jsonschema.ValidationError, keyword string, s *jsonschema.Schema) finding {
	pointer, v := e.locate(f)
	if strings.Contains(f.KeywordLocation, "/propertyNames/") && !strings.Contains(f.KeywordLocation, "/properties/propertyNames/") {
		return finding{Error: &Error{Pointer: pointer, Cause: "this member's name is not allowed: " + clip(f.Message, 200)}}
	}
	object, _ := v.(map[string]any)
	cause := clip(f.Message, 200)
	switch keyword {
	case "type":
		cause = wrongKind(s.Types, v)
	case "const":
		return wrongValue(pointer, s.Constant, v)
	case "enum":
		return wrongValue(pointer, s.Enum, v)
	case "required":
		if name, ok := firstMissing(s.Required, object); ok {
			pointer, cause = pointer+"/"+escaper.Replace(name), "required member is missing"
		}
	case "additionalProperties":
		if name, ok := firstUndeclared(s, object); ok {
			pointer, cause = pointer+"/"+escaper.Replace(name), "unknown member, which is not allowed here"
		}
	case "not":
		cause = describe(v) + " matches a schema that is ruled out here"
		if names := s.Not.Required; len(names) == 1 && object != nil {
			pointer, cause = pointer+"/"+escaper.Replace(names[0]), "not allowed here"
		}
	case "oneOf":
		cause = "expected a value that fits exactly one variant, found one that is " + f.Message
	case "":
		if f.Message == "not allowed" {
			cause = "not allowed here"
		}
	}
	return finding{Error: &Error{Pointer: pointer, Cause: cause}}
}

func firstMissing(required []string, object map[string]any) (string, bool) {
	for _, name := range required {
		if _, ok := object[name]; !ok {
			return name, true
		}
	}
	return "", false
}

func firstUndeclared(s *jsonschema.Schema, object map[string]any) (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		declared := s.Properties[name] != nil
		for pattern := range s.PatternProperties {
			declared = declared || pattern.MatchString(name)
		}
		if !declared {
			return name, true
		}
	}
	return "", false
}

func wrongKind(types []string, v any) string {
	var names []string
	for _, name := range types {
		switch name {
		case "null":
		case "array", "integer", "object":
			name = "an " + name
		default:
			name = "a " + name
		}
		names = append(names, name)
	}
	return fmt.Sprintf("expected %s, found %s", either(names), describe(v))
}

func wrongValue(pointer string, allowed []any, v any) finding {
	var texts []string
	for _, value := range allowed {
		texts = append(texts, clip(text(value), 60))
	}
	return finding{&Error{Pointer: pointer, Cause: fmt.Sprintf("expected %s, found %s", either(texts), describe(v))}, true}
}

// either lists the distinct choices, as in "a, b or c".
func either(all []string) string {
	const most = 24
	var choices []string
	for _, choice := range all {
		if len(choices) == most {
			choices = append(choices, "others")
			break
		}
		if !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

func describe(v any) string {
	switch v := v.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "an array"
	case string:
		return "the string " + strconv.Quote(clip(v, 60))
	case json.Number:
		return "the number " + clip(string(v), 60)
	case masked:
		return "a value that is past a limit"
	}
	return text(v)
}

func text(v any) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if err := e.Encode(v); err != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size], "") + "…"
}
