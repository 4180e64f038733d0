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

// leaseFunction begins a task's next attempt, and adds the task to taken. A new
// entry's task may have had an attempt if its reader was paused since, and is then left.
const leaseFunction = `
local taken, gone = {}, {}
local function lease(key, entry, isNew, tag, request)
	local v, owner, expires, state, version, attempt, losses, held =
		unpack(redis.call('HMGET', key, 'v', 'owner', 'expires', 'state', 'version', 'attempt', 'losses', 'held'))
	if not v then
		gone[#gone + 1] = entry
	elseif v == format and not (isNew and attempt) then
		version, attempt, losses = version + 1, (attempt or 0) + 1, (losses or 0) + (held or 0)
		redis.call('HSET', key, 'version', version, 'attempt', attempt, 'losses', losses, 'held', '1')
		taken[#taken + 1] = {tag, request, owner, expires, state, version, attempt, losses}
	end
end`

var takeScript = newScript(leaseFunction + `
for i, entry in ipairs(ARGV) do lease(KEYS[i + 1], entry, true, i - 1, '') end
dequeue(gone)
return taken`)

var sweepScript = newScript(leaseFunction + `
local prefix, now, lapse, count = unpack(ARGV)
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
for _, pending in ipairs(redis.call('XPENDING', KEYS[1], group, 'IDLE', lapse, '-', '+', count)) do
	local entry = redis.call('XCLAIM', KEYS[1], group, consumer, '0', pending[1])[1]
	if entry then lease(prefix .. entry[2][2], entry[1], false, entry[2][2], entry[2][4]) else gone[#gone + 1] = pending[1] end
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
	rows, err := sweepScript.Run(ctx, s.client, []string{s.queueKey(), s.allKey()}, s.taskKey(""), time.Now().UnixMilli(), lapse.Milliseconds(), n).Slice()
	if len(rows) < n {
		s.lastSweep = time.Now()
	}
	for _, row := range rows {
		fields := row.([]any)
		r := recordOf(text(fields[0]), fields[2:])
		r.Request = []byte(text(fields[1]))
		taken = append(taken, r)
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
	entries := streams[0].Messages
	keys, args := []string{s.queueKey()}, []any(nil)
	for _, entry := range entries {
		keys, args = append(keys, s.taskKey(text(entry.Values["id"]))), append(args, entry.ID)
	}
	rows, err := takeScript.Run(ctx, s.client, keys, args...).Slice()
	for _, row := range rows {
		fields := row.([]any)
		entry := entries[number(fields[0])].Values
		r := recordOf(text(entry["id"]), fields[2:])
		r.Request = []byte(text(entry["request"]))
		taken = append(taken, r)
	}
	return taken, err
}

// Claiming an entry again restarts its clock. A released one is dated to 1970, so that
// the next sweep takes it.
var holdScript = newScript(`
local release = ARGV[1] == '1'
for i = 2, #KEYS do
	local attempt, held, entry = unpack(redis.call('HMGET', KEYS[i], 'attempt', 'held', 'entry'))
	if attempt == ARGV[i] and held == '1' and entry ~= '' then
		if release then
			redis.call('HSET', KEYS[i], 'held', '0')
			redis.call('XCLAIM', KEYS[1], group, consumer, '0', entry, 'TIME', '1', 'JUSTID')
		else
			redis.call('XCLAIM', KEYS[1], group, consumer, '0', entry, 'JUSTID')
		end
	end
end
return 0`)

func (s *Store) hold(ctx context.Context, release bool, leases ...tasks.Lease) error {
	keys, args := []string{s.queueKey()}, []any{release}
	for _, lease := range leases {
		keys, args = append(keys, s.taskKey(lease.ID)), append(args, lease.Attempt)
	}
	return holdScript.Run(ctx, s.client, keys, args...).Err()
}

// Renew implements [tasks.Store].
func (s *Store) Renew(ctx context.Context, leases []tasks.Lease) error {
	if len(leases) == 0 {
		return s.hold(ctx, false)
	}
	for leases := range slices.Chunk(leases, maxBatch) {
		if err := s.hold(ctx, false, leases...); err != nil {
			return err
		}
	}
	return nil
}

// Release implements [tasks.Store].
func (s *Store) Release(ctx context.Context, lease tasks.Lease) error {
	return s.hold(ctx, true, lease)
}
