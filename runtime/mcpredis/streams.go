package mcpredis

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

const (
	// maxEvents is about how many of its latest events a stream keeps.
	maxEvents = 10_000
	// page is how many entries of a stream or of the feed are read at once. It is
	// small because each of them can be as large as a message.
	page = 32
)

func (s *Store) streamKey(stream string) string { return s.prefix + "stream:" + stream }

// An event's Seq is its entry's id, so Redis itself refuses one that it already has.
var appendScript = redis.NewScript(`
for i = 4, #ARGV, 2 do
  local reply = redis.pcall('XADD', KEYS[1], 'MAXLEN', '~', ARGV[2], ARGV[i] .. '-0', 'v', ARGV[3], 'data', ARGV[i + 1])
  if type(reply) == 'table' and reply.err and not string.find(reply.err, 'equal or smaller', 1, true) then return reply end
end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])`)

// Append implements [mcphttp.Store].
func (s *Store) Append(ctx context.Context, stream string, ttl time.Duration, events ...mcphttp.Event) error {
	args := []any{milliseconds(ttl), maxEvents, formatVersion}
	for _, e := range events {
		args = append(args, e.Seq, e.Data)
	}
	return appendScript.Run(ctx, s.client, []string{s.streamKey(stream)}, args...).Err()
}

// Events implements [mcphttp.Store].
func (s *Store) Events(ctx context.Context, stream string, from uint64) ([]mcphttp.Event, error) {
	entries, err := s.client.XRangeN(ctx, s.streamKey(stream), strconv.FormatUint(from, 10), "+", page).Result()
	if err != nil {
		return nil, err
	}
	events := make([]mcphttp.Event, len(entries))
	for i, entry := range entries {
		if version := entry.Values["v"]; version != formatVersion {
			return nil, unknownFormat("an event", version)
		}
		if events[i].Seq, _, err = parseEntryID(entry.ID); err != nil {
			return nil, err
		}
		events[i].Data, _ = entry.Values["data"].(string)
	}
	return events, nil
}

func parseEntryID(id string) (major, minor uint64, err error) {
	left, right, _ := strings.Cut(id, "-")
	if major, err = strconv.ParseUint(left, 10, 64); err == nil {
		minor, err = strconv.ParseUint(right, 10, 64)
	}
	if err != nil {
		return 0, 0, fmt.Errorf("the id of a stream's entry: %w", err)
	}
	return major, minor, nil
}
