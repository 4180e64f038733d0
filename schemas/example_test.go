package schemas_test

import (
	"fmt"
	"io/fs"

	"github.com/mcpgen/mcpgen/schemas"
)

func ExampleFiles() {
	fmt.Println(fs.Glob(schemas.Files(), "2025-06-18/*"))
	// Output: [2025-06-18/schema.json 2025-06-18/source.json] <nil>
}
