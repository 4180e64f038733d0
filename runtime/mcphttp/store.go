package mcphttp

import (
	"context"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
)

// ErrNoSession is a [Store]'s answer for a session that it certainly does not have.
var ErrNoSession = replica.ErrNoSession

// Store holds what the replicas of a server share: sessions, the recent events
// of response streams, and one ordered feed of notices.
//
// Its methods are called concurrently, and must give up promptly when the
// backend does not answer. [ErrNoSession] reaches the client as status 404,
// which makes it discard its session; every other error is a 503.
//
// The interface will not gain methods.
type Store interface {
	// Create adds a session that expires after ttl.
	Create(ctx context.Context, id string, record SessionRecord, ttl time.Duration) error
	// Load returns a session, which the caller does not modify, and sets it to
	// expire after ttl.
	Load(ctx context.Context, id string, ttl time.Duration) (*SessionRecord, error)
	// Update changes a session atomically. It may call update more than once,
	// each time on a copy.
	Update(ctx context.Context, id string, update func(*SessionRecord)) error
	// Delete removes a session. If it was not there, the error is [ErrNoSession].
	Delete(ctx context.Context, id string) error

	// Append adds events to a stream, ignoring any whose Seq is not above the
	// last one's, and sets the stream to expire after ttl even if there are
	// none. A store may drop a stream's oldest events to bound its size.
	Append(ctx context.Context, stream string, ttl time.Duration, events ...Event) error
	// Events returns, in order, the first few events whose Seq is at least from.
	// A stream that does not exist has none.
	Events(ctx context.Context, stream string, from uint64) ([]Event, error)

	// Publish adds a notice to the feed and returns its Seq.
	Publish(ctx context.Context, data string) (uint64, error)
	// Subscribe calls receive with each notice, this replica's own included, one
	// at a time and in order, until stop is called. It may begin with notices
	// from the recent past. The function receive does not block.
	Subscribe(receive func(Notice)) (stop func())
}

// SessionRecord is a session as a [Store] keeps it: a struct that encoding/json
// encodes, and of which a store must keep everything. Its field Watched says
// that the program wants to hear of the session's expiry; see [Notice].
type SessionRecord = replica.SessionRecord

// Event is an entry of a stream in a [Store]. It has these fields:
//
//	Seq  uint64 // counts the stream's events from 1
//	Data string // is opaque
type Event = replica.Event

// Notice is an entry of a [Store]'s feed. It has these fields:
//
//	Seq  uint64 // is above that of every earlier notice, and above zero
//	Data string // is opaque
//	Gap  bool   // says that notices may have been lost since the subscriber's last one
//
// A store also reports to a subscriber with a notice that has only one of these:
//
//	Expired string // the id of a watched session that has expired; one subscriber of all gets it
//	Err     error  // why the feed cannot be read just now
type Notice = replica.Notice
