package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// handlers stand in for a user who agrees to everything and fills in nothing.
var handlers = []mcpclient.Option{
	mcpclient.OnElicit(func(context.Context, *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: mcp.ElicitActionAccept}, nil
	}),
	mcpclient.OnCreateMessage(func(context.Context, *mcp.CreateMessageRequestParams) (*mcp.CreateMessageResult, error) {
		return &mcp.CreateMessageResult{
			Role: mcp.RoleAssistant, Model: "none",
			Content: []mcp.SamplingMessageContentBlock{&mcp.TextContent{Text: "This client has no model."}},
		}, nil
	}),
	mcpclient.OnListRoots(func(context.Context, *mcp.ListRootsRequestParams) (*mcp.ListRootsResult, error) {
		return &mcp.ListRootsResult{}, nil
	}),
}

// exercise calls every tool, reads every resource and gets every prompt.
func exercise(ctx context.Context, c *mcpclient.Client, s scenario) error {
	var tools []mcp.Tool
	for t, err := range c.Tools(ctx) {
		if err != nil {
			return err
		}
		tools = append(tools, t)
	}
	calls, err := toolCalls(s, tools)
	if err != nil {
		return err
	}
	for _, params := range calls {
		if _, err := c.CallTool(ctx, params); err != nil {
			return fmt.Errorf("%s: %w", params.Name, err)
		}
	}

	offers := c.Server().Capabilities
	if offers.Resources != nil {
		for r, err := range c.Resources(ctx) {
			if err == nil {
				_, err = c.ReadResource(ctx, &mcp.ReadResourceRequestParams{URI: r.URI})
			}
			if err != nil {
				return err
			}
		}
	}
	if offers.Prompts != nil {
		for p, err := range c.Prompts(ctx) {
			if err == nil {
				_, err = c.GetPrompt(ctx, &mcp.GetPromptRequestParams{Name: p.Name})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// toolCalls returns the calls that the scenario prescribes, or one for each tool.
func toolCalls(s scenario, tools []mcp.Tool) (calls []*mcp.CallToolRequestParams, err error) {
	switch s.Name {
	case "json-schema-ref-no-deref": // its server only lists
		return nil, nil
	case "json-schema-2020-12-preservation":
		i := slices.IndexFunc(tools, func(t mcp.Tool) bool { return t.Name == "json_schema_2020_12_tool" })
		if i < 0 {
			return nil, errors.New("the tool whose schema is to be sent back is not listed")
		}
		arguments, err := wire.RawOf(map[string]wire.Raw{"schema": tools[i].InputSchema})
		return append(calls, &mcp.CallToolRequestParams{Name: "json_schema_echo", Arguments: arguments}), err
	}
	if prescribed := s.Context.Get("toolCalls"); !prescribed.IsZero() {
		for call := range prescribed.Items() {
			name, _ := call.Get("name").Text()
			calls = append(calls, &mcp.CallToolRequestParams{Name: name, Arguments: call.Get("arguments")})
		}
		return calls, nil
	}
	for _, t := range tools {
		arguments, err := sampleArguments(t.InputSchema)
		if err != nil {
			return nil, err
		}
		calls = append(calls, &mcp.CallToolRequestParams{Name: t.Name, Arguments: arguments})
	}
	return calls, nil
}

var samples = map[string]string{"string": `"text"`, "number": "2", "integer": "2", "boolean": "true", "array": "[]", "object": "{}"}

// sampleArguments gives each required argument a value of its type.
func sampleArguments(schema wire.Raw) (wire.Raw, error) {
	arguments := map[string]wire.Raw{}
	for item := range schema.Get("required").Items() {
		name, _ := item.Text()
		kind, _ := schema.Get("properties").Get(name).Get("type").Text()
		if sample, ok := samples[kind]; ok {
			arguments[name] = wire.MustRaw(sample)
		}
	}
	return wire.RawOf(arguments)
}
