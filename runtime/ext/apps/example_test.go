package apps_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/apps"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type level struct {
	Percent int `json:"percent"`
}

var batteryTool = tool.For[struct{}, level]("battery", "Tells how full the battery is.")

func battery(context.Context, *mcpserver.Call, struct{}) (level, error) { return level{80}, nil }

func Example() {
	views, err := apps.Extension(apps.View{
		URI:   "ui://battery/gauge",
		HTML:  "<!doctype html><title>Battery</title><meter></meter>",
		Tools: []apps.Link{apps.Shows(batteryTool, func(l level) string { return fmt.Sprintf("It is %d%% full.", l.Percent) })},
	})
	if err != nil {
		log.Fatal(err)
	}
	s := mcpserver.New(mcp.Implementation{Name: "battery", Version: "1.0.0"}, mcpserver.WithExtension(views))
	mcpserver.AddTool(s, batteryTool, battery)

	c, stop, err := mcptest.Dial(context.Background(), s)
	if err != nil {
		log.Fatal(err)
	}
	result, err := c.CallTool(context.Background(), &mcp.CallToolRequestParams{Name: "battery"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text, result.StructuredContent)
	if err := stop(); err != nil {
		log.Fatal(err)
	}
	// Output: It is 80% full. {"percent":80}
}
