package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

const (
	// batchSize is how many tasks one command to the store is about, at most.
	batchSize = 256
	// renewalsPerLease is how many renewals in a row must fail for a lease to lapse.
	renewalsPerLease = 5
	// handOverTime is how long a cancelled handler has to return, in a shutdown.
	handOverTime = 3 * time.Second
	// idleTime is how long a worker waits for another task.
	idleTime = time.Second
)

var errShutdown = errors.New("the server is shutting down")

// Runner is the server's side of tasks. It answers the clients of one server, and
// runs tasks from its store, whichever replica created them.
type Runner struct {
	config
	alone    bool // nobody else has the store
	server   *mcpserver.Server
	policies sync.Map // from a tool's name to its Policy
	watchers watchers

	// These end one after another, in a shutdown.
	taking, running, alive context.Context
	stopTaking, die        context.CancelFunc
	interrupt              context.CancelCauseFunc

	start       sync.Once
	work        sync.WaitGroup // the loop that takes tasks, and the workers
	upkeep      sync.WaitGroup // the other loops
	room        chan struct{}  // has an item if a handler has returned
	idle        chan Record    // idle workers receive from it
	interrupted atomic.Int64   // how many tasks the shutdown has failed

	mu     sync.Mutex
	leases map[Lease]struct{}
	// The renewals have succeeded without a gap from inTouchSince to lastRenewal.
	inTouchSince, lastRenewal time.Time
}

// NewRunner returns a runner, whose [Runner.Extension] goes to a server. It panics if
// an option is invalid.
func NewRunner(opts ...Option) *Runner {
	r := &Runner{
		config:   config{lease: 15 * time.Second},
		watchers: watchers{byTask: map[string][]*watcher{}},
		room:     make(chan struct{}, 1),
		idle:     make(chan Record),
		leases:   map[Lease]struct{}{},
	}
	for _, opt := range opts {
		opt(&r.config)
	}
	r.limits = r.limits.withDefaults()
	if r.alone = r.store == nil; r.alone {
		r.store = NewMemoryStore()
	}
	r.alive, r.die = context.WithCancel(context.Background())
	r.running, r.interrupt = context.WithCancelCause(r.alive)
	r.taking, r.stopTaking = context.WithCancel(r.running)
	return r
}

// Allow lets the tool of this name run as a task. A tool whose definition has
// execution.taskSupport needs no such call. Allow panics for a duration that is
// neither zero nor at least a millisecond.
func (r *Runner) Allow(tool string, p Policy) {
	for _, d := range []time.Duration{p.TTL, p.PollInterval} {
		if d != 0 && d < time.Millisecond {
			panic(fmt.Sprintf("tasks: Allow: the TTL and PollInterval of %q must be zero or at least 1ms, and one is %v", tool, d))
		}
	}
	if r.policies.Store(tool, p); r.server != nil {
		r.server.ToolsChanged()
	}
}

// Start begins to take tasks from the store. The server's first request does so
// too, but a replica should not wait for one: call Start once all tools are added.
// It panics if the runner's extension was given to no server.
func (r *Runner) Start() {
	if r.server == nil {
		panic("tasks: Start: give the runner's Extension to mcpserver.New first")
	}
	r.start.Do(func() {
		r.work.Go(r.takeTasks)
		r.upkeep.Go(r.renewLeases)
		r.upkeep.Go(r.pollVersions)
	})
}

// Shutdown stops taking tasks from a shared store, and waits for this replica's to
// finish. When ctx ends it cancels their handlers, and takes up to three seconds more
// to hand the repeatable ones to other replicas. The rest fail, and it returns an
// error that counts them.
//
// Call it before shutting the transports down, so that clients can still answer
// questions and fetch results.
func (r *Runner) Shutdown(ctx context.Context) error {
	r.start.Do(func() {})
	r.stopTaking()
	defer r.upkeep.Wait()
	defer r.die()
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		r.work.Wait()
	}()
	select {
	case <-finished:
	case <-ctx.Done():
		r.interrupt(errShutdown)
		select {
		case <-finished:
		case <-time.After(handOverTime):
		}
	}
	if n := r.interrupted.Swap(0) + int64(len(r.heldLeases())); n > 0 {
		return fmt.Errorf("tasks that were neither finished nor handed over: %d: %w", n, context.Cause(ctx))
	}
	return nil
}

// takeTasks starts tasks while there is room. A runner that is alone empties its
// queue before it stops, since nobody else would.
func (r *Runner) takeTasks() {
	for r.running.Err() == nil {
		stopping := r.taking.Err() != nil
		if stopping && !r.alone {
			return
		}
		room, lapse := r.capacity()
		if room == 0 {
			select {
			case <-r.room:
			case <-r.running.Done():
			}
			continue
		}
		records, err := r.store.Take(r.taking, min(room, batchSize), lapse)
		for _, record := range records {
			r.launch(record)
		}
		if err != nil {
			r.server.Logger().Debug("tasks: taking from the store failed", "error", err)
			pause(r.taking, watchInterval)
		} else if stopping && len(records) == 0 {
			return
		}
	}
}

// capacity returns how many more tasks may run, and how long another runner must
// have been silent to lose its tasks. After an outage of the store, or a pause of this
// process, every lease looks lapsed. So none is until all have had time to renew.
func (r *Runner) capacity() (room int, lapse time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lapse = 365 * 24 * time.Hour
	if settled := 2 * r.lease / renewalsPerLease; time.Since(r.lastRenewal) < settled && time.Since(r.inTouchSince) > settled {
		lapse = r.lease
	}
	return r.limits.Running - len(r.leases), lapse
}

// launch runs a task on an idle worker, whose stack has grown already, or on a new one.
func (r *Runner) launch(record Record) {
	r.mu.Lock()
	r.leases[Lease{record.ID, record.Attempt}] = struct{}{}
	r.mu.Unlock()
	select {
	case r.idle <- record:
	default:
		r.work.Go(func() { r.workOn(record) })
	}
}

func (r *Runner) workOn(record Record) {
	for timer := time.NewTimer(idleTime); ; {
		r.runTask(record)
		timer.Reset(idleTime)
		select {
		case record = <-r.idle:
		case <-timer.C:
			return
		case <-r.taking.Done():
			return
		}
	}
}

func (r *Runner) runTask(record Record) {
	a := &attempt{runner: r, lease: Lease{record.ID, record.Attempt}}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.leases, a.lease)
		signal(r.room)
	}()
	a.run(record)
}

func (r *Runner) heldLeases() []Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.leases))
}

func (r *Runner) renewLeases() {
	interval, failing := r.lease/renewalsPerLease, false
	for open := true; open; open = pause(r.alive, interval) {
		began := time.Now()
		err := r.store.Renew(r.alive, r.heldLeases())
		if err != nil && !failing && r.alive.Err() == nil {
			r.server.Logger().Warn("tasks: the store does not answer", "error", err)
		}
		failing = err != nil
		r.mu.Lock()
		if time.Since(r.lastRenewal) > 2*interval {
			r.inTouchSince = time.Now()
		}
		if r.lastRenewal = began; failing {
			r.lastRenewal = time.Time{}
		}
		r.mu.Unlock()
	}
}
