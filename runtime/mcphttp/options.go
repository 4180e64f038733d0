package mcphttp

import (
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/option"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/replica"
	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/server"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// HandlerOption configures a [Handler]. [NewHandler] panics on a limit or a
// duration that is not positive.
type HandlerOption func(*server.Config)

func newHandlerConfig(opts []HandlerOption) server.Config {
	c := server.Config{
		MaxMessageBytes: frame.DefaultLimit,
		WriteTimeout:    30 * time.Second,
		Limits:          mcpserver.Limits{InFlight: 1024, Sessionless: 32 << 10},
		Config: replica.Config{
			Memory:         replica.MemoryLimits{Sessions: 100_000, SessionBytes: 128 << 20, SentBytes: 64 << 20},
			SessionTimeout: 30 * time.Minute,
			KeepAlive:      25 * time.Second,
			ReplayWindow:   5 * time.Minute,
			PollInterval:   time.Second,
			ReplicaTimeout: 15 * time.Second,
		},
	}
	for _, opt := range opts {
		opt(&c)
	}
	c.Memory.UnsentBytes = 8 * min(max(c.MaxMessageBytes, frame.DefaultLimit), math.MaxInt/32)
	// Keep-alives also renew sessions and streams, so they must come before those expire.
	c.KeepAlive = max(time.Millisecond, min(c.KeepAlive, c.SessionTimeout/3, c.ReplayWindow/3))
	return c
}

// WithStore keeps sessions and streams in a store that replicas share. The
// default is in memory. The caller closes the store, after [Handler.Shutdown].
func WithStore(store Store) HandlerOption {
	return func(c *server.Config) { c.Store = store }
}

// WithoutSessions serves the clients of 2025 without sessions, for hosts that
// keep nothing between requests. Such a client can list, call and read, and gets
// the progress and logs of its calls. It cannot be asked a question, subscribe,
// set a log level or resume a stream, and it cancels a call by disconnecting.
// [Handler.SSE] refuses every request.
func WithoutSessions() HandlerOption {
	return func(c *server.Config) { c.Sessionless = true }
}

// WithAllowedOrigins lets web pages of these origins, such as
// "https://app.example.com", use the server, and gives them CORS headers.
// "*" allows every origin, though never with cookies.
func WithAllowedOrigins(origins ...string) HandlerOption {
	return func(c *server.Config) {
		for _, origin := range origins {
			c.Origins = append(c.Origins, strings.ToLower(strings.TrimSuffix(origin, "/")))
		}
	}
}

// WithAllowedHosts names the hosts, with or without a port, by which the server
// is reached. Other names are then refused, except localhost and IP addresses,
// which DNS rebinding cannot produce. Without this option they are refused only
// on connections to a loopback address. "*" turns the check off.
func WithAllowedHosts(hosts ...string) HandlerOption {
	return func(c *server.Config) {
		for _, host := range hosts {
			c.Hosts = append(c.Hosts, strings.ToLower(host))
		}
	}
}

// WithAuthentication puts middleware behind the Host and Origin checks of both
// transports. Unlike middleware around the handler, it never sees a browser's
// preflight request, which has no credentials, and its refusals get CORS headers.
func WithAuthentication(middleware func(http.Handler) http.Handler) HandlerOption {
	return func(c *server.Config) { c.Authentication = middleware }
}

// WithMaxMessageBytes limits a request's body. The default is 32 MiB.
func WithMaxMessageBytes(n int) HandlerOption {
	return func(c *server.Config) { c.MaxMessageBytes = option.Positive("mcphttp: WithMaxMessageBytes", n) }
}

// WithMaxSessions limits the sessions held in memory. The default is 100,000.
// It does not apply to a store given with [WithStore].
func WithMaxSessions(n int) HandlerOption {
	return func(c *server.Config) { c.Memory.Sessions = option.Positive("mcphttp: WithMaxSessions", n) }
}

// WithSessionBudget limits the bytes that the sessions in memory take together.
// The first 2 KiB of each do not count, so large sessions never keep ordinary
// ones out. The default is 128 MiB. It does not apply to a store given with [WithStore].
func WithSessionBudget(bytes int) HandlerOption {
	return func(c *server.Config) { c.Memory.SessionBytes = option.Positive("mcphttp: WithSessionBudget", bytes) }
}

// WithMaxStatelessInFlight limits the unanswered requests without a session, of
// all clients together, on one replica. As many subscriptions/listen streams
// are allowed beside them. The default is 32,768.
func WithMaxStatelessInFlight(n int) HandlerOption {
	return func(c *server.Config) { c.Limits.Sessionless = option.Positive("mcphttp: WithMaxStatelessInFlight", n) }
}

// WithMaxInFlight limits the unanswered requests of one client on one replica:
// of a session, or of a principal that has none. As many subscriptions/listen
// streams are allowed beside them. The default is 1,024.
func WithMaxInFlight(n int) HandlerOption {
	return func(c *server.Config) { c.Limits.InFlight = option.Positive("mcphttp: WithMaxInFlight", n) }
}

// WithSessionTimeout sets how long a session lasts with no request and no open
// stream. The default is 30 minutes.
func WithSessionTimeout(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.SessionTimeout = option.Positive("mcphttp: WithSessionTimeout", d) }
}

// WithKeepAlive sets how often an open stream gets a comment, so that proxies
// leave it open. A call that takes about this long becomes a stream. The default is
// 25 seconds.
func WithKeepAlive(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.KeepAlive = option.Positive("mcphttp: WithKeepAlive", d) }
}

// WithWriteTimeout sets how long a client may leave a response unread before it
// is disconnected. The default is 30 seconds.
func WithWriteTimeout(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.WriteTimeout = option.Positive("mcphttp: WithWriteTimeout", d) }
}

// WithReplayWindow sets how long after its end a response stream can be resumed. The
// default is 5 minutes.
func WithReplayWindow(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.ReplayWindow = option.Positive("mcphttp: WithReplayWindow", d) }
}

// WithPollInterval sets how long a 2025-11-25 client is told to wait before it
// resumes a stream. The default is one second.
func WithPollInterval(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.PollInterval = option.Positive("mcphttp: WithPollInterval", d) }
}

// WithReplicaTimeout sets how long a replica may be silent before the others
// report its calls as lost. A replica that is cut off from the store cancels,
// before that time, the calls that have no other way to their clients. All
// replicas need the same value. The default is 15 seconds.
func WithReplicaTimeout(d time.Duration) HandlerOption {
	return func(c *server.Config) { c.ReplicaTimeout = option.Positive("mcphttp: WithReplicaTimeout", d) }
}
