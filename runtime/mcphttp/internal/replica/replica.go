// Package replica is one server process among those that share a store. It
// keeps the sessions, passes notices between the replicas, and stores response
// streams so that a client can resume them anywhere. A server that runs alone
// is a replica too, with a store in memory. The package knows nothing of HTTP.
package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// nameLength is the length of a replica's name. The id of a stream or a question
// starts with the name of the replica that it lives on.
const nameLength = 10

// Config holds the settings that the options of package mcphttp describe.
type Config struct {
	// Store is nil for a server that runs alone.
	Store  Store
	Memory MemoryLimits

	SessionTimeout time.Duration
	KeepAlive      time.Duration
	ReplayWindow   time.Duration
	PollInterval   time.Duration
	ReplicaTimeout time.Duration
}

// Sink is a client's open stream.
type Sink interface {
	// Message sends a message under an event id, which may be empty. Last says
	// that it is the response.
	Message(id string, message []byte, last bool) error
	// KeepAlive sends something that means nothing.
	KeepAlive() error
}

// Replica holds what is under way in this process. An idle session is only a
// record in the store.
type Replica struct {
	config Config
	server *mcpserver.Server
	calls  *mcpserver.Endpoint
	log    *slog.Logger
	store  Store
	memory *Memory // the store, if no other replica shares it

	name   string
	serial atomic.Uint64
	warned atomic.Int64 // the second in which a failure of the store was last logged

	life  context.Context // ends with Close
	close func()

	// mu is never held across I/O or a call of the store or the server.
	mu        sync.Mutex
	busy      int                    // the work that Settle waits for
	idle      chan struct{}          // closed when busy falls to zero
	listeners map[string]*Listener   // by session
	writers   map[string]*Writer     // by the stream's key in the store
	followers map[string]*Follower   // likewise
	awaited   map[string]*time.Timer // likewise: responses that their clients have yet to fetch
	changes   changeLog
	unsent    []notice // local changes that wait to be published
	sending   bool     // a goroutine is publishing them
	beating   bool     // a timer is set for the next heartbeat
	unheard   int      // the heartbeats since this replica last read a notice of its own
}

// New returns the replica whose requests are in flight at calls.
func New(s *mcpserver.Server, calls *mcpserver.Endpoint, config Config) *Replica {
	life, end := context.WithCancel(context.Background())
	r := &Replica{
		config: config, server: s, calls: calls, log: s.Logger(), store: config.Store,
		name: rand.Text()[:nameLength], life: life,
		listeners: map[string]*Listener{},
		writers:   map[string]*Writer{},
		followers: map[string]*Follower{},
		awaited:   map[string]*time.Timer{},
	}
	if r.store == nil {
		r.memory = NewMemory(config.Memory)
		r.store = r.memory
	}
	unsubscribe, unwatch := r.store.Subscribe(r.receive), s.Watch(r.announce)
	r.close = sync.OnceFunc(func() {
		end()
		unwatch()
		unsubscribe()
		if r.memory != nil {
			for _, session := range r.memory.clear() {
				r.reportEnd(context.Background(), session)
			}
		}
	})
	return r
}

// Close ends all streams, and the sessions too if they are in memory.
func (r *Replica) Close() { r.close() }

// Closed is closed by [Replica.Close].
func (r *Replica) Closed() <-chan struct{} { return r.life.Done() }

// Shared reports whether other replicas may use the same store.
func (r *Replica) Shared() bool { return r.memory == nil }

// Name returns a name that no other replica has.
func (r *Replica) Name() string { return r.name }

// newID returns an id that no other stream or question of any replica has.
func (r *Replica) newID() string { return r.name + strconv.FormatUint(r.serial.Add(1), 36) }

// ReturnTime is how long a shutdown gives a client to come back: to poll for a
// response, or with the answer to a question.
func (r *Replica) ReturnTime() time.Duration { return r.config.PollInterval + 5*time.Second }

// Settle waits until no response is on its way to a client or another replica.
func (r *Replica) Settle(ctx context.Context) error {
	r.mu.Lock()
	busy, idle := r.busy, r.idle
	r.mu.Unlock()
	if busy == 0 {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Enter makes [Replica.Settle] wait for the matching [Replica.Leave].
func (r *Replica) Enter() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enterLocked()
}

func (r *Replica) enterLocked() {
	if r.busy++; r.busy == 1 {
		r.idle = make(chan struct{})
	}
}

// Leave undoes [Replica.Enter].
func (r *Replica) Leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy--; r.busy == 0 {
		close(r.idle)
	}
}

// spawnLocked runs work in the background, where Settle waits for it.
func (r *Replica) spawnLocked(work func()) {
	r.enterLocked()
	go func() {
		defer r.Leave()
		work()
	}()
}

// ErrStoreDown stands for every failure of the store. The cause goes to the log,
// since it is not for clients to see.
var ErrStoreDown = errors.New("the session store is unavailable; try again")

// clientError turns the outcome of a store's method into what a client may know.
func (r *Replica) clientError(err error) error {
	if _, full := errors.AsType[FullError](err); full || err == nil || errors.Is(err, ErrNoSession) {
		return err
	}
	if now := time.Now().Unix(); !errors.Is(err, context.Canceled) && r.warned.Swap(now) != now {
		r.log.Warn("the session store failed", "error", err)
	}
	return ErrStoreDown
}

// pause waits before the store is tried again. It reports false if giveUp closes.
func pause(giveUp <-chan struct{}) bool {
	select {
	case <-time.After(200 * time.Millisecond):
		return true
	case <-giveUp:
		return false
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
