package matrix

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The values set the members of every revision, so that one can leak.
var (
	icons       = []mcp.Icon{{Src: "data:image/png;base64,AA==", MIMEType: new("image/png"), Sizes: []string{"1x1"}, Theme: new(mcp.IconThemeDark)}}
	annotations = &mcp.Annotations{Audience: []mcp.Role{mcp.RoleUser}, Priority: new(0.5), LastModified: new("2026-01-02T03:04:05Z")}
	meta        = &mcp.MetaObject{}
	title       = new("A title")
	description = new("A description")

	textBlock  = &mcp.TextContent{Text: "two\nlines", Annotations: annotations, Meta: meta}
	imageBlock = &mcp.ImageContent{Data: "AA==", MIMEType: "image/png", Annotations: annotations, Meta: meta}
	audioBlock = &mcp.AudioContent{Data: "AA==", MIMEType: "audio/wav", Annotations: annotations, Meta: meta}
	contents   = []mcp.ResourceData{
		&mcp.TextResourceContents{URI: "note://a", Text: "text", MIMEType: new("text/plain"), Meta: meta},
		&mcp.BlobResourceContents{URI: "note://a", Blob: "AA==", MIMEType: new("image/png"), Meta: meta},
	}
	blocks = []mcp.ContentBlock{
		textBlock, imageBlock, audioBlock,
		&mcp.ResourceLink{Name: "a", URI: "note://a", Title: title, Description: description, Size: new(int64(4)), Icons: icons, Annotations: annotations, Meta: meta},
		&mcp.EmbeddedResource{Resource: contents[0], Annotations: annotations, Meta: meta},
		&mcp.EmbeddedResource{Resource: contents[1]},
	}
)

func implementation(name string) mcp.Implementation {
	return mcp.Implementation{Name: name, Version: "1", Title: title, Description: description, Icons: icons, WebsiteURL: new("https://example.com")}
}

func definition(name string) mcp.Tool {
	return mcp.Tool{
		Name: name, Title: title, Description: description, Icons: icons, Meta: meta,
		InputSchema: wire.MustRaw(`{"type":"object","properties":{"any":true}}`),
		Annotations: &mcp.ToolAnnotations{Title: title, ReadOnlyHint: new(true), IdempotentHint: new(true), DestructiveHint: new(false), OpenWorldHint: new(false)},
		Execution:   &mcp.ToolExecution{TaskSupport: new(mcp.TaskSupportForbidden)},
	}
}

// addTool adds a tool that answers "done" unless h fails.
func (r *run) addTool(name string, h func(context.Context, *mcpserver.Call) error) {
	mcpserver.AddTool(r.server, tool.Unchecked(definition(name)), func(ctx context.Context, call *mcpserver.Call, _ wire.Raw) (*mcp.CallToolResult, error) {
		return mcpserver.Text("done"), h(ctx, call)
	})
}

func nothing(context.Context, *mcpserver.Call) error { return nil }

// callTool calls a tool of addTool's, which must succeed.
func (r *run) callTool(c *mcpclient.Client, name string, opts ...mcpclient.CallOption) {
	r.Helper()
	result, err := c.CallTool(r.ctx, &mcp.CallToolRequestParams{Name: name}, opts...)
	require.NoError(r, err)
	require.Equal(r, mcpserver.Text("done").Content, result.Content)
}

func (r *run) addPrompt(name string) {
	prompt := mcp.Prompt{
		Name: name, Title: title, Description: description, Icons: icons, Meta: meta,
		Arguments: []mcp.PromptArgument{{Name: "topic", Title: title, Description: description, Required: new(true)}},
	}
	r.server.AddPrompt(prompt, func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
		result := &mcp.GetPromptResult{Description: new(arguments["topic"])}
		for _, block := range blocks {
			result.Messages = append(result.Messages, mcp.PromptMessage{Role: mcp.RoleUser, Content: block})
		}
		return result, nil
	})
}

func readResult() *mcp.ReadResourceResult {
	return &mcp.ReadResourceResult{Contents: contents, TTLMs: new(int64(1000)), CacheScope: new(mcp.CacheScopePublic)}
}

func (r *run) addResource(name string) {
	resource := mcp.Resource{
		Name: name, URI: "note://" + name, Title: title, Description: description, MIMEType: new("text/plain"),
		Size: new(int64(4)), Icons: icons, Annotations: annotations, Meta: meta,
	}
	r.server.AddResource(resource, func(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
		return readResult(), nil
	})
}

// since asserts that something arrived exactly if the revision has it.
func (r *run) since(first mcp.Revision, arrived bool, what string) {
	r.Helper()
	assert.Equal(r, r.revision >= first, arrived, "%s is new in %s", what, first)
}

func collect[T any](r *run, all func(func(T, error) bool), count int) (items []T) {
	r.Helper()
	for item, err := range all {
		require.NoError(r, err)
		items = append(items, item)
	}
	require.Len(r, items, count)
	return items
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
