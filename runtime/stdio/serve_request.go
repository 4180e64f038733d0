package stdio

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// servedRequest is a request or notification, and its [mcpserver.Peer].
type servedRequest struct {
	conn    *serverConn
	id      wire.RequestID
	key     string
	method  string
	params  wire.Raw
	session *mcpserver.Session // as it was when the message arrived
	batch   *servedBatch

	ctx       context.Context
	cancel    context.CancelCauseFunc
	abandoned atomic.Bool // the client has cancelled it, and wants to hear no more
}

func (r *servedRequest) exchange() mcpserver.Exchange {
	return mcpserver.Exchange{ID: r.id, Method: r.method, Params: r.params, Session: r.session, Peer: r, Draining: r.conn.draining}
}

// serve answers the request, and returns the buffer for the next.
func (r *servedRequest) serve(buffer []byte) []byte {
	c := r.conn
	response, code := c.server.Serve(r.ctx, buffer, r.exchange())
	// The id is free before the client can know that it is.
	c.update(func() { delete(c.inFlight, r.key) })
	r.cancel(nil)
	if r.abandoned.Load() {
		response = response[:0]
	}
	if r.batch != nil {
		r.batch.add(response)
	} else if len(response) > 0 {
		c.write(response, nil)
		if code == 0 && r.method == mcp.MethodSubscriptionsListen.Name {
			// On a shared stream, a server that ends a subscription also cancels it.
			c.write(cancellation(r.id, errStopping))
		}
	}
	return response
}

func cancellation(id wire.RequestID, cause error) ([]byte, error) {
	params, err := mcp.NotificationCancelled.Params.ToRaw(&mcp.CancelledNotificationParams{RequestID: id, Reason: new(cause.Error())})
	if err != nil {
		return nil, err
	}
	return jsonrpc.AppendNotification(nil, mcp.NotificationCancelled.Name, params)
}

// Send implements [mcpserver.Peer].
func (r *servedRequest) Send(ctx context.Context, message []byte) error {
	if r.abandoned.Load() {
		return errCancelled
	}
	if err := context.Cause(r.conn.life); err != nil {
		return err
	}
	return r.conn.out.Write(ctx, message)
}

// Ask implements [mcpserver.Peer].
func (r *servedRequest) Ask(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	if r.method == mcp.MethodInitialize.Name {
		return wire.Raw{}, errors.New("no answer can be read during initialize")
	}
	c := r.conn
	id := wire.IntID(c.lastID.Add(1))
	request, err := jsonrpc.AppendRequest(nil, id, method, params)
	if err != nil {
		return wire.Raw{}, err
	}
	replies, err := c.asked.Add(id)
	if err != nil {
		return wire.Raw{}, err
	}
	if err := r.Send(ctx, request); err != nil {
		c.asked.Remove(id)
		return wire.Raw{}, err
	}
	select {
	case reply := <-replies:
		return reply.Result, reply.Err
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-r.ctx.Done():
		err = context.Cause(r.ctx)
	}
	if c.asked.Remove(id) {
		c.write(cancellation(id, err))
	}
	return wire.Raw{}, err
}

// UpdateSession implements [mcpserver.Peer].
func (r *servedRequest) UpdateSession(_ context.Context, update func(*mcpserver.Session)) error {
	r.conn.update(func() {
		var next mcpserver.Session
		if old := r.conn.session.Load(); old != nil {
			next = *old
		}
		update(&next)
		r.conn.session.Store(&next)
	})
	return nil
}
