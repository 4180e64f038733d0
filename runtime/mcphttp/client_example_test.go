package mcphttp_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

func ExampleNewTransport() {
	ctx := context.Background()
	h := mcphttp.NewHandler(mcpserver.New(mcp.Implementation{Name: "old", Version: "1.0.0"}))
	defer func() { _ = h.Shutdown(ctx) }()
	legacy := httptest.NewServer(h.SSE())
	defer legacy.Close()

	// The client finds out that this URL has only the legacy transport.
	transport := mcphttp.NewTransport(legacy.URL, mcphttp.WithHeader("X-Team", "blue"))
	c, err := mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "demo", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Server().Info.Name)
	// Output: old
}
