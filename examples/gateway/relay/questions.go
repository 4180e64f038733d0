package relay

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

type (
	callKey       struct{} // the call for which the upstream is being called
	connectionKey struct{} // the name of a connection that has one client
)

// OneClient marks the context of a connection that has a single client, as stdio has.
func OneClient(ctx context.Context, connection string) context.Context {
	return context.WithValue(ctx, connectionKey{}, connection)
}

var errWhoseQuestion = jsonrpc.Errorf(jsonrpc.CodeInternalError, "calls of several clients are running, and the question does not say whose it is")

// client is the same for two calls only if they are known to come from one client.
type client struct {
	session string
	call    *mcpserver.Call // when there is nothing else to go by
}

// runningCall is a call that waits for the upstream.
type runningCall struct {
	call   *mcpserver.Call
	from   client
	asking sync.RWMutex // read-locked by each question that the call carries for another
}

// track notes that a call waits for the upstream, until done is called. Done waits
// for the questions that the call carries, whose answers would otherwise be lost.
func (g *Gateway) track(ctx context.Context, call *mcpserver.Call) (done func()) {
	connection, _ := ctx.Value(connectionKey{}).(string)
	r := &runningCall{call: call, from: client{session: cmp.Or(call.SessionID(), connection)}}
	if r.from.session == "" {
		r.from.call = call
	}
	g.running.Store(r, true)
	return func() {
		g.running.Delete(r)
		r.asking.Lock() // For good: the call takes no more questions.
	}
}

// ask passes a question to the client whose call raised it. An older upstream on
// a shared stream does not say which call that is. Then any that can ask will do,
// provided that they are all one client's.
func ask[P, R any](g *Gateway, put func(*mcpserver.Call, context.Context, string, P) (R, error)) func(context.Context, P) (R, error) {
	return func(ctx context.Context, params P) (answer R, err error) {
		if call, ok := ctx.Value(callKey{}).(*mcpserver.Call); ok {
			return put(call, ctx, "question", params)
		}
		var calls []*runningCall
		clients := map[client]bool{}
		for key := range g.running.Range {
			r := key.(*runningCall)
			calls, clients[r.from] = append(calls, r), true
		}
		if len(clients) > 1 {
			return answer, errWhoseQuestion
		}
		err = mcpserver.ErrMethodCannotAsk
		for _, r := range calls {
			if !r.asking.TryRLock() {
				continue
			}
			answer, err = put(r.call, ctx, "question", params)
			if r.asking.RUnlock(); !errors.Is(err, mcpserver.ErrMethodCannotAsk) {
				break
			}
		}
		return answer, err
	}
}
