package mcphttp

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/pending"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// await registers a question to the client. Each session has its own table, so
// no client can answer for another.
func (h *Handler) await(a *activity, id wire.RequestID) (<-chan jsonrpc.Reply, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a.questions == nil {
		a.questions = new(pending.Table)
	}
	return a.questions.Add(id)
}

func (h *Handler) forget(a *activity, id wire.RequestID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a.questions != nil {
		a.questions.Remove(id)
	}
}

// questionKey names a stream that has one event while a question is open, and
// two once it is answered. No event id can name it.
func questionKey(session, question string) string { return streamKey(session, "?"+question) }

// markAsked lets the other replicas know that a question is open, until stop is
// called. They pass on no other answers, since all replicas would have to read them.
func (h *Handler) markAsked(ctx context.Context, session string, id wire.RequestID) (stop func(), err error) {
	if h.memory != nil {
		return func() {}, nil
	}
	question, _ := id.Raw().Text()
	key := questionKey(session, question)
	if err := h.store.Append(ctx, key, h.config.replay, Event{Seq: 1}); err != nil {
		return nil, h.storeRefusal(err).cause
	}
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-time.After(h.config.keepAlive):
				_ = h.store.Append(ctx, key, h.config.replay, Event{Seq: 1})
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop, nil
}

// routeAnswer takes a client's response to whichever replica asked.
func (h *Handler) routeAnswer(ctx context.Context, session string, m *jsonrpc.Message) error {
	if h.deliverAnswer(session, m) {
		return nil
	}
	question, _ := m.ID.Raw().Text()
	key := questionKey(session, question)
	var marks []Event
	var err error
	if wellFormedID(question) && !strings.HasPrefix(question, h.replica) {
		if marks, err = h.store.Events(ctx, key, 1); err != nil {
			return h.storeRefusal(err)
		}
	}
	if len(marks) != 1 {
		h.log.Debug("skipped a response that answers no question", "id", m.ID.String())
		return nil
	}
	var answer []byte
	if m.Error != nil {
		answer, err = jsonrpc.AppendError(nil, m.ID, m.Error)
	} else {
		answer, err = jsonrpc.AppendResult(nil, m.ID, m.Result)
	}
	if err != nil {
		return refusalf(http.StatusBadRequest, "%v", err)
	}
	if err := h.forward(ctx, notice{Kind: noticeAnswer, Session: session, Data: string(answer)}); err != nil {
		return err
	}
	_ = h.store.Append(ctx, key, h.config.replay, Event{Seq: 2})
	return nil
}

func (h *Handler) deliverAnswer(session string, m *jsonrpc.Message) bool {
	questions := h.questionsOf(session)
	return questions != nil && !questions.Deliver(*m).IsZero()
}

func (h *Handler) questionsOf(session string) *pending.Table {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a := h.active[session]; a != nil {
		return a.questions
	}
	return nil
}
