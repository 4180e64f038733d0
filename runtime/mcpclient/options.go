package mcpclient

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/option"
	"github.com/mcpgen/mcpgen/runtime/internal/throttle"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// Option configures a client. Every [CallOption] is one too. A value that is out
// of range makes [Connect] fail, or the call that it is given to.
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
	declaredRaw  wire.Raw     // the same, with the members of all revisions
	logger       *slog.Logger // throttled, once the options are applied
	wireWriter   io.Writer
	wireLog      *wirelog.Log
	probeTimeout time.Duration
	maxMessage   int
	maxDepth     int
	maxServing   int
	maxBacklog   int
	onReconnect  []func()
	defaults     callConfig

	middleware       []Middleware
	innermost        []Middleware // that of the extensions with result types
	extensions       []Extension
	extensionResults []string // their result types
	methods          map[string]MethodRules
}

type callConfig struct {
	timeout     time.Duration
	maxTimeout  time.Duration
	maxRounds   int
	retryOnLoss bool
	passThrough bool
	routingName string
	resultTypes []string
	err         error // in the options

	partOf         *call
	skipMiddleware bool

	// The client's handlers come first, and later ones win.
	answerers []answerer
	watchers  []watcher
	perCall   bool // handlers that are added now belong to one call
}

func newConfig(opts []Option) config {
	c := config{
		logger:       slog.Default(),
		probeTimeout: 5 * time.Second,
		maxMessage:   frame.DefaultLimit,
		maxDepth:     1000,
		maxServing:   1024,
		maxBacklog:   frame.DefaultLimit,
		defaults:     callConfig{timeout: time.Minute, maxTimeout: 10 * time.Minute, maxRounds: 64},
		methods:      map[string]MethodRules{},
	}
	for _, name := range []string{
		mcp.MethodDiscover.Name, mcp.MethodListTools.Name, mcp.MethodListPrompts.Name, mcp.MethodListResources.Name,
		mcp.MethodListResourceTemplates.Name,
	} {
		c.methods[name] = MethodRules{ReadOnly: true}
	}
	for _, o := range opts {
		o.apply(&c)
	}
	c.logger = throttle.Logger(c.logger)
	c.wireLog = wirelog.New(wirelog.Client, c.wireWriter, c.logger)
	return c
}

// with returns the configuration of one call, which must not be changed.
func (c *callConfig) with(opts []CallOption) *callConfig {
	if len(opts) == 0 {
		return c
	}
	own := c.copy()
	for _, o := range opts {
		o(own)
	}
	return own
}

// copy returns a configuration to which one call's options can add.
func (c *callConfig) copy() *callConfig {
	own := *c
	own.perCall = true
	own.resultTypes, own.answerers, own.watchers = slices.Clip(c.resultTypes), slices.Clip(c.answerers), slices.Clip(c.watchers)
	return &own
}

func (c *callConfig) fail(format string, args ...any) {
	c.err = errors.Join(c.err, fmt.Errorf(format, args...))
}

// positive returns a limit, and notes an error for the call if it is not positive.
func positive[N int | time.Duration](c *callConfig, name string, limit N) N {
	c.err = errors.Join(c.err, option.Check(name, limit))
	return limit
}

// declare adds to the declared capabilities.
func (c *config) declare(more mcp.ClientCapabilities) {
	raw, err := wire.RawOf(more)
	if err == nil {
		c.declaredRaw = c.declaredRaw.Merge(raw)
		err = c.declaredRaw.Decode(&c.declared)
	}
	if err != nil {
		c.defaults.fail("in the declared capabilities: %w", err)
	}
}

// WithRevision pins the revision: the client tries no other, and [Connect] fails
// if the server does not speak it. The empty revision pins nothing.
func WithRevision(rev mcp.Revision) Option {
	return clientOption(func(c *config) {
		if c.pinned = rev; rev != "" && !slices.Contains(mcp.Revisions(), rev) {
			c.defaults.fail("unknown revision %q; the revisions are %v", rev, mcp.Revisions())
		}
	})
}

// WithCapabilities declares capabilities beyond those that follow from the
// handlers given to [Connect]: extensions, sampling with tools, or those that
// only single calls have handlers for, which a session must know from its start.
// Several of these options add up.
func WithCapabilities(capabilities mcp.ClientCapabilities) Option {
	return clientOption(func(c *config) { c.declare(capabilities) })
}

// WithLogger sets where skipped input and reconnecting are reported. The
// default, which nil also selects, is [slog.Default]. Past ten a minute, lines of
// one kind are only counted.
func WithLogger(logger *slog.Logger) Option {
	return clientOption(func(c *config) { c.logger = cmp.Or(logger, slog.Default()) })
}

// WithWireLog writes every message to w, in the format of package [wirelog].
// Messages wait for w, but its errors do not affect them.
func WithWireLog(w io.Writer) Option { return clientOption(func(c *config) { c.wireWriter = w }) }

// WithProbeTimeout sets how long [Connect] waits for an answer to
// server/discover before it tries initialize. The default is 5 seconds.
func WithProbeTimeout(d time.Duration) Option {
	return clientOption(func(c *config) { c.probeTimeout = positive(&c.defaults, "WithProbeTimeout", d) })
}

// WithMaxMessageBytes limits the size of a message from the server. The default
// is 32 MiB.
func WithMaxMessageBytes(n int) Option {
	return clientOption(func(c *config) { c.maxMessage = positive(&c.defaults, "WithMaxMessageBytes", n) })
}

// WithMaxDepth limits the nesting of a message from the server. The default is 1,000.
func WithMaxDepth(n int) Option {
	return clientOption(func(c *config) { c.maxDepth = positive(&c.defaults, "WithMaxDepth", n) })
}

// WithMaxInFlight limits how many of the server's requests are handled at once;
// more are refused. The default is 1,024.
func WithMaxInFlight(n int) Option {
	return clientOption(func(c *config) { c.maxServing = positive(&c.defaults, "WithMaxInFlight", n) })
}

// WithMaxBacklogBytes limits the notifications that wait for a slow handler;
// more are dropped, and [OnReconnect] is told. The default is 32 MiB.
func WithMaxBacklogBytes(n int) Option {
	return clientOption(func(c *config) { c.maxBacklog = positive(&c.defaults, "WithMaxBacklogBytes", n) })
}

// OnReconnect calls f, in order with the client's notification handlers, after any
// time in which notifications may have been missed: a connection, a session or a
// stream was lost, or the client had to drop some. It is the moment to read again
// what was cached. Several of these options add up.
func OnReconnect(f func()) Option {
	return clientOption(func(c *config) { c.onReconnect = append(c.onReconnect, f) })
}

// WithTimeout sets how long a request may go without an answer or progress. The
// default is 60 seconds, and 0 is no timeout. It does not run while the client
// is answering the server, nor for a listen.
func WithTimeout(d time.Duration) CallOption {
	return func(c *callConfig) {
		if c.timeout = d; d < 0 {
			c.fail("WithTimeout needs zero or more, and has %v", d)
		}
	}
}

// WithMaxTimeout sets how far progress can extend a request's timeout. The
// default is 10 minutes.
func WithMaxTimeout(d time.Duration) CallOption {
	return func(c *callConfig) { c.maxTimeout = positive(c, "WithMaxTimeout", d) }
}

// WithMaxRounds limits how often a server can answer one call by asking for
// more input. The default is 64.
func WithMaxRounds(n int) CallOption {
	return func(c *callConfig) { c.maxRounds = positive(c, "WithMaxRounds", n) }
}

// WithRetryOnLoss sends a call again, up to 3 times, after [ErrConnectionLost],
// so it may run more than once. Without it only a stateless revision's listings are
// sent again, and its resource reads if the client can be asked nothing.
func WithRetryOnLoss() CallOption {
	return func(c *callConfig) { c.retryOnLoss = true }
}

// WithPassThrough is for gateways. Params and handlers' results are encoded with
// wire.Lenient, so that what lenient decoding kept is passed on. A form's defaults are
// not filled in, and a handler may return another peer's error as its own.
func WithPassThrough() CallOption {
	return func(c *callConfig) { c.passThrough = true }
}

// WithResultTypes accepts results with these values of resultType, which is
// otherwise an error. Decode them with a method of your own, or use
// [Client.CallRaw]. With "input_required", the rounds are left to the caller.
func WithResultTypes(types ...string) CallOption {
	return func(c *callConfig) { c.resultTypes = append(c.resultTypes, types...) }
}

// WithRoutingName sets the Mcp-Name header of one call; see also [MethodRules].
func WithRoutingName(name string) CallOption {
	return func(c *callConfig) { c.routingName = name }
}
