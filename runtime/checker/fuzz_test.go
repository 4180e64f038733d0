package checker_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

// FuzzCheck holds any schema and any text to what must always be so: only JSON
// passes, "not" gives the opposite verdict, and white space changes nothing.
func FuzzCheck(f *testing.F) {
	for schema, values := range verdicts {
		for value := range values {
			f.Add(schema, value)
		}
	}
	f.Fuzz(func(t *testing.T, schema, value string) {
		s, err := checker.Compile(schema, checker.Options{})
		if err != nil {
			return
		}
		err = s.Check(value)
		if errors.Is(err, checker.ErrLimit) || strings.Contains(message(err), "each member once") {
			return
		}
		isJSON := json.Valid([]byte(value)) && utf8.ValidString(value)
		if errors.Is(err, checker.ErrSyntax) == isJSON {
			t.Fatalf("JSON: %t; error: %v", isJSON, err)
		}
		if !isJSON {
			return
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(value), "", " "); err != nil {
			t.Fatal(err)
		}
		if again := s.CheckBytes(indented.Bytes()); message(again) != message(err) && !errors.Is(again, checker.ErrLimit) {
			t.Fatalf("as it is: %v; indented: %v", err, again)
		}
		negated, compileErr := checker.Compile(`{"not":{"$ref":"urn:fuzzed"}}`, checker.Options{Documents: map[string]string{"urn:fuzzed": schema}})
		if compileErr != nil {
			return
		}
		if opposite := negated.Check(value); (opposite == nil) == (err == nil) && !errors.Is(opposite, checker.ErrLimit) {
			t.Fatalf("the schema gives %v, and its negation %v", err, opposite)
		}
	})
}
