package checker_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

const (
	draft4    = `"$schema":"http://json-schema.org/draft-04/schema#"`
	draft6    = `"$schema":"http://json-schema.org/draft-06/schema#"`
	draft7    = `"$schema":"http://json-schema.org/draft-07/schema#"`
	draft2019 = `"$schema":"https://json-schema.org/draft/2019-09/schema"`
)

func compile(tb testing.TB, schema string) *checker.Schema {
	tb.Helper()
	s, err := checker.Compile(schema, checker.Options{})
	if err != nil {
		tb.Fatalf("%.200s: %v", schema, err)
	}
	return s
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// verdicts has, for each schema, the error for each of some values.
var verdicts = map[string]map[string]string{
	`{"type":["integer","null"]}`: {
		`1.0`: "", `12e3`: "", `1e999999999`: "", `-0.0e-7`: "", `null`: "",
		`15e-1`: "expected an integer, found the number 15e-1",
		`"1"`:   `expected an integer or null, found the string "1"`,
	},
	`{"type":"number","nullable":true,"minimum":-0.5,"exclusiveMaximum":9007199254740993}`: {
		`null`: "", `0`: "", `-5e-1`: "", `9007199254740992`: "", `9007199254740992.9999999999`: "", `1e-999999999`: "",
		`-1`:                      "expected at least -0.5, found the number -1",
		`-0.50000000000000000001`: "expected at least -0.5, found the number -0.50000000000000000001",
		`9007199254740993`:        "expected less than 9007199254740993, found the number 9007199254740993",
	},
	`{"multipleOf":0.016}`: {
		`0`: "", `2`: "", `-0.048`: "", `1e999999999`: "",
		`1`: "expected a multiple of 0.016, found the number 1", `0.0016`: "expected a multiple of 0.016, found the number 0.0016",
	},
	`{"multipleOf":100000000000000000001}`: {
		`300000000000000000003e50`: "", `1e20`: "expected a multiple of 100000000000000000001, found the number 1e20",
	},
	`{"minLength":2,"maxLength":2,"pattern":"^\\S+$"}`: {
		`"😀é"`: "", `"\ud83d\ude00\u00e9"`: "", `7`: "",
		`"😀"`: "expected at least 2 characters, found 1", `"abc"`: "expected at most 2 characters, found 3",
		`"a\u00a0"`: `expected a string that matches ^\S+$, found the string "a\u00a0"`,
	},
	`{"enum":["é",1,[1,{"a":0,"b":null}],false]}`: {
		`"\u00e9"`: "", `10e-1`: "", `[1.0, {"b":null,"\u0061":-0}]`: "", `false`: "",
		`true`: `expected "é", 1, [1,{"a":0,"b":null}] or false, found true`,
		`null`: `expected "é", 1, [1,{"a":0,"b":null}] or false, found null`,
	},
	`{"prefixItems":[{"type":"string"}],"items":{"type":["number","object"]},"minItems":1,"uniqueItems":true}`: {
		`["a",1,2,{"a":1},{"a":2}]`:             "",
		`[]`:                                    "expected at least 1 item, found 0",
		`["a","b"]`:                             `/1: expected a number or an object, found the string "b"`,
		`["a",{"a":1,"b":2},3,{"b":2.0,"a":1}]`: "expected unique items, found items 1 and 3 equal",
	},
	`{"contains":{"type":"string"},"maxContains":2,"unevaluatedItems":{"type":"null"}}`: {
		`["a",null,"b"]`: "",
		`[null]`:         `expected at least 1 item of the sort that "contains" describes, found 0`,
		`["a","b","c"]`:  `expected at most 2 items of the sort that "contains" describes, found 3`,
		`["a",1]`:        "/1: expected null, found the number 1",
	},
	`{"properties":{"a/b":{"type":"null"},"no":false},"patternProperties":{"^x":{"type":"string"}},"additionalProperties":false,"required":["a/b"],"maxProperties":2}`: {
		`{"a\/b":null,"x1":""}`:       "",
		`{}`:                          "/a~1b: required member is missing",
		`{"a/b":null,"x":1}`:          "/x: expected a string, found the number 1",
		`{"a/b":null,"y\n":1}`:        `/y\n: unknown member, which is not allowed here`,
		`{"a/b":null,"no":1}`:         "/no: not allowed here",
		`{"a/b":null,"x":"","x2":""}`: "expected at most 2 members, found 3",
	},
	`{"propertyNames":{"maxLength":1},"dependentRequired":{"a":["b"]},"dependentSchemas":{"c":{"not":{"required":["d"]}}}}`: {
		`{"a":1,"b":2,"d":3}`: "",
		`{"ab":1}`:            "/ab: this member's name is not allowed: expected at most 1 character, found 2",
		`{"a":1}`:             `/b: required member is missing, since "a" is present`,
		`{"c":1,"d":2}`:       "/d: not allowed here",
	},
	`{"if":{"required":["a"],"properties":{"a":{"const":1}}},"then":{"properties":{"b":true}},"else":{"properties":{"c":true}},
		"anyOf":[{"properties":{"d":{"type":"null"}}},{"properties":{"e":true}}],"unevaluatedProperties":false}`: {
		`{"a":1,"b":1,"d":null,"e":1}`: "", `{"c":1}`: "",
		`{"a":2}`: "/a: unknown member, which is not allowed here", `{"d":1}`: "/d: unknown member, which is not allowed here",
	},
	`{"oneOf":[{"minimum":0},{"maximum":10}],"not":{"const":11}}`: {
		`12`: "",
		`5`:  "expected a value that fits exactly one variant, found the number 5, which fits several",
		`11`: "the number 11 matches a schema that is ruled out here",
	},
	`{` + draft4 + `,"id":"http://example.com/a","const":1,"minimum":0,"exclusiveMinimum":true,"items":[{"$ref":"b"}],"additionalItems":false,
		"dependencies":{"a":["b"]},"definitions":{"b":{"id":"b","type":"null"}}}`: {
		`2`: "", `[null]`: "",
		`0`: "expected more than 0, found the number 0", `[1]`: "/0: expected null, found the number 1", `[null,1]`: "/1: not allowed here",
		`{"a":1}`: `/b: required member is missing, since "a" is present`,
	},
	`{` + draft6 + `,"if":true,"then":false,"items":{"$ref":"#n","maximum":0},"definitions":{"n":{"$id":"#n","type":"number"}}}`: {
		`[1]`: "", `[null]`: "/0: expected a number, found null",
	},
	`{` + draft7 + `,"format":"uri","contentEncoding":"base64","prefixItems":[false]}`: {`"{not a URI}"`: "", `[1]`: ""},
	`{` + draft2019 + `,"$id":"urn:strict","$recursiveAnchor":true,"$ref":"urn:tree","unevaluatedProperties":false,
		"$defs":{"tree":{"$id":"urn:tree","$recursiveAnchor":true,"properties":{"kid":{"$recursiveRef":"#"}}}}}`: {
		`{"kid":{"kid":{}}}`: "", `{"kid":{"x":1}}`: "/kid/x: unknown member, which is not allowed here",
	},
	`{` + draft2019 + `,"contains":true,"unevaluatedItems":false}`: {`[1]`: "/0: not allowed here"},
	`{"properties":{"n":{"$ref":"numbers"},"any":{"$ref":"list"}},"$defs":{
		"list":{"$id":"list","items":{"$dynamicRef":"#item"},"$defs":{"item":{"$dynamicAnchor":"item"}}},
		"numbers":{"$id":"numbers","$ref":"list","$defs":{"item":{"$dynamicAnchor":"item","type":"number"}}}}}`: {
		`{"n":[1],"any":[null]}`: "", `{"n":[null]}`: "/n/0: expected a number, found null",
	},
	`{"$ref":"http://json-schema.org/draft-07/schema#"}`: {
		`{"items":[{"type":"null"}]}`: "", `{"not":{"minItems":-1}}`: "/not/minItems: expected at least 0, found the number -1",
	},
	`{"$defs":{
		"Block":{"anyOf":[{"$ref":"#/$defs/Media"},{"$ref":"#/$defs/Text"},{"type":"null"}]},
		"Media":{"oneOf":[{"$ref":"#/$defs/Image"},{"$ref":"#/$defs/Link"}]},
		"Text":{"type":"object","required":["type","text"],"properties":{"type":{"const":"text"},"text":{"type":"string"}}},
		"Image":{"type":"object","required":["type","data"],"properties":{"type":{"const":"image"},"fit":{"enum":["fill"]}},"additionalProperties":true},
		"Link":{"type":"object","required":["type"],"properties":{"type":{"const":"link"}},"additionalProperties":false},
		"Reply":{"anyOf":[
			{"required":["id","result"],"properties":{"id":{"type":"integer"},"error":false}},
			{"required":["error"],"properties":{"id":{"type":"integer"},"error":{"required":["code"]}}},
			{"required":["method"],"properties":{"id":false,"method":{"type":"string"}}}]}},
		"properties":{"blocks":{"items":{"$ref":"#/$defs/Block"}},"reply":{"$ref":"#/$defs/Reply"},"size":{"anyOf":[{"const":"s"},{"const":1}]}}}`: {
		`{"blocks":[null,{"type":"link"}],"size":1.0}`:                           "",
		`{"blocks":[{"text":"` + strings.Repeat("x", 300) + `","type":"text"}]}`: "",
		`{"blocks":[{"type":"text"}]}`:                                           "/blocks/0/text: required member is missing",
		`{"blocks":[null,{"type":"text","text":5}]}`:                             "/blocks/1/text: expected a string, found the number 5",
		`{"blocks":[{"type":"video"}]}`:                                          `/blocks/0/type: expected "image", "link" or "text", found the string "video"`,
		`{"blocks":[{"type":"image","fit":"x"}]}`:                                `/blocks/0/fit: expected "fill", found the string "x"`,
		`{"blocks":[{"type":"link","a/b":1}]}`:                                   "/blocks/0/a~1b: unknown member, which is not allowed here",
		`{"blocks":[true]}`:                                                      "/blocks/0: expected an object or null, found true",
		`{"reply":{"id":null,"result":{}}}`:                                      "/reply/id: expected an integer, found null",
		`{"reply":{"id":1,"error":{}}}`:                                          "/reply/error/code: required member is missing",
		`{"reply":{"method":null}}`:                                              "/reply/method: expected a string, found null",
		`{"size":"m"}`:                                                           `/size: expected "s" or 1, found the string "m"`,
	},
	`{"not":{"required":["a"],"properties":{"a":{"const":"root"}}}}`: {
		`{"a":"user","a":"root"}`:                   `/a: expected each member once, found a duplicate of "a"`,
		`{"b":[{"é":1,"\u00e9":2}]}`:                `/b/0/é: expected each member once, found a duplicate of "é"`,
		`{` + numbered(`"m%d":0`, 100) + `,"m7":0}`: `/m7: expected each member once, found a duplicate of "m7"`,
		`{` + numbered(`"m%d":0`, 100) + `}`:        "",
		`{"a":"user"`:                               "/a: malformed JSON at offset 11: expected ',' or '}', found the end of the input",
		`{"a":"root","b":01}`:                       "/b: malformed JSON at offset 17: expected no digit after a leading zero, found '1'",
		"{\"a\":\"\xff\"}":                          "/a: malformed JSON at offset 6: expected valid UTF-8, found the byte 0xff",
		`{} {}`:                                     "malformed JSON at offset 3: expected the end of the input, found '{'",
	},
}

// numbered joins the texts that a format gives for each number below count.
func numbered(format string, count int) string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(texts, ",")
}

func TestVerdicts(t *testing.T) {
	for schema, values := range verdicts {
		s := compile(t, schema)
		for value, want := range values {
			if got := message(s.Check(value)); got != want {
				t.Errorf("%.80s\nvalue: %s\n  got: %s\n want: %s", schema, value, got, want)
			}
		}
	}
}

func TestNothingOutsideTheSchemaIsRead(t *testing.T) {
	file := filepath.ToSlash(filepath.Join(t.TempDir(), "other.json"))
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{"file://" + file, file, "other.json"} {
		_, err := checker.Compile(fmt.Sprintf(`{"$ref":%q}`, ref), checker.Options{})
		if !strings.Contains(message(err), "leads outside the schema, and is not followed") {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}

func TestBadSchemas(t *testing.T) {
	for schema, want := range map[string]string{
		`{`:                                "malformed JSON",
		`[]`:                               "expected an object or a boolean, found an array",
		`{"type":"null","type":"array"}`:   `the member "/type" occurs twice`,
		`{"$schema":"urn:other"}`:          "/$schema: expected a standard dialect",
		`{"required":[1]}`:                 "/required/0: expected a string, found the number 1",
		`{"not":{"type":"text"}}`:          `/not/type: expected "array", "boolean"`,
		`{"minItems":1.5}`:                 "/minItems: expected an integer that is not negative",
		`{"multipleOf":0}`:                 "/multipleOf: expected a number above 0",
		`{"pattern":"(a"}`:                 "/pattern: expected a regular expression, found (a: a ( has no )",
		`{"$ref":"#/$defs/x"}`:             `/$ref: the reference to "#/$defs/x" leads to nothing`,
		`{"anyOf":[{"not":{"$ref":"#"}}]}`: "form a loop",
	} {
		if _, err := checker.Compile(schema, checker.Options{}); !strings.Contains(message(err), want) {
			t.Errorf("%s\n got: %v\nwant: %s", schema, err, want)
		}
	}
}

func TestBacktrackingNeedsItsPackage(t *testing.T) {
	_, err := checker.Compile(`{"patternProperties":{"^(?!x)":true}}`, checker.Options{})
	if !errors.Is(err, checker.ErrNeedsBacktracking) || !strings.Contains(err.Error(), "toolschema.Enforce") {
		t.Errorf("got %v", err)
	}
}

func TestASetCompilesOnDemand(t *testing.T) {
	set := checker.NewSet(`{"$defs":{"a b%":{"$ref":"sub/sizes.json"},"good":{"type":"null"},"bad":{"allOf":[{"$ref":"#/$defs/good"},1]}}}`,
		checker.Options{Documents: map[string]string{"sub/sizes.json": `{"items":{"$ref":"../size.json"}}`, "size.json": `{"enum":["s"]}`}})
	for _, c := range [][3]string{
		{"#/$defs/bad", `null`, "/$defs/bad/allOf/1: expected an object or a boolean, found the number 1"},
		{"#/$defs/good", `1`, "expected null, found the number 1"},
		{"#/$defs/a b%", `["s","m"]`, `/1: expected "s", found the string "m"`},
		{"size.json", `"s"`, ""},
		{"#/$defs/other", `1`, `the schema has nothing at "#/$defs/other"`},
	} {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if got := message(set.Lazy(c[0]).Check(c[1])); got != c[2] {
					t.Errorf("%s: got %q, want %q", c[0], got, c[2])
				}
			})
		}
		group.Wait()
	}
}

func TestAnErrorKeepsNoneOfTheBytes(t *testing.T) {
	text := []byte(`{"name":"value"}`)
	err := compile(t, `{"additionalProperties":{"type":"null"}}`).CheckBytes(text)
	clear(text)
	if got, want := message(err), `/name: expected null, found the string "value"`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
