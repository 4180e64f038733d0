package tasks

// This file takes what a running handler has to say to its client.

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	maxQuestions   = 128      // of one task
	maxNotices     = 64       // the latest are kept
	maxNoticeBytes = 16 << 10 // of one notification's params
	// flushDelay gathers notifications, so that a handler can report as often as it likes.
	flushDelay = 100 * time.Millisecond
)

// Ask implements [mcpserver.Relay]. It stores the question, and waits for its answer
// to be stored by whichever replica the client gives it to.
func (a *attempt) Ask(ctx context.Context, name, method string, params wire.Raw) (answer wire.Raw, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(a.ctx, func() { cancel(context.Cause(a.ctx)) })()
	key, err := a.pose(ctx, question{Name: name, Method: method, Params: params})
	if err != nil {
		return wire.Raw{}, err
	}
	var refusal error
	err = a.runner.follow(ctx, a.lease.ID, func(t *task) bool {
		q := t.question(key)
		if q == nil || t.Attempt != a.lease.Attempt {
			return false // The handler is about to be cancelled.
		}
		if answer = q.Answer; q.Refusal != nil {
			refusal = &jsonrpc.PeerError{Err: (*jsonrpc.Error)(q.Refusal)}
		}
		return q.settled()
	})
	if err == nil {
		return answer, refusal
	}
	if a.ctx.Err() == nil { // The handler has given up on this question, and carries on.
		_ = a.write(a.ctx, func(t *task) error {
			t.question(key).Attempt = 0
			return nil
		})
	}
	return wire.Raw{}, err
}

// pose stores a question, or takes up the same one from an earlier attempt, and
// returns its key.
func (a *attempt) pose(ctx context.Context, q question) (key string, err error) {
	err = a.write(ctx, func(t *task) error {
		delete(a.asked, key) // This may be a second try.
		i := slices.IndexFunc(t.Questions, func(old question) bool {
			return !a.asked[old.Key] && old.Name == q.Name && old.Method == q.Method && old.Params.Equal(q.Params)
		})
		if i < 0 {
			if i = len(t.Questions); i == maxQuestions {
				return fmt.Errorf("a task may ask at most %d questions", maxQuestions)
			}
			q.Key = fmt.Sprintf("%s.%d", q.Name, i+1)
			t.Questions = append(t.Questions, q)
		}
		if a.asked == nil {
			a.asked = map[string]bool{}
		}
		key, t.Questions[i].Attempt = t.Questions[i].Key, t.Attempt
		a.asked[key] = true
		return nil
	})
	return key, err
}

// Notify implements [mcpserver.Relay]. Progress becomes the task's status message.
// Only a session can be sent notifications about a task, so others' are dropped.
func (a *attempt) Notify(_ context.Context, method string, params wire.Raw) error {
	if size := len(params.String()); size > maxNoticeBytes {
		return fmt.Errorf("%s has %d bytes, and the limit in a task is %d", method, size, maxNoticeBytes)
	}
	o := &a.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	isProgress := method == mcp.NotificationProgress.Name
	if !isProgress && !o.inSession {
		return nil
	}
	if isProgress {
		o.news.message = progressText(params)
	}
	if !isProgress || o.wantsProgress {
		o.news.notices = addNotice(o.news.notices, notice{Method: method, Params: params.Clone()})
	}
	if !o.due {
		o.due = true
		time.AfterFunc(flushDelay, func() {
			if a.ctx.Err() == nil {
				_ = a.write(a.ctx, func(*task) error { return nil }) // It fails only once nobody needs the news.
			}
		})
	}
	return nil
}

func progressText(params wire.Raw) string {
	if message, _ := params.Get("message").Text(); message != "" {
		return message
	}
	if total := params.Get("total"); !total.IsZero() {
		return params.Get("progress").String() + " of " + total.String()
	}
	return params.Get("progress").String() + " done"
}

// outbox holds a handler's notifications until the next write.
type outbox struct {
	inSession, wantsProgress bool

	mu   sync.Mutex
	news news
	due  bool // a write is on its way
}

// news is what a handler has reported since the last write.
type news struct {
	message string
	notices []notice
}

func (o *outbox) take() (n news) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, o.news, o.due = o.news, news{}, false
	return n
}

func (n news) addTo(t *task) {
	if n.message != "" {
		t.Message = n.message
	}
	for _, next := range n.notices {
		t.Notices = addNotice(t.Notices, next)
	}
}

// addNotice numbers a notice and appends it. Progress replaces earlier progress.
func addNotice(notices []notice, n notice) []notice {
	if n.Number = 1; len(notices) > 0 {
		n.Number += notices[len(notices)-1].Number
	}
	if n.Method == mcp.NotificationProgress.Name {
		notices = slices.DeleteFunc(notices, func(old notice) bool { return old.Method == n.Method })
	}
	return append(notices[max(0, len(notices)+1-maxNotices):], n)
}

func isAbsent(r wire.Raw) bool { return r.IsZero() || r.Kind() == wire.KindNull }
