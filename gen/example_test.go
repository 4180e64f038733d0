package gen_test

import (
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/gen"
)

func ExampleGenerate() {
	schema := `{"title": "Order", "type": "object", "properties": {"count": {"type": "integer", "not": {"const": 13}}}}`
	pkg, err := gen.Generate(gen.Config{Schema: &gen.Source{Name: "order.json", Data: []byte(schema)}, Package: "order"})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range pkg.Files {
		fmt.Print(f.Name, " ")
	}
	// Output: types.go getters.go marshal.go decode.go encode.go checks.go tables.go
}
