package mcpredis

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

// Redis lets a key expire in silence. So the ids of watched sessions are in a
// sorted set, each under the time at which to look for its key again. Using a
// session does not touch the set, and so costs no more than without it. The
// key's name holds the format's version.
func (s *Store) watchedKey() string { return s.prefix + "watched:" + formatVersion }

var watchScript = redis.NewScript(`
redis.call('ZADD', KEYS[1], 0, ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)

func (s *Store) watch(ctx context.Context, id string) error {
	s.watching.Store(true)
	return watchScript.Run(ctx, s.client, []string{s.watchedKey()}, id, milliseconds(lastIDRetention)).Err()
}

// sweepSize is how many sessions one run of sweepScript looks at.
const sweepSize = 256

// sweepScript returns, for each session that was due, its id if it has expired,
// and otherwise an empty string.
var sweepScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', string.format('%.0f', now), 'LIMIT', 0, ARGV[2])
for i, id in ipairs(due) do
  local left = redis.call('PTTL', ARGV[1] .. id)
  if left == -2 then
    redis.call('ZREM', KEYS[1], id)
  else
    redis.call('ZADD', KEYS[1], string.format('%.0f', now + math.max(left, 1000)), id)
    due[i] = ''
  end
end
if #due > 0 then redis.call('PEXPIRE', KEYS[1], ARGV[3]) end
return due`)

// reportExpired takes expired sessions out of the set, so that no other replica reports them too.
func (s *Store) reportExpired(ctx context.Context, receive func(mcphttp.Notice)) error {
	for {
		due, err := sweepScript.Run(ctx, s.client, []string{s.watchedKey()}, s.sessionKey(""), sweepSize, milliseconds(lastIDRetention)).StringSlice()
		if err != nil {
			return fmt.Errorf("looking for expired sessions: %w", err)
		}
		for _, id := range due {
			if id != "" {
				receive(mcphttp.Notice{Expired: id})
			}
		}
		if len(due) < sweepSize {
			return nil
		}
	}
}
