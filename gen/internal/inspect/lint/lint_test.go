package lint_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/lint"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// findings returns "rule pointer" for each finding in one tool.
func findings(t *testing.T, provider, name, schema string) (all []string) {
	t.Helper()
	data := `[{"name":"` + name + `","inputSchema":` + schema + `}]`
	report, err := gen.Lint(gen.LintConfig{Catalogue: gen.Source{Name: "tools.json", Data: []byte(data)}, Provider: provider})
	require.NoError(t, err)
	for _, f := range report.Findings {
		all = append(all, f.Rule+" "+strings.TrimPrefix(f.Pointer, "/0/inputSchema"))
	}
	return all
}

func TestEveryRuleFiresAndIsDocumented(t *testing.T) {
	argument := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	const all, plain = "anthropic gemini openai", `{"type":"object","properties":{}}`
	fired := map[string]bool{}
	for _, c := range []struct{ providers, name, schema, want string }{
		{all, "a b", plain, "tool-name /0/name"},
		{all, strings.Repeat("a", 129), plain, "tool-name /0/name"},
		{"openai", strings.Repeat("a", 65), plain, "tool-name /0/name"},
		{"anthropic openai", "a.b", plain, "tool-name /0/name"},
		{"gemini", "1a", plain, "tool-name /0/name"},
		{"anthropic gemini", "t", `{"type":"object","properties":{"a/b":{}}}`, "argument-name /properties/a~1b"},
		{all, "t", `{"properties":{}}`, "root-type "},
		{all, "t", `null`, "invalid-schema "},
		{all, "t", argument(`{"minLength":"1"}`), "invalid-schema /properties/a/minLength"},
		{"anthropic openai -gemini", "t", argument(`{"$ref":"#/nope"}`), "invalid-schema /properties/a/$ref"},
		{"anthropic openai -gemini", "t", argument(`{"$ref":"other.json"}`), "invalid-schema /properties/a/$ref"},
		{"anthropic openai -gemini", "t", argument(`{"$ref":"#/properties/a"}`), "invalid-schema /properties/a"},
		{"anthropic openai -gemini", "t", `{"type":"object","properties":{},"$ref":"#"}`, "invalid-schema "},
		{"openai", "t", `{"type":"object"}`, "missing-properties "},
		{"openai", "t", argument(`{"type":"array"}`), "missing-items /properties/a"},
		{"gemini", "t", argument(`{"type":["string","null"]}`), "type-list /properties/a/type"},
		{"gemini", "t", argument(`{"type":"string","anyOf":[{}]}`), "type-with-any-of /properties/a/anyOf"},
		{"gemini", "t", argument(`{"enum":["a",1]}`), "enum-value /properties/a/enum"},
		{"gemini", "t", argument(`true`), "boolean-schema /properties/a"},
		{"anthropic gemini", "t", argument(`{"items":[{}]}`), "items-list /properties/a/items"},
		{"gemini", "t", argument(`{"$ref":"#"}`), "reference /properties/a/$ref"},
		{"gemini", "t", argument(`{"const":{"type":[]}}`), "const /properties/a/const"},
		{"gemini", "t", argument(`{"oneOf":[{}]}`), "combination /properties/a/oneOf"},
		{"gemini", "t", argument(`{"exclusiveMinimum":0}`), "exclusive-bound /properties/a/exclusiveMinimum"},
		{"gemini", "t", argument(`{"items":{"multipleOf":2}}`), "unsupported-keyword /properties/a/items/multipleOf"},
		{"", "t", `{"type":"object","properties":{"const":{},"oneOf":{"default":{"type":[]}}}}`, ""},
		{"anthropic openai -gemini", "t", `{"type":"object","properties":{},"anyOf":[{}]}`, "root-combination /anyOf"},
		{"anthropic -gemini", "t", argument(`{"minimum":0,"exclusiveMinimum":true}`), "boolean-bound /properties/a/exclusiveMinimum"},
	} {
		for _, provider := range gen.Providers() {
			switch got := findings(t, provider, c.name, c.schema); {
			case strings.Contains(c.providers, "-"+provider): // another of its rules applies
			case strings.Contains(c.providers, provider):
				assert.Equal(t, []string{c.want}, got, "%s: %s", provider, c.schema)
				fired[provider+strings.Fields(c.want)[0]] = true
			default:
				assert.Empty(t, got, "%s: %s", provider, c.schema)
			}
		}
	}
	page, err := os.ReadFile("../../../../docs/lint.md")
	require.NoError(t, err)
	for provider, rules := range lint.Rules() {
		for _, r := range rules {
			assert.True(t, fired[provider+r.Name], "%s: %s", provider, r.Name)
			assert.Contains(t, string(page), "`"+r.Name+"`")
			assert.Regexp(t, "^https://", r.Source)
			assert.NotEmpty(t, r.Remedy)
		}
	}
}

func TestInferredSchemasGiveNoFinding(t *testing.T) {
	type row struct {
		Key string `json:"key" pattern:"^[a-z]+$" example:"a"`
	}
	type args struct {
		State  string            `json:"state" enum:"open,closed" default:"open"`
		Limit  uint8             `json:"limit" minimum:"1" maximum:"100"`
		Note   *string           `json:"note" maxLength:"80"`
		Since  time.Time         `json:"since"`
		Rows   []*row            `json:"rows"`
		Point  [2]float64        `json:"point"`
		Labels map[string]string `json:"labels"`
		Data   []byte            `json:"data"`
		Extra  any               `json:"extra"`
	}
	for _, provider := range gen.Providers() {
		assert.Empty(t, findings(t, provider, "list", tool.For[args, string]("list", "").Definition().InputSchema.String()), provider)
		assert.Empty(t, findings(t, provider, "ping", tool.For[struct{}, string]("ping", "").Definition().InputSchema.String()), provider)
	}
}
