// Package load reads a JSON Schema file: it checks it against its meta-schema
// and resolves its references. It never opens another file or a URL.
package load

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// MaxSize is the most bytes that a schema file may have.
const MaxSize = 16 << 20

// Parse reads the bytes of a schema file and checks them against the meta-schema.
func Parse(data []byte) (*jsondoc.Value, error) {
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
	root, err := jsondoc.Parse(text)
	if err != nil {
		return nil, err
	}
	if !root.Is(wire.KindObject) {
		return nil, fmt.Errorf("not a JSON Schema: expected an object, found %s", root.Kind())
	}
	if err := schemacheck.CheckSchema([]byte(root.JSON())); err != nil {
		return nil, fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	if len(Definitions(root)) == 0 && !DescribesValue(root) {
		return nil, errors.New(`not a JSON Schema that describes anything: it has no "$defs", "definitions", "type" or "$ref"`)
	}
	return root, nil
}

// DescribesValue reports whether a schema says anything itself, as opposed to
// only holding definitions.
func DescribesValue(schema *jsondoc.Value) bool {
	for _, keyword := range []string{"type", "$ref", "properties", "items", "enum", "const", "allOf", "anyOf", "oneOf"} {
		if schema.Get(keyword) != nil {
			return true
		}
	}
	return false
}

// Definitions returns the schemas that a schema holds by name.
func Definitions(schema *jsondoc.Value) []*jsondoc.Value {
	var all []*jsondoc.Value
	all = append(all, schema.Get("$defs").Members()...)
	return append(all, schema.Get("definitions").Members()...)
}

// IsDraft7 reports whether a schema declares a dialect before 2019-09, in which
// the keywords beside a "$ref" are ignored.
func IsDraft7(root *jsondoc.Value) bool {
	return strings.Contains(root.Get("$schema").Text(), "/draft-0")
}

// Walk visits a schema and every schema inside it, parents first.
func Walk(schema *jsondoc.Value, visit func(*jsondoc.Value)) {
	if !schema.Is(wire.KindObject) {
		return
	}
	visit(schema)
	for _, m := range schema.Members() {
		var inner []*jsondoc.Value
		switch m.Key() {
		case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas", "dependencies":
			inner = m.Members()
		case "allOf", "anyOf", "oneOf", "prefixItems":
			inner = m.Items()
		case "items":
			inner = append([]*jsondoc.Value{m}, m.Items()...)
		case "additionalProperties", "additionalItems", "propertyNames", "contains", "not", "if", "then", "else",
			"unevaluatedProperties", "unevaluatedItems", "contentSchema":
			inner = []*jsondoc.Value{m}
		}
		for _, s := range inner {
			Walk(s, visit)
		}
	}
}
