package redistasks_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpredis/redistasks"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

func Example() {
	shared, err := mcpredis.Open(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer shared.Close()

	store := redistasks.New(shared)
	defer store.Close()
	runner := tasks.NewRunner(tasks.WithStore(store))

	mcpserver.New(mcp.Implementation{Name: "reports", Version: "1.0.0"}, mcpserver.WithExtension(runner.Extension()))
	// Add the tools here, and allow them to run as tasks.
	runner.Start()
	// Serve until the process is told to stop.

	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := runner.Shutdown(ctx); err != nil {
		log.Print(err)
	}
}
