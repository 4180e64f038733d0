package jsonrpc

import "github.com/mcpgen/mcpgen/runtime/wire"

// Reply is how a call ended: with a result, or with an error.
type Reply struct {
	Result wire.Raw
	Err    error
}
