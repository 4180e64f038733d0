// Package mcpredis lets the replicas of an HTTP server share their sessions
// through Redis 6.2 or later, or Valkey. Any replica then serves any request.
//
// Give a [Store] to [mcphttp.WithStore]. If some handlers are repeatable, also
// give all replicas the same keys with mcpserver.WithStateKeys.
package mcpredis

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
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
	connect  func(blocking time.Duration) *redis.Client // for commands that block for so long
	client   *redis.Client
	watching atomic.Bool // the program wants to hear when sessions expire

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

// WithTimeout sets how long Redis may be silent before a request gets status 503.
// A large record takes as long as it needs, while it keeps moving. The default is
// two seconds.
func WithTimeout(d time.Duration) Option {
	return func(c *config) { c.timeout = d }
}

// Open returns a store on the server at a redis://, rediss:// or unix:// URL. It
// refuses a node of a Redis Cluster, where go-redis would repeat commands whatever
// its options say. A server that does not answer is no error, so that a replica
// can start while Redis is down.
func Open(redisURL string, opts ...Option) (*Store, error) {
	options, err := redis.ParseURL(redisURL)
	if err != nil {
		if strings.ContainsAny(redisURL, "@?") {
			// Any part that the parser quotes may be a piece of a password.
			return nil, errors.New("the Redis URL is not of the form redis://USER:PASSWORD@HOST:PORT/DB?OPTIONS; percent-encode any /, ? or # in the password")
		}
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	return open(opts, func(timeout time.Duration) *redis.Client { return redis.NewClient(overridden(*options, timeout)) })
}

// New is [Open] for what a URL cannot say, such as Sentinel or a private
// certificate authority. It panics where Open returns an error, and for options
// that describe a cluster. Both override the options for retries, timeouts, the
// protocol's version and reading from replicas: a failure has to be prompt, a
// notice must not be sent twice, and a session must not be stale.
func New(options redis.UniversalOptions, opts ...Option) *Store {
	if options.IsClusterMode || options.MasterName == "" && len(options.Addrs) > 1 {
		panic("mcpredis: IsClusterMode, or several Addrs without a MasterName: " + errCluster.Error())
	}
	s, err := open(opts, func(timeout time.Duration) *redis.Client {
		options := options
		if options.MasterName == "" {
			return redis.NewClient(overridden(*options.Simple(), timeout))
		}
		// The connections to the sentinels are not paced, so these timeouts are theirs.
		options.ReadTimeout, options.WriteTimeout, options.DialTimeout, options.PoolTimeout = timeout, timeout, timeout, timeout
		options.MaxRetries, options.DialerRetries, options.Protocol, options.ReadOnly = -1, 1, 2, false
		return redis.NewFailoverClient(options.Failover())
	})
	if err != nil {
		panic("mcpredis: " + err.Error())
	}
	return s
}

func overridden(options redis.Options, timeout time.Duration) *redis.Options {
	options.DialTimeout, options.PoolTimeout = timeout, timeout
	options.MaxRetries, options.DialerRetries, options.Protocol = -1, 1, 2
	options.OnConnect = refuseCluster(options.OnConnect)
	return &options
}

func open(opts []Option, newClient func(timeout time.Duration) *redis.Client) (*Store, error) {
	s := &Store{config: config{prefix: "mcp:", timeout: 2 * time.Second}, seed: maphash.MakeSeed()}
	for _, opt := range opts {
		opt(&s.config)
	}
	if s.timeout <= 0 {
		return nil, fmt.Errorf("WithTimeout needs a positive duration, and has %v", s.timeout)
	}
	s.connect = func(blocking time.Duration) *redis.Client {
		client := newClient(s.timeout)
		client.AddHook(paced(s.timeout + blocking))
		return client
	}
	s.client = s.connect(0)
	for i := range s.turns {
		s.turns[i] = make(chan struct{}, 1)
	}
	s.closing, s.close = context.WithCancel(context.Background())
	if err := s.Ping(s.closing); errors.Is(err, errCluster) {
		return nil, errors.Join(errCluster, s.Close())
	}
	return s, nil
}

// Prefix returns what every key starts with. See [WithPrefix].
func (s *Store) Prefix() string { return s.prefix }

// NewClient returns a client with the store's address, credentials and timeout, for
// a package that keeps other data in the same Redis. Its commands may block for as
// long as blocking. The caller closes it.
func (s *Store) NewClient(blocking time.Duration) *redis.Client { return s.connect(blocking) }

// Ping reports whether Redis answers.
func (s *Store) Ping(ctx context.Context) error {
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
