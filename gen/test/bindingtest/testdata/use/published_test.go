package use

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/scratch/apps"
	"github.com/mcpgen/mcpgen/scratch/tasks"
)

func TestTasks(t *testing.T) {
	questions := mcp.InputRequests{"q": &mcp.ElicitRequest{Params: &mcp.ElicitRequestURLParams{Message: "m", URL: "u"}}}
	s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"})
	mcpserver.Handle(s, tasks.MethodGetTask, func(_ context.Context, _ *mcpserver.Call, p *tasks.GetTaskRequestParams) (tasks.GetTaskResult, error) {
		return &tasks.GetTaskResultInputRequired{TaskID: p.TaskID, TTLMs: wire.Null[int64](), InputRequests: questions}, nil
	})
	mcptest.Each(t, s, func(t *testing.T, c *mcpclient.Client) {
		got, err := mcpclient.Call(t.Context(), c, tasks.MethodGetTask, &tasks.GetTaskRequestParams{TaskID: "7"})
		require.NoError(t, err)
		assert.Equal(t, "7", got.GetTaskID())
		assert.Equal(t, "m", got.(*tasks.GetTaskResultInputRequired).InputRequests["q"].(*mcp.ElicitRequest).Params.GetMessage())
	})
	var names []string
	for _, m := range tasks.Methods() {
		names = append(names, m.Name)
	}
	assert.Equal(t, []string{"notifications/tasks", "tasks/cancel", "tasks/get", "tasks/update"}, names)
}

func TestApps(t *testing.T) {
	var _ wire.Notification[*mcp.CallToolResult] = apps.NotificationMcpUIToolResult
	var _ mcp.Tool = apps.McpUIHostContextToolInfo{}.Tool
	var _ mcp.Implementation = apps.McpUIInitializeResult{}.HostInfo
	s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"})
	mcpserver.Handle(s, apps.MethodMcpUIMessage, func(_ context.Context, _ *mcpserver.Call, p *apps.McpUIMessageRequestParams) (*apps.McpUIMessageResult, error) {
		return &apps.McpUIMessageResult{IsError: new(p.Content[0].GetType() == "text")}, nil
	})
	mcptest.Each(t, s, func(t *testing.T, c *mcpclient.Client) {
		got, err := mcpclient.Call(t.Context(), c, apps.MethodMcpUIMessage, &apps.McpUIMessageRequestParams{Content: []mcp.ContentBlock{&mcp.TextContent{}}})
		require.NoError(t, err)
		assert.True(t, got.GetIsError())
	})
}
