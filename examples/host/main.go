// Command host connects to all the servers in an mcpServers file. It lists their
// tools, and then calls one for each line of input:
//
//	$ go run ./examples/host examples/host/mcp.json
//	echo echo {"text": "hello"}
//
// An empty line lists the tools again.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpcache"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphost"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// patience is how long a listing waits for servers that are still starting.
const patience = 20 * time.Second

var info = mcp.Implementation{Name: "host", Version: "1.0.0"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: host FILE")
	}
	// Children do not get the terminal's interrupt, so the host must close them.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1], os.Stdin, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, in io.Reader, out io.Writer) (err error) {
	// Each client's credentials come from the file, and so never change.
	cache := mcpcache.New(mcpcache.WithCredentials(func(context.Context) string { return "fixed" }))

	file, err := mcphost.Load(path, mcphost.Variables{})
	if err != nil {
		return err
	}
	host := mcphost.Start(ctx, file, info, mcphost.Options{
		Client: func(*mcphost.Server) []mcpclient.Option {
			return []mcpclient.Option{cache.ClientOption()}
		},
	})
	defer func() { err = errors.Join(err, host.Close()) }()

	listTools(ctx, host, out)
	lines := bufio.NewScanner(in)
	for {
		more := make(chan bool, 1)
		go func() { more <- lines.Scan() }()
		select {
		case <-ctx.Done():
			return nil
		case ok := <-more:
			if !ok {
				return lines.Err()
			}
		}
		if line := strings.TrimSpace(lines.Text()); line == "" {
			listTools(ctx, host, out)
		} else if text, err := callTool(ctx, host, line); err != nil {
			fmt.Fprintln(out, err)
		} else {
			fmt.Fprintf(out, "%q\n", text)
		}
	}
}

// listTools prints each server's tools as soon as it has them.
func listTools(ctx context.Context, host *mcphost.Host, out io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var listings sync.WaitGroup
	printer := log.New(out, "", 0) // it writes one line at a time
	for c := range host.Connections(ctx) {
		listings.Go(func() { printer.Println(describe(ctx, c)) })
	}
	listings.Wait()
}

func describe(ctx context.Context, c mcphost.Connection) string {
	if c.Err != nil {
		return c.Err.Error()
	}
	var names []string
	for tool, err := range c.Client.Tools(ctx) {
		if err != nil {
			return fmt.Sprintf("server %q: %v", c.Name, err)
		}
		names = append(names, tool.Name)
	}
	return fmt.Sprintf("server %q has the tools %q", c.Name, names)
}

// callTool runs a line of the form "SERVER TOOL JSON".
func callTool(ctx context.Context, host *mcphost.Host, line string) (string, error) {
	words := strings.SplitN(line, " ", 3)
	if len(words) < 3 {
		return "", errors.New("expected SERVER TOOL JSON")
	}
	arguments, err := wire.ParseRaw([]byte(words[2]))
	if err != nil {
		return "", err
	}
	client, err := host.Client(ctx, words[0])
	if err != nil {
		return "", err
	}
	result, err := client.CallTool(ctx, &mcp.CallToolRequestParams{Name: words[1], Arguments: arguments})
	if err == nil && result.GetIsError() {
		err = fmt.Errorf("the tool failed: %q", mcpclient.Text(result))
	}
	return mcpclient.Text(result), err
}
