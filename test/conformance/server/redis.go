package main

import (
	"log"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// stateKey is the same in every replica. It can be public only because this
// server is a fixture: a real one reads its keys from its secrets.
const stateKey = "the conformance server's key, which is no secret"

// replicaOptions makes the server one of several that share a Redis.
func replicaOptions(redisURL string) ([]mcpserver.Option, []mcphttp.HandlerOption, func(), error) {
	store, err := mcpredis.Open(redisURL)
	if err != nil {
		return nil, nil, nil, err
	}
	disconnect := func() {
		if err := store.Close(); err != nil {
			log.Print(err)
		}
	}
	return []mcpserver.Option{mcpserver.WithStateKeys([]byte(stateKey))}, []mcphttp.HandlerOption{mcphttp.WithStore(store)}, disconnect, nil
}
