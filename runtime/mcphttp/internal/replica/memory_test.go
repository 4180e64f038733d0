package replica

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// eventsStore has room for 8 sent events of 1 KiB, and for 32 unsent ones.
type eventsStore struct {
	*Memory
	t *testing.T
}

func newEventsStore(t *testing.T, sessions ...string) eventsStore {
	m := NewMemory(MemoryLimits{Sessions: 10, SentBytes: 8 << 10, UnsentBytes: 32 << 10})
	t.Cleanup(func() { m.clear() })
	for _, id := range sessions {
		require.NoError(t, m.Create(t.Context(), id, SessionRecord{}, time.Hour))
	}
	return eventsStore{m, t}
}

func (s eventsStore) add(stream string, seq uint64) {
	require.NoError(s.t, s.Append(s.t.Context(), stream, time.Minute, Event{seq, strings.Repeat("x", 1<<10-eventOverhead)}))
}

func (s eventsStore) numbers(stream string) (seqs []uint64) {
	events, err := s.Events(s.t.Context(), stream, 0)
	require.NoError(s.t, err)
	for _, e := range events {
		seqs = append(seqs, e.Seq)
	}
	return seqs
}

func TestEventsExpireUnlessRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newEventsStore(t)
		s.add("a:old", 1)
		s.add("a:old", 1)
		s.add("a:new", 1)
		time.Sleep(40 * time.Second)
		require.NoError(t, s.Append(t.Context(), "a:old", time.Minute))
		time.Sleep(40 * time.Second)
		assert.Equal(t, []uint64{1}, s.numbers("a:old"))
		assert.Empty(t, s.numbers("a:new"))
		time.Sleep(40 * time.Second)
		assert.Empty(t, s.numbers("a:old"))
		assert.Zero(t, s.eventBytes)
	})
}

func TestSentEventsMakeRoomAndUnsentOnesStay(t *testing.T) {
	s := newEventsStore(t, "a", "b")
	s.add("a:1", 1)
	s.add("a:1", 2)
	s.add("a:1", 3)
	s.release("a:1", 2)
	s.add("ended:1", 1)
	for seq := range uint64(100) {
		s.add("b:1", seq+1)
		s.release("b:1", seq+1)
		require.LessOrEqual(t, s.eventBytes, 8<<10)
	}
	assert.Equal(t, []uint64{2, 3}, s.numbers("a:1"))
	assert.Empty(t, s.numbers("ended:1"))
}

func TestTheSessionWithTheMostUnsentEventsLosesThem(t *testing.T) {
	s := newEventsStore(t, "a", "b")
	s.add("a:1", 1)
	for seq := range uint64(100) {
		s.add("b:1", seq+1)
		require.LessOrEqual(t, s.eventBytes, 34<<10)
	}
	assert.Equal(t, []uint64{1}, s.numbers("a:1"))
	assert.Contains(t, s.numbers("b:1"), uint64(100))
}

func TestLargeSessionsShareABudgetThatOrdinaryOnesDoNotNeed(t *testing.T) {
	m, ctx := NewMemory(MemoryLimits{Sessions: 10, SessionBytes: 10 << 10}), t.Context()
	defer m.clear()
	large := SessionRecord{State: mcpserver.Session{Subscriptions: []string{strings.Repeat("x", 10<<10)}}}
	grow := func(record *SessionRecord) { *record = large }
	require.NoError(t, m.Create(ctx, "a", large, time.Hour))
	require.ErrorContains(t, m.Create(ctx, "b", large, time.Hour), "limit of 10240 bytes")
	require.NoError(t, m.Create(ctx, "b", SessionRecord{Owner: "ann"}, time.Hour))
	require.ErrorContains(t, m.Update(ctx, "b", grow), "limit of 10240 bytes")
	require.NoError(t, m.Delete(ctx, "a"))
	require.NoError(t, m.Update(ctx, "b", grow))
}
