package checkertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/checker"
)

func TestLabelledSchemas(t *testing.T) {
	folder := os.Getenv("MCPGEN_TESTDATA")
	if folder == "" {
		t.Skip("MCPGEN_TESTDATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "cases", "schemas.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, data)
	for line := range strings.Lines(string(data)) {
		var c struct {
			Name           string
			Schema         json.RawMessage
			Files          map[string]string
			Valid, Invalid []json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		schema, err := checker.Compile(string(c.Schema), checker.Options{Documents: c.Files})
		require.NoError(t, err, c.Name)
		for _, value := range c.Valid {
			assert.NoError(t, schema.CheckBytes(value), c.Name)
		}
		for _, value := range c.Invalid {
			assert.Error(t, schema.CheckBytes(value), "%s: %s", c.Name, value)
		}
	}
}
