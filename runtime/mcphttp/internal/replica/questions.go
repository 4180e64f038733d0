package replica

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// MaxIDBytes bounds a request's id in a session, since each stored event repeats it.
const MaxIDBytes = 1 << 10

// questionKey names a stream that has one event while a question is open, and
// two once it is answered. No event id can name it.
func questionKey(session, question string) string { return streamKey(session, "?"+question) }

// OpenQuestion returns the id for a request to the client, and lets the other
// replicas know of it until done is called. They pass on no other answers,
// since every replica has to read what is passed on.
func (r *Replica) OpenQuestion(ctx context.Context, session string) (id wire.RequestID, done func(), err error) {
	question := r.newID()
	if !r.Shared() {
		return wire.StringID(question), nil, nil
	}
	mark := func(ctx context.Context) error {
		return r.store.Append(ctx, questionKey(session, question), r.config.ReplayWindow, Event{Seq: 1})
	}
	if err := mark(ctx); err != nil {
		return wire.RequestID{}, nil, r.clientError(err)
	}
	open, done := context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-time.After(r.config.KeepAlive):
				_ = mark(open)
			case <-open.Done():
				return
			}
		}
	}()
	return wire.StringID(question), done, nil
}

// Forward passes a client's answer or cancellation to the other replicas.
func (r *Replica) Forward(ctx context.Context, session string, m jsonrpc.Message) error {
	if !r.Shared() || session == "" {
		return nil
	}
	if m.Kind != jsonrpc.Notification {
		return r.forwardAnswer(ctx, session, m)
	}
	id := m.Params.Get("requestId").String()
	if len(id) > MaxIDBytes {
		return nil
	}
	// Clients often hang up on a cancellation as soon as it is sent.
	_, err := r.publish(context.WithoutCancel(ctx), notice{Kind: noticeCancelled, Session: session, Data: id})
	return err
}

func (r *Replica) forwardAnswer(ctx context.Context, session string, m jsonrpc.Message) error {
	question, _ := m.ID.Raw().Text()
	if !wellFormedID(question) || r.owns(question) {
		return nil
	}
	key := questionKey(session, question)
	marks, err := r.store.Events(ctx, key, 1)
	if err != nil || len(marks) != 1 {
		return r.clientError(err)
	}
	var answer []byte
	if m.Error != nil {
		answer, err = jsonrpc.AppendError(nil, m.ID, m.Error)
	} else {
		answer, err = jsonrpc.AppendResult(nil, m.ID, m.Result)
	}
	if err != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	}
	if _, err := r.publish(ctx, notice{Kind: noticeAnswer, Session: session, Data: string(answer)}); err != nil {
		return err
	}
	_ = r.store.Append(ctx, key, r.config.ReplayWindow, Event{Seq: 2})
	return nil
}

// Claim reports whether this is the first claim of id, on any replica, within ttl.
// A stream keeps only the first event of each number, so that one's writer has won.
func (r *Replica) Claim(ctx context.Context, id string, ttl time.Duration) (first bool, err error) {
	key, mine := streamKey("", "!"+id), Event{Seq: 1, Data: rand.Text()}
	if err := r.store.Append(ctx, key, ttl, mine); err != nil {
		return false, r.clientError(err)
	}
	claims, err := r.store.Events(ctx, key, 1)
	return len(claims) > 0 && claims[0] == mine, r.clientError(err)
}
