// Command client is the client that the MCP conformance suite tests. The suite
// runs it with a server's URL, and describes the scenario in the environment.
// With no scenario it uses everything that the server offers.
//
// Usage:
//
//	client URL
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// scenario is what the suite tells the client.
type scenario struct {
	Name     string
	URL      string
	Revision mcp.Revision // the suite's; the client finds the server's by itself
	Context  wire.Raw
}

// httpClients supplies the HTTP client for the scenarios whose name has a prefix.
var httpClients = map[string]func(scenario) (*http.Client, error){}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: client URL")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "client:", err)
		os.Exit(1)
	}
}

func run(url string) (err error) {
	s := scenario{Name: os.Getenv("MCP_CONFORMANCE_SCENARIO"), URL: url, Revision: mcp.Revision(os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"))}
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if s.Context, err = wire.ParseRaw([]byte(text)); err != nil {
			return fmt.Errorf("MCP_CONFORMANCE_CONTEXT: %w", err)
		}
	}
	httpClient := new(http.Client)
	for prefix, supply := range httpClients {
		if strings.HasPrefix(s.Name, prefix) {
			if httpClient, err = supply(s); err != nil {
				return err
			}
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	c, err := mcpclient.Connect(ctx, mcphttp.NewTransport(url, mcphttp.WithHTTPClient(httpClient)),
		mcp.Implementation{Name: "mcpgen-conformance-client", Version: "1.0.0"}, handlers...)
	if err != nil {
		return err
	}
	defer c.Close()
	if strings.HasPrefix(s.Name, "sep-2640-") {
		return useSkills(ctx, c, s.Name != "sep-2640-client-no-prefetch")
	}
	return exercise(ctx, c, s)
}
