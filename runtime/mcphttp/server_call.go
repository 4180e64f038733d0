package mcphttp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The causes with which a call's context ends.
var (
	errCancelledByClient = fmt.Errorf("the client cancelled the request: %w", context.Canceled)
	errAbandoned         = fmt.Errorf("the client never came back for the response: %w", context.Canceled)
	errSessionEnded      = fmt.Errorf("the session has ended: %w", context.Canceled)
	errSessionLost       = fmt.Errorf("the store has lost the session: %w", context.Canceled)
	errStopped           = fmt.Errorf("the server is shutting down: %w", context.Canceled)
)

var (
	errNoStream       = errors.New("the client has no event stream on which to be asked")
	errNoSessionToUse = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "this needs a session; send initialize first")
)

// call is one request in flight, and the server's way back to its client.
type call struct {
	*reply // shared by the calls of a batch

	id     wire.RequestID
	method string
	params wire.Raw

	ctx      context.Context
	cancel   context.CancelCauseFunc
	activity *activity
	slot     int      // in activity.calls
	refused  *refusal // why the store did not take a change of the session
}

func (c *call) exchange() mcpserver.Exchange {
	return mcpserver.Exchange{
		ID: c.id, Method: c.method, Params: c.params,
		Session: c.from.state, SessionID: c.from.session, Revision: c.from.revision,
		Peer: c, Draining: c.h.draining,
	}
}

// serve appends the response, or nothing if that is no longer wanted.
func (c *call) serve(dst []byte) ([]byte, int64) {
	response, code := c.h.server.Serve(c.ctx, dst, c.exchange())
	if c.unwanted() {
		return dst, 0
	}
	return response, code
}

// unwanted reports whether the client has cancelled the request or ended its
// session. Without a session, a client cancels by closing the connection.
func (c *call) unwanted() bool {
	if c.from.session == "" {
		return c.disconnected()
	}
	cause := context.Cause(c.ctx)
	return errors.Is(cause, errCancelledByClient) || errors.Is(cause, errSessionEnded)
}

// status returns the HTTP status of a response with this error code. In a
// session, a 4xx would be taken for a fault of the transport.
func (c *call) status(code int64) int {
	switch {
	case code == 0:
		return http.StatusOK
	case c.refused != nil:
		return c.refused.status
	case c.from.session != "" || c.h.sessions && c.from.revision == "" && c.method == mcp.MethodInitialize.Name:
		return http.StatusOK
	}
	switch code {
	case jsonrpc.CodeInvalidRequest, jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability, jsonrpc.CodeUnsupportedRevision:
		return http.StatusBadRequest
	case jsonrpc.CodeMethodNotFound:
		if c.from.revision != "" {
			return http.StatusNotFound
		}
	case jsonrpc.CodeInvalidParams:
		meta := c.params.Get("_meta")
		if meta.Get(metaRevision).Kind() != wire.KindString || meta.Get(metaCapabilities).Kind() != wire.KindObject {
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

// Send implements [mcpserver.Peer]. A client that has gone is no failure of the
// handler: in a session the call goes on, and otherwise its context has ended.
func (c *call) Send(_ context.Context, message []byte) error {
	c.send(message)
	return nil
}

// Ask implements [mcpserver.Peer].
func (c *call) Ask(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	if c.from.session == "" {
		return wire.Raw{}, errNoSessionToUse
	}
	if c.id.IsZero() {
		return wire.Raw{}, errNoStream
	}
	id := wire.StringID(c.h.newID())
	question, err := jsonrpc.AppendRequest(nil, id, method, params)
	if err != nil {
		return wire.Raw{}, err
	}
	answer, err := c.h.await(c.activity, id)
	if err != nil {
		return wire.Raw{}, err
	}
	defer c.h.forget(c.activity, id)
	unmark, err := c.h.markAsked(ctx, c.from.session, id)
	if err != nil {
		return wire.Raw{}, err
	}
	defer unmark()
	if !c.send(question) {
		return wire.Raw{}, errNoStream
	}
	select {
	case a := <-answer:
		return a.Result, a.Err
	case <-ctx.Done():
		if params, err := wire.RawOf(&mcp.CancelledNotificationParams{RequestID: id}); err == nil {
			withdrawal, _ := jsonrpc.AppendNotification(nil, mcp.NotificationCancelled.Name, params)
			c.send(withdrawal)
		}
		return wire.Raw{}, context.Cause(ctx)
	}
}

// UpdateSession implements [mcpserver.Peer].
func (c *call) UpdateSession(ctx context.Context, update func(*mcpserver.Session)) error {
	h, id := c.h, c.from.session
	var err error
	switch {
	case id != "":
		if err = h.store.Update(ctx, id, func(r *SessionRecord) { update(&r.State) }); err == nil {
			_, err = h.publish(context.WithoutCancel(ctx), notice{Kind: noticeUpdated, Session: id})
		}
	case c.method == mcp.MethodInitialize.Name && !c.id.IsZero():
		id = rand.Text()
		record := SessionRecord{Owner: mcpserver.PrincipalFrom(c.client).Key()}
		update(&record.State)
		if err = h.store.Create(ctx, id, record, h.config.sessionTimeout); err == nil {
			c.setHeader(headerSession, id)
		}
	default:
		return nil // a session that the server has assumed lasts for this request alone
	}
	if err != nil {
		c.refused = h.storeRefusal(err)
		return c.refused.cause
	}
	return nil
}
