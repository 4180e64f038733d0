// Package ratelimit limits how often each caller may make requests of a server.
//
// A request over the limit does not run. It gets [jsonrpc.TryLater], which over HTTP
// is status 429 with a Retry-After header. Each process counts for itself.
package ratelimit

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// PerPrincipal returns middleware that allows each user limit requests a second, in
// bursts of up to burst. A user's sessions and applications share one allowance.
// Anonymous callers have one for each network address. See [By] for the rest.
func PerPrincipal(limit rate.Limit, burst int) mcpserver.Middleware {
	return By(callerOf, limit, burst)
}

func callerOf(ctx context.Context, _ *mcpserver.Call) string {
	if p := mcpserver.PrincipalFrom(ctx); p != nil {
		user := *p
		if user.Subject != "" {
			user.ClientID = "" // Anyone can register another application.
		}
		return user.Key()
	}
	from, err := netip.ParseAddrPort(mcpserver.AddressFrom(ctx))
	if err != nil {
		return "anonymous"
	}
	address := from.Addr().Unmap()
	if address.Is6() {
		network, _ := address.Prefix(64) // One host commonly has all of it.
		return network.String()
	}
	return address.String()
}

// By is [PerPrincipal] for callers as key tells them apart. A request whose key is
// empty is not limited. Nor are notifications, the handshake and pings. Requests that
// follow up an accepted one, such as the polls of a task, have an allowance apart, of
// at least 100 a second in bursts of 1,000.
//
// The 65,536 most recent callers are remembered, and any other starts with a full
// allowance. By panics unless limit and burst are positive.
func By(key func(context.Context, *mcpserver.Call) string, limit rate.Limit, burst int) mcpserver.Middleware {
	if !(limit > 0) || burst <= 0 {
		panic(fmt.Sprintf("ratelimit: the limit and the burst must be positive, and are %v and %d", limit, burst))
	}
	requests := &allowances{limit: limit, burst: burst, byKey: map[digest]*list.Element{}}
	followUps := &allowances{limit: max(limit, 100), burst: max(burst, 1000), byKey: map[digest]*list.Element{}}
	return func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			if counts(call) {
				callers := requests
				if call.IsFollowUp() {
					callers = followUps
				}
				if k := key(ctx, call); k != "" {
					if wait, ok := callers.spend(sha256.Sum256([]byte(k))); !ok {
						return wire.Raw{}, jsonrpc.TryLater(wait)
					}
				}
			}
			return next(ctx, call, params)
		}
	}
}

func counts(call *mcpserver.Call) bool {
	switch call.Method() {
	case mcp.MethodInitialize.Name, mcp.MethodDiscover.Name, mcp.MethodPing.Name:
		return false
	}
	// A detached call, such as a task, was counted when it arrived.
	return !call.ID().IsZero() && !call.IsDetached()
}

const maxCallers = 1 << 16

// A digest stands for a key, so that a long one takes no more memory.
type digest [sha256.Size]byte

type allowance struct {
	key     digest
	limiter *rate.Limiter
}

type allowances struct {
	limit rate.Limit
	burst int

	mu     sync.Mutex
	byKey  map[digest]*list.Element
	recent list.List // of allowance, the most recently used first
}

// spend takes one request from a caller's allowance, or says how long until there is one.
func (a *allowances) spend(key digest) (wait time.Duration, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	element := a.byKey[key]
	if element == nil {
		if a.recent.Len() == maxCallers {
			delete(a.byKey, a.recent.Remove(a.recent.Back()).(allowance).key)
		}
		element = a.recent.PushFront(allowance{key, rate.NewLimiter(a.limit, a.burst)})
		a.byKey[key] = element
	}
	a.recent.MoveToFront(element)
	now := time.Now()
	reservation := element.Value.(allowance).limiter.ReserveN(now, 1)
	if wait = reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now) // A refused request costs nothing.
	}
	return wait, wait == 0
}
