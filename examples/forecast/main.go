// Command forecast is a stdio MCP server whose one tool starts from Go structs:
// its schemas are inferred, and its result is structured content.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type query struct {
	Today []float64 `json:"today" jsonschema:"Today's temperature readings, in °C."`
}

type outlook struct {
	Celsius float64 `json:"celsius" jsonschema:"Tomorrow's expected mean."`
}

var forecastTool = tool.For[query, outlook]("forecast", "Predicts that tomorrow will be like today.")

func forecast(_ context.Context, _ *mcpserver.Call, in query) (out outlook, err error) {
	if len(in.Today) == 0 {
		return out, errors.New("give at least one reading")
	}
	for _, reading := range in.Today {
		out.Celsius += reading / float64(len(in.Today))
	}
	return out, nil
}

func newServer() *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "forecast", Version: "1.0.0"})
	mcpserver.AddTool(s, forecastTool, forecast)
	return s
}

func main() {
	if err := stdio.Serve(context.Background(), newServer()); err != nil {
		log.Fatal(err)
	}
}
