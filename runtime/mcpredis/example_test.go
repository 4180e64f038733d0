package mcpredis_test

import (
	"bytes"
	"log"
	"net/http"
	"os"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

func Example() {
	store, err := mcpredis.Open(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	keys := bytes.Fields([]byte(os.Getenv("STATE_KEYS"))) // the first seals, all open
	s := mcpserver.New(mcp.Implementation{Name: "weather", Version: "1.0.0"}, mcpserver.WithStateKeys(keys...))
	h := mcphttp.NewHandler(s, mcphttp.WithStore(store), mcphttp.WithAllowedHosts("mcp.example.com"))
	http.Handle("/mcp", h)
	http.Handle("/sse", h.SSE())
	log.Print(http.ListenAndServe("127.0.0.1:8081", nil))
}
