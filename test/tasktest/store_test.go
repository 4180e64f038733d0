package tasktest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
)

var roomy = tasks.Limits{UnfinishedPerPrincipal: 1e6, Unfinished: 1e6, StoredPerPrincipal: 1e6, Stored: 1e6}

func record(id, owner string) tasks.Record {
	return tasks.Record{ID: id, Owner: owner, Expires: time.UnixMilli(time.Now().Add(time.Hour).UnixMilli()), Request: []byte("do\x00\xff " + id), State: []byte("new")}
}

// take waits for one task.
func take(t *testing.T, store tasks.Store, lapse time.Duration) tasks.Record {
	t.Helper()
	var taken []tasks.Record
	eventually(t, "there is a task", func() bool {
		var err error
		taken, err = store.Take(t.Context(), 1, lapse)
		require.NoError(t, err)
		return len(taken) > 0
	})
	require.Len(t, taken, 1)
	return taken[0]
}

func assertNothingToTake(t *testing.T, store tasks.Store, lapse time.Duration) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 3 { // The first may only set the queue up, or come too soon to look for lapsed leases.
		taken, err := store.Take(ctx, 10, lapse)
		require.NoError(t, err)
		assert.Empty(t, taken)
	}
}

func finish(t *testing.T, store tasks.Store, id string) {
	r, err := store.Get(t.Context(), id)
	require.NoError(t, err)
	r.Final = true
	require.NoError(t, store.Swap(t.Context(), r))
}

func TestStoreKeepsARecordThroughItsLife(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		ctx, want := t.Context(), record("a", "ada")
		require.NoError(t, store.Create(ctx, want, roomy))
		stale, err := store.Get(ctx, "a")
		require.NoError(t, err)
		assert.Equal(t, tasks.Record{ID: "a", Owner: "ada", Expires: want.Expires, State: want.State, Version: 1, Attempt: 1}, stale)

		want.Version, want.Attempt = 1, 1
		require.Equal(t, want, take(t, store, time.Hour))
		require.NoError(t, store.Swap(ctx, want))
		require.ErrorIs(t, store.Swap(ctx, stale), tasks.ErrConflict)
		want.Version, want.State, want.Final = 2, []byte("all \x00 done"), true
		require.NoError(t, store.Swap(ctx, want))

		got, err := store.Get(ctx, "a")
		require.NoError(t, err)
		want.Version, want.Request = 3, nil
		assert.Equal(t, want, got)
		require.ErrorIs(t, store.Swap(ctx, got), tasks.ErrConflict, "a final record never changes")
		versions, err := store.Versions(ctx, []string{"none", "a"})
		require.NoError(t, err)
		assert.Equal(t, []int64{0, 3}, versions)
		require.ErrorIs(t, store.Swap(ctx, record("none", "ada")), tasks.ErrNotFound)
		require.NoError(t, store.Release(ctx, tasks.Lease{ID: "a", Attempt: 1}))
		assertNothingToTake(t, store, 0)
	})
}

func TestStoreEnforcesEachLimit(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		create := func(id, owner string) error {
			return store.Create(t.Context(), record(id, owner), tasks.Limits{UnfinishedPerPrincipal: 1, StoredPerPrincipal: 2, Unfinished: 2, Stored: 4})
		}
		require.NoError(t, create("a1", "ada"))
		require.ErrorIs(t, create("a2", "ada"), tasks.ErrPrincipalLimit)
		require.NoError(t, create("b1", "bo"))
		require.ErrorIs(t, create("c1", "cy"), tasks.ErrTotalLimit)
		finish(t, store, "a1")
		require.NoError(t, create("a2", "ada"))
		finish(t, store, "a2")
		require.ErrorIs(t, create("a3", "ada"), tasks.ErrPrincipalLimit)
		require.NoError(t, create("c1", "cy"))
		finish(t, store, "c1")
		require.ErrorIs(t, create("c2", "cy"), tasks.ErrTotalLimit)

		ids, err := store.List(t.Context(), "ada")
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"a1", "a2"}, ids)
		assert.Equal(t, "b1", take(t, store, time.Hour).ID, "a task that ended in the queue is not dealt out")
	})
}

func TestStoreForgetsWhatHasExpired(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		one, brief := tasks.Limits{UnfinishedPerPrincipal: 1, StoredPerPrincipal: 1, Unfinished: 1, Stored: 1}, record("a", "ada")
		brief.Expires = time.Now().Add(20 * time.Millisecond)
		require.NoError(t, store.Create(t.Context(), brief, one))
		eventually(t, "it expires", func() bool {
			_, err := store.Get(t.Context(), "a")
			return errors.Is(err, tasks.ErrNotFound)
		})
		ids, err := store.List(t.Context(), "ada")
		require.NoError(t, err)
		assert.Empty(t, ids)
		eventually(t, "it no longer counts", func() bool {
			assertNothingToTake(t, store, time.Hour)
			return store.Create(t.Context(), record("b", "ada"), one) == nil
		})
	})
}

func TestStoreDealsAReleasedTaskOutAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		require.NoError(t, store.Create(t.Context(), record("a", "ada"), roomy))
		first, lease := take(t, store, time.Hour), tasks.Lease{ID: "a", Attempt: 1}
		require.NoError(t, store.Release(t.Context(), lease))
		require.NoError(t, store.Renew(t.Context(), []tasks.Lease{lease}))
		first.Version, first.Attempt = 2, 2
		assert.Equal(t, first, take(t, store, time.Hour))
		require.NoError(t, store.Release(t.Context(), lease), "the lease is void")
		assertNothingToTake(t, store, time.Hour)
	})
}

func TestStoreIsAtomicUnderContention(t *testing.T) {
	eachStore(t, func(t *testing.T, store tasks.Store) {
		succeeding := func(refusal error, try func(i int) error) int {
			var n atomic.Int32
			var all sync.WaitGroup
			for i := range 1000 {
				all.Go(func() {
					if err := try(i); err == nil {
						n.Add(1)
					} else {
						assert.ErrorIs(t, err, refusal)
					}
				})
			}
			all.Wait()
			return int(n.Load())
		}
		limits := roomy
		limits.UnfinishedPerPrincipal = 300
		assert.Equal(t, 600, succeeding(tasks.ErrPrincipalLimit, func(i int) error {
			return store.Create(t.Context(), record(fmt.Sprint(i), fmt.Sprint(i%2)), limits)
		}))
		r := take(t, store, time.Hour)
		assert.Equal(t, 1, succeeding(tasks.ErrConflict, func(int) error { return store.Swap(t.Context(), r) }))
	})
}

func TestRedisCountsALapsedLeaseAsALoss(t *testing.T) {
	t.Parallel()
	store := startRedis(t).store()
	require.NoError(t, store.Create(t.Context(), record("a", "ada"), roomy))
	want := take(t, store, time.Hour)
	assertNothingToTake(t, store, time.Hour)
	want.Version, want.Attempt, want.Losses = 2, 2, 1
	assert.Equal(t, want, take(t, store, time.Millisecond))
}

// These keys must stay as they are: later versions have to read what this one stored.
func TestRedisReadsFormat1(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	const body = "32503680000000 ada the state"
	require.NoError(t, server.Set(t.Context(), "mcp:task:a", "1 1 1 0 5-0 "+body, 0).Err())
	require.NoError(t, server.XAdd(t.Context(), &redis.XAddArgs{Stream: "mcp:tasks:queue", ID: "5-0", Values: []string{"v", "1", "id", "a", "body", body, "request", "do it"}}).Err())
	store := server.store()
	want := tasks.Record{ID: "a", Owner: "ada", Expires: time.UnixMilli(32503680000000), Request: []byte("do it"), State: []byte("the state"), Version: 1, Attempt: 1}
	assert.Equal(t, want, take(t, store, time.Hour))
	finish(t, store, "a")
	assert.Equal(t, "1 2 1 0 - "+body, server.Get(t.Context(), "mcp:task:a").Val())
	assert.Zero(t, server.XLen(t.Context(), "mcp:tasks:queue").Val())
}

func TestRedisLeavesAnotherFormatAlone(t *testing.T) {
	t.Parallel()
	server := startRedis(t)
	store := server.store()
	require.NoError(t, server.Set(t.Context(), "mcp:task:a", "2 something new", 0).Err())
	require.NoError(t, server.XAdd(t.Context(), &redis.XAddArgs{Stream: "mcp:tasks:queue", Values: []string{"v", "2", "id", "a"}}).Err())
	_, err := store.Get(t.Context(), "a")
	require.ErrorContains(t, err, "format version 2")
	assertNothingToTake(t, store, 0)
	assert.EqualValues(t, 1, server.XLen(t.Context(), "mcp:tasks:queue").Val())
}
