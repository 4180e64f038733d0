// Command gateway serves an MCP server of any revision, over stdio, to a client
// of any revision.
//
//	gateway URL
//	gateway COMMAND [ARGUMENT…]
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/mcpgen/mcpgen/examples/gateway/relay"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func main() {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		log.Fatal("usage: gateway URL | gateway COMMAND [ARGUMENT…]")
	}
	command := stdio.Command(os.Args[1], os.Args[2:]...)
	command.Env = os.Environ() // What the host gave the gateway was meant for the upstream.
	var upstream mcpclient.Transport = command
	if strings.HasPrefix(os.Args[1], "http://") || strings.HasPrefix(os.Args[1], "https://") {
		upstream = mcphttp.NewTransport(os.Args[1])
	}
	if err := run(upstream); err != nil {
		log.Fatal(err)
	}
}

func run(upstream mcpclient.Transport) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	g, err := relay.Connect(ctx, upstream, relay.Config{})
	if err != nil {
		return err
	}
	return errors.Join(stdio.Serve(relay.OneClient(ctx, "stdio"), g.Server()), g.Close())
}
