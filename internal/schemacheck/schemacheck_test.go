package schemacheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/internal/schemacheck"
)

func TestCheckSchema(t *testing.T) {
	const (
		draft4    = `"$schema":"http://json-schema.org/draft-04/schema#"`
		draft7    = `"$schema":"http://json-schema.org/draft-07/schema#"`
		draft2020 = `"$schema":"https://json-schema.org/draft/2020-12/schema"`
	)
	for schema, want := range map[string]string{
		`true`:                       "",
		`{"$ref":"#/$defs/missing"}`: "",
		`{"pattern":"^(?!x)","patternProperties":{"(?=a)":{}}}`:                           "",
		`{` + draft7 + `,"items":[{"pattern":"(?=a)","patternProperties":{"(?=a)":{}}}]}`: "",
		`{` + draft4 + `,"pattern":"(?=a)","patternProperties":{"(?=a)":{}}}`:             "",
		`{"items":[{"minimum":0,"exclusiveMinimum":true}]}`:                               "",
		`{"items":[{"minimum":"0"}]}`:                                                     `/items/0/minimum: expected a number, found the string "0"`,
		``:                                                                                "malformed JSON at offset 0: expected a value, found the end of the input",
		`[]`:                                                                              "expected an object or a boolean, found an array",
		`{` + draft2020 + `,"items":[{}]}`:                                                "/items: expected an object or a boolean, found an array",
		`{"required":[1]}`:                                                                "/required/0: expected a string, found the number 1",
		`{` + draft4 + `,"required":[]}`:                                                  "/required: minimum 1 items required, but found 0 items",
		`{"$schema":"urn:other"}`:                                                         `/$schema: expected a standard dialect such as draft-07 or 2020-12, found "urn:other"`,
		`{"multipleOf":1e9999999}`:                                                        "/multipleOf: expected a number within the limit of 1000 digits and an exponent of ±1000, found 1e9999999",
		`{"$defs":{"a b":{"type":"text"}}}`:                                               `/$defs/a b/type: expected "array", "boolean", "integer", "null", "number", "object" or "string", found the string "text"`,
		`{` + draft7 + `,"properties":{"a/b":{"minLength":"1"}}}`:                         `/properties/a~1b/minLength: expected an integer, found the string "1"`,
	} {
		if err := schemacheck.CheckSchema([]byte(schema)); want == "" {
			assert.NoError(t, err, schema)
		} else {
			assert.EqualError(t, err, want, schema)
		}
	}
	assert.ErrorContains(t, schemacheck.CheckSchema([]byte(`{"$anchor":"a b"}`)), "/$anchor: ")
	deep := strings.Repeat(`{"not":`, 200) + "1" + strings.Repeat("}", 200)
	assert.ErrorContains(t, schemacheck.CheckSchema([]byte(deep)), "at most 128 levels")
}
