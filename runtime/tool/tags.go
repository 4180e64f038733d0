package tool

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// tags holds a field's constraint tags by name. Each is named after its JSON
// Schema keyword, and is removed by the type that it applies to.
type tags map[string]string

// keywordsFor lists the constraint tags that apply to each JSON type.
var keywordsFor = map[string][]string{
	"string":  {"enum", "format", "minLength", "maxLength", "pattern"},
	"integer": {"enum", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"number":  {"enum", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"boolean": {"enum"},
	"array":   {"minItems", "maxItems", "uniqueItems"},
	"object":  {"minProperties", "maxProperties"},
}

// allKeywords lists every constraint tag. The list has no spare room, so callers may append to it.
var allKeywords = sync.OnceValue(func() []string {
	return slices.Clip(slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(keywordsFor))...)))))
})

func constraintsOf(tag reflect.StructTag) tags {
	found := tags{}
	for _, keyword := range allKeywords() {
		if text, ok := tag.Lookup(keyword); ok {
			found[keyword] = text
		}
	}
	return found
}

var (
	quotedText = lazyPattern(`"(\\.|[^"\\])*"`)
	tagName    = lazyPattern(`[\w-]+\s*:`)
)

// checkSpelling refuses a tag that states one of our rules in a form that package
// reflect takes for no tag at all, which would leave the rule unchecked.
func checkSpelling(tag reflect.StructTag) error {
	known := append(allKeywords(), "default", "required")
	for _, written := range tagName().FindAllString(quotedText().ReplaceAllString(string(tag), " "), -1) {
		written = strings.TrimRight(written, ": \t")
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, written) })
		if i < 0 {
			continue
		}
		if written != known[i] {
			return fmt.Errorf("the tag %s must be spelled %s", written, known[i])
		}
		if _, ok := tag.Lookup(written); !ok {
			return fmt.Errorf(`the tag %s cannot be read: write tags as name:"value", with only spaces between them and every backslash doubled`, written)
		}
	}
	return nil
}

// take removes the tags that apply to a JSON type, and returns them.
func (t tags) take(kind string) tags {
	taken := tags{}
	for keyword, text := range t {
		if kind == "" || slices.Contains(keywordsFor[kind], keyword) {
			taken[keyword] = text
			delete(t, keyword)
		}
	}
	return taken
}

func badTag(path, name, text string, cause error) error {
	return fmt.Errorf("%s: the tag %s:%q: %w", path, name, text, cause)
}

// constrain applies to f, the form of t, those of the place's tags that suit it.
func (in *inference) constrain(f form, t reflect.Type, at place) (form, error) {
	taken := at.tags.take(f.schema.kind)
	for _, keyword := range slices.Sorted(maps.Keys(taken)) {
		value, err := in.keywordValue(keyword, taken[keyword], f, t)
		if err == nil {
			_, err = checker.Compile(wire.Raw{}.With(keyword, value).String(), checker.Options{})
		}
		if err == nil {
			err = keepsWithin(f.schema, keyword, value)
		}
		if err != nil {
			return form{}, badTag(at.path, keyword, taken[keyword], err)
		}
		f.schema = f.schema.with(keyword, value)
		if strings.HasPrefix(keyword, "exclusive") && reflect.Zero(t).CanFloat() && in.input && !in.permissive {
			f = offBound(f, value, keyword == "exclusiveMinimum")
		}
		if keyword != "format" {
			in.ruled = true
		} else if f.schema.kind == "string" && t.Kind() == reflect.String && !in.permissive {
			f = formatForm(taken[keyword], f)
		}
	}
	return f, nil
}

// keywordValue reads the text of a constraint tag.
func (in *inference) keywordValue(keyword, text string, f form, t reflect.Type) (wire.Raw, error) {
	switch keyword {
	case "format", "pattern":
		return wire.StringOf(text), nil
	case "uniqueItems":
		unique, err := parseBool(text)
		return wire.MustRaw(strconv.FormatBool(unique)), err
	case "enum":
		var values []wire.Raw
		for item := range strings.SplitSeq(text, ",") {
			value := valueOf(strings.TrimSpace(item), f.schema)
			// A result's type may write a string that it cannot read.
			if err := f.decodeInto(reflect.New(t).Elem(), value); err != nil && (in.input || !in.codesItself(t)) {
				return wire.Raw{}, err
			}
			values = append(values, value)
		}
		return wire.ArrayOf(values...), nil
	}
	if !slices.Contains(keywordsFor["number"], keyword) {
		count, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return wire.Raw{}, fmt.Errorf("expected a count, such as %q", "1")
		}
		return rawInt(int64(count)), nil
	}
	number, err := wire.ParseRaw([]byte(text))
	if err != nil || number.Kind() != wire.KindNumber {
		return wire.Raw{}, fmt.Errorf("expected a number, such as %q", "1")
	}
	return number, nil
}

func parseBool(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, fmt.Errorf("expected %q or %q", "true", "false")
	}
	return text == "true", nil
}

// keepsWithin refuses a keyword that contradicts what the schema has already,
// from the Go type or from another tag.
func keepsWithin(s schema, keyword string, value wire.Raw) error {
	if old, ok := s.rules.Get("format"); ok && keyword == "format" && old.String() != value.String() {
		return fmt.Errorf("the Go type has the format %s", old)
	}
	measure, isBound := strings.CutPrefix(keyword, "min")
	if !isBound {
		if measure, isBound = strings.CutPrefix(keyword, "max"); !isBound {
			return nil
		}
	}
	number := func(r wire.Raw) float64 {
		x, _ := strconv.ParseFloat(r.String(), 64) // A number out of range gives an infinity, which compares rightly.
		return x
	}
	if least, ok := s.rules.Get("min" + measure); ok && number(value) < number(least) {
		return fmt.Errorf("it is below the field's min%s of %s", measure, least)
	}
	if most, ok := s.rules.Get("max" + measure); ok && number(value) > number(most) {
		return fmt.Errorf("it is above the field's max%s of %s", measure, most)
	}
	return nil
}

// valueOf reads a value in a tag. Strings need no quotes, and lists no brackets.
func valueOf(text string, s schema) wire.Raw {
	if s.kind == "array" && s.items != nil && !strings.HasPrefix(text, "[") {
		var items []wire.Raw
		for item := range strings.SplitSeq(text, ",") {
			if text != "" {
				items = append(items, valueOf(strings.TrimSpace(item), *s.items))
			}
		}
		return wire.ArrayOf(items...)
	}
	if value, err := wire.ParseRaw([]byte(text)); err == nil && s.kind != "string" {
		return value
	}
	return wire.StringOf(text)
}

// describe applies the tags that belong to the field as a whole, whatever its type.
func (in *inference) describe(f *field, path string) error {
	s := &f.form.schema
	description := f.Tag.Get("jsonschema")
	if hasKeywords(description) {
		return fmt.Errorf(`%s: the jsonschema tag is a description, and takes no keywords: give each rule a tag of its own, such as minimum:"1"`, path)
	}
	if description == "" {
		description = f.Tag.Get("doc")
	}
	if title := f.Tag.Get("title"); title != "" {
		s.about.Set("title", wire.StringOf(title))
	}
	if description != "" {
		s.about.Set("description", wire.StringOf(description))
	}
	if text, ok := f.Tag.Lookup("deprecated"); ok {
		if deprecated, err := parseBool(text); err != nil {
			return badTag(path, "deprecated", text, err)
		} else if deprecated {
			s.about.Set("deprecated", wire.MustRaw("true"))
		}
	}
	if text, ok := f.Tag.Lookup("example"); ok {
		s.about.Set("examples", wire.ArrayOf(in.fieldValue(f, path, "example", text)))
	}
	// A result has no defaults: a zero that omitempty leaves out would read as another value.
	if text, ok := f.Tag.Lookup("default"); ok && in.input {
		if strings.Contains(text, "{") && s.isRecursive() {
			return badTag(path, "default", text, errors.New("the default of a recursive type could need itself"))
		}
		f.preset, f.required = in.fieldValue(f, path, "default", text), false
		s.about.Set("default", f.preset)
	}
	if text, ok := f.Tag.Lookup("required"); ok {
		var err error
		if f.required, err = parseBool(text); err != nil {
			return badTag(path, "required", text, err)
		}
		if f.required && !f.preset.IsZero() {
			return fmt.Errorf("%s: a required field cannot have a default", path)
		}
	}
	return nil
}

// fieldValue reads a tag that holds a value of the field, and has it checked later.
func (in *inference) fieldValue(f *field, path, name, text string) wire.Raw {
	value := valueOf(text, f.form.schema)
	in.tagChecks = append(in.tagChecks, func() error {
		var err error
		if in.input {
			err = f.form.decodeInto(reflect.New(f.Type).Elem(), value)
		}
		if err == nil {
			err = in.check(f.form.schema, value)
		}
		if err != nil {
			return badTag(path, name, text, err)
		}
		return nil
	})
	return value
}

// check checks a value against the schema of one position.
func (in *inference) check(s schema, value wire.Raw) error {
	var root schema
	if named := in.named[in.root]; named != nil {
		root = named.form.schema
	}
	document := in.document(root, true)
	// No Go type can have this name.
	document = document.With("$defs", document.Get("$defs").With("-", s.json(true)))
	position, err := checker.NewSet(document.String(), checker.Options{}).Compile(definitionsRef + "-")
	if err != nil {
		return err
	}
	return position.Check(value.String())
}

// hasKeywords recognises the tags of libraries that write "required,minimum=1",
// whose rules would otherwise go unchecked.
func hasKeywords(tag string) bool {
	keywords := append(allKeywords(), "title", "description", "type", "default", "example")
	for part := range strings.SplitSeq(tag, ",") {
		if name, _, ok := strings.Cut(strings.TrimSpace(part), "="); ok && slices.Contains(keywords, name) {
			return true
		}
	}
	return tag == "required"
}
