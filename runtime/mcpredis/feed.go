package mcpredis

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

const (
	// feedRetention is how long a replica can be cut off without missing a notice.
	feedRetention = time.Minute
	// lastIDRetention outlasts the feed, so that a quiet spell does not look like a loss.
	lastIDRetention = 30 * 24 * time.Hour

	blockTime  = 2 * time.Second
	retryPause = 200 * time.Millisecond
)

func (s *Store) feedKey() string   { return s.prefix + "{feed}" }
func (s *Store) lastIDKey() string { return s.prefix + "{feed}:last" }

// The feed is a stream and not Pub/Sub, so that a replica that reconnects
// catches up. Each entry names the one before it, so that a loss shows.
var publishScript = redis.NewScript(`
local oldest = string.format('%.0f', redis.call('TIME')[1] * 1000 - ARGV[1])
local previous = redis.call('GET', KEYS[2]) or ''
local id = redis.call('XADD', KEYS[1], 'MINID', oldest, '*', 'v', ARGV[3], 'previous', previous, 'data', ARGV[4])
redis.call('PEXPIRE', KEYS[1], ARGV[1])
redis.call('SET', KEYS[2], id, 'PX', ARGV[2])
return id`)

// Publish implements [mcphttp.Store].
func (s *Store) Publish(ctx context.Context, data string) (uint64, error) {
	id, err := publishScript.Run(ctx, s.client, []string{s.feedKey(), s.lastIDKey()},
		milliseconds(feedRetention), milliseconds(lastIDRetention), formatVersion, data).Text()
	if err != nil {
		return 0, err
	}
	return noticeSeq(id)
}

// noticeSeq packs an entry's time and counter into one number. Since it follows
// the clock, it goes on rising after Redis has lost its data.
func noticeSeq(id string) (uint64, error) {
	millis, counter, err := parseEntryID(id)
	return millis<<20 + counter, err
}

// Subscribe implements [mcphttp.Store]. It reconnects for as long as it takes.
func (s *Store) Subscribe(receive func(mcphttp.Notice)) (stop func()) {
	ctx, cancel := context.WithCancel(s.closing)
	done := make(chan struct{})
	s.subscribers.Go(func() {
		defer close(done)
		// Only closing a client interrupts a blocked read, so this one has its own.
		client, closed := s.connect(blockTime), make(chan struct{})
		context.AfterFunc(ctx, func() {
			defer close(closed)
			_ = client.Close()
		})
		var swept time.Time
		for cursor := ""; ctx.Err() == nil; {
			var err error
			if cursor, err = s.readFeed(ctx, client, cursor, receive); err == nil && s.watching.Load() && time.Since(swept) > time.Second {
				swept, err = time.Now(), s.reportExpired(ctx, receive)
			}
			if err != nil && ctx.Err() == nil {
				receive(mcphttp.Notice{Err: err})
				select {
				case <-time.After(retryPause):
				case <-ctx.Done():
				}
			}
		}
		<-closed
	})
	return func() {
		cancel()
		<-done
	}
}

// readFeed waits for entries after cursor, passes them on, and returns the new cursor.
func (s *Store) readFeed(ctx context.Context, client *redis.Client, cursor string, receive func(mcphttp.Notice)) (string, error) {
	from := cursor
	if from == "" {
		from = "0"
	}
	streams, err := client.XRead(ctx, &redis.XReadArgs{Streams: []string{s.feedKey(), from}, Count: page, Block: blockTime}).Result()
	if errors.Is(err, redis.Nil) {
		return cursor, nil
	}
	for _, stream := range streams {
		for _, entry := range stream.Messages {
			n := mcphttp.Notice{Gap: cursor != "" && entry.Values["previous"] != cursor}
			if n.Seq, err = noticeSeq(entry.ID); err != nil {
				return cursor, err
			}
			// The handler reports and skips a notice without data.
			if entry.Values["v"] == formatVersion {
				n.Data, _ = entry.Values["data"].(string)
			}
			receive(n)
			cursor = entry.ID
		}
	}
	return cursor, err
}
