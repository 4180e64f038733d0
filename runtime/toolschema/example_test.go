package toolschema_test

import (
	"fmt"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/toolschema"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func ExampleNew() {
	book := toolschema.New(mcp.Tool{
		Name:        "book",
		InputSchema: wire.MustRaw(`{"type":"object","properties":{"seat":{"enum":["aisle","window"]}}}`),
	})

	_, err := book.DecodeArguments(wire.MustRaw(`{"seat":"wing"}`))
	fmt.Println(err)
	// Output: /seat: expected "aisle" or "window", found the string "wing"
}

func ExampleEnforce() {
	type Roll struct {
		Sides int `json:"sides"`
	}
	schema := wire.MustRaw(`{"type":"object","properties":{"sides":{"enum":[6,20]}},"required":["sides"]}`)
	roll := tool.For[Roll, int]("roll", "Rolls a die.", tool.WithInputSchema(schema), toolschema.Enforce())

	_, err := roll.DecodeArguments(wire.MustRaw(`{"sides":7}`))
	fmt.Println(err)
	// Output: /sides: expected 6 or 20, found the number 7
}
