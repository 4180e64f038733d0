package mcp_test

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// show prints what a peer of some revision would be sent.
func show(revision mcp.Revision, v wire.Encodable) {
	data, err := mcp.Marshal(revision, v)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(string(data))
}

// One value serves every revision: what the peer lacks is left out, and what it
// requires gets its default.
func ExampleMarshal() {
	result := mcp.CallToolResult{
		Content:           []mcp.ContentBlock{&mcp.TextContent{Text: "18 degrees"}},
		StructuredContent: wire.MustRaw(`{"celsius":18}`),
	}
	for _, revision := range []mcp.Revision{mcp.Revision20250326, mcp.Revision20260728} {
		data, err := mcp.Marshal(revision, result)
		fmt.Println(string(data), err)
	}
	// Output:
	// {"content":[{"type":"text","text":"18 degrees"}]} <nil>
	// {"content":[{"type":"text","text":"18 degrees"}],"resultType":"complete","structuredContent":{"celsius":18}} <nil>
}

// What cannot be left out without changing the meaning is refused.
func ExampleMarshal_refusal() {
	result := mcp.CallToolResult{Content: []mcp.ContentBlock{
		&mcp.AudioContent{MIMEType: "audio/wav", Data: wire.Base64Of([]byte("RIFF"))},
	}}
	_, err := mcp.Marshal(mcp.Revision20241105, result)
	if refusal, ok := errors.AsType[*wire.RevisionError](err); ok {
		fmt.Println(refusal)
	}
	// Output:
	// /content/0: revision 2024-11-05 does not allow variant AudioContent
}

// Lenient decoding keeps a block that it does not know, and delivers the rest.
func ExampleUnmarshal() {
	data := []byte(`{"content":[{"type":"text","text":"Done."},{"type":"video"}]}`)
	var result mcp.CallToolResult
	if err := mcp.Unmarshal(mcp.Revision20251125, data, &result, wire.Lenient()); err != nil {
		fmt.Println(err)
		return
	}
	for _, block := range result.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			fmt.Println("text:", block.Text)
		case *mcp.UnknownContentBlock:
			fmt.Println("unknown:", block.Raw)
		}
	}
	fmt.Println("failed:", result.GetIsError())
	// Output:
	// text: Done.
	// unknown: {"type":"video"}
	// failed: false
}

func ExampleTool() {
	tool := mcp.Tool{
		Name:        "tides",
		Title:       new("Tide table"),
		InputSchema: wire.MustRaw(`{"type":"object"}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: new(true)},
	}
	show(mcp.Revision20241105, tool)
	show(mcp.Revision20251125, tool)
	// Output:
	// {"inputSchema":{"type":"object"},"name":"tides"}
	// {"inputSchema":{"type":"object"},"name":"tides","annotations":{"readOnlyHint":true},"title":"Tide table"}
}

func ExampleInitializeResult() {
	show(mcp.Revision20250618, mcp.InitializeResult{
		ProtocolVersion: string(mcp.Revision20250618),
		ServerInfo:      mcp.Implementation{Name: "harbour", Version: "1.0.0"},
		Capabilities: mcp.ServerCapabilities{
			Tools:   &mcp.ToolsCapability{ListChanged: new(true)},
			Logging: &mcp.LoggingCapability{},
		},
	})
	// Output:
	// {"capabilities":{"logging":{},"tools":{"listChanged":true}},"protocolVersion":"2025-06-18","serverInfo":{"name":"harbour","version":"1.0.0"}}
}

// Keys of _meta that the schema does not declare go in Extra.
func ExampleCallToolRequest() {
	meta := &mcp.RequestMetaObject{ProgressToken: wire.IntToken(7)}
	meta.Extra.Set("com.example/tenant", wire.MustRaw(`"north"`))
	show(mcp.Revision20251125, mcp.CallToolRequest{
		ID:     wire.IntID(1),
		Params: mcp.CallToolRequestParams{Name: "tides", Arguments: wire.MustRaw(`{"port":"Brest"}`), Meta: meta},
	})
	// Output:
	// {"jsonrpc":"2.0","method":"tools/call","id":1,"params":{"name":"tides","arguments":{"port":"Brest"},"_meta":{"progressToken":7,"com.example/tenant":"north"}}}
}

func ExampleReadResourceResult() {
	result := mcp.ReadResourceResult{
		Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: "tides://brest", Text: "high at 06:12"}},
		TTLMs:    new(int64(60_000)),
	}
	show(mcp.Revision20251125, result)
	show(mcp.Revision20260728, result)
	// Output:
	// {"contents":[{"text":"high at 06:12","uri":"tides://brest"}]}
	// {"contents":[{"text":"high at 06:12","uri":"tides://brest"}],"cacheScope":"private","resultType":"complete","ttlMs":60000}
}

func ExampleGetPromptResult() {
	show(mcp.Revision20250618, mcp.GetPromptResult{Messages: []mcp.PromptMessage{
		{Role: mcp.RoleUser, Content: &mcp.TextContent{Text: "When can I leave the harbour?"}},
		{Role: mcp.RoleUser, Content: &mcp.ResourceLink{Name: "brest", URI: "tides://brest"}},
	}})
	// Output:
	// {"messages":[{"content":{"type":"text","text":"When can I leave the harbour?"},"role":"user"},{"content":{"type":"resource_link","name":"brest","uri":"tides://brest"},"role":"user"}]}
}

// A form's fields keep their order.
func ExampleElicitRequestFormParams() {
	show(mcp.Revision20251125, mcp.ElicitRequestFormParams{
		Message: "Which boat?",
		RequestedSchema: mcp.FormSchema{
			Properties: wire.Map[mcp.PrimitiveSchemaDefinition]{
				{Key: "name", Value: &mcp.StringSchema{}},
				{Key: "draught", Value: &mcp.NumberSchema{Type: mcp.NumberTypeNumber, Minimum: new(0.0)}},
			},
			Required: []string{"name"},
		},
	})
	// Output:
	// {"mode":"form","message":"Which boat?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"},"draught":{"type":"number","minimum":0}},"required":["name"]}}
}

func ExampleElicitResult() {
	show(mcp.Revision20251125, mcp.ElicitResult{
		Action:  mcp.ElicitActionAccept,
		Content: map[string]mcp.FormValue{"name": mcp.FormValueString("Tern"), "draught": mcp.FormValueNumber("1.4")},
	})
	// Output:
	// {"action":"accept","content":{"draught":1.4,"name":"Tern"}}
}

// A single block is written bare, which every revision can read.
func ExampleCreateMessageRequestParams() {
	show(mcp.Revision20241105, mcp.CreateMessageRequestParams{
		MaxTokens: 200,
		Messages: []mcp.SamplingMessage{
			{Role: mcp.RoleUser, Content: []mcp.SamplingMessageContentBlock{&mcp.TextContent{Text: "Name a knot."}}},
		},
	})
	// Output:
	// {"maxTokens":200,"messages":[{"content":{"type":"text","text":"Name a knot."},"role":"user"}]}
}

func ExampleLoggingLevel_Compare() {
	threshold := mcp.LoggingLevelWarning
	for _, level := range []mcp.LoggingLevel{mcp.LoggingLevelInfo, mcp.LoggingLevelError} {
		fmt.Println(level, level.Compare(threshold) >= 0)
	}
	// Output:
	// info false
	// error true
}
