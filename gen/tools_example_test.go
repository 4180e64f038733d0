package gen_test

import (
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/gen"
)

func ExampleGenerateTools() {
	const catalogue = `[{"name": "store", "inputSchema": {"type": "object", "properties": {"key": {"type": "string"}, "value": {}}}}]`
	pkg, summary, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: "tools.json", Data: []byte(catalogue)}, Package: "kv"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(pkg.Warnings), summary.Typed, summary.Open)
	// Output: 0 2 [{store arguments.value the schema allows any value}]
}
