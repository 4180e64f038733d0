package mcphttp_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

func ExampleNewHandler() {
	s := mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"})
	web := httptest.NewServer(mcphttp.NewHandler(s))
	defer web.Close()

	resp, err := http.Post(web.URL, "application/json", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	var body strings.Builder
	_, err = io.Copy(&body, resp.Body)
	fmt.Println(body.String(), err)
	// Output: {"jsonrpc":"2.0","id":1,"result":{}} <nil>
}

func ExampleHandler_Shutdown() {
	s := mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"})

	h := mcphttp.NewHandler(s)
	mux := http.NewServeMux()
	mux.Handle("/mcp", h)
	mux.Handle("/mcp/{$}", h)
	mux.Handle("/sse", h.SSE())
	web := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}

	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	go func() {
		log.Print(web.ListenAndServe())
		stop()
	}()
	<-interrupted.Done()

	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := h.Shutdown(ctx); err != nil {
		log.Print("calls were cancelled: ", err)
	}
	if err := web.Shutdown(ctx); err != nil {
		log.Print(err)
	}
}
