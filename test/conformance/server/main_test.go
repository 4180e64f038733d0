package main

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func answer(question wire.Raw) string {
	switch linepeer.Text(question, "method") {
	case "roots/list":
		return `{"roots":[]}`
	case "sampling/createMessage":
		return `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`
	}
	return `{"action":"decline"}`
}

func TestEveryToolWorksInBothEras(t *testing.T) {
	arguments := map[string]string{
		"test_sampling": `{"prompt":"p"}`, "test_elicitation": `{"message":"m"}`,
		"test_header_arguments": `{"region":"r"}`, "json_schema_2020_12_tool": `{"email":"e"}`,
	}
	linepeer.Each(t, mcp.Revision20251125, func(t *testing.T, rev mcp.Revision) {
		p := linepeer.Open(t, newServer(tasks.NewRunner()), rev)
		tools := slices.Collect(p.Result("tools/list", "{}").Get("tools").Items())
		require.NotEmpty(t, tools)
		for _, definition := range tools {
			name := linepeer.Text(definition, "name")
			response := p.Converse("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, cmp.Or(arguments[name], "{}")), answer).Response
			if slices.Contains([]string{"failing_job", "protocol_error_job", "test_tool_with_task"}, name) { // They need a task, or always fail.
				assert.NotEmpty(t, linepeer.Text(response, "error/code"), "%s: %s", name, response)
				continue
			}
			assert.NotEmpty(t, linepeer.Text(response, "result/content/0"), "%s: %s", name, response)
			assert.Equal(t, name == "test_error_handling", linepeer.Text(response, "result/isError") == "true", "%s: %s", name, response)
		}
	})
}
