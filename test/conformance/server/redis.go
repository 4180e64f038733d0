package main

import (
	"errors"
	"log"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
	"github.com/mcpgen/mcpgen/runtime/mcpredis/redistasks"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// stateKey is the same in every replica. It can be public only because this
// server is a fixture: a real one reads its keys from its secrets.
const stateKey = "the conformance server's key, which is no secret"

// options are those of the server's parts.
type options struct {
	server []mcpserver.Option
	http   []mcphttp.HandlerOption
	tasks  []tasks.Option
}

// replicaOptions makes the server one of several that share a Redis.
func replicaOptions(redisURL string) (_ options, disconnect func(), err error) {
	store, err := mcpredis.Open(redisURL)
	if err != nil {
		return options{}, nil, err
	}
	taskStore := redistasks.New(store)
	disconnect = func() {
		if err := errors.Join(taskStore.Close(), store.Close()); err != nil {
			log.Print(err)
		}
	}
	return options{
		server: []mcpserver.Option{mcpserver.WithStateKeys([]byte(stateKey))},
		http:   []mcphttp.HandlerOption{mcphttp.WithStore(store)},
		tasks:  []tasks.Option{tasks.WithStore(taskStore)},
	}, disconnect, nil
}
