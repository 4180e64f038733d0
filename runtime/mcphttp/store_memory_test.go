package mcphttp

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMemoryStoreBoundsAndExpiresEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ctx := &memoryStore{}, t.Context()
		numbers := func(stream string) (seqs []uint64) {
			events, err := m.Events(ctx, stream, 0)
			require.NoError(t, err)
			for _, e := range events {
				seqs = append(seqs, e.Seq)
			}
			return seqs
		}
		third := strings.Repeat("x", replayBytes/3-eventOverhead)
		require.NoError(t, m.Append(ctx, "old", time.Minute, Event{1, third}, Event{2, third}, Event{2, third}))
		require.NoError(t, m.Append(ctx, "new", time.Minute, Event{1, third}, Event{2, third}))
		assert.Equal(t, []uint64{2}, numbers("old"))
		assert.Equal(t, []uint64{1, 2}, numbers("new"))

		time.Sleep(40 * time.Second)
		require.NoError(t, m.Append(ctx, "old", time.Minute))
		time.Sleep(40 * time.Second)
		assert.Equal(t, []uint64{2}, numbers("old"))
		assert.Empty(t, numbers("new"))
		time.Sleep(40 * time.Second)
		assert.Empty(t, numbers("old"))
		assert.Zero(t, m.bytes)
	})
}
