// Command transport shows a transport of one's own, for both ends. The transport
// is in socket.go; this file calls a tool through it, over loopback.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"strings"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

type words struct {
	Text string `json:"text"`
}

var shout = tool.For[words, string]("shout", "Repeats a text in capitals.")

func run(ctx context.Context) error {
	server := mcpserver.New(mcp.Implementation{Name: "shouter", Version: "1.0.0"})
	mcpserver.AddTool(server, shout, func(_ context.Context, _ *mcpserver.Call, in words) (string, error) {
		return strings.ToUpper(in.Text), nil
	})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go serve(ctx, server, c, 32<<20, mcpserver.Limits{})
		}
	}()

	client, err := mcpclient.Connect(ctx, address(listener.Addr().String()), mcp.Implementation{Name: "caller", Version: "1.0.0"})
	if err != nil {
		return err
	}
	defer client.Close()
	text, err := mcpclient.CallTool(ctx, client, shout, words{"hello"})
	if err != nil {
		return err
	}
	fmt.Println(text)
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
