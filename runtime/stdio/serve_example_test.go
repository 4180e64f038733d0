package stdio_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func ExampleServeStreams() {
	s := mcpserver.New(mcp.Implementation{Name: "quiet", Version: "1.0.0"})
	input := strings.NewReader("oops\n" + `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n")
	var output strings.Builder
	if err := stdio.ServeStreams(context.Background(), s, input, &output); err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(output.String()) {
		if response := wire.MustRaw(line); response.Get("result").IsZero() {
			fmt.Println("error", response.Get("error").Get("code"))
		} else {
			fmt.Println("result", response.Get("result"))
		}
	}
	// Output:
	// error -32700
	// result {}
}
