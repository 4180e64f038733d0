package tasks

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// NewMemoryStore returns the store that a [Runner] has by default. Its leases never
// lapse, since it cannot outlive a runner's process.
func NewMemoryStore() Store {
	return &memoryStore{tasks: map[string]*Record{}, owners: map[string]*memoryOwner{}, queued: make(chan struct{}, 1)}
}

type memoryStore struct {
	queued chan struct{} // has an item if the queue may have one

	mu         sync.Mutex
	tasks      map[string]*Record
	owners     map[string]*memoryOwner
	unfinished int
	queue      []string
}

type memoryOwner struct {
	ids        map[string]struct{}
	unfinished int
}

func (m *memoryStore) Create(_ context.Context, r Record, limits Limits) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	owner := m.owners[r.Owner]
	if owner == nil {
		owner = &memoryOwner{ids: map[string]struct{}{}}
	}
	switch {
	case owner.unfinished >= limits.UnfinishedPerPrincipal || len(owner.ids) >= limits.StoredPerPrincipal:
		return ErrPrincipalLimit
	case m.unfinished >= limits.Unfinished || len(m.tasks) >= limits.Stored:
		return ErrTotalLimit
	}
	r.Version, r.Attempt, r.Losses = 1, 1, 0
	t := &r
	m.tasks[r.ID], m.owners[r.Owner], owner.ids[r.ID] = t, owner, struct{}{}
	m.unfinished++
	owner.unfinished++
	m.enqueue(r.ID)
	time.AfterFunc(time.Until(r.Expires), func() { m.expire(t) })
	return nil
}

func (m *memoryStore) enqueue(id string) {
	m.queue = append(m.queue, id)
	signal(m.queued)
}

func (m *memoryStore) finish(t *Record) {
	t.Final, t.Request = true, nil
	m.unfinished--
	m.owners[t.Owner].unfinished--
}

func (m *memoryStore) expire(t *Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !t.Final {
		m.finish(t)
	}
	delete(m.tasks, t.ID)
	ids := m.owners[t.Owner].ids
	if delete(ids, t.ID); len(ids) == 0 {
		delete(m.owners, t.Owner)
	}
}

func (m *memoryStore) Get(_ context.Context, id string) (Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tasks[id]
	if t == nil {
		return Record{}, ErrNotFound
	}
	r := *t
	r.Request = nil
	return r, nil
}

func (m *memoryStore) List(_ context.Context, owner string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.owners[owner]; o != nil {
		return slices.Collect(maps.Keys(o.ids)), nil
	}
	return nil, nil
}

func (m *memoryStore) Versions(_ context.Context, ids []string) ([]int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	versions := make([]int64, len(ids))
	for i, id := range ids {
		if t := m.tasks[id]; t != nil {
			versions[i] = t.Version
		}
	}
	return versions, nil
}

func (m *memoryStore) Swap(_ context.Context, r Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tasks[r.ID]
	switch {
	case t == nil:
		return ErrNotFound
	case t.Final || t.Version != r.Version:
		return ErrConflict
	case r.Final:
		m.finish(t)
	}
	t.State = r.State
	t.Version++
	return nil
}

func (m *memoryStore) Take(ctx context.Context, n int, _ time.Duration) ([]Record, error) {
	for {
		if taken := m.dequeue(n); len(taken) > 0 || ctx.Err() != nil {
			return taken, nil
		}
		select {
		case <-m.queued:
		case <-ctx.Done():
		}
	}
}

func (m *memoryStore) dequeue(n int) (taken []Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; len(m.queue) > 0 && len(taken) < n; m.queue = m.queue[1:] {
		if t := m.tasks[m.queue[0]]; t != nil && !t.Final {
			taken = append(taken, *t)
		}
	}
	if len(m.queue) > 0 {
		signal(m.queued)
	}
	return taken
}

func (*memoryStore) Renew(context.Context, []Lease) error { return nil }

func (m *memoryStore) Release(_ context.Context, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.tasks[lease.ID]; t != nil && !t.Final && t.Attempt == lease.Attempt {
		t.Attempt++
		t.Version++
		m.enqueue(t.ID)
	}
	return nil
}
