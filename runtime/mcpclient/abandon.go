package mcpclient

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// How long the client tries to tell a server of an abandoned call.
const (
	abandonTimeout        = 10 * time.Second
	abandonTimeoutAtClose = 2 * time.Second
)

// waitingCall is a call for whose next round a server's handler waits, where the
// server has offered to be told if none will come.
type waitingCall struct {
	client *Client
	values context.Context // the call's, but never ending
	offer  wire.Raw
	told   sync.Once
}

// noteOffer takes up the offer in an input-required result, if it has one.
func (k *call) noteOffer(result wire.Raw) {
	k.waiting.forget()
	k.waiting = nil
	offer := result.Get("_meta").Get(abandon.Method)
	if offer.Kind() != wire.KindString {
		return
	}
	c := k.client
	k.waiting = &waitingCall{client: c, values: context.WithoutCancel(k.ctx), offer: offer.Clone()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[k.waiting] = true
}

func (w *waitingCall) forget() {
	if w != nil {
		w.client.mu.Lock()
		defer w.client.mu.Unlock()
		delete(w.client.waiting, w)
	}
}

// request returns the call that tells the server. It is safe to repeat.
func (w *waitingCall) request(ctx context.Context) *call {
	params := func(a *attempt) (wire.Raw, error) { return a.addMetaToRaw(wire.Raw{}.With("requestState", w.offer)) }
	return w.client.newCall(ctx, abandon.Method, params, []CallOption{WithRetryOnLoss()})
}

// abandon tells the server, without making the caller wait. If the client closes
// first, that is left to [link.abandonAll].
func (w *waitingCall) abandon() {
	if w == nil {
		return
	}
	c := w.client
	tell := func() {
		ctx, cancel := context.WithTimeout(w.values, abandonTimeout)
		defer cancel()
		defer context.AfterFunc(c.ctx, cancel)()
		if _, _, err := w.request(ctx).do(); err == nil {
			w.forget()
		} else if !c.isClosed() {
			c.logger.Debug("mcpclient: the server was not told of an abandoned call", "error", err)
			w.forget()
		}
	}
	w.told.Do(func() { c.spawn(tell) })
}

func (c *Client) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

// abandonAll is the last use of a closed client's connection. It awaits no response,
// and a failure leaves the handlers to the server's own timeout.
func (l *link) abandonAll() {
	c, rev := l.client, l.revision()
	c.mu.Lock()
	waiting, closed := maps.Clone(c.waiting), c.closed
	c.mu.Unlock()
	if !closed || !stateless(rev) {
		return
	}
	var sending sync.WaitGroup
	for w := range waiting {
		sending.Go(func() {
			ctx, cancel := context.WithTimeout(w.values, abandonTimeoutAtClose)
			defer cancel()
			k := w.request(ctx)
			if a := (&attempt{call: k, link: l, dialect: c.dialect(rev, k.cfg)}); a.compose() == nil {
				a.message.attempt = nil
				_ = l.send(ctx, &a.message)
			}
		})
	}
	sending.Wait()
}
