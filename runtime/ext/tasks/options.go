package tasks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Policy says how a tool runs as a task. See [Runner.Allow].
type Policy struct {
	// Required refuses a client that cannot take a task. Otherwise such a client
	// gets an ordinary call.
	Required bool
	// Repeatable says that the handler may run again from its first line, when the
	// replica that ran it has died or shut down. Questions that it asks again get
	// their earlier answers. Any other task fails then, and never runs twice.
	Repeatable bool
	// TTL is how long after its creation a task is forgotten, and its handler
	// cancelled. The default is an hour. A client of 2025-11-25 may ask for less.
	TTL time.Duration
	// PollInterval is how often clients are told to look. By default that is a fifth
	// of the task's age, from 100 milliseconds to 5 seconds.
	PollInterval time.Duration
	// Prepare, if set, runs within the client's request, before there is a task. It
	// may ask questions, and returns the arguments that the handler gets. Its error
	// fails the request, as that of a [mcpserver.Handler] does.
	Prepare func(ctx context.Context, call *mcpserver.Call, arguments wire.Raw) (wire.Raw, error)
}

const defaultTTL = time.Hour

// Limits bounds what tasks can cost. A field that is zero has its default. Each
// anonymous session counts as a principal, and all other anonymous callers as one.
type Limits struct {
	// UnfinishedPerPrincipal (256) and Unfinished (10,000) bound the tasks that have
	// no outcome yet, over all replicas.
	UnfinishedPerPrincipal, Unfinished int
	// StoredPerPrincipal (10,000) and Stored (100,000) bound those that have not
	// expired, finished or not.
	StoredPerPrincipal, Stored int
	// Running (1,024) bounds the handlers on one replica, with those that wait for an
	// answer. Further tasks wait in the queue.
	Running int
	// InputBytes (1 MiB) bounds a task's params, and all its answers together.
	InputBytes int
}

// Option configures a [Runner].
type Option func(*config)

type config struct {
	store  Store
	limits Limits
	lease  time.Duration
}

// WithStore keeps tasks in a store that replicas share.
func WithStore(store Store) Option {
	return func(c *config) {
		if c.store = store; store == nil {
			panic("tasks: WithStore needs a store")
		}
	}
}

// WithLimits sets the limits. [NewRunner] panics if one is negative.
func WithLimits(limits Limits) Option {
	return func(c *config) { c.limits = limits }
}

// WithLease sets how long a replica may be silent before the others take its tasks.
// All replicas need the same value. The default is 15 seconds, and [NewRunner]
// panics for less than 100 milliseconds.
func WithLease(d time.Duration) Option {
	return func(c *config) {
		if c.lease = d; d < 100*time.Millisecond {
			panic(fmt.Sprintf("tasks: WithLease needs at least 100ms, and has %v", d))
		}
	}
}

func (l Limits) withDefaults() Limits {
	if min(l.UnfinishedPerPrincipal, l.Unfinished, l.StoredPerPrincipal, l.Stored, l.Running, l.InputBytes) < 0 {
		panic(fmt.Sprintf("tasks: WithLimits has a negative limit: %+v", l))
	}
	return Limits{
		UnfinishedPerPrincipal: cmp.Or(l.UnfinishedPerPrincipal, 256),
		Unfinished:             cmp.Or(l.Unfinished, 10_000),
		StoredPerPrincipal:     cmp.Or(l.StoredPerPrincipal, 10_000),
		Stored:                 cmp.Or(l.Stored, 100_000),
		Running:                cmp.Or(l.Running, 1024),
		InputBytes:             cmp.Or(l.InputBytes, 1<<20),
	}
}
