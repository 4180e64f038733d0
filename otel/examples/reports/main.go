// Reports is a server for several users, with OAuth, tasks and tracing.
//
//	INTROSPECTION_SECRET=… go run ./examples/reports --issuer https://as.example.com \
//		--introspect https://as.example.com/introspect --client-id reports
//
// Every request needs the scope "reports". Callers who also have "reports:admin" see
// one more tool. Spans are printed to standard output.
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

	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

func main() {
	var issuer authority
	addr := flag.String("http", "127.0.0.1:8080", "the `address` to listen on")
	flag.StringVar(&issuer.url, "issuer", "", "the authorization server's `URL`")
	flag.StringVar(&issuer.introspection, "introspect", "", "the `URL` at which it checks tokens")
	flag.StringVar(&issuer.clientID, "client-id", "", "this server's `name` there")
	flag.Parse()
	issuer.secret = os.Getenv("INTROSPECTION_SECRET")
	if err := run(*addr, issuer); err != nil {
		log.Fatal(err)
	}
}

func run(addr string, issuer authority) error {
	if issuer.url == "" || issuer.introspection == "" {
		return errors.New("--issuer and --introspect are required")
	}
	exporter, err := stdouttrace.New()
	if err != nil {
		return err
	}
	tracers := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	mux := http.NewServeMux()
	shutdown, err := mount(mux, "http://"+addr, issuer, tracers)
	if err != nil {
		return err
	}

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err = <-failed:
	case <-interrupted.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return errors.Join(err, shutdown(ctx), server.Shutdown(ctx), tracers.Shutdown(ctx))
}
