package wirelog_test

import (
	"bytes"
	"fmt"
	"log/slog"

	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

func Example() {
	var file bytes.Buffer
	session := wirelog.New(wirelog.Server, &file, slog.Default()).Session("a session's secret id")
	session.In([]byte(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`))

	_, afterTime, _ := bytes.Cut(file.Bytes(), []byte(`Z",`))
	fmt.Printf("%s", afterTime)
	// Output: "side":"server","direction":"in","connection":"e4d91400625b23ea","message":{"jsonrpc":"2.0","id":1,"method":"ping"}}
}
