package replica

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// In a revision without sessions, a handler that has asked its client waits on
// its replica for the next round. A round that lands elsewhere is put into the
// store. The handler's replica serves it, and writes a stream that the other
// follows. Such a stream belongs to no session, so no client can resume it.

// roundFormat starts a stored round. The next line has a roundSender, and the
// rest is the request.
const roundFormat = "round 1\n"

// roundSender is what the handler's replica must know of a round beside its
// message. It has no headers, which would put credentials into the store.
type roundSender struct {
	Principal *mcpserver.Principal `json:"principal,omitempty"`
	Revision  wire.Revision        `json:"revision"`
}

func roundKey(stream string) string { return streamKey("", "?"+stream) }

// IsOther reports whether name, which is a client's text, could be another replica's.
func (r *Replica) IsOther(name string) bool {
	return r.Shared() && len(name) == nameLength && wellFormedID(name) && name != r.name
}

// ForwardRound has the named replica serve a request, and passes what that sends
// to out. After an error nothing has been sent, and the request has not run.
func (r *Replica) ForwardRound(ctx context.Context, owner string, m jsonrpc.Message, revision wire.Revision, out Sink) error {
	sender, err := json.Marshal(roundSender{mcpserver.PrincipalFrom(ctx), revision})
	if err != nil {
		return err
	}
	round, err := jsonrpc.AppendRequest([]byte(roundFormat+string(sender)+"\n"), m.ID, m.Method, m.Params)
	if err != nil {
		return err
	}
	// The round expires before its loss is reported, so a replica that was cut off cannot act on it late.
	stream := owner + r.newID()
	if err := r.store.Append(ctx, roundKey(stream), beatsUntilCancelled*r.beat(), Event{Seq: 1, Data: string(round)}); err != nil {
		return r.clientError(err)
	}
	f := &Follower{r: r, stream: stream, latest: storedEvent{ids: m.ID.Raw().String()}, wake: make(chan struct{}, 1)}
	_, _ = r.publish(ctx, notice{Kind: noticeRound, Stream: stream}) // If this is lost, a probe finds no writer.
	// The client cannot resume, so a failure of the store is waited out here, until
	// the handler's replica has given the round up.
	for range beatsUntilLost {
		if err = f.Run(ctx, out); !errors.Is(err, ErrStoreDown) {
			break
		}
		select {
		case <-time.After(r.beat()):
		case <-ctx.Done():
		}
	}
	if err != nil {
		_ = out.Message("", f.latest.failure("the replica where its handler waits could not be reached"), true)
		_, _ = r.publish(r.life, notice{Kind: noticeHungUp, Stream: stream})
	}
	return nil
}

// takeRoundLocked serves a round in the background. Its writer exists before the
// next notice is read, so that the sender's first probe finds it.
func (r *Replica) takeRoundLocked(stream string) {
	ctx, cancel := context.WithCancelCause(context.Background())
	route := &roundRoute{cancel: cancel}
	route.writer = &Writer{r: r, stream: stream, call: route}
	route.writer.followed.Store(time.Now().UnixNano())
	r.addWriterLocked(route.writer)
	r.spawnLocked(func() {
		defer route.writer.Close()
		defer cancel(nil)
		if err := r.serveRound(ctx, route); err != nil {
			_ = r.clientError(err) // The sender's next probe finds no writer, and so it fails the round.
		}
	})
}

func (r *Replica) serveRound(ctx context.Context, route *roundRoute) error {
	stored, err := r.store.Events(ctx, roundKey(route.writer.stream), 1)
	if err != nil || len(stored) == 0 {
		return err
	}
	text, known := strings.CutPrefix(stored[0].Data, roundFormat)
	head, request, _ := strings.Cut(text, "\n")
	var sender roundSender
	if !known || json.Unmarshal([]byte(head), &sender) != nil {
		return errors.New("a round from another replica is in an unknown format")
	}
	m := r.server.Parse([]byte(request))
	route.writer.ids = m.ID.Raw().String()
	ctx = mcpserver.ContextWithPrincipal(ctx, sender.Principal)
	ctx = mcpserver.ContextWithDelivery(ctx, &mcpserver.Delivery{Replica: r.name, Claim: r.Claim})
	job, err := r.calls.Accept(ctx, m, mcpserver.Origin{Revision: sender.Revision, Continues: true}, route)
	if cause, refused := errors.AsType[*jsonrpc.Error](err); refused {
		response, _ := jsonrpc.AppendError(nil, m.ID, cause)
		route.Respond(response, cause.Code)
		return nil
	}
	job.Run()
	return err
}

// roundRoute is the way from a handler to a client whose round landed elsewhere.
type roundRoute struct {
	cancel context.CancelCauseFunc
	mu     sync.Mutex
	writer *Writer
}

func (o *roundRoute) write(message []byte, last bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.writer.Write(message, last)
}

// Send implements [mcpserver.Route], as the next four methods do.
func (o *roundRoute) Send(_ context.Context, message []byte) error {
	o.write(message, false)
	return nil
}

func (o *roundRoute) Respond(response []byte, _ int64) {
	if len(response) > 0 { // Without one, the sender must find the stream unfinished.
		o.write(response, true)
	}
}

func (o *roundRoute) UpdateSession(context.Context, func(*mcpserver.Session)) error {
	return ErrNoSession
}
func (o *roundRoute) Forward(context.Context, jsonrpc.Message) error { return nil }

func (o *roundRoute) OpenQuestion(context.Context) (wire.RequestID, func(), error) {
	return wire.RequestID{}, nil, mcpserver.ErrNoStream
}

// Connected implements [Call], as the next two methods do.
func (o *roundRoute) Connected() bool    { return false }
func (o *roundRoute) Disconnect()        {}
func (o *roundRoute) Cancel(cause error) { o.cancel(cause) }
