package replica

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// eventOverhead stands for the bookkeeping around an event's text.
const eventOverhead = 256

type memoryStream struct {
	events   []Event
	released uint64 // the events before this one have been sent
}

// Append implements [Store].
func (m *Memory) Append(_ context.Context, stream string, ttl time.Duration, events ...Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.streams.byKey[stream]
	if e == nil {
		if len(events) == 0 {
			return nil
		}
		e = m.streams.add(stream, memoryStream{})
	}
	m.renew(e, ttl)
	for _, event := range events {
		if n := len(e.value.events); n == 0 || event.Seq > e.value.events[n-1].Seq {
			e.value.events = append(e.value.events, event)
			m.eventBytes += len(event.Data) + eventOverhead
		}
	}
	if m.eventBytes > m.trimAt {
		m.trim(e)
	}
	return nil
}

// Events implements [Store].
func (m *Memory) Events(_ context.Context, stream string, from uint64) ([]Event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.streams.byKey[stream]
	if e == nil {
		return nil, nil
	}
	events := e.value.events
	i, _ := slices.BinarySearchFunc(events, from, func(e Event, seq uint64) int { return cmp.Compare(e.Seq, seq) })
	return slices.Clone(events[i:min(i+256, len(events))]), nil
}

// release says that a stream's events before seq have been sent. They stay while
// there is room, since a client may not have received all that was sent.
func (m *Memory) release(stream string, seq uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.streams.byKey[stream]; e != nil {
		e.value.released = max(e.value.released, seq)
	}
}

// dropEvent drops a stream's oldest event, and the stream with its last.
func (m *Memory) dropEvent(e *expiringEntry[memoryStream]) {
	s := &e.value
	m.eventBytes -= len(s.events[0].Data) + eventOverhead
	m.trimAt = max(m.limits.SentBytes, min(m.trimAt, m.eventBytes+m.limits.SentBytes/4))
	s.events[0] = Event{}
	if s.events = s.events[1:]; len(s.events) == 0 {
		m.streams.remove(e)
	}
}

// trim drops events that have been sent, oldest first. Only if those that have
// not are over their own limit does it drop any of them, and then from the
// sessions that have the most. The newest event, in current, always stays. Trim
// frees more than it must, so that its walk over all streams is rare.
func (m *Memory) trim(current *expiringEntry[memoryStream]) {
	streams, bytes := map[string][]*expiringEntry[memoryStream]{}, map[string]int{}
	for _, e := range m.streams.all() {
		session, _, _ := strings.Cut(e.key, ":")
		ended := m.sessions.byKey[session] == nil && e != current
		for m.eventBytes > m.limits.SentBytes*3/4 && len(e.value.events) > 0 && (ended || e.value.events[0].Seq < e.value.released) {
			m.dropEvent(e)
		}
		streams[session] = append(streams[session], e)
		for _, event := range e.value.events {
			bytes[session] += len(event.Data) + eventOverhead
		}
	}
	if m.eventBytes > m.limits.UnsentBytes {
		for _, session := range slices.SortedFunc(maps.Keys(bytes), func(a, b string) int { return bytes[b] - bytes[a] }) {
			for _, e := range streams[session] {
				for m.eventBytes > m.limits.UnsentBytes*3/4 && len(e.value.events) > 0 && (e != current || len(e.value.events) > 1) {
					m.dropEvent(e)
				}
			}
		}
	}
	m.trimAt = max(m.limits.SentBytes, m.eventBytes+m.limits.SentBytes/4)
}
