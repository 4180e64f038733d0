package schemacheck

import (
	"regexp"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/checker"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // for any pattern
)

// A Schema validates instances.
type Schema struct{ compiled *checker.Schema }

// Compile compiles the subschema of data at a JSON pointer.
func Compile(data []byte, pointer string) (*Schema, error) {
	if err := CheckSchema(data); err != nil {
		return nil, err
	}
	compiled, err := checker.NewSet(string(data), checker.Options{}).Compile("#" + pointer)
	return &Schema{compiled}, err
}

// Validate checks one JSON text.
func (s *Schema) Validate(instance []byte) error { return s.compiled.CheckBytes(instance) }

var escapes = regexp.MustCompile(`(?s)\\(?:u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]+\}|.)`)

// GoPattern spells a schema's regular expression as package regexp does, and
// reports whether that package can compile it.
func GoPattern(pattern string) (string, bool) {
	pattern = escapes.ReplaceAllStringFunc(pattern, func(escape string) string {
		if len(escape) > 2 && escape[1] == 'u' {
			return `\x{` + strings.Trim(escape[2:], "{}") + "}"
		}
		return escape
	})
	_, err := regexp.Compile(pattern)
	return pattern, err == nil
}
