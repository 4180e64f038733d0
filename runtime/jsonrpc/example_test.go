package jsonrpc_test

import (
	"fmt"
	"log"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func ExampleParse() {
	m := jsonrpc.Parse([]byte(`{"jsonrpc":"2.0","id":7,"method":"tools/li`), 0)
	fmt.Println(m.Kind == jsonrpc.Invalid, m.ID, m.Error.Code)
	// Output: true 7 -32700
}

func ExamplePending() {
	var pending jsonrpc.Pending
	reply, err := pending.Add(wire.IntID(1))
	if err != nil {
		log.Fatal(err)
	}
	pending.Deliver(jsonrpc.Parse([]byte(`{"jsonrpc":"2.0","id":"1","result":{}}`), 0))
	fmt.Println((<-reply).Err)
	// Output: invalid response: the request had id 1, but the peer answered with id "1"
}
