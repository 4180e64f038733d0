package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/backoff"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Subscription is a subscriptions/listen request that the client keeps open: it
// is sent again, with backoff, whenever its stream ends.
type Subscription struct {
	cancel   context.CancelFunc
	accepted atomic.Pointer[mcp.SubscriptionFilter]
	acked    chan struct{}
	done     chan struct{}
	err      error
}

// Listen asks a stateless server for the notifications in filter, and returns
// once it has agreed. They go to the handlers in opts, or else to the client's.
// The context bounds only the wait for that agreement.
//
// Most programs need only [Client.Subscribe] and handlers for list changes, which
// work in every revision. Listen is for many resources on one stream.
func (c *Client) Listen(ctx context.Context, filter mcp.SubscriptionFilter, opts ...CallOption) (*Subscription, error) {
	c.mu.Lock()
	s := c.listen(withValues(c.ctx, ctx), filter, opts, false)
	c.mu.Unlock()
	if err := s.await(ctx, c.defaults.with(opts).timeout); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Accepted returns the part of the filter that the server last agreed to.
func (s *Subscription) Accepted() mcp.SubscriptionFilter { return *clone(s.accepted.Load()) }

// Close ends the subscription.
func (s *Subscription) Close() {
	s.cancel()
	<-s.done
}

// Done is closed when the subscription has ended for good.
func (s *Subscription) Done() <-chan struct{} { return s.done }

// Err returns why the subscription ended: [ErrClosed], or the server's refusal
// to open it again. It is nil until then.
func (s *Subscription) Err() error {
	select {
	case <-s.done:
		return s.err
	default:
		return nil
	}
}

func (s *Subscription) await(ctx context.Context, timeout time.Duration) error {
	k := new(clock)
	k.start(ctx, timeout, 0)
	defer k.stop()
	select {
	case <-s.acked:
		return nil
	case <-s.done:
		if s.accepted.Load() != nil {
			return nil
		}
		return s.err
	case <-k.Done():
		return fmt.Errorf("%s: waiting for the acknowledgement: %w", mcp.MethodSubscriptionsListen.Name, context.Cause(k))
	}
}

// listen starts a subscription. Unless it is persistent, it ends with the first
// failure that comes before an acknowledgement. The caller holds c.mu.
func (c *Client) listen(ctx context.Context, filter mcp.SubscriptionFilter, opts []CallOption, persistent bool) *Subscription {
	s := &Subscription{acked: make(chan struct{}), done: make(chan struct{}), err: ErrClosed}
	ctx, s.cancel = context.WithCancel(ctx)
	if c.closed {
		close(s.done)
		return s
	}
	c.tasks.Go(func() {
		defer close(s.done)
		defer s.cancel()
		if err := s.keepOpen(ctx, c, filter, opts, persistent); ctx.Err() == nil && !errors.Is(err, ErrClosed) {
			if s.err = err; persistent || s.accepted.Load() != nil {
				c.logger.Warn("mcpclient: a listen has ended", "error", err)
				c.gapEnded()
			}
		}
	})
	return s
}

func (s *Subscription) keepOpen(ctx context.Context, c *Client, filter mcp.SubscriptionFilter, opts []CallOption, persistent bool) error {
	m := mcp.MethodSubscriptionsListen
	params := typedParams(m.MethodInfo, m.Params, &mcp.SubscriptionsListenRequestParams{Notifications: filter})
	onAck := func(raw wire.Raw) {
		accepted := new(mcp.SubscriptionFilter)
		if ack, err := mcp.NotificationSubscriptionsAcknowledged.Params.FromRaw(raw, wire.Lenient()); err == nil {
			accepted = &ack.Notifications
		}
		// Nothing is missed before a first acknowledgement for which Listen or Subscribe waits.
		first := s.accepted.Swap(accepted) == nil
		if !first || persistent {
			c.gapEnded()
		}
		if first {
			close(s.acked)
		}
	}
	var delay backoff.Backoff
	for {
		k, began := c.newCall(ctx, m.Name, params, opts), time.Now()
		k.onAck = onAck
		_, err := complete(k, wire.RawCodec)
		if err == nil {
			err = fmt.Errorf("%s: %w", m.Name, errListenEnded)
		}
		if !persistent && s.accepted.Load() == nil || lacksMethod(err, m.MethodInfo) || errors.Is(err, ErrClosed) ||
			peerError(err, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeMissingCapability) != nil {
			return err
		}
		if ctx.Err() == nil {
			c.logger.Info("mcpclient: listening again", "cause", err)
			c.gapBegan()
		}
		delay.Lasted(time.Since(began))
		if err := backoff.Sleep(ctx, delay.Next()); err != nil {
			return err
		}
	}
}

// startListens opens the listens that stand in for a session's notifications,
// where they are not open already. The caller holds c.mu.
func (c *Client) startListens() {
	ended := func(s *Subscription) bool { return s == nil || s.Err() != nil }
	for uri, s := range c.resources {
		if ended(s) {
			c.resources[uri] = c.listen(c.ctx, mcp.SubscriptionFilter{ResourceSubscriptions: []string{uri}}, nil, true)
		}
	}
	wanted := func(method string, offered bool) *bool {
		_, handled := c.defaults.watcher(method)
		observed := slices.ContainsFunc(c.extensions, func(e Extension) bool { return e.Observers[method] != nil })
		if offered && (handled || observed) {
			return new(true)
		}
		return nil
	}
	offers := c.server.Capabilities
	filter := mcp.SubscriptionFilter{
		ToolsListChanged:     wanted(mcp.NotificationToolListChanged.Name, offers.Tools.GetListChanged()),
		PromptsListChanged:   wanted(mcp.NotificationPromptListChanged.Name, offers.Prompts.GetListChanged()),
		ResourcesListChanged: wanted(mcp.NotificationResourceListChanged.Name, offers.Resources.GetListChanged()),
	}
	if ended(c.changes) && (filter.ToolsListChanged != nil || filter.PromptsListChanged != nil || filter.ResourcesListChanged != nil) {
		c.changes = c.listen(c.ctx, filter, nil, true)
	}
}

// Subscribe asks for a notification whenever a resource changes; handle it with
// [OnNotification] and mcp.NotificationResourceUpdated, whose URI may be that of a
// sub-resource. The subscription outlives sessions and connections.
//
// In a stateless revision it is a listen of its own,
// and fails with [errors.ErrUnsupported] if the server leaves the resource out.
func (c *Client) Subscribe(ctx context.Context, uri string, opts ...CallOption) error {
	if err := c.lockSubscriptions(ctx); err != nil {
		return err
	}
	defer func() { <-c.subscribing }()
	uri = strings.Clone(uri)

	// It is recorded first, so that a session which opens meanwhile has it.
	c.mu.Lock()
	s, known := c.resources[uri]
	c.resources[uri] = s
	c.mu.Unlock()

	_, err := Call(ctx, c, mcp.MethodSubscribe, &mcp.SubscribeRequestParams{URI: uri}, opts...)
	if lacksMethod(err, mcp.MethodSubscribe.MethodInfo) {
		err = c.listenTo(ctx, uri, c.defaults.with(opts).timeout)
	}
	if err != nil && !known {
		c.forget(uri)
	}
	return err
}

func (c *Client) listenTo(ctx context.Context, uri string, timeout time.Duration) error {
	c.mu.Lock()
	s := c.resources[uri]
	if s == nil || s.Err() != nil {
		s = c.listen(c.ctx, mcp.SubscriptionFilter{ResourceSubscriptions: []string{uri}}, nil, false)
		c.resources[uri] = s
	}
	c.mu.Unlock()
	if err := s.await(ctx, timeout); err != nil {
		return err
	}
	if len(s.Accepted().ResourceSubscriptions) == 0 {
		return fmt.Errorf("the server declined the subscription: %w", errors.ErrUnsupported)
	}
	return nil
}

// Unsubscribe undoes [Client.Subscribe].
func (c *Client) Unsubscribe(ctx context.Context, uri string, opts ...CallOption) error {
	if err := c.lockSubscriptions(ctx); err != nil {
		return err
	}
	defer func() { <-c.subscribing }()
	c.forget(uri)
	_, err := Call(ctx, c, mcp.MethodUnsubscribe, &mcp.UnsubscribeRequestParams{URI: uri}, opts...)
	if lacksMethod(err, mcp.MethodUnsubscribe.MethodInfo) {
		return nil
	}
	return err
}

func (c *Client) forget(uri string) {
	c.mu.Lock()
	s := c.resources[uri]
	delete(c.resources, uri)
	c.mu.Unlock()
	if s != nil {
		s.Close()
	}
}

func (c *Client) lockSubscriptions(ctx context.Context) error {
	select {
	case c.subscribing <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
