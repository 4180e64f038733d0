package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

type (
	callKey       struct{} // the call for which the upstream is being called
	connectionKey struct{} // the name of a connection that has one client
)

var errWhoseQuestion = errors.New("calls of several clients are running, and the question does not say whose it is")

// client is the same for two calls only if they are known to come from one client.
type client struct {
	session string
	call    *mcpserver.Call // when there is nothing else to go by
}

// track notes that a call waits for the upstream, until done is called.
func (g *gateway) track(ctx context.Context, call *mcpserver.Call) (done func()) {
	connection, _ := ctx.Value(connectionKey{}).(string)
	from := client{session: cmp.Or(call.SessionID(), connection)}
	if from.session == "" {
		from.call = call
	}
	g.running.Store(call, from)
	return func() { g.running.Delete(call) }
}

// ask passes a question to the client whose call raised it. An older upstream on
// a shared stream does not say which call that is. Then any that can ask will do,
// provided that they are all one client's.
func ask[P, R any](g *gateway, put func(*mcpserver.Call, context.Context, string, P) (R, error)) func(context.Context, P) (R, error) {
	return func(ctx context.Context, params P) (answer R, err error) {
		if call, ok := ctx.Value(callKey{}).(*mcpserver.Call); ok {
			return put(call, ctx, "question", params)
		}
		var calls []*mcpserver.Call
		clients := map[client]bool{}
		for call, from := range g.running.Range {
			calls, clients[from.(client)] = append(calls, call.(*mcpserver.Call)), true
		}
		if len(clients) > 1 {
			return answer, errWhoseQuestion
		}
		err = mcpserver.ErrMethodCannotAsk
		for _, call := range calls {
			if answer, err = put(call, ctx, "question", params); !errors.Is(err, mcpserver.ErrMethodCannotAsk) && !errors.Is(err, mcpserver.ErrCallEnded) {
				break
			}
		}
		return answer, err
	}
}
