// Package mcpredis lets the replicas of an HTTP server share their sessions
// through Redis 6.2 or later, or Valkey. Any replica then serves any request.
//
// Give a [Store] to [mcphttp.WithStore], and give all replicas the same keys
// with mcpserver.WithStateKeys. Those keys stay out of Redis, so that
// stateless requests never depend on it.
package mcpredis

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpgen/mcpgen/runtime/mcphttp"
)

// formatVersion is in every record. A replica refuses a record of another
// version, and does not take it for a missing one.
const formatVersion = "1"

// Store is a [mcphttp.Store] in Redis. Every key that it writes expires.
type Store struct {
	config
	connect func() redis.UniversalClient
	client  redis.UniversalClient

	// A replica updates a session once at a time, or its own updates would keep
	// undoing each other's compare-and-swap.
	seed  maphash.Seed
	turns [64]chan struct{}

	closing     context.Context
	close       context.CancelFunc
	subscribers sync.WaitGroup
}

var _ mcphttp.Store = (*Store)(nil)

// Option configures a [Store].
type Option func(*config)

type config struct {
	prefix  string
	timeout time.Duration
}

// WithPrefix starts every key with prefix. Different servers that share a Redis
// need different prefixes. The default is "mcp:".
func WithPrefix(prefix string) Option {
	return func(c *config) { c.prefix = prefix }
}

// WithTimeout sets how long Redis has to answer before a request gets status
// 503. The default is two seconds. It panics unless d is positive.
func WithTimeout(d time.Duration) Option {
	if d <= 0 {
		panic("mcpredis: WithTimeout needs a positive duration")
	}
	return func(c *config) { c.timeout = d }
}

// Open returns a store on the server at a redis://, rediss:// or unix:// URL.
// It connects when it is first used, so a replica can start while Redis is down.
func Open(redisURL string, opts ...Option) (*Store, error) {
	options, err := redis.ParseURL(redisURL)
	if err != nil {
		if strings.Contains(redisURL, "@") {
			// Any part that the parser quotes may be a piece of the password.
			return nil, errors.New("the Redis URL is not of the form redis://USER:PASSWORD@HOST:PORT/DB?OPTIONS; percent-encode any /, ? or # in the password")
		}
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	options.ContextTimeoutEnabled, options.MaxRetries, options.DialerRetries = true, -1, 1
	return newStore(func() redis.UniversalClient { return redis.NewClient(new(*options)) }, opts), nil
}

// New is [Open] for what a URL cannot say, such as Sentinel or a private
// certificate authority. It overrides the options for retries, context timeouts
// and reading from replicas: a failure has to be prompt, a notice must not be
// sent twice, and a session must not be stale. Redis Cluster is not supported,
// since go-redis repeats commands there whatever the options say.
func New(options redis.UniversalOptions, opts ...Option) *Store {
	options.ContextTimeoutEnabled, options.MaxRetries, options.DialerRetries = true, -1, 1
	options.ReadOnly, options.RouteByLatency, options.RouteRandomly = false, false, false
	return newStore(func() redis.UniversalClient { return redis.NewUniversalClient(new(options)) }, opts)
}

func newStore(connect func() redis.UniversalClient, opts []Option) *Store {
	s := &Store{config: config{prefix: "mcp:", timeout: 2 * time.Second}, connect: connect, client: connect(), seed: maphash.MakeSeed()}
	for _, opt := range opts {
		opt(&s.config)
	}
	for i := range s.turns {
		s.turns[i] = make(chan struct{}, 1)
	}
	s.closing, s.close = context.WithCancel(context.Background())
	return s
}

// Ping reports whether Redis answers.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return s.client.Ping(ctx).Err()
}

// Close ends all subscriptions and connections. What is in Redis stays.
func (s *Store) Close() error {
	s.close()
	s.subscribers.Wait()
	return s.client.Close()
}

// milliseconds rounds up, since to Redis a lifetime of zero is an error or a deletion.
func milliseconds(ttl time.Duration) int64 { return max(1, ttl.Milliseconds()) }

func unknownFormat(what string, version any) error {
	return fmt.Errorf("%s has format version %v, and this replica reads version %s", what, version, formatVersion)
}
