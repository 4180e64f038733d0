package stdio_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func ExampleCommand() {
	ctx := context.Background()
	server := stdio.Command("go", "run", "./examples/echo")
	server.Stderr = os.Stderr
	c, err := mcpclient.Connect(ctx, server, mcp.Implementation{Name: "demo", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Server().Info.Name)
}

func ExampleStreams() {
	ctx := context.Background()
	ours, theirs := net.Pipe()
	go func() {
		_ = stdio.ServeStreams(ctx, mcpserver.New(mcp.Implementation{Name: "local", Version: "1.0.0"}), theirs, theirs)
	}()

	c, err := mcpclient.Connect(ctx, stdio.Streams(ours, ours), mcp.Implementation{Name: "demo", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Server().Info.Name)
	// Output: local
}
