package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var (
	errShutDown  = errors.New("the server has shut down")
	errAbandoned = errors.New("the client did not answer in time")
)

// Park runs fn once, however often the handler runs. It is for work that cannot
// start again, such as a call to another server that asks questions of its own.
//
// Fn runs on its own goroutine with its own Call, whose questions block until
// they are answered and never give [ErrInputRequired]; each is a new question,
// even under a key that was used before. Meanwhile Park returns ErrInputRequired
// to the handler, and when the handler reaches it again with the same key, fn
// carries on. Park returns what fn returns. Notifications that fn sends between
// two stateless requests are dropped.
//
// Fn's context has the values of ctx. It ends when the call is cancelled or
// finishes, when the client does not answer in time ([WithAnswerTimeout]), and on
// [Server.Shutdown]. The work is in this process's memory: a round that reaches
// another replica fails with an error that says so.
func Park[T any](ctx context.Context, call *Call, key string, fn func(context.Context, *Call) (T, error)) (T, error) {
	if call.work != nil || !call.canAsk() {
		return fn(ctx, call)
	}
	var none T
	w, err := call.park(ctx, key, func(ctx context.Context, c *Call) (any, error) {
		value, err := fn(ctx, c)
		return &value, err
	})
	if err != nil {
		return none, err
	}
	value, err := w.await(ctx, call)
	if p, ok := value.(*T); ok {
		return *p, err
	}
	if err == nil {
		err = fmt.Errorf("the key %q was parked with another type than %T", key, none)
	}
	return none, err
}

// work is a parked function.
type work struct {
	id, key string
	cancel  context.CancelCauseFunc
	round   atomic.Pointer[Call]

	done  chan struct{} // closed once value and err are set
	value any
	err   error

	mu      sync.Mutex
	asked   int
	open    []*openQuestion
	changed chan struct{} // closed and replaced when a question is added
	expiry  *time.Timer
}

type openQuestion struct {
	question
	key   string
	reply chan jsonrpc.Reply
}

// park returns the call's work of that key, which it starts the first time.
func (c *Call) park(ctx context.Context, key string, fn func(context.Context, *Call) (any, error)) (*work, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lot := &c.server.parking
	if id, ok := c.state.Parked[key]; ok {
		if w := lot.find(id); w != nil {
			return w, nil
		}
		return nil, invalidParams("invalid requestState: the work that it refers to has ended or is on another replica; start the call again without it")
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	w := &work{id: rand.Text(), key: key, cancel: cancel, done: make(chan struct{}), changed: make(chan struct{})}
	if err := lot.add(w, c.server.maxParked); err != nil {
		cancel(err)
		return nil, err
	}
	put(&c.state.Parked, key, w.id)
	w.round.Store(c)
	inner := &Call{
		dialect: c.dialect, server: c.server, work: w,
		x:            Exchange{ID: c.x.ID, Method: c.x.Method, Params: c.x.Params, SessionID: c.x.SessionID},
		capabilities: c.capabilities, client: c.client, level: c.level,
	}
	go func() {
		defer lot.running.Done()
		defer close(w.done)
		defer catch(&w.err)
		w.value, w.err = fn(ctx, inner)
	}()
	return w, nil
}

// await passes questions out and answers in, until the work ends or needs the client.
func (w *work) await(ctx context.Context, c *Call) (any, error) {
	w.round.Store(c)
	w.setExpiry(nil)
	for {
		w.mu.Lock()
		open, changed := slices.Clone(w.open), w.changed
		w.mu.Unlock()
		waiting := false
		for _, q := range open {
			result, err := c.answer(q.key, q.question)
			if errors.Is(err, ErrInputRequired) {
				waiting = true
				continue
			}
			if w.withdraw(q) {
				q.reply <- jsonrpc.Reply{Result: result.Clone(), Err: err}
			}
			// The work has the answer, so later rounds need not carry it.
			c.mu.Lock()
			delete(c.state.Answers, q.key)
			c.mu.Unlock()
		}
		if waiting {
			return nil, ErrInputRequired
		}
		select {
		case <-w.done:
			return w.value, w.err
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// ask blocks the parked function until a round brings the answer.
func (w *work) ask(ctx context.Context, key string, q question) (wire.Raw, error) {
	w.mu.Lock()
	if w.changed == nil {
		w.mu.Unlock()
		return wire.Raw{}, ErrCallEnded
	}
	w.asked++
	o := &openQuestion{q, fmt.Sprintf("%s.%d.%s", w.key, w.asked, strings.Clone(key)), make(chan jsonrpc.Reply, 1)}
	w.open = append(w.open, o)
	close(w.changed)
	w.changed = make(chan struct{})
	w.mu.Unlock()
	select {
	case r := <-o.reply:
		return r.Result, r.Err
	case <-ctx.Done():
		w.withdraw(o)
		return wire.Raw{}, context.Cause(ctx)
	}
}

// withdraw takes a question off the list, and reports whether it was on it.
func (w *work) withdraw(q *openQuestion) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.open, q)
	if i >= 0 {
		w.open = slices.Delete(w.open, i, i+1)
	}
	return i >= 0
}

func (w *work) setExpiry(t *time.Timer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.expiry != nil {
		w.expiry.Stop()
	}
	w.expiry = t
}

// stop cancels the work and fails its questions, whatever context they wait under.
func (w *work) stop(cause error) {
	w.cancel(cause)
	w.setExpiry(nil)
	w.round.Store(nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, q := range w.open {
		q.reply <- jsonrpc.Reply{Err: cause}
	}
	w.open, w.changed = nil, nil
}

// leaveParked ends a request: its work waits for the next round, or is stopped.
func (c *Call) leaveParked(suspended bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lot := &c.server.parking
	for _, id := range c.state.Parked {
		if !suspended {
			lot.drop(id, ErrCallEnded)
		} else if w := lot.find(id); w != nil {
			w.round.CompareAndSwap(c, nil)
			w.setExpiry(time.AfterFunc(c.server.stateLifetime, func() { lot.drop(id, errAbandoned) }))
		}
	}
}

// parking holds a server's parked work.
type parking struct {
	mu      sync.Mutex
	works   map[string]*work
	running sync.WaitGroup
	closed  chan struct{} // nil until close; closed once nothing runs
}

func (p *parking) add(w *work, limit int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "%v", errShutDown)
	}
	if len(p.works) >= limit {
		return jsonrpc.Errorf(jsonrpc.CodeInternalError, "the server is at its limit of %d parked calls", limit)
	}
	put(&p.works, w.id, w)
	p.running.Add(1)
	return nil
}

func (p *parking) find(id string) *work {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.works[id]
}

func (p *parking) drop(id string, cause error) {
	p.mu.Lock()
	w := p.works[id]
	delete(p.works, id)
	p.mu.Unlock()
	if w != nil {
		w.stop(cause)
	}
}

func (p *parking) close() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed == nil {
		closed := make(chan struct{})
		p.closed = closed
		for _, w := range p.works {
			w.stop(errShutDown)
		}
		p.works = nil
		go func() {
			p.running.Wait()
			close(closed)
		}()
	}
	return p.closed
}
