package main

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/toolschema"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

type result = *mcp.CallToolResult

// addAction adds a tool without arguments.
func addAction(s *mcpserver.Server, name, description string, h func(context.Context, *mcpserver.Call) (result, error)) {
	mcpserver.AddTool(s, tool.For[struct{}, result](name, description), func(ctx context.Context, call *mcpserver.Call, _ struct{}) (result, error) {
		return h(ctx, call)
	})
}

func addContent(s *mcpserver.Server, name, description string, content ...mcp.ContentBlock) {
	addAction(s, name, description, func(context.Context, *mcpserver.Call) (result, error) {
		return &mcp.CallToolResult{Content: content}, nil
	})
}

func text(s string) *mcp.TextContent { return &mcp.TextContent{Text: s} }

func pixel() wire.Base64 {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		panic(err)
	}
	return wire.Base64Of(file.Bytes())
}

func picture() *mcp.ImageContent { return &mcp.ImageContent{Data: pixel(), MIMEType: "image/png"} }

// silence is a WAV file of two 8-bit samples at 8 kHz.
const silence = "RIFF\x26\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x02\x00\x00\x00\x80\x80"

func embedded(uri, mimeType, content string) *mcp.EmbeddedResource {
	return &mcp.EmbeddedResource{Resource: &mcp.TextResourceContents{URI: uri, MIMEType: &mimeType, Text: content}}
}

// pause leaves room between notifications, so that they arrive one by one.
func pause(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func addTools(s *mcpserver.Server) {
	addContent(s, "test_simple_text", "Returns text.", text("A line of text."))
	addContent(s, "test_image_content", "Returns a picture.", picture())
	addContent(s, "test_audio_content", "Returns a sound.", &mcp.AudioContent{Data: wire.Base64Of([]byte(silence)), MIMEType: "audio/wav"})
	addContent(s, "test_embedded_resource", "Returns a resource.", embedded("test://embedded-resource", "text/plain", "Inside a result."))
	addContent(s, "test_multiple_content_types", "Returns three kinds of content.",
		text("A picture and a resource follow."), picture(), embedded("test://mixed-content-resource", "application/json", `{"n":1}`))
	addAction(s, "test_error_handling", "Fails.", func(context.Context, *mcpserver.Call) (result, error) {
		return nil, errors.New("this tool always fails")
	})
	addAction(s, "test_tool_with_logging", "Logs three messages.", logThrice)
	addAction(s, "test_logging_tool", "Logs three messages.", logThrice)
	addAction(s, "test_tool_with_progress", "Reports progress three times.", func(ctx context.Context, call *mcpserver.Call) (result, error) {
		for _, done := range []float64{0, 50, 100} {
			if err := errors.Join(call.Progress(ctx, &mcp.ProgressNotificationParams{Progress: done, Total: new(100.0)}), pause(ctx)); err != nil {
				return nil, err
			}
		}
		return mcpserver.Text("Reported."), nil
	})
	addAction(s, "test_reconnection", "Closes its stream before it answers.", func(ctx context.Context, call *mcpserver.Call) (result, error) {
		call.CloseStream()
		return mcpserver.Text("Answered after the stream was closed."), pause(ctx)
	})
	// Replacing an entry announces a change, and leaves all replicas with the same lists.
	registerTool := func() { addContent(s, "test_dynamic_tool", "Is replaced while the server runs.", text("Here.")) }
	registerPrompt := func() { addFixedPrompt(s, "test_dynamic_prompt", "Is replaced while the server runs.", text("Here.")) }
	registerTool()
	registerPrompt()
	addAction(s, "test_trigger_tool_change", "Registers a tool afresh.", func(context.Context, *mcpserver.Call) (result, error) {
		registerTool()
		return mcpserver.Text("Registered."), nil
	})
	addAction(s, "test_trigger_prompt_change", "Registers a prompt afresh.", func(context.Context, *mcpserver.Call) (result, error) {
		registerPrompt()
		return mcpserver.Text("Registered."), nil
	})
	addSchemaTool(s, "json_schema_2020_12_tool", "Has a schema that uses much of JSON Schema 2020-12.", contactSchema)
	addSchemaTool(s, "test_header_arguments", "Has arguments that also travel as headers.", headerSchema)
}

func logThrice(ctx context.Context, call *mcpserver.Call) (result, error) {
	for _, step := range []string{"started", "working", "finished"} {
		if err := errors.Join(call.Log(ctx, mcp.LoggingLevelInfo, step), pause(ctx)); err != nil {
			return nil, err
		}
	}
	return mcpserver.Text("Logged."), nil
}

// addSchemaTool adds a tool that returns its arguments.
func addSchemaTool(s *mcpserver.Server, name, description, schema string) {
	t := toolschema.New(mcp.Tool{Name: name, Description: &description, InputSchema: wire.MustRaw(schema)})
	mcpserver.AddTool(s, t, func(_ context.Context, _ *mcpserver.Call, arguments wire.Raw) (result, error) {
		return mcpserver.Text(arguments.String()), nil
	})
}

const contactSchema = `{
	"$schema": "https://json-schema.org/draft/2020-12/schema",
	"type": "object",
	"additionalProperties": false,
	"properties": {
		"name": {"type": "string"},
		"email": {"type": "string"},
		"phone": {"type": "string"},
		"contactMethod": {"type": "string", "enum": ["phone", "email"]},
		"address": {"$ref": "#/$defs/address"}
	},
	"if": {"required": ["contactMethod"], "properties": {"contactMethod": {"const": "phone"}}},
	"then": {"required": ["phone"]},
	"else": {"required": ["email"]},
	"allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
	"$defs": {
		"address": {"$anchor": "addressDef", "type": "object", "properties": {"street": {"type": "string"}, "city": {"type": "string"}}}
	}
}`

const headerSchema = `{
	"type": "object",
	"required": ["region"],
	"properties": {
		"region": {"type": "string", "x-mcp-header": "Region"},
		"priority": {"type": "integer", "x-mcp-header": "Priority"}
	}
}`
