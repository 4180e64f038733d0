package mcptest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type sum struct {
	A int `json:"a"`
	B int `json:"b"`
}

var add = tool.For[sum, int]("add", "Adds two numbers.")

func newServer(opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "calculator", Version: "1.0.0"}, opts...)
	mcpserver.AddTool(s, add, func(_ context.Context, _ *mcpserver.Call, in sum) (int, error) { return in.A + in.B, nil })
	return s
}

func TestAdd(t *testing.T) {
	mcptest.Each(t, newServer(), func(t *testing.T, c *mcpclient.Client) {
		if got, err := mcpclient.CallTool(t.Context(), c, add, sum{A: 2, B: 3}); got != 5 || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func ExampleDial() {
	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, newServer(), mcpclient.WithRevision(mcp.Revision20241105))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mcpclient.CallTool(ctx, c, add, sum{A: 2, B: 3}))
	if err := stop(); err != nil {
		log.Fatal(err)
	}
	// Output: 5 <nil>
}
