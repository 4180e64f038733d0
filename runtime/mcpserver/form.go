package mcpserver

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// checkElicited checks an answer against the question as it was sent. It works
// on JSON because the field variants spell the same few keywords alike. Formats
// are not asserted, and fields that were not asked for are left alone.
func checkElicited(question, answer wire.Raw) error {
	var action mcp.ElicitAction
	if err := answer.Get("action").Decode(&action); err != nil {
		return fmt.Errorf("/action: %w", err)
	}
	if action != mcp.ElicitActionAccept {
		return nil
	}
	schema, content := question.Get("requestedSchema"), maps.Collect(answer.Get("content").Members())
	for item := range schema.Get("required").Items() {
		if name, _ := item.Text(); isAbsent(content[name]) {
			return fmt.Errorf("/content/%s: the field is required", pointerEscaper.Replace(name))
		}
	}
	for name, field := range schema.Get("properties").Members() {
		if value := content[name]; !isAbsent(value) {
			if err := checkField(field, value); err != nil {
				return fmt.Errorf("/content/%s: %w", pointerEscaper.Replace(name), err)
			}
		}
	}
	return nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

var fieldKinds = map[string]wire.Kind{
	"string":  wire.KindString,
	"number":  wire.KindNumber,
	"integer": wire.KindNumber,
	"boolean": wire.KindBool,
	"array":   wire.KindArray,
}

func checkField(field, value wire.Raw) error {
	kind, _ := field.Get("type").Text()
	if want, known := fieldKinds[kind]; known && value.Kind() != want {
		return fmt.Errorf("expected %v, found %v", want, value.Kind())
	}
	switch kind {
	case "string":
		text, _ := value.Text()
		if err := checkChoice(choices(field), value); err != nil {
			return err
		}
		return checkRange(field, "minLength", "maxLength", float64(utf8.RuneCountInString(text)))
	case "number", "integer":
		n, err := strconv.ParseFloat(value.String(), 64)
		if err != nil || kind == "integer" && n != math.Trunc(n) {
			return fmt.Errorf("%s is not a usable %s", clip(value.String()), kind)
		}
		return checkRange(field, "minimum", "maximum", n)
	case "array":
		allowed, count := choices(field.Get("items")), 0
		for item := range value.Items() {
			if err := checkChoice(allowed, item); err != nil {
				return err
			}
			count++
		}
		return checkRange(field, "minItems", "maxItems", float64(count))
	}
	return nil
}

// choices returns the strings that a field allows, or nil if it allows any.
func choices(field wire.Raw) (allowed map[string]bool) {
	for _, keyword := range []string{"enum", "oneOf", "anyOf"} {
		for option := range field.Get(keyword).Items() {
			if isObject(option) {
				option = option.Get("const")
			}
			text, _ := option.Text()
			put(&allowed, text, true)
		}
	}
	return allowed
}

func checkChoice(allowed map[string]bool, value wire.Raw) error {
	if text, ok := value.Text(); !ok || allowed != nil && !allowed[text] {
		return errors.New(clip(value.String()) + " is not one of the choices")
	}
	return nil
}

func checkRange(field wire.Raw, low, high string, n float64) error {
	if limit, err := strconv.ParseFloat(field.Get(low).String(), 64); err == nil && n < limit {
		return fmt.Errorf("%s is %v, found %v", low, limit, n)
	}
	if limit, err := strconv.ParseFloat(field.Get(high).String(), 64); err == nil && n > limit {
		return fmt.Errorf("%s is %v, found %v", high, limit, n)
	}
	return nil
}
