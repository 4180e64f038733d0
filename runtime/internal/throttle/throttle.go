// Package throttle bounds what a peer can make a program log.
package throttle

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/mcpgen/mcpgen/internal/phrase"
)

const (
	// Of each kind of line, a burst is logged at once, and then one in each interval.
	burst    = 10
	interval = 6 * time.Second
	// maxKinds bounds the memory. Further kinds count as one.
	maxKinds = 256
	// maxText is the length at which an attribute is clipped.
	maxText = 1024
)

// Logger returns a logger that passes lines on to next at a bounded rate, with
// their texts clipped. Lines are of one kind if they have the same message,
// "status" and "code", so that a flood of one kind hides no other.
//
// A line over the rate drops to the debug level. The last one before that has
// "throttled", and the next one to pass has their number as "suppressed".
func Logger(next *slog.Logger) *slog.Logger {
	return slog.New(handler{next.Handler(), &budgets{kinds: map[kind]*budget{}}})
}

type kind struct {
	message      string
	status, code int64
}

type budget struct {
	paidUntil  time.Time // when a whole burst is allowed again
	suppressed int
}

type budgets struct {
	mu    sync.Mutex
	kinds map[kind]*budget
}

// spend reports whether a line may pass, and returns what that line has to add.
func (b *budgets) spend(k kind) (notes []slog.Attr, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.kinds[k] == nil && len(b.kinds) >= maxKinds {
		k = kind{}
	}
	if b.kinds[k] == nil {
		b.kinds[k] = new(budget)
	}
	own, now := b.kinds[k], time.Now()
	debt := max(own.paidUntil.Sub(now), 0) + interval
	if debt > burst*interval {
		own.suppressed++
		return nil, false
	}
	if own.suppressed > 0 {
		notes = append(notes, slog.Int("suppressed", own.suppressed))
	}
	if debt+interval > burst*interval {
		notes = append(notes, slog.Bool("throttled", true))
	}
	*own = budget{paidUntil: now.Add(debt)}
	return notes, true
}

type handler struct {
	slog.Handler
	budgets *budgets
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.budgets}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.budgets}
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	k, out := kind{message: r.Message}, slog.NewRecord(r.Time, r.Level, r.Message, r.PC)
	for a := range r.Attrs {
		switch isNumber := a.Value.Kind() == slog.KindInt64; {
		case isNumber && a.Key == "status":
			k.status = a.Value.Int64()
		case isNumber && a.Key == "code":
			k.code = a.Value.Int64()
		}
		out.AddAttrs(clipped(a))
	}
	if r.Level > slog.LevelDebug {
		notes, ok := h.budgets.spend(k)
		if out.AddAttrs(notes...); !ok {
			out.Level = slog.LevelDebug
		}
	}
	if !h.Enabled(ctx, out.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, out)
}

// clipped spares a stack, which is the program's own text.
func clipped(a slog.Attr) slog.Attr {
	if text := a.Value.String(); len(text) > maxText && a.Key != "stack" {
		return slog.String(a.Key, phrase.Clip(text, maxText))
	}
	return a
}
