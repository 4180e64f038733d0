// Package load reads a JSON Schema file: it checks it against its meta-schema,
// resolves its references, and restates it in the 2020-12 dialect with plain
// references only. It never opens a URL, and opens other files only through [Files].
package load

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// MaxSize is the most bytes that a schema file may have.
const MaxSize = 16 << 20

// Parse reads the bytes of a JSON schema file and checks them against the meta-schema.
func Parse(data []byte) (*jsondoc.Value, error) { return ParseFile("", data) }

// ParseFile is like [Parse], but reads YAML if the file's name ends in .yaml or .yml.
func ParseFile(name string, data []byte) (*jsondoc.Value, error) {
	root, err := parseText(name, data)
	if err != nil {
		return nil, err
	}
	if !root.Is(wire.KindObject) {
		return nil, fmt.Errorf("not a JSON Schema: expected an object, found %s", root.Kind())
	}
	if err := Check(root); err != nil {
		return nil, err
	}
	if len(Definitions(root)) == 0 && !DescribesValue(root) {
		return nil, errors.New(`not a JSON Schema that describes anything: it has no "$defs", "definitions", "type" or "$ref"`)
	}
	return root, nil
}

// Check checks a schema against its meta-schema.
func Check(root *jsondoc.Value) error {
	if err := schemacheck.CheckSchema([]byte(root.JSON())); err != nil {
		return fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	return nil
}

func parseText(name string, data []byte) (*jsondoc.Value, error) {
	text, err := textfile.Read(bytes.NewReader(data), MaxSize)
	if err != nil {
		return nil, err
	}
	// A replacement character in a name or an enum would change what is valid.
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d: the text is not UTF-8; save the file as UTF-8", number)
		}
	}
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".yaml" || ext == ".yml" {
		return jsondoc.ParseYAML(text)
	}
	return jsondoc.Parse(text)
}

// DescribesValue reports whether a schema says anything itself, as opposed to
// only holding definitions.
func DescribesValue(schema *jsondoc.Value) bool {
	return slices.ContainsFunc(schema.Members(), func(m *jsondoc.Value) bool { return Asserts(m.Key()) })
}

// Asserts reports whether a keyword can make a value invalid.
func Asserts(keyword string) bool {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef", "type", "enum", "const", "required", "dependentRequired", "pattern", "uniqueItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		return true
	case "$defs", "definitions", "contentSchema":
		return false
	default:
		return schemadoc.Holds(keyword) != schemadoc.Nothing
	}
}

// Definitions returns the schemas that a schema holds by name.
func Definitions(schema *jsondoc.Value) []*jsondoc.Value {
	var all []*jsondoc.Value
	all = append(all, schema.Get("$defs").Members()...)
	return append(all, schema.Get("definitions").Members()...)
}

// Walk visits a schema and every schema inside it, parents first.
func Walk(schema *jsondoc.Value, visit func(*jsondoc.Value)) {
	if !schema.Is(wire.KindObject) {
		return
	}
	visit(schema)
	for _, s := range subschemas(schema) {
		Walk(s, visit)
	}
}

// subschemas returns the schemas that stand directly in a schema.
func subschemas(schema *jsondoc.Value) (inner []*jsondoc.Value) {
	for _, m := range schema.Members() {
		switch holds := schemadoc.Holds(m.Key()); {
		case holds == schemadoc.NamedSchemas:
			inner = append(inner, m.Members()...)
		case holds != schemadoc.Schemas && m.Key() != bundleKeyword:
		case m.Is(wire.KindArray):
			inner = append(inner, m.Items()...)
		default:
			inner = append(inner, m)
		}
	}
	return inner
}

// Formats returns each value of "format" in a schema once, in order.
func Formats(root *jsondoc.Value) (formats []string) {
	Walk(root, func(s *jsondoc.Value) {
		if format := s.Get("format"); format.Is(wire.KindString) {
			formats = append(formats, format.Text())
		}
	})
	slices.Sort(formats)
	return slices.Compact(formats)
}
