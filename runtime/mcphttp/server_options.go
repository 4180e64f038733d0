package mcphttp

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// HandlerOption configures a [Handler]. [NewHandler] panics on a limit or a
// duration that is not positive.
type HandlerOption func(*handlerConfig)

type handlerConfig struct {
	store          Store
	origins        []string
	hosts          []string
	authentication func(http.Handler) http.Handler

	maxMessageBytes int
	maxSessions     int
	maxInFlight     int

	sessionTimeout time.Duration
	keepAlive      time.Duration
	writeTimeout   time.Duration
	replay         time.Duration
	retry          time.Duration
}

func newHandlerConfig(opts []HandlerOption) handlerConfig {
	c := handlerConfig{
		maxMessageBytes: 32 << 20,
		maxSessions:     100_000,
		maxInFlight:     1024,
		sessionTimeout:  30 * time.Minute,
		keepAlive:       25 * time.Second,
		writeTimeout:    30 * time.Second,
		replay:          5 * time.Minute,
		retry:           time.Second,
	}
	for _, opt := range opts {
		opt(&c)
	}
	// Keep-alives also renew sessions and streams, so they must come before those expire.
	c.keepAlive = max(time.Millisecond, min(c.keepAlive, c.sessionTimeout/3, c.replay/3))
	return c
}

func positive[N int | time.Duration](option string, n N) N {
	if n <= 0 {
		panic(fmt.Sprintf("mcphttp: %s needs a positive limit, and has %v", option, n))
	}
	return n
}

// WithStore keeps sessions and streams in a store that replicas share. The
// default is in memory. The caller closes the store, after [Handler.Shutdown].
func WithStore(store Store) HandlerOption {
	return func(c *handlerConfig) { c.store = store }
}

// WithAllowedOrigins lets web pages of these origins, such as
// "https://app.example.com", use the server, and gives them CORS headers.
// "*" allows every origin, though never with cookies.
func WithAllowedOrigins(origins ...string) HandlerOption {
	return func(c *handlerConfig) {
		for _, origin := range origins {
			c.origins = append(c.origins, strings.ToLower(strings.TrimSuffix(origin, "/")))
		}
	}
}

// WithAllowedHosts names the hosts, with or without a port, by which the server
// is reached. Other names are then refused, except localhost and IP addresses,
// which DNS rebinding cannot produce. Without this option they are refused only
// on connections to a loopback address. "*" turns the check off.
func WithAllowedHosts(hosts ...string) HandlerOption {
	return func(c *handlerConfig) {
		for _, host := range hosts {
			c.hosts = append(c.hosts, strings.ToLower(host))
		}
	}
}

// WithAuthentication puts middleware behind the Host and Origin checks of both
// transports. Unlike middleware around the handler, it never sees a browser's
// preflight request, which has no credentials, and its refusals get CORS headers.
func WithAuthentication(middleware func(http.Handler) http.Handler) HandlerOption {
	return func(c *handlerConfig) { c.authentication = middleware }
}

// WithMaxMessageBytes limits a request's body. The default is 32 MiB.
func WithMaxMessageBytes(n int) HandlerOption {
	return func(c *handlerConfig) { c.maxMessageBytes = positive("WithMaxMessageBytes", n) }
}

// WithMaxSessions limits the sessions held in memory. The default is 100,000.
// It does not apply to a store given with [WithStore].
func WithMaxSessions(n int) HandlerOption {
	return func(c *handlerConfig) { c.maxSessions = positive("WithMaxSessions", n) }
}

// WithMaxInFlight limits the unanswered requests of one session on one replica.
// The default is 1,024.
func WithMaxInFlight(n int) HandlerOption {
	return func(c *handlerConfig) { c.maxInFlight = positive("WithMaxInFlight", n) }
}

// WithSessionTimeout sets how long a session lasts with no request and no open
// stream. The default is 30 minutes.
func WithSessionTimeout(d time.Duration) HandlerOption {
	return func(c *handlerConfig) { c.sessionTimeout = positive("WithSessionTimeout", d) }
}

// WithKeepAlive sets how often an open stream gets a comment, so that proxies
// leave it open. A call that takes this long becomes a stream. The default is
// 25 seconds.
func WithKeepAlive(d time.Duration) HandlerOption {
	return func(c *handlerConfig) { c.keepAlive = positive("WithKeepAlive", d) }
}

// WithWriteTimeout sets how long a client may leave a response unread before it
// is disconnected. The default is 30 seconds.
func WithWriteTimeout(d time.Duration) HandlerOption {
	return func(c *handlerConfig) { c.writeTimeout = positive("WithWriteTimeout", d) }
}

// WithReplayWindow sets how long after its end a response stream can be resumed. The
// default is 5 minutes.
func WithReplayWindow(d time.Duration) HandlerOption {
	return func(c *handlerConfig) { c.replay = positive("WithReplayWindow", d) }
}

// WithPollInterval sets how long a 2025-11-25 client is told to wait before it
// resumes a stream. The default is one second.
func WithPollInterval(d time.Duration) HandlerOption {
	return func(c *handlerConfig) { c.retry = positive("WithPollInterval", d) }
}
