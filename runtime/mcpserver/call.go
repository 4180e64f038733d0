package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// ErrCallEnded is returned for a message to the client after the response.
var ErrCallEnded = errors.New("the call has ended")

// Call is a handler's view of its request and its client. Its methods may be
// called concurrently.
type Call struct {
	*dialect
	server *Server
	x      Exchange
	ctx    context.Context // the outermost of the handler's contexts

	capabilities, client wire.Raw
	level                mcp.LoggingLevel // empty: no log messages
	token                wire.Raw
	responses, sealed    wire.Raw // inputResponses and requestState

	response *frame.Buffer // set if the result has been encoded straight into its response

	sendMu   sync.Mutex // orders messages to the client, and guards progress
	progress *float64
	ended    atomic.Bool

	hasRounds    bool                   // a question ends the request, and its answer comes with another
	openRequests atomic.Int32           // questions in a session that have no answer yet
	aside        *aside                 // set if the handler has a goroutine of its own
	waiter       atomic.Pointer[waiter] // set once a stateless handler blocks on a question
	parked       atomic.Bool            // the handler has called Park
	asking       sync.RWMutex           // read-locked by each open question
	claimed      atomic.Bool            // the sealed state has been marked as used

	mu             sync.Mutex
	mode           askMode
	state          state
	questions      wire.Map[question]  // what this run of a repeatable handler has no answer to
	reached        map[string]string   // the digests of this run's questions, by key
	advanceAnswers map[string]wire.Raw // by key; zero once used
	withServerInfo wire.Raw            // a result that already names the server
}

// Method returns the name of the method.
func (c *Call) Method() string { return c.x.Method }

// ID returns the request's id. It is zero for a notification.
func (c *Call) ID() wire.RequestID { return c.x.ID }

// Revision returns the revision that the client speaks.
func (c *Call) Revision() mcp.Revision { return c.revision }

// SessionID returns the transport's name for the session, or "" if it has none.
func (c *Call) SessionID() string { return c.x.SessionID }

// Meta returns the _meta member of the params as it came, or a zero Raw.
func (c *Call) Meta() wire.Raw { return c.x.Params.Get("_meta") }

// ClientInfo returns what the client says it is, or nil if it has not said.
// Nothing verifies it.
func (c *Call) ClientInfo() *mcp.Implementation {
	info, err := wire.CodecFor[mcp.Implementation]().FromRaw(c.client, c.decode...)
	if err != nil {
		return nil
	}
	return info
}

// ClientCapabilities returns what the client has declared. It is never nil.
func (c *Call) ClientCapabilities() *mcp.ClientCapabilities {
	declared, err := wire.CodecFor[mcp.ClientCapabilities]().FromRaw(c.capabilities, c.decode...)
	if err != nil {
		return &mcp.ClientCapabilities{}
	}
	return declared
}

// LogLevel returns the least severe level that [Call.Log] sends, or "" if the
// client wants no log messages. In a session it is "info" until the client sets
// it.
func (c *Call) LogLevel() mcp.LoggingLevel { return c.level }

// Log sends data, encoded as by [wire.RawOf], as a log message, unless the
// client does not want that level.
func (c *Call) Log(ctx context.Context, level mcp.LoggingLevel, data any) error {
	raw, err := wire.RawOf(data)
	if err != nil {
		return fmt.Errorf("encoding a log message: %w", err)
	}
	return Notify(ctx, c, mcp.NotificationLoggingMessage, &mcp.LoggingMessageNotificationParams{Level: level, Data: raw})
}

// Progress reports progress under the request's own token, whatever token p has.
// It does nothing if the client asked for no progress, or if p.Progress is no
// greater than what was reported before.
func (c *Call) Progress(ctx context.Context, p *mcp.ProgressNotificationParams) error {
	round := c.currentRound()
	if round == nil || p == nil || isAbsent(round.token) {
		return nil
	}
	report := *p
	if err := round.token.Decode(&report.ProgressToken); err != nil {
		return invalidParams("invalid params: /_meta/progressToken: %v", err)
	}
	message, err := notification(c.dialect, mcp.NotificationProgress, &report)
	if err != nil {
		return err
	}
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	if c.progress != nil && report.Progress <= *c.progress {
		return nil
	}
	c.progress = new(report.Progress)
	if round != c {
		return c.unlessBetweenRounds(round.send(ctx, message))
	}
	return c.unlessBetweenRounds(c.sendLocked(ctx, message))
}

// CloseStream lets go of the HTTP response while the handler carries on. The
// client polls for the rest. It does nothing where the client could not resume:
// on other transports, and in every revision but 2025-11-25.
func (c *Call) CloseStream() {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	if closer, ok := c.x.Peer.(StreamCloser); ok && !c.stateless && !c.ended.Load() {
		closer.CloseStream()
	}
}

// Notify sends a notification to the client of one call, ahead of the response.
// A log message that the client does not want is dropped. It fails with a
// [*wire.RevisionError] if the client's revision lacks the notification.
//
// It refuses those that have a way of their own: progress ([Call.Progress]),
// changes ([Server.ToolsChanged] and its siblings), cancellation, and the
// acknowledgment of subscriptions/listen.
func Notify[P any](ctx context.Context, call *Call, n wire.Notification[P], params P) error {
	if err := mayNotify(n.Name); err != nil {
		return err
	}
	c := call.currentRound()
	if c == nil {
		return nil
	}
	if p, ok := any(params).(*mcp.LoggingMessageNotificationParams); ok && p != nil {
		if wire.Validate(p.Level) == nil && (c.level == "" || p.Level.Compare(c.level) < 0) {
			return nil
		}
	}
	message, err := notification(c.dialect, n, params)
	if err != nil {
		return err
	}
	return call.unlessBetweenRounds(c.send(ctx, message))
}

// Request sends a request, such as [mcp.MethodPing] or an extension's, to the
// client of a session and waits for the result. It fails with a
// [*wire.RevisionError] in a stateless revision, where servers send no requests.
// [Call.Elicit] and its siblings work in all. Their methods need the same
// capabilities here ([ErrMissingCapability]).
func Request[P, R any](ctx context.Context, call *Call, m wire.Method[P, R], params P) (R, error) {
	var none R
	if call.stateless || !travels(m.MethodInfo, call.revision, wire.ServerToClient) {
		return none, &wire.RevisionError{What: "the request " + m.Name + " to a client", Revision: call.revision}
	}
	raw, err := m.Params.ToRaw(params, call.encode...)
	if err != nil {
		return none, fmt.Errorf("encoding %s: %w", m.Name, err)
	}
	if err := call.mayRequest(m.Name, raw); err != nil {
		return none, err
	}
	if raw, err = call.request(ctx, m.Name, raw); err != nil {
		return none, err
	}
	result, err := m.Result.FromRaw(raw, call.decode...)
	if err != nil {
		return none, &unanswered{m.Name, err}
	}
	return result, nil
}

func (c *Call) request(ctx context.Context, method string, params wire.Raw) (wire.Raw, error) {
	if c.ended.Load() {
		return wire.Raw{}, ErrCallEnded
	}
	limit := c.server.answerTimeout
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := c.x.Peer.Ask(timed, method, params)
	if err == nil {
		return result, nil
	}
	if ctx.Err() == nil && timed.Err() != nil {
		err = fmt.Errorf("no answer within the limit of %v: %w", limit, timed.Err())
	}
	return wire.Raw{}, &unanswered{method, err}
}

func notification[P any](d *dialect, n wire.Notification[P], params P) ([]byte, error) {
	if !travels(n.MethodInfo, d.revision, wire.ServerToClient) {
		return nil, &wire.RevisionError{What: "the notification " + n.Name + " to a client", Revision: d.revision}
	}
	raw, err := n.Params.ToRaw(params, d.encode...)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", n.Name, err)
	}
	return jsonrpc.AppendNotification(nil, n.Name, raw)
}

// unlessBetweenRounds hides from a handler that a round ended under its notification.
func (c *Call) unlessBetweenRounds(err error) error {
	if c.waiter.Load() != nil && errors.Is(err, ErrCallEnded) {
		return nil
	}
	return err
}

func (c *Call) send(ctx context.Context, message []byte) error {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	return c.sendLocked(ctx, message)
}

func (c *Call) sendLocked(ctx context.Context, message []byte) error {
	if c.ended.Load() {
		return ErrCallEnded
	}
	return c.x.Peer.Send(ctx, message)
}

func (c *Call) updateSession(ctx context.Context, update func(*Session)) error {
	if c.ended.Load() {
		return ErrCallEnded
	}
	return c.x.Peer.UpdateSession(ctx, update)
}

// currentRound returns the request on which the client hears from the handler. That
// is the call itself until it has blocked on a question, and nil between rounds.
func (c *Call) currentRound() *Call {
	if w := c.waiter.Load(); w != nil {
		return w.round.Load()
	}
	return c
}

// end waits for a message that is being sent, so that none follows the response.
func (c *Call) end() {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.ended.Store(true)
}
