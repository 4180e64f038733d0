package mcpserver

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/internal/coalesce"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Change is news for every client that wants it: a list has changed, or a
// resource was updated. Nothing else is ever broadcast. It is plain data, so a
// transport can carry it between replicas.
type Change struct {
	// Method is the name of [mcp.NotificationToolListChanged],
	// [mcp.NotificationPromptListChanged], [mcp.NotificationResourceListChanged]
	// or [mcp.NotificationResourceUpdated].
	Method string `json:"method"`
	// URI is the updated resource's.
	URI string `json:"uri,omitempty"`
}

func resourceUpdated(uri string) Change {
	return Change{Method: mcp.NotificationResourceUpdated.Name, URI: uri}
}

// Notification returns the message that tells the client of a session about the
// change. It is the same in every revision that has sessions.
func (c Change) Notification() ([]byte, error) { return c.notification(nil) }

func (c Change) notification(meta *mcp.NotificationMetaObject) ([]byte, error) {
	var params wire.Raw
	var err error
	switch {
	case c.Method == mcp.NotificationResourceUpdated.Name:
		params, err = wire.RawOf(&mcp.ResourceUpdatedNotificationParams{Meta: meta, URI: c.URI})
	case meta != nil:
		// The three list changes have the same params.
		params, err = wire.RawOf(&mcp.ToolListChangedNotificationParams{Meta: meta})
	}
	if err != nil {
		return nil, err
	}
	return jsonrpc.AppendNotification(nil, c.Method, params)
}

// ToolsChanged tells the clients that want to know, on every transport and
// replica, that the list of tools has changed. It does not wait for them. Adding
// and removing a tool does so by itself; this is for a list served with [Handle].
func (s *Server) ToolsChanged() {
	s.audience.tell(Change{Method: mcp.NotificationToolListChanged.Name}, false)
}

// PromptsChanged is [Server.ToolsChanged] for the list of prompts.
func (s *Server) PromptsChanged() {
	s.audience.tell(Change{Method: mcp.NotificationPromptListChanged.Name}, false)
}

// ResourcesChanged is [Server.ToolsChanged] for the lists of resources and templates.
func (s *Server) ResourcesChanged() {
	s.audience.tell(Change{Method: mcp.NotificationResourceListChanged.Name}, false)
}

// ResourceUpdated tells the subscribers of a resource, and of those above it in
// the path of its URI, that it has changed.
func (s *Server) ResourceUpdated(uri string) {
	s.audience.tell(resourceUpdated(strings.Clone(uri)), false)
}

func announceIf(changed bool, announce func()) bool {
	if changed {
		announce()
	}
	return changed
}

// Watch is for transports. It calls f with each change announced on this server,
// on the announcing goroutine, so f must not block. Once stop has returned, f is
// not called again; f must not call stop.
func (s *Server) Watch(f func(Change)) (stop func()) { return s.audience.add(&watcher{tell: f}) }

// Deliver is for transports. It passes a change from another replica to this
// server's subscriptions/listen streams, and not to the functions that [Server.Watch].
// The zero Change says that some were lost, so each stream gets all that it wants.
func (s *Server) Deliver(c Change) { s.audience.tell(c, true) }

type watcher struct {
	tell   func(Change)
	remote bool // also hears of other replicas' changes

	mu      sync.RWMutex
	stopped bool
}

// audience is everyone who wants to hear of changes and of sessions.
type audience struct {
	mu        sync.Mutex
	onSession []func(context.Context, SessionEvent)
	watchers  map[*watcher]bool
}

func (a *audience) add(w *watcher) (remove func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.watchers == nil {
		a.watchers = map[*watcher]bool{}
	}
	a.watchers[w] = true
	return func() {
		a.mu.Lock()
		delete(a.watchers, w)
		a.mu.Unlock()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stopped = true
	}
}

// tell calls the watchers outside the lock, since one may call Deliver.
func (a *audience) tell(c Change, remote bool) {
	a.mu.Lock()
	watchers := make([]*watcher, 0, len(a.watchers))
	for w := range a.watchers {
		if w.remote || !remote {
			watchers = append(watchers, w)
		}
	}
	a.mu.Unlock()
	for _, w := range watchers {
		w.mu.RLock()
		if !w.stopped {
			w.tell(c)
		}
		w.mu.RUnlock()
	}
}

// maxQueuedChanges is how many changes may wait for a slow client before an update
// beneath a subscription is told as one of the subscribed resource. There is no
// bound on how many different ones there are.
const maxQueuedChanges = 1024

func (x *Session) queueIfWanted(queue *coalesce.Queue[Change], c Change) {
	if !x.Wants(c) {
		return
	}
	if queue.Len() >= maxQueuedChanges && !x.subscribed(c.URI) {
		c.URI = x.subscriptionAbove(c.URI)
	}
	queue.Add(c)
}

// listen serves subscriptions/listen. What a stream wants is a Session, too.
func (s *Server) listen(ctx context.Context, c *Call, p *mcp.SubscriptionsListenRequestParams) (*mcp.SubscriptionsListenResult, error) {
	wanted, err := s.grant(ctx, c, &p.Notifications)
	if err != nil {
		return nil, err
	}
	queue := coalesce.NewQueue[Change]()
	defer s.audience.add(&watcher{remote: true, tell: func(change Change) {
		wanted.queueIfWanted(queue, change)
		if change == (Change{}) {
			for _, change := range wanted.EveryChange() {
				queue.Add(change)
			}
		}
	}})()

	meta := &mcp.NotificationMetaObject{SubscriptionID: c.x.ID}
	granted := mcp.SubscriptionFilter{
		ToolsListChanged:      trueOrNil(wanted.Tools),
		PromptsListChanged:    trueOrNil(wanted.Prompts),
		ResourcesListChanged:  trueOrNil(wanted.Resources),
		ResourceSubscriptions: wanted.Subscriptions,
	}
	acknowledged, err := s.extendListen(ctx, c, &p.Notifications, &granted)
	if err != nil {
		return nil, err
	}
	ack := &mcp.SubscriptionsAcknowledgedNotificationParams{Meta: meta, Notifications: granted}
	message, err := notification(c.dialect, mcp.NotificationSubscriptionsAcknowledged, ack)
	if err == nil {
		err = c.send(ctx, message)
	}
	if err != nil {
		return nil, err
	}
	acknowledged()
	for open := true; open; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-queue.Ready():
		case <-c.x.Draining:
			open = false
		case <-s.closing:
			open = false
		}
		for _, change := range queue.Take() {
			if !s.Allows(ctx, wanted, change) {
				continue
			}
			message, err := change.notification(meta)
			if err == nil {
				err = c.send(ctx, message)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return &mcp.SubscriptionsListenResult{Meta: mcp.SubscriptionsListenResultMetaObject{SubscriptionID: c.x.ID}}, nil
}

// grant returns the part of a filter that the server honours.
func (s *Server) grant(ctx context.Context, c *Call, asked *mcp.SubscriptionFilter) (*Session, error) {
	offered := s.capabilities(c.revision)
	wanted := newSession(c.revision, offered)
	wanted.Tools = wanted.Tools && asked.GetToolsListChanged()
	wanted.Prompts = wanted.Prompts && asked.GetPromptsListChanged()
	wanted.Resources = wanted.Resources && asked.GetResourcesListChanged()
	if !offered.Resources.GetSubscribe() {
		return &wanted, nil
	}
	if all := (Session{Subscriptions: asked.ResourceSubscriptions}); all.size() > s.maxSessionBytes {
		return nil, s.sessionTooLarge()
	}
	for _, uri := range slices.Compact(slices.Sorted(slices.Values(asked.ResourceSubscriptions))) {
		uri = strings.Clone(uri)
		if err := s.allowSubscription(ctx, c, uri); err != nil {
			s.logger.DebugContext(ctx, "subscription refused", "uri", clip(uri), "error", err)
			continue
		}
		wanted.Subscriptions = append(wanted.Subscriptions, uri)
	}
	return &wanted, nil
}

func trueOrNil(b bool) *bool {
	if !b {
		return nil
	}
	return &b
}
