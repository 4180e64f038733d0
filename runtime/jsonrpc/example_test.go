package jsonrpc_test

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

func ExampleParse() {
	m := jsonrpc.Parse([]byte(`{"jsonrpc":"2.0","id":7,"method":"tools/li`), 0)
	fmt.Println(m.Kind == jsonrpc.Invalid, m.ID, m.Error.Code)
	// Output: true 7 -32700
}

func ExampleError() {
	err := fmt.Errorf("tools/call: %w", jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "unknown tool %q", "fly"))
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		fmt.Println(refusal.Code, refusal.Message)
	}
	fmt.Println(errors.Is(err, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams}))
	// Output:
	// -32602 unknown tool "fly"
	// true
}
