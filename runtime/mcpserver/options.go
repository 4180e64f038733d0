package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/option"
	"github.com/mcpgen/mcpgen/runtime/internal/throttle"
	"github.com/mcpgen/mcpgen/runtime/wirelog"
)

// Option configures a [Server]. An option that takes a limit makes [New] panic
// unless the limit is positive.
type Option func(*config)

type config struct {
	logger        *slog.Logger // throttled, once the options are applied
	wireWriter    io.Writer
	wireLog       *wirelog.Log
	instructions  *string
	declarations  []func(mcp.Revision) mcp.ServerCapabilities
	extensions    []Extension
	revisions     []mcp.Revision
	middleware    []Middleware
	innermost     []Middleware // that of the extensions with result types
	lookUpTool    func(context.Context, string) (mcp.Tool, bool)
	visibility    []func(context.Context, Offer) bool
	assumeSession bool
	passThrough   bool
	stateKeys     [][]byte
	answerTimeout time.Duration

	resultTypeOwners map[string]string // the ID of the extension that adds each result type

	pageSize, maxDepth, maxRounds, maxParked, maxSessionBytes int
}

const minKeyBytes = 32

func newConfig(opts []Option) config {
	c := config{
		revisions:       mcp.Revisions(),
		answerTimeout:   10 * time.Minute,
		pageSize:        1000,
		maxDepth:        1000,
		maxRounds:       32,
		maxParked:       10_000,
		maxSessionBytes: 256 << 10,
	}
	for _, opt := range opts {
		opt(&c)
	}
	if c.logger == nil {
		c.logger = slog.Default()
	}
	c.logger = throttle.Logger(c.logger)
	c.wireLog = wirelog.New(wirelog.Server, c.wireWriter, c.logger)
	if c.stateKeys == nil {
		c.stateKeys = [][]byte{randomBytes(minKeyBytes)}
	}
	return c
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // Documented never to fail.
	return b
}

// WithLogger sets the logger for the server's own diagnostics, such as a
// refused request or a handler's panic. The default is [slog.Default]. Clients never
// see these, and cannot flood them: past ten a minute, lines of one kind are only counted.
func WithLogger(l *slog.Logger) Option { return func(c *config) { c.logger = l } }

// WithWireLog writes every message of every transport to w, in the format of
// package [wirelog]. Messages wait for w, but its errors do not affect them.
func WithWireLog(w io.Writer) Option { return func(c *config) { c.wireWriter = w } }

// WithInstructions sets the text that tells a model how to use the server.
func WithInstructions(text string) Option {
	return func(c *config) {
		if c.instructions = nil; text != "" {
			c.instructions = &text
		}
	}
}

// WithCapabilities declares capabilities beyond those that follow from the
// handlers: extensions, or tools that will be added later. A capability that is
// set here is sent as it is. Given again, the option adds to what is declared,
// member by member.
func WithCapabilities(declared mcp.ServerCapabilities) Option {
	return func(c *config) {
		c.declarations = append(c.declarations, func(mcp.Revision) mcp.ServerCapabilities { return declared })
	}
}

// WithRevisions limits the server to some revisions. The default is all of
// them. [New] panics if there is none, or one that is unknown.
func WithRevisions(revisions ...mcp.Revision) Option {
	return func(c *config) {
		known := mcp.Revisions()
		if len(revisions) == 0 || slices.ContainsFunc(revisions, func(r mcp.Revision) bool { return !slices.Contains(known, r) }) {
			panic(fmt.Sprintf("mcpserver: WithRevisions needs some of %q, and has %q", known, revisions))
		}
		c.revisions = slices.Compact(slices.Sorted(slices.Values(revisions)))
	}
}

// WithMiddleware wraps the handling of every request and notification. The
// first middleware is the outermost, and the option may be given again.
func WithMiddleware(m ...Middleware) Option {
	return func(c *config) { c.middleware = append(c.middleware, m...) }
}

// WithToolLookup gives [Server.Tool] the definitions of tools that are served
// with [Handle]. Over HTTP, a call's Mcp-Param headers can be checked against its
// arguments only if its tool is found.
func WithToolLookup(find func(ctx context.Context, name string) (mcp.Tool, bool)) Option {
	return func(c *config) { c.lookUpTool = find }
}

// WithAssumedSession serves a client that skipped initialize as one of
// 2024-11-05 (or the oldest revision allowed) with no capabilities. Some clients
// do so after reconnecting. By default they get an error that names the cause.
func WithAssumedSession() Option { return func(c *config) { c.assumeSession = true } }

// WithPassThrough lets results and questions carry what lenient decoding kept
// from another peer, such as a content type that no revision knows, and forwards
// a [jsonrpc.PeerError] that a handler returns. It is for gateways. By default such
// a block is replaced by text, and anything else that is not valid is an internal error.
func WithPassThrough() Option { return func(c *config) { c.passThrough = true } }

// WithStateKeys sets the secrets that seal the request state of repeatable
// handlers ([Call.DeclareRepeatable]). The first seals and
// all open, so a key is rotated by adding the new one last on every replica,
// then moving it first, then removing the old one. The default is a random key,
// which suits one process. [New] panics unless each has at least 32 bytes.
func WithStateKeys(keys ...[]byte) Option {
	return func(c *config) {
		if len(keys) == 0 {
			panic("mcpserver: WithStateKeys needs a key")
		}
		c.stateKeys = nil
		for i, key := range keys {
			if len(key) < minKeyBytes {
				panic(fmt.Sprintf("mcpserver: WithStateKeys: key %d has %d bytes, and needs at least %d", i, len(key), minKeyBytes))
			}
			c.stateKeys = append(c.stateKeys, bytes.Clone(key))
		}
	}
}

// WithAnswerTimeout sets how long a client has to answer a round of questions,
// and so how long a handler waits and request state lasts. The default is 10 minutes.
func WithAnswerTimeout(d time.Duration) Option {
	return func(c *config) { c.answerTimeout = option.Positive("mcpserver: WithAnswerTimeout", d) }
}

// WithPageSize sets how many items a page of a list has. The default is 1,000.
func WithPageSize(n int) Option {
	return func(c *config) { c.pageSize = option.Positive("mcpserver: WithPageSize", n) }
}

// WithMaxDepth limits the nesting of a message. The default is 1,000.
func WithMaxDepth(n int) Option {
	return func(c *config) { c.maxDepth = option.Positive("mcpserver: WithMaxDepth", n) }
}

// WithMaxRounds limits the rounds of questions in one call. The default is 32.
func WithMaxRounds(n int) Option {
	return func(c *config) { c.maxRounds = option.Positive("mcpserver: WithMaxRounds", n) }
}

// WithMaxParked limits how many handlers wait between the rounds of stateless
// calls. One whose params are large counts once more for each 32 KiB. The default
// is 10,000. At the limit, the client that has the most loses its oldest.
func WithMaxParked(n int) Option {
	return func(c *config) { c.maxParked = option.Positive("mcpserver: WithMaxParked", n) }
}

// WithMaxSessionBytes limits what a client can make the server keep in one
// session or listen stream: its description, capabilities and subscribed URIs.
// The default is 256 KiB.
func WithMaxSessionBytes(n int) Option {
	return func(c *config) { c.maxSessionBytes = option.Positive("mcpserver: WithMaxSessionBytes", n) }
}
