package schemacheck_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/schemacheck"
)

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func compile(t *testing.T, schema, pointer string) *schemacheck.Schema {
	t.Helper()
	s, err := schemacheck.Compile([]byte(schema), pointer)
	require.NoError(t, err)
	return s
}

func TestCheckSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`true`:                       "",
		`{"$ref":"#/$defs/missing"}`: "",
		`{"pattern":"^(?!x)"}`:       "",
		`{` + draft7 + `,"items":[{"pattern":"(?=a)"}]}`: "",
		``:                                  "not JSON: the text is empty",
		`{} {}`:                             "not JSON: more text follows the value, at byte 2",
		`[]`:                                "expected an object or a boolean, found an array",
		`{"items":[{}]}`:                    "/items: expected an object or a boolean, found an array",
		`{"required":[1]}`:                  "/required/0: expected a string, found the number 1",
		`{"$schema":"urn:other"}`:           `/$schema: expected a standard dialect such as draft-07 or 2020-12, found the string "urn:other"`,
		`{"multipleOf":1e9999999}`:          "/multipleOf: the number 1e9999999 is past the validator's limit of 1000 digits and an exponent of ±1000",
		`{"$defs":{"a b":{"type":"text"}}}`: `/$defs/a b/type: expected "array", "boolean", "integer", "null", "number", "object" or "string", found the string "text"`,
		`{` + draft7 + `,"properties":{"a/b":{"minLength":"1"}}}`: `/properties/a~1b/minLength: expected an integer, found the string "1"`,
	} {
		assert.Equal(t, want, message(schemacheck.CheckSchema([]byte(schema))), schema)
	}
}

func TestErrorsAreAboutTheVariantThatWasMeant(t *testing.T) {
	s := compile(t, `{"$defs":{
		"Block":{"anyOf":[{"$ref":"#/$defs/Media"},{"$ref":"#/$defs/Text"},{"type":"null"}]},
		"Media":{"oneOf":[{"$ref":"#/$defs/Image"},{"$ref":"#/$defs/Link"}]},
		"Text":{"type":"object","required":["type","text"],"properties":{"type":{"const":"text"},"text":{"type":"string"}}},
		"Image":{"type":"object","required":["type","data"],"properties":{"type":{"const":"image"},"fit":{"enum":["fill"]}},"additionalProperties":true},
		"Link":{"type":"object","required":["type"],"properties":{"type":{"const":"link"}},"additionalProperties":false},
		"Blocks":{"items":{"$ref":"#/$defs/Block"}},
		"Reply":{"anyOf":[
			{"required":["id","result"],"properties":{"id":{"type":"integer"},"error":false}},
			{"required":["error"],"properties":{"id":{"type":"integer"},"error":{"required":["code"]}}},
			{"required":["method"],"properties":{"id":false,"method":{"type":"string"}}}]}},
		"properties":{"blocks":{"$ref":"#/$defs/Blocks"},"reply":{"$ref":"#/$defs/Reply"},"size":{"anyOf":[{"const":"s"},{"const":1}]}}}`, "")
	for instance, want := range map[string]string{
		`{"blocks":[null,{"type":"link"}],"size":1.0}`: "",
		`{"blocks":[{"type":"text"}]}`:                 "/blocks/0/text: required member is missing",
		`{"blocks":[null,{"type":"text","text":5}]}`:   "/blocks/1/text: expected a string, found the number 5",
		`{"blocks":[{"type":"video"}]}`:                `/blocks/0/type: expected "image", "link" or "text", found the string "video"`,
		`{"blocks":[{"type":"image","fit":"x"}]}`:      `/blocks/0/fit: expected "fill", found the string "x"`,
		`{"blocks":[{"type":"link","a/b":1}]}`:         "/blocks/0/a~1b: unknown member, which is not allowed here",
		`{"blocks":[true]}`:                            "/blocks/0: expected an object or null, found true",
		`{"reply":{"id":null,"result":{}}}`:            "/reply/id: expected an integer, found null",
		`{"reply":{"id":1,"error":{}}}`:                "/reply/error/code: required member is missing",
		`{"reply":{"method":null}}`:                    "/reply/method: expected a string, found null",
		`{"size":"m"}`:                                 `/size: expected "s" or 1, found the string "m"`,
	} {
		assert.Equal(t, want, message(s.Validate([]byte(instance))), instance)
	}
}

func TestCompileAtAPointer(t *testing.T) {
	schema := `{"$defs":{"a b%":{"type":"integer","maximum":9007199254740992}}}`
	s := compile(t, schema, "/$defs/a b%")
	require.NoError(t, s.Validate([]byte(`9007199254740992`)))
	require.Error(t, s.Validate([]byte(`9007199254740993`)))
	require.ErrorIs(t, s.Validate([]byte(`{`)), schemacheck.ErrSyntax)
	_, err := schemacheck.Compile([]byte(schema), "/$defs/other")
	require.EqualError(t, err, "#/$defs/other not found")
}

func TestNothingOutsideTheSchemaIsRead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for _, ref := range []string{"file://" + filepath.ToSlash(file), "other.json"} {
		_, err := schemacheck.Compile(fmt.Appendf(nil, `{"$ref":%q}`, ref), "")
		require.EqualError(t, err, "the reference to "+ref+" leads outside the schema, and is not followed")
	}
}

func TestFormatsAndContentAreNotAsserted(t *testing.T) {
	s := compile(t, `{`+draft7+`,"format":"uri","contentEncoding":"base64"}`, "")
	require.NoError(t, s.Validate([]byte(`"users://{id}/profile"`)))
}

func TestPatterns(t *testing.T) {
	s := compile(t, `{"properties":{"a":{"pattern":"^(?!x)","maxLength":1},"b":{"not":{"pattern":"(?=y)"}},"c":{"pattern":"^\\u00e9$"}}}`, "")
	require.Equal(t, []string{"^(?!x)", "(?=y)"}, s.Unchecked())
	require.NoError(t, s.Validate([]byte(`{"a":"x","b":"z","c":"é"}`)))
	require.ErrorContains(t, s.Validate([]byte(`{"a":"ab"}`)), "/a: ")
	require.ErrorContains(t, s.Validate([]byte(`{"c":"e"}`)), "/c: ")
}

func TestLimitsApplyOnlyWhereTheSchemaLooks(t *testing.T) {
	s := compile(t, `{"properties":{"n":{"type":"integer"},"m":{"minimum":0},"open":{},"tree":{"items":{"$ref":"#/properties/tree"}}}}`, "")
	deep := strings.Repeat("[", 900) + strings.Repeat("]", 900)
	require.NoError(t, s.Validate([]byte(`{"open":[1e9999999,`+deep+`]}`)))
	for _, instance := range []string{`{"n":1e9999999}`, `{"m":-1e-9999999}`, `{"tree":` + deep + `}`} {
		require.ErrorIs(t, s.Validate([]byte(instance)), schemacheck.ErrLimit)
	}
}

func TestMultiplyingReferencesEnd(t *testing.T) {
	defs := `"d40":{"type":"object"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	s := compile(t, `{"$defs":{`+defs+`}}`, "/$defs/d0")
	require.ErrorIs(t, s.Validate([]byte(`{}`)), schemacheck.ErrLimit)

	_, err := schemacheck.Compile([]byte(`{"allOf":[{"$ref":"#"}]}`), "")
	require.ErrorContains(t, err, "infinite loop")
}

func TestConcurrentValidationsHaveTheirOwnBudgets(t *testing.T) {
	s := compile(t, `{"items":{"type":"integer"}}`, "")
	long := []byte("[" + strings.Repeat("1,", 20_000) + "1]")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { assert.NoError(t, s.Validate(long)) })
	}
	group.Wait()
}
