// Command example serves a generated tool with the official Go SDK, and calls it.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgen/mcpgen/interop/example/weather"
)

//go:generate go -C ../.. run ./cmd/mcpgen tools interop/example/tools.json --sdk go-sdk --out interop/example/weather

type forecaster struct{}

func (forecaster) GetForecast(_ context.Context, _ *mcp.CallToolRequest, args *weather.GetForecastArgs) (*weather.GetForecastResult, error) {
	return &weather.GetForecastResult{Highs: slices.Repeat([]float64{21.5}, int(args.GetDays()))}, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "weather", Version: "1.0.0"}, nil)
	weather.Register(server, forecaster{})

	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "example", Version: "1.0.0"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return err
	}
	defer session.Close()

	client := weather.NewClient(session)
	forecast, err := client.GetForecast(ctx, &weather.GetForecastArgs{City: "Oslo", Days: new(int64(2))})
	if err != nil {
		return err
	}
	fmt.Println(forecast.Highs)

	_, err = client.GetForecast(ctx, &weather.GetForecastArgs{City: "Oslo", Days: new(int64(30))})
	fmt.Println(err)
	return nil
}
