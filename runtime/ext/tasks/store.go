package tasks

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrNotFound means that there is no such task: it has expired, belongs to
	// someone else, or never existed.
	ErrNotFound = errors.New("task not found")

	// ErrConflict is a [Store]'s error for a record that has changed since it was read.
	ErrConflict = errors.New("the task has changed")

	// ErrPrincipalLimit is a [Store]'s error for a task beyond its principal's [Limits].
	ErrPrincipalLimit = errors.New("the caller has too many tasks")

	// ErrTotalLimit is a [Store]'s error for a task beyond the [Limits] for all.
	ErrTotalLimit = errors.New("the server has too many tasks")
)

// Record is a task as a [Store] sees it.
type Record struct {
	// ID names the task, and Owner whom it belongs to. Both are short and URL-safe.
	ID, Owner string
	// Expires is when the store forgets the task, finished or not.
	Expires time.Time
	// Request says what to run. Only [Store.Take] returns it, and the store drops
	// it when the task becomes final.
	Request []byte
	// State is all else that the runner knows.
	State []byte
	// Final says that the task has its outcome, and so will not change again.
	Final bool

	// Version is 1 for a new record, and rises by one with each change.
	Version int64
	// Attempt is 1 for a new record, and rises by one when a lease is released or lapses.
	Attempt int64
	// Losses counts the leases that have lapsed.
	Losses int64
}

// Lease is a runner's hold on a task. It is void once the task has another Attempt.
type Lease struct {
	ID      string
	Attempt int64
}

// Store keeps tasks, and deals them out to runners. Its methods are called
// concurrently, and each is atomic. Nobody changes the bytes of a record.
type Store interface {
	// Create stores a new task and queues it. It sets the counters itself, and
	// enforces those of the limits that count stored and unfinished tasks.
	Create(ctx context.Context, r Record, limits Limits) error
	// Get returns a task, or [ErrNotFound].
	Get(ctx context.Context, id string) (Record, error)
	// List returns the ids of all of an owner's tasks, in any order.
	List(ctx context.Context, owner string) ([]string, error)
	// Versions returns the version of each task, or 0 where there is none.
	Versions(ctx context.Context, ids []string) ([]int64, error)
	// Swap stores the State and Final of a record that was read before. It returns
	// [ErrConflict] if the stored one is final or has another Version, or else
	// [ErrNotFound]. A final task leaves the queue.
	Swap(ctx context.Context, r Record) error

	// Take leases up to n tasks: new ones, released ones, and those whose lease was
	// not renewed for as long as lapse. If there are none it waits, and returns none
	// after a while or soon after ctx ends.
	Take(ctx context.Context, n int, lapse time.Duration) ([]Record, error)
	// Renew restarts the clocks of the leases that are not void. Even with no
	// leases, it fails if the store cannot be reached.
	Renew(ctx context.Context, leases []Lease) error
	// Release gives a task back to be taken again, unless the lease is void.
	Release(ctx context.Context, lease Lease) error
}
