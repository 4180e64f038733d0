package gen_test

import (
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/gen"
)

func ExampleGenerate() {
	schema := `{"title": "Note", "type": "object", "properties": {"text": {"type": "string", "not": {"const": ""}}}}`
	pkg, err := gen.Generate(gen.Config{
		Schema:  &gen.Source{Name: "note.json", Data: []byte(schema)},
		Package: "note",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pkg.Files[0].Name) // pkg.Write(dir) puts them all on disk
	fmt.Println(pkg.Warnings[0])
	// Output:
	// types.go
	// note.json: /properties/text/not: "not" is not enforced
}
