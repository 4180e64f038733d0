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

func ExampleFor_tags() {
	type Search struct {
		Query string `json:"query" minLength:"1" jsonschema:"The words to look for."`
		State string `json:"state" enum:"open,closed" default:"open"`
		Limit int    `json:"limit" minimum:"1" maximum:"100" default:"20"`
	}
	search := tool.For[Search, []string]("search", "Finds tickets.")

	fmt.Println(search.DecodeArguments(wire.MustRaw(`{"query":"crash"}`)))
	_, err := search.DecodeArguments(wire.MustRaw(`{"query":"crash","limit":500}`))
	fmt.Println(err)
	// Output:
	// {crash open 20} <nil>
	// /limit: expected at most 100, found the number 500
}

func ExampleWithInputSchema() {
	type Roll struct {
		Sides int `json:"sides"`
	}
	schema := wire.MustRaw(`{"type":"object","properties":{"sides":{"enum":[6,20]}},"required":["sides"]}`)
	roll := tool.For[Roll, int]("roll", "Rolls a die.", tool.WithInputSchema(schema))

	fmt.Println(roll.DecodeArguments(wire.MustRaw(`{"sides":20,"hostCallId":"x1"}`)))
	_, err := roll.DecodeArguments(wire.MustRaw(`{"sides":7}`))
	fmt.Println(err)
	// Output:
	// {20} <nil>
	// /sides: expected 6 or 20, found the number 7
}
