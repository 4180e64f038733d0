// Package redistasks keeps tasks in Redis 6.2 or later, or Valkey, so that they
// outlive the replica that took them. Give a [Store] to [tasks.WithStore].
//
// The queue is a stream with a consumer group, and a lease is an entry's place in the
// group's list of pending entries. After the prefix, the keys are:
//
//	tasks:queue     a stream with the request of each unfinished task
//	task:ID         a string with the rest of its record
//	tasks:all       a sorted set of all ids, by expiry
//	tasks:of:OWNER  the same for one owner, with the score negated while a task is unfinished
package redistasks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpredis"
)

// Store is a [tasks.Store] in Redis.
type Store struct {
	prefix string
	client *redis.Client
	reader *redis.Client // for the read that blocks

	creations sync.Map // from tasks.Limits to the *batcher of the tasks under them
	swaps     batcher

	mu        sync.Mutex
	lastSweep time.Time
}

var _ tasks.Store = (*Store)(nil)

// New returns a store with the address, credentials, timeout and key prefix of shared,
// on connections of its own.
func New(shared *mcpredis.Store) *Store {
	s := &Store{prefix: shared.Prefix(), client: shared.NewClient(0), reader: shared.NewClient(blockTime)}
	s.swaps.send = s.swapAll
	return s
}

// Close ends the connections. What is in Redis stays. Shut the runner down first.
func (s *Store) Close() error { return errors.Join(s.client.Close(), s.reader.Close()) }

func (s *Store) queueKey() string             { return s.prefix + "tasks:queue" }
func (s *Store) allKey() string               { return s.prefix + "tasks:all" }
func (s *Store) taskKey(id string) string     { return s.prefix + "task:" + id }
func (s *Store) ownerKey(owner string) string { return s.prefix + "tasks:of:" + owner }

// outcomes has the error for each number that the scripts of Create and Swap return.
var outcomes = []error{nil, tasks.ErrPrincipalLimit, tasks.ErrTotalLimit, tasks.ErrNotFound, tasks.ErrConflict}

// Create implements [tasks.Store].
func (s *Store) Create(ctx context.Context, r tasks.Record, limits tasks.Limits) error {
	b, ok := s.creations.Load(limits)
	if !ok {
		b, _ = s.creations.LoadOrStore(limits, &batcher{send: func(ctx context.Context, batch []tasks.Record) ([]int64, error) {
			return s.createAll(ctx, batch, limits)
		}})
	}
	return b.(*batcher).do(ctx, r)
}

var createScript = newScript(`
local queue, all, prefix, now = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local room = math.min(ARGV[3] - redis.call('XLEN', queue), ARGV[4] - redis.call('ZCOUNT', all, now, '+inf'))
local outcomes, owners, added = {}, {}, {}
for i = 1, #KEYS - 2 do
	local key, id, expires, body, request = KEYS[i + 2], unpack(ARGV, 4*i + 3, 4*i + 6)
	local owner = owners[key]
	if not owner then
		redis.call('ZREMRANGEBYSCORE', key, '-' .. now, now)
		owner = {room = math.min(ARGV[5] - redis.call('ZCOUNT', key, '-inf', '0'), ARGV[6] - redis.call('ZCARD', key)), expires = 0, added = {}}
		owners[key] = owner
	end
	if owner.room <= 0 then
		outcomes[i] = 1
	elseif room <= 0 then
		outcomes[i] = 2
	else
		local entry = redis.call('XADD', queue, '*', 'v', format, 'id', id, 'body', body, 'request', request)
		redis.call('SET', prefix .. id, format .. ' 1 1 0 ' .. entry .. ' ' .. body, 'PXAT', expires)
		push(added, expires, id)
		push(owner.added, '-' .. expires, id)
		outcomes[i], room, owner.room, owner.expires = 0, room - 1, owner.room - 1, math.max(owner.expires, expires)
	end
end
if #added > 0 then redis.call('ZADD', all, unpack(added)) end
for key, owner in pairs(owners) do
	if #owner.added > 0 then
		redis.call('ZADD', key, unpack(owner.added))
		local ttl = math.max(1, owner.expires - now)
		if redis.call('PTTL', key) < ttl then redis.call('PEXPIRE', key, ttl) end
	end
end
return outcomes`)

func (s *Store) createAll(ctx context.Context, batch []tasks.Record, limits tasks.Limits) ([]int64, error) {
	keys := []string{s.queueKey(), s.allKey()}
	args := []any{s.taskKey(""), time.Now().UnixMilli(), limits.Unfinished, limits.Stored, limits.UnfinishedPerPrincipal, limits.StoredPerPrincipal}
	for _, r := range batch {
		keys, args = append(keys, s.ownerKey(r.Owner)), append(args, r.ID, r.Expires.UnixMilli(), body(r), r.Request)
	}
	return createScript.Run(ctx, s.client, keys, args...).Int64Slice()
}

// Swap implements [tasks.Store].
func (s *Store) Swap(ctx context.Context, r tasks.Record) error { return s.swaps.do(ctx, r) }

// The owner's key is empty unless the task becomes final.
var swapScript = newScript(`
local outcomes, entries, owners = {}, {}, {}
for i = 1, #KEYS - 1 do
	local key, id, expected, counters, body, ownerKey = KEYS[i + 1], unpack(ARGV, 5*i - 4, 5*i)
	local record = redis.call('GET', key)
	local version, _, _, entry, expires = parse(record)
	if not record then
		outcomes[i] = 3
	elseif version ~= expected or entry == none then
		outcomes[i] = 4
	else
		if ownerKey ~= '' then
			owners[ownerKey] = push(owners[ownerKey] or {}, expires, id)
			entries[#entries + 1], entry = entry, none
		end
		redis.call('SET', key, counters .. entry .. ' ' .. body, 'KEEPTTL')
		outcomes[i] = 0
	end
end
dequeue(entries)
for key, finished in pairs(owners) do redis.call('ZADD', key, 'XX', unpack(finished)) end
return outcomes`)

func (s *Store) swapAll(ctx context.Context, batch []tasks.Record) ([]int64, error) {
	keys, args := []string{s.queueKey()}, []any(nil)
	for _, r := range batch {
		ownerKey := ""
		if r.Final {
			ownerKey = s.ownerKey(r.Owner)
		}
		counters := fmt.Sprintf("%s %d %d %d ", formatVersion, r.Version+1, r.Attempt, r.Losses)
		keys, args = append(keys, s.taskKey(r.ID)), append(args, r.ID, r.Version, counters, body(r), ownerKey)
	}
	return swapScript.Run(ctx, s.client, keys, args...).Int64Slice()
}

// Get implements [tasks.Store].
func (s *Store) Get(ctx context.Context, id string) (tasks.Record, error) {
	stored, err := s.client.Get(ctx, s.taskKey(id)).Result()
	if errors.Is(err, redis.Nil) {
		err = tasks.ErrNotFound
	}
	if err != nil {
		return tasks.Record{}, err
	}
	return parseRecord(id, stored)
}

var listScript = newScript(`
redis.call('ZREMRANGEBYSCORE', KEYS[1], -ARGV[1], ARGV[1])
return redis.call('ZRANGE', KEYS[1], 0, -1)`)

// List implements [tasks.Store].
func (s *Store) List(ctx context.Context, owner string) ([]string, error) {
	return listScript.Run(ctx, s.client, []string{s.ownerKey(owner)}, time.Now().UnixMilli()).StringSlice()
}

var versionsScript = newScript(`
local versions = {}
for i, key in ipairs(KEYS) do versions[i] = tonumber(head(key) or 0) end
return versions`)

// Versions implements [tasks.Store].
func (s *Store) Versions(ctx context.Context, ids []string) ([]int64, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.taskKey(id)
	}
	return versionsScript.Run(ctx, s.client, keys).Int64Slice()
}
