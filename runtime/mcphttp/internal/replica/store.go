package replica

import (
	"context"
	"errors"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// ErrNoSession is a [Store]'s answer for a session that it certainly does not have.
var ErrNoSession = errors.New("no such session")

// Store is mcphttp.Store, which documents the methods.
type Store interface {
	Create(ctx context.Context, id string, record SessionRecord, ttl time.Duration) error
	Load(ctx context.Context, id string, ttl time.Duration) (*SessionRecord, error)
	Update(ctx context.Context, id string, update func(*SessionRecord)) error
	Delete(ctx context.Context, id string) error
	Append(ctx context.Context, stream string, ttl time.Duration, events ...Event) error
	Events(ctx context.Context, stream string, from uint64) ([]Event, error)
	Publish(ctx context.Context, data string) (uint64, error)
	Subscribe(receive func(Notice)) (stop func())
}

// SessionRecord is a session as a [Store] keeps it.
type SessionRecord struct {
	// Owner is the [mcpserver.Principal.Key] of whoever opened the session.
	Owner string `json:"owner,omitempty"`
	// Legacy says that the session belongs to an HTTP+SSE stream.
	Legacy bool `json:"legacy,omitempty"`
	// TokenExpiry is when the latest credential of a legacy session expires.
	TokenExpiry time.Time `json:"tokenExpiry,omitzero"`
	// Watched says that the program was told of the session's opening, and so
	// must be told of its end.
	Watched bool `json:"watched,omitempty"`
	// Told is the place in the feed up to which the client has been sent changes.
	Told uint64 `json:"told,omitempty"`
	// State is what the server knows about the client.
	State mcpserver.Session `json:"state"`
}

// Event is an entry of a stream in a [Store].
type Event struct {
	Seq  uint64
	Data string
}

// Notice is an entry of a [Store]'s feed, or else a report of the store's own.
type Notice struct {
	Seq  uint64
	Data string
	Gap  bool

	Expired string
	Err     error
}
