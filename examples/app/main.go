// Command app is a stdio MCP server with a view: a host that has MCP Apps shows the
// dice in a page, with a button that rolls them again. Any other host gets a sentence.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"math/rand/v2"

	ui "github.com/mcpgen/mcpgen/generated/ext/apps"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/apps"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

//go:embed dice.html
var page string

type throw struct {
	Dice int `json:"dice" minimum:"1" maximum:"10"`
}

type outcome struct {
	Faces []int `json:"faces"`
}

var rollTool = tool.For[throw, outcome]("roll", "Rolls six-sided dice.")

func roll(_ context.Context, _ *mcpserver.Call, in throw) (out outcome, err error) {
	for range in.Dice {
		out.Faces = append(out.Faces, 1+rand.IntN(6))
	}
	return out, nil
}

func describe(out outcome) string { return fmt.Sprint("The dice show ", out.Faces, ".") }

func main() {
	views, err := apps.Extension(apps.View{
		URI:   "ui://dice/table",
		HTML:  page,
		Meta:  ui.ResourceMeta{PrefersBorder: new(true)},
		Tools: []apps.Link{apps.Shows(rollTool, describe)},
	})
	if err != nil {
		log.Fatal(err)
	}
	s := mcpserver.New(mcp.Implementation{Name: "dice", Version: "1.0.0"}, mcpserver.WithExtension(views))
	mcpserver.AddTool(s, rollTool, roll)
	if err := stdio.Serve(context.Background(), s); err != nil {
		log.Fatal(err)
	}
}
