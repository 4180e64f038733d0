package checker_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

// TestOfficialSuite runs the JSON Schema test suite, apart from the groups that
// need a document from its own web server.
func TestOfficialSuite(t *testing.T) {
	folder := os.Getenv("MCPGEN_TESTDATA")
	if folder == "" {
		t.Skip("MCPGEN_TESTDATA is not set")
	}
	ran := 0
	for draft, dialect := range map[string]string{"draft2020-12": "https://json-schema.org/draft/2020-12/schema", "draft7": "http://json-schema.org/draft-07/schema#"} {
		files, _ := filepath.Glob(filepath.Join(folder, "jsonschema-suite", draft, "*.json"))
		for _, file := range files {
			var groups []struct {
				Description string
				Schema      json.RawMessage
				Tests       []struct {
					Description string
					Data        json.RawMessage
					Valid       bool
				}
			}
			data, err := os.ReadFile(file)
			if err == nil {
				err = json.Unmarshal(data, &groups)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, group := range groups {
				text := string(group.Schema)
				if text[0] == '{' && !strings.Contains(text, `"$schema"`) && text != "{}" {
					text = `{"$schema":"` + dialect + `",` + text[1:]
				}
				schema, err := checker.Compile(text, checker.Options{})
				if err != nil {
					remote := strings.Contains(err.Error(), "leads outside the schema") || strings.Contains(err.Error(), "standard dialect")
					if !remote || !strings.Contains(text, "//localhost:1234/") {
						t.Errorf("%s: %s: %v", file, group.Description, err)
					}
					continue
				}
				for _, test := range group.Tests {
					ran++
					if err := schema.CheckBytes(test.Data); (err == nil) != test.Valid {
						t.Errorf("%s: %s: %s: valid is %t, but the error is %v", file, group.Description, test.Description, test.Valid, err)
					}
				}
			}
		}
	}
	if t.Log(ran, "tests"); ran < 2146 {
		t.Errorf("only %d tests ran", ran)
	}
}
