package interop

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"

	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The same server in each SDK, for docs/other-sdks.md and differences_test.go.

type phrase struct {
	Text string `json:"text"`
}

func officialSpeaker() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "speaker", Version: "1.0.0"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "say", Description: "Reads text aloud."},
		func(_ context.Context, _ *sdk.CallToolRequest, in phrase) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.AudioContent{MIMEType: "audio/wav", Data: speak(in.Text)}}}, nil, nil
		})
	return s
}

func mcpGoSpeaker() *goserver.MCPServer {
	s := goserver.NewMCPServer("speaker", "1.0.0")
	s.AddTool(gomcp.NewTool("say", gomcp.WithDescription("Reads text aloud."), gomcp.WithString("text", gomcp.Required())),
		func(_ context.Context, r gomcp.CallToolRequest) (*gomcp.CallToolResult, error) {
			data := base64.StdEncoding.EncodeToString(speak(r.GetString("text", "")))
			return &gomcp.CallToolResult{Content: []gomcp.Content{gomcp.NewAudioContent(data, "audio/wav")}}, nil
		})
	return s
}

func ourSpeaker() *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "speaker", Version: "1.0.0"})
	mcpserver.AddTool(s, tool.For[phrase, *mcp.CallToolResult]("say", "Reads text aloud."),
		func(_ context.Context, _ *mcpserver.Call, in phrase) (*mcp.CallToolResult, error) {
			audio := &mcp.AudioContent{MIMEType: "audio/wav", Data: wire.Base64Of(speak(in.Text))}
			return &mcp.CallToolResult{Content: []mcp.ContentBlock{audio}}, nil
		})
	return s
}

func speak(text string) []byte { return []byte("RIFF" + text) }

// JSON is the bridge between another SDK's values and the generated types.
func Example_besideAnotherSDK() {
	theirs := &sdk.CallToolResult{Content: []sdk.Content{&sdk.ResourceLink{Name: "log", URI: "file:///log"}}}

	data, err := json.Marshal(theirs)
	if err != nil {
		log.Fatal(err)
	}
	var result mcp.CallToolResult
	fmt.Println(mcp.Unmarshal(mcp.Revision20250618, data, &result))
	fmt.Println(mcp.Unmarshal(mcp.Revision20250326, data, &result))
	// Output:
	// <nil>
	// /content/0: expected the member "type" of ContentBlock to be "text", "image", "audio" or "resource", found the string "resource_link"
}
