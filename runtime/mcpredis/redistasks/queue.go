package redistasks

// This file deals tasks out to runners.

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
)

// blockTime is how long a read waits for new tasks, and so how often a runner with
// room looks for those of others. A read is never interrupted, since the tasks that
// it was about to get would wait for their leases to lapse.
const blockTime = 500 * time.Millisecond

// Reading a new entry is the lease of a task's first attempt, and claiming the entry
// again restarts the lease's clock. A released entry is dated to 1970, by which the
// next sweep knows it from one that has lapsed.
var sweepScript = newScript(`
local prefix, now, lapse, count = unpack(ARGV)
local taken, gone = {}, {}
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
for _, pending in ipairs(redis.call('XPENDING', KEYS[1], group, 'IDLE', lapse, '-', '+', count)) do
	local entry, released = pending[1], pending[3] > now / 2
	local found = redis.call('XRANGE', KEYS[1], entry, entry)[1]
	local _, v, _, id, _, _, _, request = unpack(found and found[2] or {})
	local record = id and redis.call('GET', prefix .. id)
	if v == format and record then
		redis.call('XCLAIM', KEYS[1], group, consumer, '0', entry, 'JUSTID')
		taken[#taken + 1] = id
		push(taken, released and record or nextAttempt(prefix .. id, 1), request)
	elseif v == format or not found then
		gone[#gone + 1] = entry
	end
end
dequeue(gone)
return taken`)

// Take implements [tasks.Store].
func (s *Store) Take(ctx context.Context, n int, lapse time.Duration) ([]tasks.Record, error) {
	ctx, n = context.WithoutCancel(ctx), min(n, maxBatch)
	taken, err := s.sweep(ctx, n, lapse)
	if err == nil && len(taken) == 0 {
		taken, err = s.takeNew(ctx, n)
	}
	if redis.HasErrorPrefix(err, "NOGROUP") {
		if err = s.client.XGroupCreateMkStream(ctx, s.queueKey(), group, "0").Err(); redis.HasErrorPrefix(err, "BUSYGROUP") {
			err = nil
		}
	}
	return taken, err
}

// sweep takes the tasks that were released, or whose lease has lapsed.
func (s *Store) sweep(ctx context.Context, n int, lapse time.Duration) (taken []tasks.Record, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastSweep) < blockTime {
		return nil, nil
	}
	fields, err := sweepScript.Run(ctx, s.client, []string{s.queueKey(), s.allKey()}, s.taskKey(""), time.Now().UnixMilli(), lapse.Milliseconds(), n).StringSlice()
	for task := range slices.Chunk(fields, 3) {
		r, damage := parseRecord(task[0], task[1])
		if r.Request, err = []byte(task[2]), errors.Join(err, damage); damage == nil {
			taken = append(taken, r)
		}
	}
	if len(taken) < n {
		s.lastSweep = time.Now()
	}
	return taken, err
}

func (s *Store) takeNew(ctx context.Context, n int) (taken []tasks.Record, err error) {
	streams, err := s.reader.XReadGroup(ctx, &redis.XReadGroupArgs{
		Group: group, Consumer: consumer, Streams: []string{s.queueKey(), ">"}, Count: int64(n), Block: blockTime,
	}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range streams[0].Messages {
		field := func(name string) string {
			text, _ := entry.Values[name].(string)
			return text
		}
		r, unreadable := parseRecord(field("id"), field("v")+" 1 1 0 "+entry.ID+" "+field("body"))
		if unreadable != nil || time.Now().After(r.Expires) { // It is released, for another replica to read or a sweep to drop.
			err = errors.Join(err, s.client.Do(ctx, "XCLAIM", s.queueKey(), group, consumer, 0, entry.ID, "TIME", 1, "JUSTID").Err())
			continue
		}
		r.Request = []byte(field("request"))
		taken = append(taken, r)
	}
	return taken, err
}

var renewScript = newScript(`
for i, held in ipairs(ARGV) do
	local _, attempt, _, entry = head(KEYS[i + 1])
	if attempt == held and entry ~= none then redis.call('XCLAIM', KEYS[1], group, consumer, '0', entry, 'JUSTID') end
end
return 0`)

// Renew implements [tasks.Store].
func (s *Store) Renew(ctx context.Context, leases []tasks.Lease) error {
	if len(leases) == 0 {
		return s.client.Ping(ctx).Err()
	}
	for leases := range slices.Chunk(leases, maxBatch) {
		keys, attempts := []string{s.queueKey()}, []any(nil)
		for _, lease := range leases {
			keys, attempts = append(keys, s.taskKey(lease.ID)), append(attempts, lease.Attempt)
		}
		if err := renewScript.Run(ctx, s.client, keys, attempts...).Err(); err != nil {
			return err
		}
	}
	return nil
}

var releaseScript = newScript(`
local _, attempt, _, entry = head(KEYS[2])
if attempt == ARGV[1] and entry ~= none then
	nextAttempt(KEYS[2], 0)
	redis.call('XCLAIM', KEYS[1], group, consumer, '0', entry, 'TIME', '1', 'JUSTID')
end
return 0`)

// Release implements [tasks.Store].
func (s *Store) Release(ctx context.Context, lease tasks.Lease) error {
	return releaseScript.Run(ctx, s.client, []string{s.queueKey(), s.taskKey(lease.ID)}, lease.Attempt).Err()
}
