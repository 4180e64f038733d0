package mcpserver

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"
)

// catalog is a set of named things that is listed in order of name. A cursor
// holds the last name of its page, so it is good on any replica, and no item
// that stays is skipped or repeated while others come and go.
type catalog[T any] struct {
	mu      sync.RWMutex
	entries map[string]*T
	sorted  []string // nil after a change
}

func (c *catalog[T]) set(name string, entry *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.entries, name, entry)
	c.sorted = nil
}

func (c *catalog[T]) remove(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[name] == nil {
		return false
	}
	delete(c.entries, name)
	c.sorted = nil
	return true
}

func (c *catalog[T]) get(name string) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[name]
}

func (c *catalog[T]) all() []*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.entries))
}

// names returns the names in order. The caller must not change the slice.
func (c *catalog[T]) names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sorted == nil {
		c.sorted = slices.Sorted(maps.Keys(c.entries))
	}
	return c.sorted
}

// page returns the definitions that follow a cursor and that the caller may see,
// and the next cursor.
func page[T, D any](ctx context.Context, call *Call, c *catalog[T], cursor *string, definition func(*T) D) ([]D, *string, error) {
	names, prefix := c.names(), call.x.Method+" "
	// Some clients send an empty cursor for the first page.
	if cursor != nil && *cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(*cursor)
		last, ok := strings.CutPrefix(string(decoded), prefix)
		if err != nil || !ok {
			return nil, nil, invalidParams("invalid params: /cursor: %q is not a cursor of %s", clip(*cursor), call.x.Method)
		}
		i, found := slices.BinarySearch(names, last)
		if found {
			i++
		}
		names = names[i:]
	}
	s, kind := call.server, listings[call.x.Method].kind
	items, last := make([]D, 0, min(len(names), s.pageSize)), ""
	for _, name := range names {
		entry := c.get(name)
		if entry == nil || !s.Shows(ctx, Offer{kind, name}) {
			continue
		}
		if len(items) == s.pageSize {
			return items, new(base64.RawURLEncoding.EncodeToString([]byte(prefix + last))), nil
		}
		items, last = append(items, definition(entry)), name
	}
	return items, nil, nil
}
