package mcpclient

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// Transport opens connections to one server.
type Transport interface {
	// Open returns a connection that hands what it receives to in. It is called
	// again whenever a connection or its session is lost; a transport that can
	// open only once then returns an error that matches [ErrClosed]. The context
	// bounds the opening, not the connection.
	Open(ctx context.Context, in *Inbox) (Conn, error)
}

// Conn is an open connection. Send and Close are required.
type Conn struct {
	// Send sends a message, concurrently with others, and returns soon after
	// ctx ends. If the response has a stream of its own, Send reads it into
	// [Message.Deliver] before returning; otherwise it goes to [Inbox.Deliver].
	// An error fails that message alone. It should match [ErrConnectionLost],
	// [ErrSessionLost] or [ErrUnavailable] where one of them applies.
	Send func(ctx context.Context, m *Message) error

	// Close releases the connection in bounded time. It is called once.
	Close func() error

	// MirrorsArguments says that stateless requests repeat a tool's arguments in
	// headers, as [Message.InputSchema] directs. A tool whose schema breaks the
	// rules for that is then left out of listings.
	MirrorsArguments bool
}

// Message is a message on its way to the server. A transport must not change it.
type Message struct {
	Data      []byte         // the whole message, with no newline
	ID        wire.RequestID // of a request; zero for a notification or a response
	Method    string         // empty for a response
	Params    wire.Raw
	Revision  mcp.Revision // empty until one has been proposed or agreed
	Stateless bool         // the revision has no sessions

	RoutingName string   // for an extension's method; see [MethodRules]
	InputSchema wire.Raw // of the tool that is being called, if it is known

	attempt *attempt
}

// Deliver takes a frame from this request's own stream, and does not keep it.
// It reports whether the request has now been answered. For a message that is not
// a request it does nothing. It must not be called after Send has returned.
func (m *Message) Deliver(frame []byte) bool {
	a := m.attempt
	if a == nil {
		return false
	}
	a.link.receive(frame, a)
	return len(a.reply) > 0
}

// Inbox is where a connection puts what belongs to no request's own stream. Its
// methods never block.
type Inbox struct{ link *link }

// Deliver takes a frame, and does not keep it.
func (in *Inbox) Deliver(frame []byte) { in.link.receive(frame, nil) }

// TooLarge reports a frame that was skipped for its size. The call that it
// answered fails, if its id can be read from head; see [jsonrpc.TooLarge].
func (in *Inbox) TooLarge(head []byte) {
	in.link.wireLog.TooLarge(head)
	m := jsonrpc.TooLarge(head, in.MaxMessageBytes())
	if !in.link.dispatch(m, nil) {
		in.link.skip([]byte(m.Error.Message), m)
	}
}

// Lost reports that the connection has ended, and why. Calls in flight fail with
// [ErrConnectionLost].
func (in *Inbox) Lost(cause error) { in.link.lost(cause) }

// StreamLost reports that the stream of the server's notifications has ended, and
// why, while the connection goes on and the transport tries to open it again.
func (in *Inbox) StreamLost(cause error) {
	level := slog.LevelInfo
	if errors.Is(cause, io.EOF) { // a server may end it on purpose, and often
		level = slog.LevelDebug
	}
	in.Logger().Log(in.link.ctx, level, "mcpclient: opening the server's stream again", "cause", cause)
	in.link.client.gapBegan()
}

// Missed reports that notifications may have been missed up to now; see [OnReconnect].
func (in *Inbox) Missed() { in.link.client.gapEnded() }

// CheckSession reports a sign that the server has forgotten the session. The
// client finds out with a ping.
func (in *Inbox) CheckSession() { in.link.checkSession() }

// MaxMessageBytes returns the size of the largest frame to be read.
func (in *Inbox) MaxMessageBytes() int { return in.link.client.maxMessage }

// WireLog returns the connection's wire log, which is nil if it is off. The client
// records all that it sends and is given. A transport adds what it keeps to itself.
func (in *Inbox) WireLog() *wirelog.Connection { return in.link.wireLog }

// Logger returns the client's logger.
func (in *Inbox) Logger() *slog.Logger { return in.link.client.logger }
