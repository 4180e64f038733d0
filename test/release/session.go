package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// replica has a tool that logs a line, and tells what the session knows of its client.
func replica(redisURL string) (h http.Handler, stop func()) {
	store, err := mcpredis.Open(redisURL)
	must(err)
	s := mcpserver.New(mcp.Implementation{Name: "replica", Version: "1"})
	mcpserver.AddTool(s, tool.For[struct{}, string]("who", ""), func(ctx context.Context, call *mcpserver.Call, _ struct{}) (string, error) {
		err := call.Log(ctx, mcp.LoggingLevelDebug, "a detail")
		return fmt.Sprint(call.ClientInfo().Name, " in ", call.Revision(), " has roots: ", call.ClientCapabilities().Roots != nil), err
	})
	handler := mcphttp.NewHandler(s, mcphttp.WithStore(store))
	return handler, func() {
		must(handler.Shutdown(context.Background()))
		must(store.Close())
	}
}

const (
	callWho   = `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"who"}}`
	whoAnswer = "old client in 2025-11-25 has roots: true"
)

func writeSession(dir folder, redisURL string) {
	h, stop := replica(redisURL)
	defer stop()
	_, header := exchange(h, "POST", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+
		`{"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"old client","version":"1"}}}`)
	id := header.Get("Mcp-Session-Id")
	exchange(h, "POST", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "Mcp-Session-Id", id)
	exchange(h, "POST", `{"jsonrpc":"2.0","id":2,"method":"logging/setLevel","params":{"level":"debug"}}`, "Mcp-Session-Id", id)
	events, _ := exchange(h, "POST", callWho, "Mcp-Session-Id", id)
	expect(events, "id: ", "a detail", whoAnswer)
	dir.save("session", id)
	dir.save("event", regexp.MustCompile(`(?m)^id: (\S+)`).FindStringSubmatch(events)[1])
}

func readSession(dir folder, redisURL string) {
	h, stop := replica(redisURL)
	defer stop()
	resumed, _ := exchange(h, "GET", "", "Mcp-Session-Id", dir.load("session"), "Last-Event-ID", dir.load("event"))
	expect(resumed, "a detail", whoAnswer)
	events, _ := exchange(h, "POST", callWho, "Mcp-Session-Id", dir.load("session"))
	expect(events, "a detail", whoAnswer)
}
