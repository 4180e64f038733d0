package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func fromUser(content ...mcp.ContentBlock) *mcp.GetPromptResult {
	prompt := &mcp.GetPromptResult{}
	for _, block := range content {
		prompt.Messages = append(prompt.Messages, mcp.PromptMessage{Role: mcp.RoleUser, Content: block})
	}
	return prompt
}

func addFixedPrompt(s *mcpserver.Server, name, description string, content ...mcp.ContentBlock) {
	s.AddPrompt(mcp.Prompt{Name: name, Description: &description}, func(context.Context, *mcpserver.Call, map[string]string) (*mcp.GetPromptResult, error) {
		return fromUser(content...), nil
	})
}

func addPrompts(s *mcpserver.Server) {
	addFixedPrompt(s, "test_simple_prompt", "Has one message.", text("Say something."))
	addFixedPrompt(s, "test_prompt_with_image", "Has a picture.", picture(), text("Describe this picture."))
	s.AddPrompt(mcp.Prompt{
		Name:        "test_prompt_with_arguments",
		Description: new("Quotes its arguments."),
		Arguments:   []mcp.PromptArgument{{Name: "arg1", Required: new(true)}, {Name: "arg2", Required: new(true)}},
	}, func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
		return fromUser(text(fmt.Sprintf("Compare %q with %q.", arguments["arg1"], arguments["arg2"]))), nil
	})
	s.AddPrompt(mcp.Prompt{
		Name:        "test_prompt_with_embedded_resource",
		Description: new("Has a resource."),
		Arguments:   []mcp.PromptArgument{{Name: "resourceUri", Required: new(true)}},
	}, func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
		return fromUser(embedded(arguments["resourceUri"], "text/plain", "Inside a prompt."), text("Summarize this resource.")), nil
	})
	mcpserver.Handle(s, mcp.MethodComplete, func(_ context.Context, _ *mcpserver.Call, p *mcp.CompleteRequestParams) (*mcp.CompleteResult, error) {
		found := &mcp.CompleteResult{}
		for _, word := range []string{"parcel", "parrot", "tern", "testament"} {
			if strings.HasPrefix(word, p.Argument.Value) {
				found.Completion.Values = append(found.Completion.Values, word)
			}
		}
		return found, nil
	})
}

func addResources(s *mcpserver.Server) {
	for _, name := range []string{"static-text", "watched-resource"} {
		resource := mcp.Resource{URI: "test://" + name, Name: name, Description: new("Some text."), MIMEType: new("text/plain")}
		s.AddResource(resource, func(_ context.Context, _ *mcpserver.Call, uri string) (*mcp.ReadResourceResult, error) {
			return contents(&mcp.TextResourceContents{URI: uri, MIMEType: resource.MIMEType, Text: "The text of " + name + "."}), nil
		})
	}
	binary := mcp.Resource{URI: "test://static-binary", Name: "static-binary", Description: new("A picture."), MIMEType: new("image/png")}
	s.AddResource(binary, func(_ context.Context, _ *mcpserver.Call, uri string) (*mcp.ReadResourceResult, error) {
		return contents(&mcp.BlobResourceContents{URI: uri, MIMEType: binary.MIMEType, Blob: pixel()}), nil
	})
	template := mcp.ResourceTemplate{URITemplate: "test://template/{id}/data", Name: "data", Description: new("Its variables, as JSON."), MIMEType: new("application/json")}
	s.AddResourceTemplate(template, func(_ context.Context, _ *mcpserver.Call, uri string, variables map[string]string) (*mcp.ReadResourceResult, error) {
		data, err := wire.RawOf(variables)
		return contents(&mcp.TextResourceContents{URI: uri, MIMEType: template.MIMEType, Text: data.String()}), err
	})
}

func contents(c mcp.ResourceData) *mcp.ReadResourceResult {
	return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{c}}
}
