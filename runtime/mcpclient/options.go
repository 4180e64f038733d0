package mcpclient

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
)

// Option configures a client. Every [CallOption] is one too.
type Option interface{ apply(*config) }

// CallOption configures one call. Given to [Connect], it sets the default for
// all of the client's calls.
type CallOption func(*callConfig)

func (o CallOption) apply(c *config) { o(&c.defaults) }

type clientOption func(*config)

func (o clientOption) apply(c *config) { o(c) }

type config struct {
	pinned       mcp.Revision
	declared     mcp.ClientCapabilities
	logger       *slog.Logger
	probeTimeout time.Duration
	maxMessage   int
	maxDepth     int
	maxServing   int
	maxBacklog   int
	onReconnect  func()
	defaults     callConfig
}

type callConfig struct {
	timeout     time.Duration
	maxTimeout  time.Duration
	maxRounds   int
	reissue     bool
	passThrough bool
	routingName string
	resultTypes []string

	// The client's handlers come first, and later ones win.
	answerers []answerer
	watchers  []watcher
	perCall   bool // handlers that are added now belong to one call
}

func newConfig(opts []Option) config {
	c := config{
		logger:       slog.Default(),
		probeTimeout: 5 * time.Second,
		maxMessage:   32 << 20,
		maxDepth:     1000,
		maxServing:   1024,
		maxBacklog:   32 << 20,
		defaults:     callConfig{timeout: time.Minute, maxTimeout: 10 * time.Minute, maxRounds: 64},
	}
	for _, o := range opts {
		o.apply(&c)
	}
	return c
}

// with returns the configuration of one call, which must not be changed.
func (c *callConfig) with(opts []CallOption) *callConfig {
	if len(opts) == 0 {
		return c
	}
	own := *c
	own.perCall = true
	own.resultTypes, own.answerers, own.watchers = slices.Clip(c.resultTypes), slices.Clip(c.answerers), slices.Clip(c.watchers)
	for _, o := range opts {
		o(&own)
	}
	return &own
}

func setPositive[T int | time.Duration](field *T, value T) {
	if value > 0 {
		*field = value
	}
}

// WithRevision pins the revision: the client tries no other, and [Connect] fails
// if the server does not speak it. The empty revision pins nothing.
func WithRevision(rev mcp.Revision) Option {
	return clientOption(func(c *config) { c.pinned = rev })
}

// WithCapabilities declares capabilities beyond those that follow from the
// handlers given to [Connect]: extensions, sampling with tools, or those that
// only single calls have handlers for, which a session must know from its start.
func WithCapabilities(capabilities mcp.ClientCapabilities) Option {
	return clientOption(func(c *config) { c.declared = capabilities })
}

// WithLogger sets where skipped input and failed recovery are reported. The
// default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return clientOption(func(c *config) { c.logger = cmp.Or(logger, c.logger) })
}

// WithProbeTimeout sets how long [Connect] waits for an answer to
// server/discover before it tries initialize. The default is 5 seconds.
func WithProbeTimeout(d time.Duration) Option {
	return clientOption(func(c *config) { setPositive(&c.probeTimeout, d) })
}

// WithMaxMessageBytes limits the size of a message from the server. The default
// is 32 MiB.
func WithMaxMessageBytes(n int) Option {
	return clientOption(func(c *config) { setPositive(&c.maxMessage, n) })
}

// WithMaxDepth limits the nesting of a message from the server. The default is 1,000.
func WithMaxDepth(n int) Option {
	return clientOption(func(c *config) { setPositive(&c.maxDepth, n) })
}

// WithMaxInFlight limits how many of the server's requests are handled at once;
// more are refused. The default is 1,024.
func WithMaxInFlight(n int) Option {
	return clientOption(func(c *config) { setPositive(&c.maxServing, n) })
}

// WithMaxBacklogBytes limits the notifications that wait for a slow handler;
// more are dropped and logged. The default is 32 MiB.
func WithMaxBacklogBytes(n int) Option {
	return clientOption(func(c *config) { setPositive(&c.maxBacklog, n) })
}

// OnReconnect calls f, in order with the client's notification handlers, when a
// connection, a session or a listen has been replaced. Notifications may have
// been missed, so this is the moment to drop what was cached.
func OnReconnect(f func()) Option {
	return clientOption(func(c *config) { c.onReconnect = f })
}

// WithTimeout sets how long a request may go without an answer or progress. The
// default is 60 seconds, and 0 is no timeout. It does not run while the client
// is answering the server, nor for a listen.
func WithTimeout(d time.Duration) CallOption {
	return func(c *callConfig) { c.timeout = d }
}

// WithMaxTimeout sets how far progress can extend a request's timeout. The
// default is 10 minutes.
func WithMaxTimeout(d time.Duration) CallOption {
	return func(c *callConfig) { setPositive(&c.maxTimeout, d) }
}

// WithMaxRounds limits how often a server can answer one call by asking for
// more input. The default is 64.
func WithMaxRounds(n int) CallOption {
	return func(c *callConfig) { setPositive(&c.maxRounds, n) }
}

// WithRetryOnLoss sends a call again, up to 3 times, after [ErrConnectionLost],
// so it may run more than once. Without it only the lists and reads of a
// stateless revision are sent again.
func WithRetryOnLoss() CallOption {
	return func(c *callConfig) { c.reissue = true }
}

// WithPassThrough is for gateways. Params and handlers' results are encoded with
// wire.Lenient, so that what lenient decoding kept is passed on, and a form's
// defaults are not filled in.
func WithPassThrough() CallOption {
	return func(c *callConfig) { c.passThrough = true }
}

// WithResultTypes accepts results with these values of resultType, which is
// otherwise an error. Decode them with a method of your own, or use
// [Client.CallRaw]. With "input_required", the rounds are left to the caller.
func WithResultTypes(types ...string) CallOption {
	return func(c *callConfig) { c.resultTypes = append(c.resultTypes, types...) }
}

// WithRoutingName sets the Mcp-Name header, for an extension's method that has one.
func WithRoutingName(name string) CallOption {
	return func(c *callConfig) { c.routingName = name }
}
