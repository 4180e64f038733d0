package ratelimit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/ratelimit"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

func ExamplePerPrincipal() {
	s := mcpserver.New(mcp.Implementation{Name: "reports", Version: "1.0.0"},
		mcpserver.WithMiddleware(ratelimit.PerPrincipal(rate.Every(time.Hour), 5)))
	report := tool.For[struct{}, string]("report", "Writes a report.")
	mcpserver.AddTool(s, report, func(context.Context, *mcpserver.Call, struct{}) (string, error) { return "All is well.", nil })

	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, s)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stop() }()
	for range 6 {
		_, err = mcpclient.CallTool(ctx, c, report, struct{}{})
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		wait, _ := refusal.RetryAfter()
		fmt.Println("wait for", wait.Round(time.Hour))
	}
	// Output: wait for 1h0m0s
}
