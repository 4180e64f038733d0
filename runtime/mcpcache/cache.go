// Package mcpcache keeps the results of a client's lists and reads for as long as
// the server allows.
//
// A result is dropped when its ttlMs runs out, when the server reports a change,
// and whenever such a report may have been missed. Clients never see each other's
// results, and a private one is kept only under [WithCredentials].
package mcpcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"weak"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/option"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	defaultMaxBytes = 32 << 20
	maxTTL          = 365 * 24 * time.Hour // keeps a huge ttlMs from overflowing
)

var (
	listTools     = mcp.MethodListTools.Name
	listPrompts   = mcp.MethodListPrompts.Name
	listResources = mcp.MethodListResources.Name
	listTemplates = mcp.MethodListResourceTemplates.Name
	readResource  = mcp.MethodReadResource.Name
)

// Cache holds results for any number of clients, within one limit on memory. Its
// methods may be called concurrently.
type Cache struct {
	store       store
	credentials func(context.Context) string
	fallbackTTL time.Duration
}

// Option configures a [Cache].
type Option func(*Cache)

// WithMaxBytes limits the memory for results; those used least recently make way.
// The default is 32 MiB. It panics unless n is positive.
func WithMaxBytes(n int) Option {
	n = option.Positive("mcpcache: WithMaxBytes", n)
	return func(c *Cache) { c.store.maxBytes = n }
}

// WithCredentials lets the cache keep private results. The function identifies
// the credentials that a call with ctx would be sent with, as by returning the
// access token, or a constant if a client's never change. A private result is
// served only for the same text, and is not kept if the text is empty.
func WithCredentials(identify func(ctx context.Context) string) Option {
	return func(c *Cache) { c.credentials = identify }
}

// WithFallbackTTL sets how long a result with no ttlMs is kept, as from a server
// before 2026-07-28. With no cacheScope either it is private, so it also needs
// [WithCredentials]. The default is 0. It panics if d is negative.
func WithFallbackTTL(d time.Duration) Option {
	if d < 0 {
		panic(fmt.Sprintf("mcpcache.WithFallbackTTL: the time must not be negative, and is %v", d))
	}
	return func(c *Cache) { c.fallbackTTL = d }
}

// New returns an empty cache. Give [Cache.ClientOption] to [mcpclient.Connect].
func New(opts ...Option) *Cache {
	c := &Cache{store: store{maxBytes: defaultMaxBytes, shelves: map[topic]*shelf{}}}
	for _, o := range opts {
		o(c)
	}
	return c
}

// ClientOption makes a client use the cache, and listen for list changes.
// Middleware in later options sees only the calls that go to the server.
func (c *Cache) ClientOption() mcpclient.Option {
	drop := func(methods ...string) func(*mcpclient.Client, wire.Raw) {
		return func(client *mcpclient.Client, _ wire.Raw) { c.drop(client, methods...) }
	}
	return mcpclient.WithExtension(mcpclient.Extension{
		Middleware: []mcpclient.Middleware{c.middleware},
		Observers: map[string]func(*mcpclient.Client, wire.Raw){
			mcp.NotificationToolListChanged.Name:     drop(listTools),
			mcp.NotificationPromptListChanged.Name:   drop(listPrompts),
			mcp.NotificationResourceListChanged.Name: drop(listResources, listTemplates, readResource),
			// An update may name a part of a resource, and only the server knows of which.
			mcp.NotificationResourceUpdated.Name: drop(readResource),
			// A change before a subscription began is never reported.
			mcp.NotificationSubscriptionsAcknowledged.Name: drop(readResource),
		},
		OnGap: c.Forget,
	})
}

// Forget drops all of a client's results, so that its next calls go to the server.
func (c *Cache) Forget(client *mcpclient.Client) {
	c.drop(client, listTools, listPrompts, listResources, listTemplates, readResource)
}

func (c *Cache) drop(client *mcpclient.Client, methods ...string) {
	for _, method := range methods {
		c.store.drop(topic{weak.Make(client), method})
	}
}

func (c *Cache) middleware(next mcpclient.Handler) mcpclient.Handler {
	return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
		switch r.Method() {
		case listTools, listPrompts, listResources, listTemplates, readResource:
			if ctx.Err() == nil && params.Get("inputResponses").IsZero() && params.Get("requestState").IsZero() {
				return c.serve(ctx, next, r, params)
			}
		}
		result, err := next(ctx, r, params)
		// A refusal may mean that the list which offered the name is out of date.
		switch method := r.Method(); {
		case method == mcp.MethodSubscribe.Name:
			c.drop(r.Client(), readResource)
		case method == mcp.MethodCallTool.Name && isRefusal(err):
			c.drop(r.Client(), listTools)
		case method == mcp.MethodGetPrompt.Name && isRefusal(err):
			c.drop(r.Client(), listPrompts)
		}
		return result, err
	}
}

func isRefusal(err error) bool {
	e, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (e.Code == jsonrpc.CodeInvalidParams || e.Code == jsonrpc.CodeMethodNotFound)
}

// serve answers a list or a read from the cache, or else from the server.
func (c *Cache) serve(ctx context.Context, next mcpclient.Handler, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
	about, credentials := topic{weak.Make(r.Client()), r.Method()}, c.identify(ctx)
	public := key{request: digest(r.Revision(), params)}
	private := key{public.request, sha256.Sum256([]byte(credentials))}
	if result, left := c.store.get(about, private, public); left > 0 {
		if result.Get("ttlMs").IsZero() {
			return result, nil
		}
		// Whoever passes the result on must not prolong its life.
		return result.With("ttlMs", wire.MustRaw(strconv.FormatInt(left.Milliseconds(), 10))), nil
	}

	f := c.store.begin(about)
	defer f.end()
	result, err := next(ctx, r, params)
	if err != nil {
		if _, answered := errors.AsType[*jsonrpc.Error](err); answered && !params.Get("cursor").IsZero() {
			c.store.drop(about) // the pages that are kept lead to a cursor that has expired
		}
		return result, err
	}
	ttl := c.lifetime(result)
	if ttl <= 0 || r.Rounds() > 0 {
		return result, nil
	}
	expires := time.Now().Add(ttl)
	if scope, _ := result.Get("cacheScope").Text(); scope == "public" {
		f.keep(public, result, expires)
	} else if credentials != "" && c.identify(ctx) == credentials { // a login may have come between
		f.keep(private, result, expires)
	}
	return result, nil
}

func (c *Cache) identify(ctx context.Context) string {
	if c.credentials == nil {
		return ""
	}
	return c.credentials(ctx)
}

// lifetime returns how long a result is fresh, which is 0 if it must not be kept.
func (c *Cache) lifetime(result wire.Raw) time.Duration {
	if kind, ok := result.Get("resultType").Text(); ok && kind != "complete" {
		return 0
	}
	hint := result.Get("ttlMs")
	if hint.IsZero() {
		return c.fallbackTTL
	}
	ms, err := strconv.ParseFloat(hint.String(), 64)
	if err != nil || ms <= 0 {
		return 0
	}
	return time.Duration(math.Min(ms*float64(time.Millisecond), float64(maxTTL)))
}

// digest identifies a request by all of its params that could change the result.
func digest(revision mcp.Revision, params wire.Raw) [sha256.Size]byte {
	meta := params.Get("_meta").Without("progressToken").Without("traceparent").Without("tracestate")
	if meta.String() == "{}" {
		meta = wire.Raw{}
	}
	return sha256.Sum256([]byte(string(revision) + params.With("_meta", meta).Canonical().String()))
}
