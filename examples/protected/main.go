// Protected is an MCP server behind OAuth that accepts JWT access tokens.
//
//	go run ./examples/protected --issuer https://as.example.com --key issuer.pem
//
// The key is the issuer's public key in PEM form. Every request needs the scope
// "notes", and the tool "clear" needs "notes:clear" as well. Streamable HTTP is
// at /mcp, and legacy SSE at /sse.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

func main() {
	addr := flag.String("http", "127.0.0.1:8080", "the `address` to listen on")
	issuer := flag.String("issuer", "", "the authorization server's `URL`")
	keyFile := flag.String("key", "", "a PEM `file` with the issuer's public key")
	flag.Parse()
	log.Fatal(run(*addr, *issuer, *keyFile))
}

func run(addr, issuer, keyFile string) error {
	if issuer == "" || keyFile == "" {
		return errors.New("--issuer and --key are required")
	}
	pemText, err := os.ReadFile(keyFile)
	if err != nil {
		return err
	}
	verify, err := newVerifier(pemText)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	if _, err := protect(mux, newServer(), "http://"+addr, issuer, verify); err != nil {
		return err
	}
	server := &http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	return server.ListenAndServe()
}

// protect adds the server and its metadata to mux, and returns the handler to shut down.
func protect(mux *http.ServeMux, s *mcpserver.Server, baseURL, issuer string, verify verifier) (*mcphttp.Handler, error) {
	guard, err := oauth.NewResourceServer(oauth.ServerConfig{
		Resource:       baseURL + "/mcp",
		OtherResources: []string{baseURL + "/sse"},
		Issuers:        []string{issuer},
		Verify:         verify,
		Scopes:         []string{"notes"},
		ScopesFor: func(op oauth.Operation) []string {
			if op.Method == "tools/call" && op.Name == "clear" {
				return []string{"notes:clear"}
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	handler := mcphttp.NewHandler(s, mcphttp.WithAuthentication(guard.Protect))
	mux.Handle("/mcp", handler)
	mux.Handle("/sse", handler.SSE())
	for _, path := range guard.MetadataPaths() {
		mux.Handle(path, guard.Metadata())
	}
	return handler, nil
}

type note struct {
	Text string `json:"text"`
}

type notebook struct {
	Notes []string `json:"notes"`
}

var (
	addTool   = tool.For[note, notebook]("add", "Adds a note to the caller's notebook.")
	clearTool = tool.For[struct{}, notebook]("clear", "Empties the caller's notebook.")
)

func newServer() *mcpserver.Server {
	var mu sync.Mutex
	notes := map[string][]string{}

	s := mcpserver.New(mcp.Implementation{Name: "protected", Version: "1.0.0"})
	mcpserver.AddTool(s, addTool, func(ctx context.Context, _ *mcpserver.Call, in note) (notebook, error) {
		owner := mcpserver.PrincipalFrom(ctx).Key()
		mu.Lock()
		defer mu.Unlock()
		notes[owner] = append(notes[owner], in.Text)
		return notebook{notes[owner]}, nil
	})
	mcpserver.AddTool(s, clearTool, func(ctx context.Context, _ *mcpserver.Call, _ struct{}) (notebook, error) {
		owner := mcpserver.PrincipalFrom(ctx).Key()
		mu.Lock()
		defer mu.Unlock()
		delete(notes, owner)
		return notebook{[]string{}}, nil
	})
	return s
}
