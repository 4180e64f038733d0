package tasks

// This file is about waiting for a task to change. A change on this replica is told
// at once. Those on others show when the versions of the watched tasks are polled,
// so there is no message that could be lost.

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// watchInterval is how often versions are polled, and a failed command is repeated.
const watchInterval = 250 * time.Millisecond

// watcher wants to know when a task's version is not the one that it has seen.
type watcher struct {
	seen    atomic.Int64
	changed func() // must not block
}

type watchers struct {
	mu     sync.Mutex
	byTask map[string][]*watcher
}

func (ws *watchers) add(id string, w *watcher) (remove func()) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.byTask[id] = append(ws.byTask[id], w)
	return func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		if ws.byTask[id] = slices.DeleteFunc(ws.byTask[id], func(other *watcher) bool { return other == w }); len(ws.byTask[id]) == 0 {
			delete(ws.byTask, id)
		}
	}
}

func (ws *watchers) tell(id string, version int64) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.byTask[id] {
		if w.seen.Load() != version {
			w.changed()
		}
	}
}

// pollVersions tells the watchers of changes that were made elsewhere.
func (r *Runner) pollVersions() {
	for pause(r.alive, watchInterval) {
		r.watchers.mu.Lock()
		ids := slices.Collect(maps.Keys(r.watchers.byTask))
		r.watchers.mu.Unlock()
		for ids := range slices.Chunk(ids, batchSize) {
			versions, err := r.store.Versions(r.alive, ids)
			if err != nil {
				break // The renewal of leases reports a store that is down.
			}
			for i, version := range versions {
				r.watchers.tell(ids[i], version)
			}
		}
	}
}

// follow shows visit a task now and after each change, until visit returns true or
// the task is gone. It outlasts failures of the store.
func (r *Runner) follow(ctx context.Context, id string, visit func(*task) (done bool)) error {
	changed := make(chan struct{}, 1)
	w := &watcher{changed: func() { signal(changed) }}
	w.seen.Store(-1)
	defer r.watchers.add(id, w)()
	for {
		record, err := r.store.Get(ctx, id)
		if errors.Is(err, ErrNotFound) {
			return err
		}
		if err == nil && w.seen.Swap(record.Version) != record.Version {
			if t, err := decodeTask(record); err != nil || visit(t) {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-r.alive.Done():
			return errShutdown
		}
	}
}

// signal leaves an item in a channel with room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pause waits for d, and reports whether ctx has lasted that long.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
