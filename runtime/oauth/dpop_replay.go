package oauth

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// A proofID is a hash of a proof's key and jti.
type proofID [16]byte

// A proofMemory knows which proofs have been used, in bounded space. To make room
// it narrows the time window of the busiest callers. So it never lets a replay
// through, and one caller's flood does not shut the others out.
type proofMemory struct {
	limit int

	mu      sync.Mutex
	callers map[string]*usedProofs
	size    int   // proofs and callers, counted alike
	sweptAt int64 // in Unix seconds, like the times below
}

type usedProofs struct {
	issuedAt map[proofID]int64
	// forgottenUntil is the time up to which the caller's proofs are no longer known.
	forgottenUntil int64
}

var errProofUnknown = errors.New("there is no room to tell whether the proof was used")

// claim records a proof that is within proofWindow, and reports whether it is new.
func (m *proofMemory) claim(caller string, id proofID, issuedAt, now time.Time) (first bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A sweep visits every proof, so even a full memory gets only one a second.
	if since := now.Unix() - m.sweptAt; since >= 60 || since != 0 && m.size >= m.limit {
		m.sweep(now)
	}
	used := m.callers[caller]
	if used != nil {
		if _, seen := used.issuedAt[id]; seen {
			return false, nil
		}
	}
	if m.size >= m.limit || used != nil && issuedAt.Unix() <= used.forgottenUntil {
		return false, errProofUnknown
	}
	if used == nil {
		used = &usedProofs{issuedAt: map[proofID]int64{}}
		m.callers[caller] = used
		m.size++
	}
	used.issuedAt[id] = issuedAt.Unix()
	m.size++
	return true, nil
}

// sweep forgets the proofs that have left the window. If little room is left even
// then, callers with at least half the average number lose their older half.
func (m *proofMemory) sweep(now time.Time) {
	// The extra seconds cover a request that read the clock before this one did.
	tooOld := now.Add(-proofWindow - 10*time.Second).Unix()
	m.sweptAt = now.Unix()
	for caller, used := range m.callers {
		m.forget(used, tooOld)
		if len(used.issuedAt) == 0 && used.forgottenUntil <= tooOld {
			delete(m.callers, caller)
			m.size--
		}
	}
	if m.size == 0 || m.size < m.limit-m.limit/4 {
		return
	}
	busy := max(1, m.size/len(m.callers)/2)
	for _, used := range m.callers {
		if len(used.issuedAt) >= busy {
			times := slices.Sorted(maps.Values(used.issuedAt))
			used.forgottenUntil = times[(len(times)-1)/2]
			m.forget(used, used.forgottenUntil)
		}
	}
}

func (m *proofMemory) forget(used *usedProofs, until int64) {
	before := len(used.issuedAt)
	maps.DeleteFunc(used.issuedAt, func(_ proofID, at int64) bool { return at <= until })
	if len(used.issuedAt) < before {
		// A map does not shrink by itself.
		used.issuedAt = maps.Collect(maps.All(used.issuedAt))
		m.size -= before - len(used.issuedAt)
	}
}
