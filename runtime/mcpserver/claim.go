package mcpserver

import (
	"context"
	"sync"
	"time"
)

// stateID tells sealed states apart. It is their random salt.
type stateID [saltBytes]byte

// clockSkew is how long a store remembers a used state after its expiry, since
// another replica's clock may be behind.
const clockSkew = time.Minute

// claim fails unless this is the first use of a state, which expires at a time in
// Unix milliseconds.
func (s *Server) claim(ctx context.Context, id stateID, expires int64) (err error) {
	var first bool
	if shared := deliveryFrom(ctx).Claim; shared == nil {
		first = s.usedStates.add(id, expires, maxUsedStates)
	} else if first, err = shared(ctx, stateEncoding.EncodeToString(id[:]), time.Until(time.UnixMilli(expires))+clockSkew); err != nil {
		return &fault{what: "the round could not be recorded, and has not run", cause: err}
	}
	if !first {
		return invalidParams("invalid requestState: the round was already delivered, and the call may have done some or all of its work")
	}
	return nil
}

// maxUsedStates is the size of one generation of usedStates.
const maxUsedStates = 1 << 19

// usedStates is the record of the sealed states that were used, in bounded memory.
// It drops the older of two generations when that has expired or the newer is
// full. A state that might have been in a dropped one counts as used.
type usedStates struct {
	mu           sync.Mutex
	newer, older generation
	dropped      int64 // the latest expiry of a state that was dropped
}

type generation struct {
	ids     map[stateID]bool
	expires int64 // the latest of its states' expiries
}

// add reports whether the state is certainly new.
func (u *usedStates) add(id stateID, expires int64, generationSize int) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if expires <= u.dropped || u.newer.ids[id] || u.older.ids[id] {
		return false
	}
	if len(u.newer.ids) >= generationSize || u.older.expires < time.Now().UnixMilli() {
		u.dropped = max(u.dropped, u.older.expires)
		u.older, u.newer = u.newer, generation{}
	}
	put(&u.newer.ids, id, true)
	u.newer.expires = max(u.newer.expires, expires)
	return true
}
