// Package redistasks keeps tasks in Redis 6.2 or later, or Valkey, so that they
// outlive the replica that took them. Give a [Store] to [tasks.WithStore].
//
// The queue is a stream with a consumer group, and a lease is an entry's place in the
// group's list of pending entries. After the prefix, the keys are:
//
//	tasks:queue     a stream with the request of each unfinished task
//	task:ID         a hash with the rest of its record
//	tasks:all       a sorted set of all ids, by expiry
//	tasks:of:OWNER  the same for one owner, with the score negated while a task is unfinished
package redistasks

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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

	creations batcher[creation]
	swaps     batcher[tasks.Record]

	mu        sync.Mutex
	lastSweep time.Time
}

var _ tasks.Store = (*Store)(nil)

// New returns a store with the address, credentials, timeout and key prefix of shared,
// on connections of its own.
func New(shared *mcpredis.Store) *Store {
	s := &Store{prefix: shared.Prefix(), client: shared.NewClient(0), reader: shared.NewClient(blockTime)}
	s.creations.send, s.swaps.send = s.createAll, s.swapAll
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

type creation struct {
	tasks.Record
	limits tasks.Limits
}

// Create implements [tasks.Store].
func (s *Store) Create(ctx context.Context, r tasks.Record, limits tasks.Limits) error {
	return s.creations.do(ctx, creation{r, limits}, len(r.Request)+len(r.State))
}

var createScript = newScript(`
local queue, all, now = KEYS[1], KEYS[2], tonumber(ARGV[1])
local unfinished, stored = redis.call('XLEN', queue), redis.call('ZCOUNT', all, now, '+inf')
local outcomes, owners, added = {}, {}, {}
for i = 1, #KEYS / 2 - 1 do
	local key, ownerKey = KEYS[2*i + 1], KEYS[2*i + 2]
	local id, name, expires, request, state, mayBegin, mayStore, allMayBegin, allMayStore = unpack(ARGV, 9*i - 7, 9*i + 1)
	local owner = owners[ownerKey]
	if not owner then
		redis.call('ZREMRANGEBYSCORE', ownerKey, -now, now)
		owner = {unfinished = redis.call('ZCOUNT', ownerKey, '-inf', '0'), stored = redis.call('ZCARD', ownerKey), ttl = 0, added = {}}
		owners[ownerKey] = owner
	end
	if owner.unfinished >= tonumber(mayBegin) or owner.stored >= tonumber(mayStore) then
		outcomes[i] = 1
	elseif unfinished >= tonumber(allMayBegin) or stored >= tonumber(allMayStore) then
		outcomes[i] = 2
	else
		local entry, ttl = redis.call('XADD', queue, '*', 'id', id, 'request', request), math.max(1, expires - now)
		redis.call('HSET', key, 'v', format, 'owner', name, 'expires', expires, 'state', state, 'version', '1', 'entry', entry)
		redis.call('PEXPIRE', key, ttl)
		push(added, expires, id)
		push(owner.added, '-' .. expires, id)
		unfinished, stored = unfinished + 1, stored + 1
		owner.unfinished, owner.stored, owner.ttl = owner.unfinished + 1, owner.stored + 1, math.max(owner.ttl, ttl)
		outcomes[i] = 0
	end
end
if #added > 0 then redis.call('ZADD', all, unpack(added)) end
for key, owner in pairs(owners) do
	if #owner.added > 0 then
		redis.call('ZADD', key, unpack(owner.added))
		if redis.call('PTTL', key) < owner.ttl then redis.call('PEXPIRE', key, owner.ttl) end
	end
end
return outcomes`)

func (s *Store) createAll(ctx context.Context, batch []creation) ([]int64, error) {
	keys, args := []string{s.queueKey(), s.allKey()}, []any{time.Now().UnixMilli()}
	for _, c := range batch {
		keys = append(keys, s.taskKey(c.ID), s.ownerKey(c.Owner))
		args = append(args, c.ID, c.Owner, c.Expires.UnixMilli(), c.Request, c.State,
			c.limits.UnfinishedPerPrincipal, c.limits.StoredPerPrincipal, c.limits.Unfinished, c.limits.Stored)
	}
	return createScript.Run(ctx, s.client, keys, args...).Int64Slice()
}

// Swap implements [tasks.Store].
func (s *Store) Swap(ctx context.Context, r tasks.Record) error {
	return s.swaps.do(ctx, r, len(r.State))
}

// A final task has no entry in the queue, and so an empty one in its hash.
var swapScript = newScript(`
local outcomes, entries, owners = {}, {}, {}
for i = 1, (#KEYS - 1) / 2 do
	local key, ownerKey = KEYS[2*i], KEYS[2*i + 1]
	local id, expected, state, final = unpack(ARGV, 4*i - 3, 4*i)
	local version, entry, expires = unpack(redis.call('HMGET', key, 'version', 'entry', 'expires'))
	if not version then
		outcomes[i] = 3
	elseif version ~= expected or entry == '' then
		outcomes[i] = 4
	else
		if final == '1' then
			owners[ownerKey] = push(owners[ownerKey] or {}, expires, id)
			entries[#entries + 1], entry = entry, ''
		end
		redis.call('HSET', key, 'state', state, 'version', version + 1, 'entry', entry)
		outcomes[i] = 0
	end
end
dequeue(entries)
for key, finished in pairs(owners) do redis.call('ZADD', key, 'XX', unpack(finished)) end
return outcomes`)

func (s *Store) swapAll(ctx context.Context, batch []tasks.Record) ([]int64, error) {
	keys, args := []string{s.queueKey()}, []any(nil)
	for _, r := range batch {
		keys = append(keys, s.taskKey(r.ID), s.ownerKey(r.Owner))
		args = append(args, r.ID, r.Version, r.State, r.Final)
	}
	return swapScript.Run(ctx, s.client, keys, args...).Int64Slice()
}

// Get implements [tasks.Store].
func (s *Store) Get(ctx context.Context, id string) (tasks.Record, error) {
	fields, err := s.client.HMGet(ctx, s.taskKey(id), "v", "owner", "expires", "state", "version", "attempt", "losses", "entry").Result()
	switch {
	case err != nil:
		return tasks.Record{}, err
	case fields[0] == nil:
		return tasks.Record{}, tasks.ErrNotFound
	case fields[0] != formatVersion:
		return tasks.Record{}, fmt.Errorf("a task has format version %v, and this replica reads version %s", fields[0], formatVersion)
	}
	r := recordOf(id, fields[1:])
	r.Final = fields[7] == ""
	return r, nil
}

// recordOf reads a task's owner, expiry, state, version, attempt and losses.
func recordOf(id string, fields []any) tasks.Record {
	return tasks.Record{
		ID: id, Owner: text(fields[0]), Expires: time.UnixMilli(number(fields[1])), State: []byte(text(fields[2])),
		Version: number(fields[3]), Attempt: number(fields[4]), Losses: number(fields[5]),
	}
}

func text(reply any) string {
	s, _ := reply.(string)
	return s
}

// number reads an integer or its digits. A field that was never set is zero.
func number(reply any) int64 {
	n, ok := reply.(int64)
	if !ok {
		n, _ = strconv.ParseInt(text(reply), 10, 64)
	}
	return n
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
for i, key in ipairs(KEYS) do versions[i] = tonumber(redis.call('HGET', key, 'version') or 0) end
return versions`)

// Versions implements [tasks.Store].
func (s *Store) Versions(ctx context.Context, ids []string) ([]int64, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.taskKey(id)
	}
	return versionsScript.Run(ctx, s.client, keys).Int64Slice()
}
