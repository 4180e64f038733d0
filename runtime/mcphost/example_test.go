package mcphost_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/runtime/mcphost"
)

// This checks a file's entries, with no variable set, and starts nothing.
func Example() {
	file, err := mcphost.Load("testdata/mcp.json", mcphost.Variables{
		LookupEnv: func(string) (string, bool) { return "", false },
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range file.Servers {
		if server, err := entry.Resolve(context.Background()); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(server, "is in order")
		}
	}
	// Output:
	// files is in order
	// testdata/mcp.json:5:98: server "issues": headers["Authorization"]: the variable ISSUES_TOKEN is not set
}
