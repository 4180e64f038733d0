package tool_test

import (
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func ExampleFor() {
	type Query struct {
		City string `json:"city" jsonschema:"The city's name."`
		Days int    `json:"days,omitempty"`
	}
	type Forecast struct {
		Celsius []float64 `json:"celsius"`
	}
	forecast := tool.For[Query, Forecast]("forecast", "The coming days' weather.")

	fmt.Println(forecast.Definition().OutputSchema)
	fmt.Println(forecast.DecodeArguments(wire.MustRaw(`{"city":"Oslo","days":2.0}`)))
	_, err := forecast.DecodeArguments(wire.MustRaw(`{"city":"Oslo","days":"2"}`))
	fmt.Println(err)
	// Output:
	// {"type":"object","properties":{"celsius":{"type":"array","items":{"type":"number"}}},"required":["celsius"]}
	// {Oslo 2} <nil>
	// /days: expected an integer, found the string "2"
}
