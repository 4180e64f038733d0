package mcphttp

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// replayBytes bounds the events of all streams together.
	replayBytes = 64 << 20
	// eventOverhead stands for the bookkeeping around an event's text.
	eventOverhead = 256
)

// sessionLimitError is the memory store's refusal of one more session.
type sessionLimitError int

func (e sessionLimitError) Error() string {
	return fmt.Sprintf("the server has reached its limit of %d sessions", int(e))
}

// memoryStore is the Store of a server without replicas. It runs no goroutine:
// one timer is set while there is something to expire.
type memoryStore struct {
	maxSessions int

	mu       sync.Mutex
	sessions expiring[*SessionRecord]
	streams  expiring[[]Event]
	bytes    int
	sweeper  *time.Timer
	sweepAt  time.Time // zero while the timer is not set

	feed        sync.Mutex
	seq         uint64
	subscribers []*func(Notice)
}

func (m *memoryStore) Create(_ context.Context, id string, record SessionRecord, ttl time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.sessions.byKey) >= m.maxSessions {
		return sessionLimitError(m.maxSessions)
	}
	m.renew(m.sessions.add(id, &record), ttl)
	return nil
}

func (m *memoryStore) Load(_ context.Context, id string, ttl time.Duration) (*SessionRecord, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.sessions.byKey[id]
	if e == nil {
		return nil, ErrNoSession
	}
	m.renew(e, ttl)
	return e.value, nil
}

func (m *memoryStore) Update(_ context.Context, id string, update func(*SessionRecord)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.sessions.byKey[id]
	if e == nil {
		return ErrNoSession
	}
	record := *e.value
	update(&record)
	e.value = &record
	return nil
}

func (m *memoryStore) Delete(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.sessions.byKey[id]; e != nil {
		m.sessions.remove(e)
	}
	return nil
}

func (m *memoryStore) Append(_ context.Context, stream string, ttl time.Duration, events ...Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.streams.byKey[stream]
	if e == nil {
		if len(events) == 0 {
			return nil
		}
		e = m.streams.add(stream, nil)
	}
	m.renew(e, ttl)
	for _, event := range events {
		if n := len(e.value); n == 0 || event.Seq > e.value[n-1].Seq {
			e.value = append(e.value, event)
			m.bytes += len(event.Data) + eventOverhead
		}
	}
	for m.bytes > replayBytes {
		oldest := m.streams.oldest()
		if oldest == e && len(e.value) == 1 {
			break
		}
		m.dropEvent(oldest)
	}
	return nil
}

func (m *memoryStore) dropEvent(e *expiringEntry[[]Event]) {
	m.bytes -= len(e.value[0].Data) + eventOverhead
	e.value[0] = Event{}
	if e.value = e.value[1:]; len(e.value) == 0 {
		m.streams.remove(e)
	}
}

func (m *memoryStore) Events(_ context.Context, stream string, from uint64) ([]Event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.streams.byKey[stream]
	if e == nil {
		return nil, nil
	}
	i, _ := slices.BinarySearchFunc(e.value, from, func(e Event, seq uint64) int { return cmp.Compare(e.Seq, seq) })
	return slices.Clone(e.value[i:min(i+256, len(e.value))]), nil
}

func (m *memoryStore) Publish(_ context.Context, data string) (uint64, error) {
	m.feed.Lock()
	defer m.feed.Unlock()
	m.seq++
	for _, receive := range m.subscribers {
		(*receive)(Notice{Seq: m.seq, Data: data})
	}
	return m.seq, nil
}

func (m *memoryStore) Subscribe(receive func(Notice)) func() {
	m.feed.Lock()
	defer m.feed.Unlock()
	m.subscribers = append(m.subscribers, &receive)
	return func() {
		m.feed.Lock()
		defer m.feed.Unlock()
		m.subscribers = slices.DeleteFunc(m.subscribers, func(f *func(Notice)) bool { return f == &receive })
	}
}

func (m *memoryStore) renew(e interface{ expireAt(time.Time) }, ttl time.Duration) {
	at := time.Now().Add(ttl)
	e.expireAt(at)
	m.sweepBy(at)
}

func (m *memoryStore) sweepBy(at time.Time) {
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

func (m *memoryStore) sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sweepAt = time.Time{}
	now := time.Now()
	for e := m.sessions.oldest(); e != nil; e = m.sessions.oldest() {
		if e.expiry.After(now) {
			m.sweepBy(e.expiry)
			break
		}
		m.sessions.remove(e)
	}
	for e := m.streams.oldest(); e != nil; e = m.streams.oldest() {
		if e.expiry.After(now) {
			m.sweepBy(e.expiry)
			break
		}
		m.dropEvent(e)
	}
}

// clear drops everything, so that the timer does not keep it alive.
func (m *memoryStore) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sweeper != nil {
		m.sweeper.Stop()
	}
	m.sessions, m.streams = expiring[*SessionRecord]{}, expiring[[]Event]{}
	m.bytes, m.sweepAt = 0, time.Time{}
}

// expiring is a map that knows which entry was renewed longest ago. A handler
// gives all entries of one map the same lifetime, so that one expires first.
type expiring[V any] struct {
	byKey map[string]*expiringEntry[V]
	order list.List
}

type expiringEntry[V any] struct {
	key    string
	value  V
	expiry time.Time
	order  *list.List
	place  *list.Element
}

func (x *expiring[V]) add(key string, value V) *expiringEntry[V] {
	if x.byKey == nil {
		x.byKey = map[string]*expiringEntry[V]{}
	}
	e := &expiringEntry[V]{key: key, value: value, order: &x.order}
	e.place = x.order.PushBack(e)
	x.byKey[key] = e
	return e
}

func (x *expiring[V]) remove(e *expiringEntry[V]) {
	x.order.Remove(e.place)
	if delete(x.byKey, e.key); len(x.byKey) == 0 {
		x.byKey = nil // a map never gives its buckets back
	}
}

func (x *expiring[V]) oldest() *expiringEntry[V] {
	if front := x.order.Front(); front != nil {
		return front.Value.(*expiringEntry[V])
	}
	return nil
}

func (e *expiringEntry[V]) expireAt(at time.Time) {
	e.expiry = at
	e.order.MoveToBack(e.place)
}
