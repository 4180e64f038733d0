// Package host is what the programs under servers share. Each server is a
// program of its own, so that its collector scans no other contender's tables.
package host

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// Text is what every call sends and gets back.
const Text = "The quick brown fox jumps over the lazy dog."

// Main prints a loopback address, serves /usage there, and serves the protocol
// on stdio or at /mcp. It ends when standard input does.
func Main(stdio func() error, handler func(stateless bool) http.Handler) {
	overHTTP := flag.Bool("http", false, "serve /mcp instead of stdio")
	stateless := flag.Bool("stateless", false, "the clients open no session")
	profile := flag.String("profile", "", "write a CPU profile to this `file`")
	flag.Parse()
	mux, serve := http.NewServeMux(), stdio
	mux.HandleFunc("/usage", reportUsage)
	if *overHTTP {
		mux.Handle("/mcp", handler(*stateless))
		serve = func() error { _, err := io.Copy(io.Discard, os.Stdin); return err }
	}
	if err := run(mux, serve, *profile); err != nil {
		log.Fatal(err)
	}
}

func run(web http.Handler, serve func() error, profile string) error {
	stop, err := StartProfile(profile)
	if err != nil {
		return err
	}
	defer stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = (&http.Server{Handler: web, ReadHeaderTimeout: 10 * time.Second}).Serve(listener) }()
	fmt.Println(listener.Addr())
	return serve()
}

func reportUsage(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("collect") {
		runtime.GC()
		runtime.GC() // pools last for two collections
	}
	u, err := OwnUsage()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(u)
}

// StartProfile begins a CPU profile. It does nothing if path is empty.
func StartProfile(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() { pprof.StopCPUProfile(); _ = f.Close() }, pprof.StartCPUProfile(f)
}
