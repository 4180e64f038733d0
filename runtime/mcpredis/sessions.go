package mcpredis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

func (s *Store) sessionKey(id string) string { return s.prefix + "session:" + id }

// A session is a string: the format version, a space, and the record as JSON.
func encodeSession(record *mcphttp.SessionRecord) (string, error) {
	var text strings.Builder
	text.WriteString(formatVersion + " ")
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(record)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// decodeSession takes the outcome of a command that reads a session.
func decodeSession(text string, err error) (*mcphttp.SessionRecord, error) {
	if errors.Is(err, redis.Nil) {
		return nil, mcphttp.ErrNoSession
	}
	if err != nil {
		return nil, err
	}
	version, data, _ := strings.Cut(text, " ")
	if version != formatVersion {
		return nil, unknownFormat("a session", fmt.Sprintf("%.20q", version))
	}
	record := new(mcphttp.SessionRecord)
	if err := json.Unmarshal([]byte(data), record); err != nil {
		return nil, fmt.Errorf("a session's record is damaged: %w", err)
	}
	return record, nil
}

// Create implements [mcphttp.Store].
func (s *Store) Create(ctx context.Context, id string, record mcphttp.SessionRecord, ttl time.Duration) error {
	text, err := encodeSession(&record)
	if err != nil {
		return err
	}
	if err := s.client.Do(ctx, "SET", s.sessionKey(id), text, "PX", milliseconds(ttl)).Err(); err != nil || !record.Watched {
		return err
	}
	return s.watch(ctx, id)
}

// Load implements [mcphttp.Store].
func (s *Store) Load(ctx context.Context, id string, ttl time.Duration) (*mcphttp.SessionRecord, error) {
	record, err := decodeSession(s.client.Do(ctx, "GETEX", s.sessionKey(id), "PX", milliseconds(ttl)).Text())
	if err == nil && record.Watched {
		s.watching.Store(true)
	}
	return record, err
}

var swapScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
return 1`)

// Update implements [mcphttp.Store].
func (s *Store) Update(ctx context.Context, id string, update func(*mcphttp.SessionRecord)) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout) // for waiting and for lost races
	defer cancel()
	turn := s.turns[maphash.String(s.seed, id)%uint64(len(s.turns))]
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for key := s.sessionKey(id); ; {
		before, err := s.client.Get(ctx, key).Result()
		record, err := decodeSession(before, err)
		if err != nil {
			return err
		}
		watched := record.Watched
		update(record)
		after, err := encodeSession(record)
		if err != nil {
			return err
		}
		switch swapped, err := swapScript.Run(ctx, s.client, []string{key}, before, after).Bool(); {
		case swapped && record.Watched && !watched:
			return s.watch(ctx, id)
		case swapped || err != nil:
			return err
		}
	}
}

var deleteScript = redis.NewScript(`
if redis.call('DEL', KEYS[1]) == 0 then return 0 end
if ARGV[2] == '1' then redis.call('ZREM', KEYS[2], ARGV[1]) end
return 1`)

// Delete implements [mcphttp.Store].
func (s *Store) Delete(ctx context.Context, id string) error {
	deleted, err := deleteScript.Run(ctx, s.client, []string{s.sessionKey(id), s.watchedKey()}, id, s.watching.Load()).Bool()
	if err == nil && !deleted {
		return mcphttp.ErrNoSession
	}
	return err
}
