// Command extension shows both sides of an extension of one's own, whose one method
// tells how many of an item are in stock. It runs the server and the client in one process.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/examples/extension/stock"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
)

//go:generate go run ../../cmd/mcpgen generate --schema stock.schema.json --out stock --core

const id = "com.example/stock"

func serverExtension(counts map[string]int64) mcpserver.Extension {
	return mcpserver.Extension{ID: id, Register: func(s *mcpserver.Server) {
		mcpserver.Handle(s, stock.MethodGetStock,
			func(_ context.Context, _ *mcpserver.Call, p *stock.GetStockParams) (*stock.GetStockResult, error) {
				return &stock.GetStockResult{Count: counts[p.Item]}, nil
			})
	}}
}

var clientExtension = mcpclient.Extension{
	ID:      id,
	Methods: map[string]mcpclient.MethodRules{stock.MethodGetStock.Name: {ReadOnly: true}},
}

func inStock(ctx context.Context, c *mcpclient.Client, item string) (int64, error) {
	if _, declared := c.Server().Capabilities.Extensions[id]; !declared {
		return 0, errors.New("the server keeps no stock")
	}
	result, err := mcpclient.Call(ctx, c, stock.MethodGetStock, &stock.GetStockParams{Item: item})
	if err != nil {
		return 0, err
	}
	return result.Count, nil
}

func main() {
	s := mcpserver.New(mcp.Implementation{Name: "shop", Version: "1.0.0"},
		mcpserver.WithExtension(serverExtension(map[string]int64{"teapot": 3})))
	c, stop, err := mcptest.Dial(context.Background(), s, mcpclient.WithExtension(clientExtension))
	if err != nil {
		log.Fatal(err)
	}
	count, err := inStock(context.Background(), c, "teapot")
	if err := errors.Join(err, stop()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(count, "teapots")
}
