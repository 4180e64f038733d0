package jsonrpc_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
)

// White space at the start keeps Parse from guessing the kind of message.
func TestParseDoesNotDependOnTheFirstBytes(t *testing.T) {
	members := []string{
		`"jsonrpc":"2.0"`, `"jsonrpc":"1.0"`, `"id":1`, `"id":null`, `"id":"method"`, `"method":"ping"`, `"method":"notifications/x"`,
		`"method":1`, `"params":{"result":{}}`, `"params":null`, `"params":[]`, `"result":{"method":"x"}`, `"result":{}`, `"result":null`,
		`"error":{"code":1,"message":"x"}`, `"error":null`,
	}
	kinds := map[jsonrpc.Kind]bool{}
	var extend func(chosen []string)
	extend = func(chosen []string) {
		rest := strings.Join(chosen, ",") + "}"
		plain, padded := jsonrpc.Parse([]byte("{"+rest), 0), jsonrpc.Parse([]byte("{"+strings.Repeat(" ", 128)+rest), 0)
		kinds[plain.Kind] = true
		if plain.Kind != padded.Kind || plain.Error == nil {
			assert.Equal(t, padded, plain, rest)
		}
		for i := 0; len(chosen) < 4 && i < len(members); i++ {
			extend(append(chosen, members[i]))
		}
	}
	extend(nil)
	assert.Len(t, kinds, 5)
}
