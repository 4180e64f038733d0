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
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

func main() {
	addr := flag.String("http", "", "serve HTTP on this `address`, such as 127.0.0.1:8080, instead of stdio")
	redisURL := flag.String("redis", "", "share sessions with other replicas through the Redis server at this `URL`")
	flag.Parse()
	if err := run(*addr, *redisURL); err != nil {
		log.Fatal(err)
	}
}

func newServer(opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "mcpgen-conformance", Version: "1.0.0"}, opts...)
	addTools(s)
	addQuestions(s)
	addPrompts(s)
	addResources(s)
	return s
}

func run(addr, redisURL string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var serverOpts []mcpserver.Option
	var httpOpts []mcphttp.HandlerOption
	if redisURL != "" {
		if addr == "" {
			return errors.New("--redis needs --http")
		}
		var disconnect func()
		var err error
		if serverOpts, httpOpts, disconnect, err = replicaOptions(redisURL); err != nil {
			return err
		}
		defer disconnect()
	}
	s := newServer(serverOpts...)
	if addr == "" {
		return stdio.Serve(ctx, s)
	}
	return serveHTTP(ctx, addr, mcphttp.NewHandler(s, httpOpts...))
}

func serveHTTP(ctx context.Context, addr string, h *mcphttp.Handler) error {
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return errors.Join(h.Shutdown(ctx), server.Shutdown(ctx))
}
