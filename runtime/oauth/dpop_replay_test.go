package oauth

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// One caller floods the memory with proofs of any time that the window allows.
func TestProofMemoryIsBoundedAdmitsNoReplayAndStaysFair(t *testing.T) {
	type proof struct {
		caller string
		id     proofID
		at     time.Time
	}
	const limit = 200
	m := proofMemory{limit: limit, callers: map[string]*usedProofs{}}
	random, now := rand.New(rand.NewPCG(1, 2)), time.Unix(1e9, 0)
	var admitted []proof
	var serial uint64
	offer := func(caller string, at time.Time) bool {
		p := proof{caller: caller, at: at}
		serial++
		binary.BigEndian.PutUint64(p.id[:], serial)
		first, _ := m.claim(p.caller, p.id, p.at, now)
		if first {
			admitted = append(admitted, p)
		}
		return first
	}
	for range 1000 {
		now = now.Add(time.Second)
		require.True(t, offer("quiet", now))
		for range 50 {
			offer("flood", now.Add(time.Duration(random.IntN(601)-300)*time.Second))
			if p := admitted[len(admitted)-1-random.IntN(min(len(admitted), 500))]; now.Sub(p.at) <= proofWindow {
				first, _ := m.claim(p.caller, p.id, p.at, now)
				require.False(t, first)
			}
		}
		held := 0
		for _, used := range m.callers {
			held += len(used.issuedAt)
		}
		require.LessOrEqual(t, held, limit)
	}
	now = now.Add(time.Hour)
	require.True(t, offer("quiet", now))
	require.Len(t, m.callers, 1)
	require.Equal(t, 2, m.size)
}
