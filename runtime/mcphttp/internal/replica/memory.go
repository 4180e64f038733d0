package replica

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ordinarySessionBytes is the part of each session that the budget does not
// count, so that large sessions cannot keep ordinary ones out.
const ordinarySessionBytes = 2 << 10

// MemoryLimits bounds a [Memory].
type MemoryLimits struct {
	// Sessions is how many there may be.
	Sessions int
	// SessionBytes is what they may take together, beyond the ordinary size of each.
	SessionBytes int
	// SentBytes is what the events of all streams may take before those that have
	// been sent are dropped, and UnsentBytes the same for those that have not.
	SentBytes, UnsentBytes int
}

// FullError is a [Memory]'s refusal to hold more. It names the limit.
type FullError string

func (e FullError) Error() string { return "the server has reached its limit of " + string(e) }

// Memory is the [Store] of a server that runs alone. It runs no goroutine: one
// timer is set while there is something to expire.
type Memory struct {
	limits MemoryLimits

	mu           sync.Mutex
	sessions     expiring[*SessionRecord]
	sessionBytes int
	streams      expiring[memoryStream]
	eventBytes   int
	trimAt       int // the eventBytes above which events are dropped
	sweeper      *time.Timer
	sweepAt      time.Time // zero while the timer is not set

	feed        sync.Mutex
	seq         uint64
	subscribers []*func(Notice)
}

// NewMemory returns an empty store.
func NewMemory(limits MemoryLimits) *Memory {
	return &Memory{limits: limits, trimAt: limits.SentBytes, seq: feedStart}
}

// excess returns the bytes of a session that count against the budget.
func excess(record *SessionRecord) int {
	n := len(record.Owner) + len(record.State.ClientInfo.String()) + len(record.State.ClientCapabilities.String())
	for _, uri := range record.State.Subscriptions {
		n += len(uri) + 16 // with the string's header
	}
	return max(0, n-ordinarySessionBytes)
}

func (m *Memory) charge(bytes int) error {
	if m.sessionBytes+bytes > m.limits.SessionBytes {
		return FullError(fmt.Sprintf("%d bytes for large sessions", m.limits.SessionBytes))
	}
	m.sessionBytes += bytes
	return nil
}

// Create implements [Store].
func (m *Memory) Create(_ context.Context, id string, record SessionRecord, ttl time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.sessions.byKey) >= m.limits.Sessions {
		return FullError(fmt.Sprintf("%d sessions", m.limits.Sessions))
	}
	if err := m.charge(excess(&record)); err != nil {
		return err
	}
	m.renew(m.sessions.add(id, &record), ttl)
	return nil
}

// Load implements [Store].
func (m *Memory) Load(_ context.Context, id string, ttl time.Duration) (*SessionRecord, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.sessions.byKey[id]
	if e == nil {
		return nil, ErrNoSession
	}
	m.renew(e, ttl)
	return e.value, nil
}

// Update implements [Store].
func (m *Memory) Update(_ context.Context, id string, update func(*SessionRecord)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.sessions.byKey[id]
	if e == nil {
		return ErrNoSession
	}
	record := *e.value
	update(&record)
	if err := m.charge(excess(&record) - excess(e.value)); err != nil {
		return err
	}
	e.value = &record
	return nil
}

// Delete implements [Store].
func (m *Memory) Delete(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.sessions.byKey[id]
	if e == nil {
		return ErrNoSession
	}
	m.removeSession(e)
	return nil
}

func (m *Memory) removeSession(e *expiringEntry[*SessionRecord]) {
	m.sessionBytes -= excess(e.value)
	m.sessions.remove(e)
}

// Publish implements [Store].
func (m *Memory) Publish(_ context.Context, data string) (uint64, error) {
	m.feed.Lock()
	defer m.feed.Unlock()
	m.seq++
	for _, receive := range m.subscribers {
		(*receive)(Notice{Seq: m.seq, Data: data})
	}
	return m.seq, nil
}

// Subscribe implements [Store].
func (m *Memory) Subscribe(receive func(Notice)) func() {
	m.feed.Lock()
	defer m.feed.Unlock()
	m.subscribers = append(m.subscribers, &receive)
	return func() {
		m.feed.Lock()
		defer m.feed.Unlock()
		m.subscribers = slices.DeleteFunc(m.subscribers, func(f *func(Notice)) bool { return f == &receive })
	}
}

func (m *Memory) renew(e interface{ expireAt(time.Time) }, ttl time.Duration) {
	at := time.Now().Add(ttl)
	e.expireAt(at)
	m.sweepBy(at)
}

func (m *Memory) sweepBy(at time.Time) {
	switch {
	case m.sweeper == nil:
		m.sweeper = time.AfterFunc(time.Until(at), m.sweep)
	case m.sweepAt.IsZero() || at.Before(m.sweepAt):
		m.sweeper.Reset(time.Until(at))
	default:
		return
	}
	m.sweepAt = at
}

func (m *Memory) sweep() {
	expired := m.removeExpired(time.Now())
	m.feed.Lock()
	defer m.feed.Unlock()
	for _, id := range expired {
		if len(m.subscribers) > 0 {
			(*m.subscribers[0])(Notice{Expired: id})
		}
	}
}

// removeExpired returns the ids of the watched sessions among what it removes.
func (m *Memory) removeExpired(now time.Time) (watched []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweepAt = time.Time{}
	for e := m.sessions.oldest(); e != nil; e = m.sessions.oldest() {
		if e.expiry.After(now) {
			m.sweepBy(e.expiry)
			break
		}
		if m.removeSession(e); e.value.Watched {
			watched = append(watched, e.key)
		}
	}
	for e := m.streams.oldest(); e != nil; e = m.streams.oldest() {
		if e.expiry.After(now) {
			m.sweepBy(e.expiry)
			break
		}
		m.dropEvent(e)
	}
	return watched
}

// clear drops everything, so that the timer does not keep it alive, and returns
// the ids of the watched sessions.
func (m *Memory) clear() (watched []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sweeper != nil {
		m.sweeper.Stop()
	}
	for id, e := range m.sessions.byKey {
		if e.value.Watched {
			watched = append(watched, id)
		}
	}
	m.sessions, m.streams = expiring[*SessionRecord]{}, expiring[memoryStream]{}
	m.sessionBytes, m.eventBytes, m.sweepAt = 0, 0, time.Time{}
	return watched
}
