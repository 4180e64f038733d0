package tasks_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type Period struct {
	Year int `json:"year"`
}

var report = tool.For[Period, string]("report", "Writes the annual report.")

func writeReport(_ context.Context, _ *mcpserver.Call, p Period) (string, error) {
	return fmt.Sprintf("%d went well", p.Year), nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, info := context.Background(), mcp.Implementation{Name: "reports", Version: "1.0.0"}

	runner := tasks.NewRunner()
	s := mcpserver.New(info, mcpserver.WithExtension(runner.Extension()))
	mcpserver.AddTool(s, report, writeReport)
	runner.Allow("report", tasks.Policy{Repeatable: true})

	c, stop, err := mcptest.Dial(ctx, s, mcpclient.WithExtension(tasks.ClientExtension()))
	check(err)

	// An ordinary call waits for the task.
	text, err := mcpclient.CallTool(ctx, c, report, Period{Year: 2025})
	check(err)
	fmt.Println(text)

	// A handle can be stored, and picked up later.
	handle, err := tasks.Start(ctx, c, report, Period{Year: 2026})
	check(err)
	stored, err := json.Marshal(handle)
	check(err)

	var later tasks.Handle
	check(json.Unmarshal(stored, &later))
	text, err = tasks.Wait(ctx, c, report, later)
	check(err)
	fmt.Println(text)

	check(runner.Shutdown(ctx))
	check(stop())
	// Output:
	// 2025 went well
	// 2026 went well
}
