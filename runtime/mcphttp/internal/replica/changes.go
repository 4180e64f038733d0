package replica

import (
	"context"
	"slices"
	"sort"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// maxChanges bounds both the changes that a replica remembers for its
// listeners and those that wait for the store.
const maxChanges = 4096

// feedStart is the place of a session that opened before its replica had read
// any notice. It stands for the origin of the log, and is not zero so that it can
// be in an event id.
const feedStart = 1

// changeLog has the recent changes of all replicas, under their numbers in the
// feed. Every listener reads the same log, so a change costs an idle session
// nothing, and a stream can resume on any replica. Replica.mu guards it.
type changeLog struct {
	entries []loggedChange // never modified, so a reader may keep a slice
	floor   uint64         // changes up to this number may be missing
	head    uint64         // the last notice of any kind
	origin  uint64         // the place just before the first notice that this replica read
}

type loggedChange struct {
	seq uint64
	mcpserver.Change
}

func (c *changeLog) see(seq uint64) {
	if c.head == 0 {
		c.floor, c.origin = seq-1, seq-1
	}
	c.head = seq
}

func (c *changeLog) add(seq uint64, change mcpserver.Change) {
	if len(c.entries) == maxChanges {
		c.floor, c.entries = c.entries[0].seq, c.entries[1:]
	}
	c.entries = append(c.entries, loggedChange{seq, change})
}

func (c *changeLog) forget(seq uint64) { c.floor, c.entries = seq, nil }

// after returns the changes that follow cursor, whether some are missing, and the new cursor.
func (c *changeLog) after(cursor uint64) (changes []loggedChange, missing bool, next uint64) {
	if cursor == feedStart {
		cursor = c.origin
	}
	i := sort.Search(len(c.entries), func(i int) bool { return c.entries[i].seq > cursor })
	return c.entries[i:], cursor < c.floor, max(cursor, c.head)
}

// everyChange stands in for changes that are no longer known. A change only
// says "look again", so too many are harmless where too few are not.
func everyChange(state *mcpserver.Session, seq uint64) []loggedChange {
	var wanted []loggedChange
	for _, change := range state.EveryChange() {
		wanted = append(wanted, loggedChange{Change: change})
	}
	if len(wanted) > 0 {
		wanted[len(wanted)-1].seq = seq // only a client that has them all may resume after them
	}
	return wanted
}

// latestWanted returns the last of each change that the session wants, in order.
func latestWanted(state *mcpserver.Session, changes []loggedChange) (wanted []loggedChange) {
	seen := map[mcpserver.Change]bool{}
	for _, change := range slices.Backward(changes) {
		if state.Wants(change.Change) && !seen[change.Change] {
			seen[change.Change], wanted = true, append(wanted, change)
		}
	}
	slices.Reverse(wanted)
	return wanted
}

// announce publishes a change of the local server, without waiting for a network.
func (r *Replica) announce(change mcpserver.Change) {
	n := notice{Kind: noticeChange, Change: change}
	if r.memory != nil {
		_, _ = r.publish(context.Background(), n)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unsent) == maxChanges {
		r.unsent, n = nil, notice{Kind: noticeOverflow}
	}
	r.unsent = append(r.unsent, n)
	if !r.sending {
		r.sending = true
		r.spawnLocked(r.publishChanges)
	}
}

// publishChanges empties r.unsent in order, waiting out a failure of the store.
func (r *Replica) publishChanges() {
	for {
		r.mu.Lock()
		if len(r.unsent) == 0 {
			r.unsent, r.sending = nil, false
			r.mu.Unlock()
			return
		}
		n := r.unsent[0]
		r.unsent = r.unsent[1:]
		r.mu.Unlock()

		for {
			_, err := r.publish(context.Background(), n)
			if err == nil {
				break
			}
			if !pause(r.calls.Draining()) {
				r.log.Warn("changes were not published before shutdown", "error", err)
				return // r.sending stays set, so no other attempt delays it
			}
		}
	}
}
