package mcpslog_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcpslog"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

func ExampleNewHandler() {
	ctx := context.Background()
	s := mcpserver.New(mcp.Implementation{Name: "importer", Version: "1.0.0"})
	importTool := tool.For[struct{}, string]("import", "Imports the rows.")
	mcpserver.AddTool(s, importTool, func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		logger := slog.New(mcpslog.NewHandler(ctx, call))
		logger.Warn("skipped a row", "line", 7)
		logger.Debug("this is below the client's level")
		return "done", nil
	})

	c, stop, err := mcptest.Dial(ctx, s)
	if err != nil {
		log.Fatal(err)
	}
	if err := c.SetLevel(ctx, mcp.LoggingLevelInfo); err != nil {
		log.Fatal(err)
	}
	_, err = mcpclient.CallTool(ctx, c, importTool, struct{}{}, mcpclient.OnLog(func(_ context.Context, p *mcp.LoggingMessageNotificationParams) {
		fmt.Println(p.Level, p.Data.Get("msg"), p.Data.Get("line"))
	}))
	fmt.Println(err, stop())
	// Output:
	// warning "skipped a row" 7
	// <nil> <nil>
}
