package main

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/checker"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A field is one question of a form.
type field struct {
	name     string
	schema   wire.Raw
	required bool
	value    wire.Raw // at first the default, or zero
}

type option struct{ value, title string }

// options lists the values of a field that has a fixed set, in any of the protocol's spellings.
func (f *field) options() (all []option) {
	schema := cmp.Or(f.schema.Get("items"), f.schema)
	titles := slices.Collect(schema.Get("enumNames").Items())
	for value := range schema.Get("enum").Items() {
		o := option{display(value), display(value)}
		if len(all) < len(titles) {
			o.title = display(titles[len(all)])
		}
		all = append(all, o)
	}
	for variant := range cmp.Or(schema.Get("oneOf"), schema.Get("anyOf")).Items() {
		all = append(all, option{textOf(variant, "const"), cmp.Or(textOf(variant, "title"), textOf(variant, "const"))})
	}
	return all
}

func (f *field) prompt() string {
	var hints []string
	switch kind := textOf(f.schema, "type"); {
	case kind == "boolean":
		hints = append(hints, "yes/no")
	case kind == "array":
		hints = append(hints, "several, with commas")
	case kind != "string" || textOf(f.schema, "format") != "":
		hints = append(hints, cmp.Or(textOf(f.schema, "format"), kind))
	}
	if !f.required {
		hints = append(hints, "optional")
	}
	prompt := cmp.Or(textOf(f.schema, "title"), f.name)
	if len(hints) > 0 {
		prompt += " (" + strings.Join(hints, "; ") + ")"
	}
	if !f.value.IsZero() {
		prompt += " [" + f.displayValue() + "]"
	}
	return prompt + ": "
}

// displayValue returns the field's value, with options under their titles.
func (f *field) displayValue() string {
	values := []wire.Raw{f.value}
	if f.value.Kind() == wire.KindArray {
		values = slices.Collect(f.value.Items())
	}
	titles := map[string]string{}
	for _, o := range f.options() {
		titles[o.value] = o.title
	}
	var texts []string
	for _, value := range values {
		texts = append(texts, cmp.Or(titles[display(value)], display(value)))
	}
	return strings.Join(texts, ", ")
}

// set takes a typed answer. An empty one keeps the field's value.
func (f *field) set(answer string) error {
	value := f.value
	if answer != "" {
		value = f.parse(answer)
	}
	switch {
	case value.IsZero() && f.required:
		return errors.New("an answer is required")
	case value.IsZero():
		return nil
	}
	// If the schema cannot be compiled, the server is left to judge the answer.
	if schema, err := checker.Compile(f.schema.String(), checker.Options{}); err == nil {
		if err := schema.Check(value.String()); err != nil {
			return err
		}
	}
	f.value = value
	return nil
}

// parse returns an answer as a value of the field's type, or else as a string.
func (f *field) parse(answer string) wire.Raw {
	switch textOf(f.schema, "type") {
	case "boolean":
		if word := complete(answer, "yes", "true", "no", "false"); word != "" {
			return wire.MustRaw(strconv.FormatBool(word == "yes" || word == "true"))
		}
	case "integer", "number":
		if number, err := wire.ParseRaw([]byte(answer)); err == nil && number.Kind() == wire.KindNumber {
			return number
		}
	case "array":
		var items []wire.Raw
		for item := range strings.SplitSeq(answer, ",") {
			if strings.TrimSpace(item) != "" {
				items = append(items, f.pick(item))
			}
		}
		return wire.ArrayOf(items...)
	}
	return f.pick(answer)
}

// pick returns the option that an answer names by its title, its value or its number.
func (f *field) pick(answer string) wire.Raw {
	options, name := f.options(), strings.TrimSpace(answer)
	i := slices.IndexFunc(options, func(o option) bool { return o.title == name })
	if number, err := strconv.Atoi(name); i < 0 && err == nil && number >= 1 && number <= len(options) {
		i = number - 1
	}
	if i < 0 {
		i = slices.IndexFunc(options, func(o option) bool { return o.value == name })
	}
	if i < 0 {
		return wire.StringOf(answer)
	}
	return wire.StringOf(options[i].value)
}
