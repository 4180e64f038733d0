package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Detached is a request apart from its connection. It is plain data: an extension
// may store it with encoding/json, and run it later on any replica.
type Detached struct {
	// Version is that of this format.
	Version int `json:"version"`
	// ID, Method and Params are the request's.
	ID     wire.RequestID `json:"id"`
	Method string         `json:"method"`
	Params wire.Raw       `json:"params,omitzero"`
	// SessionID and Session describe the client, in a revision with sessions.
	SessionID string   `json:"sessionId,omitempty"`
	Session   *Session `json:"session,omitempty"`
	// Sessionless says that the transport keeps no sessions, though the revision has them.
	Sessionless bool `json:"sessionless,omitempty"`
	// Principal is the caller, or nil for an anonymous one.
	Principal *Principal `json:"principal,omitempty"`
}

const detachedVersion = 1

// detachedToken stands in for the progress token of a detached request that has none.
var detachedToken = wire.StringOf("detached")

// Relay takes the client's place for a detached request. Its methods may be
// called concurrently, and params are encoded for the client's revision.
type Relay interface {
	// Notify takes a notification, such as progress. That comes even if the client
	// asked for none, under a token that the client does not know.
	Notify(ctx context.Context, method string, params wire.Raw) error
	// Ask takes a question, and returns the client's result or the cause of ctx's
	// end. The key is the handler's name for the question, and need not be unique.
	Ask(ctx context.Context, key, method string, params wire.Raw) (wire.Raw, error)
}

// Detach is for middleware that answers a request now and has it handled later.
// It describes the request, with the params that the middleware was given or an
// edited copy of them, for [Server.RunDetached].
func (c *Call) Detach(ctx context.Context, params wire.Raw) Detached {
	d := Detached{
		Version: detachedVersion, ID: c.x.ID, Method: strings.Clone(c.x.Method), Params: params,
		SessionID: c.x.SessionID, Sessionless: c.keepsNoSession(), Principal: PrincipalFrom(ctx),
	}
	if !c.stateless {
		d.Session = &Session{Revision: c.revision, ClientInfo: c.client, ClientCapabilities: c.capabilities, LogLevel: c.level}
	}
	return d
}

// IsDetached reports whether the call comes from [Server.RunDetached].
func (c *Call) IsDetached() bool {
	_, detached := c.x.Peer.(relayPeer)
	return detached
}

// RunDetached passes a request through all middleware and its handler, on the
// caller's goroutine, and returns the result or the error that its client is due.
// The handler has the request's principal. Its notifications and questions go to
// relay, and it waits for answers for as long as ctx lasts.
func (s *Server) RunDetached(ctx context.Context, d Detached, relay Relay) (wire.Raw, *jsonrpc.Error) {
	c := &Call{server: s, x: Exchange{
		ID: d.ID, Method: d.Method, Params: d.Params, SessionID: d.SessionID, Session: d.Session, Peer: relayPeer{relay, s, d.Sessionless},
	}}
	defer c.end()
	c.token = detachedToken
	if d.Version != detachedVersion {
		return wire.Raw{}, s.failure(ctx, c, fmt.Errorf("the detached request has format %d, and this server reads format %d", d.Version, detachedVersion))
	}
	result, err := s.run(ContextWithPrincipal(ctx, d.Principal), c)
	if err != nil {
		return wire.Raw{}, s.failure(ctx, c, err)
	}
	return result, nil
}

// Forward sends this call's client a notification that a [Relay] took from one of
// that client's detached requests. Unlike [Notify], it checks nothing.
func (c *Call) Forward(ctx context.Context, method string, params wire.Raw) error {
	message, err := jsonrpc.AppendNotification(nil, method, params)
	if err != nil {
		return err
	}
	if round := c.currentRound(); round != nil {
		return c.unlessBetweenRounds(round.send(ctx, message))
	}
	return nil
}

// relayPeer is the [Peer] of a detached request.
type relayPeer struct {
	relay       Relay
	server      *Server
	sessionless bool
}

func (p relayPeer) Send(ctx context.Context, message []byte) error {
	m := p.server.Parse(message)
	return p.relay.Notify(ctx, m.Method, m.Params)
}

func (p relayPeer) Ask(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	return p.relay.Ask(ctx, "", method, params)
}

func (relayPeer) UpdateSession(context.Context, func(*Session)) error {
	return errors.New("a detached request cannot change its session")
}
