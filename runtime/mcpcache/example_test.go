package mcpcache_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpcache"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
)

func Example() {
	reads := 0
	s := mcpserver.New(mcp.Implementation{Name: "notes", Version: "1.0.0"})
	s.AddResource(mcp.Resource{URI: "notes:today", Name: "today"}, func(context.Context, *mcpserver.Call, string) (*mcp.ReadResourceResult, error) {
		reads++
		result := mcpserver.ResourceText("text/plain", "Buy milk.")
		result.TTLMs = new(int64(60_000))
		return result, nil
	})

	cache := mcpcache.New(mcpcache.WithCredentials(func(context.Context) string { return "the only user" }))
	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, s, cache.ClientOption())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stop() }()

	for range 3 {
		if _, err := c.ReadResource(ctx, &mcp.ReadResourceRequestParams{URI: "notes:today"}); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println("reads at the server:", reads)
	// Output: reads at the server: 1
}
