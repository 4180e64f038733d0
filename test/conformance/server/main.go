// Command server offers the tools, prompts and resources that the official MCP
// conformance suite looks for, on the public API alone. It speaks stdio, or with
// --http serves /mcp (Streamable HTTP) and /sse (legacy HTTP+SSE).
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func main() {
	addr := flag.String("http", "", "serve HTTP on this `address`, such as 127.0.0.1:8080, instead of stdio")
	redisURL := flag.String("redis", "", "share sessions and tasks with other replicas through the Redis server at this `URL`")
	flag.Parse()
	if err := run(*addr, *redisURL); err != nil {
		log.Fatal(err)
	}
}

func newServer(runner *tasks.Runner, opts ...mcpserver.Option) *mcpserver.Server {
	opts = append(opts, mcpserver.WithExtension(runner.Extension()), withSkills())
	s := mcpserver.New(mcp.Implementation{Name: "mcpgen-conformance", Version: "1.0.0"}, opts...)
	addTools(s)
	addQuestions(s)
	addTasks(s, runner)
	addPrompts(s)
	addResources(s)
	return s
}

func run(addr, redisURL string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var opts options
	if redisURL != "" {
		if addr == "" {
			return errors.New("--redis needs --http")
		}
		var disconnect func()
		var err error
		if opts, disconnect, err = replicaOptions(redisURL); err != nil {
			return err
		}
		defer disconnect()
	}
	runner := tasks.NewRunner(opts.tasks...)
	s := newServer(runner, opts.server...)
	runner.Start()
	if addr == "" {
		return errors.Join(stdio.Serve(ctx, s), shutDown(runner.Shutdown))
	}
	return serveHTTP(ctx, addr, mcphttp.NewHandler(s, opts.http...), runner)
}

func serveHTTP(ctx context.Context, addr string, h *mcphttp.Handler, runner *tasks.Runner) error {
	mux := http.NewServeMux()
	mux.Handle("/mcp", h)
	mux.Handle("/mcp/", h)
	mux.Handle("/sse", h.SSE())
	server := &http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	return errors.Join(shutDown(runner.Shutdown), shutDown(h.Shutdown), shutDown(server.Shutdown))
}

// shutDown gives one part of the server a few seconds to finish its work.
func shutDown(part func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return part(ctx)
}
