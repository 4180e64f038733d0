package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// A zone is how close to this machine an address is. A peer may send the client
// only to its own zone or further out.
type zone int

const (
	zonePublic zone = iota
	zonePrivate
	zoneLoopback
	zoneReserved // link-local, multicast and the like, which no peer may name
)

func (z zone) String() string { return [...]string{"public", "private", "loopback", "reserved"}[z] }

var (
	// Ranges that netip counts as global unicast although they are not public.
	privateRanges  = prefixes("100.64.0.0/10", "198.18.0.0/15", "fec0::/10", "64:ff9b:1::/48")
	reservedRanges = prefixes("0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "::/96", "2001::/32")
	// Ranges whose addresses lead to an IPv4 address inside them.
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

func prefixes(texts ...string) []netip.Prefix {
	list := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		list[i] = netip.MustParsePrefix(text)
	}
	return list
}

func inAny(ranges []netip.Prefix, addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

func zoneOf(addr netip.Addr) zone {
	addr = addr.Unmap().WithZone("")
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		return zoneOf(netip.AddrFrom4([4]byte(b[12:])))
	case sixToFour.Contains(addr):
		return zoneOf(netip.AddrFrom4([4]byte(b[2:6])))
	case addr.IsLoopback():
		return zoneLoopback
	case !addr.IsGlobalUnicast(), inAny(reservedRanges, addr):
		return zoneReserved
	case addr.IsPrivate(), inAny(privateRanges, addr):
		return zonePrivate
	}
	return zonePublic
}

// A guard decides which of the URLs that peers name may be visited.
type guard struct {
	base    *http.Transport
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	allowed []netip.Prefix
}

func (g *guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	addrs, err := g.lookup(ctx, "ip", host)
	if err == nil && len(addrs) == 0 {
		err = fmt.Errorf("%q has no address", host)
	}
	return addrs, err
}

func (g *guard) proxied(u *url.URL) bool {
	if g.base.Proxy == nil {
		return false
	}
	proxy, err := g.base.Proxy(&http.Request{URL: u, Header: http.Header{}})
	return proxy != nil || err != nil
}

// serverZone places the MCP server, which answered from the address remote.
// DNS alone would let a public server claim a private address afterwards, and
// the connection alone may end at a tunnel, so the two must agree.
func (g *guard) serverZone(ctx context.Context, u *url.URL, remote netip.Addr) zone {
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return innermost(addr)
	}
	if innermost(remote) == zonePublic || g.proxied(u) {
		return zonePublic
	}
	addrs, _ := g.resolve(ctx, u.Hostname())
	if slices.ContainsFunc(addrs, func(a netip.Addr) bool { return a.Unmap() == remote.Unmap() }) {
		return innermost(remote)
	}
	return zonePublic
}

// innermost is the closest zone that a peer at addr may name.
func innermost(addr netip.Addr) zone {
	if z := zoneOf(addr); z != zoneReserved {
		return z
	}
	return zonePublic
}

// check returns the addresses of a URL that was named by a peer in the zone from.
// Behind a proxy there may be no DNS; then it returns none.
func (g *guard) check(ctx context.Context, u *url.URL, from zone) ([]netip.Addr, error) {
	if err := checkSecure(u); err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, u.Hostname())
	if err != nil {
		if g.proxied(u) && !isLoopbackHost(u.Hostname()) {
			return nil, nil
		}
		return nil, err
	}
	for _, addr := range addrs {
		if u.Scheme == "http" && !addr.IsLoopback() {
			return nil, untrusted("%.200q must use HTTPS, since %s is not loopback", weburl.Display(u), addr)
		}
		if z := zoneOf(addr); z > from && !inAny(g.allowed, addr) {
			return nil, untrusted("a %s server named %.200q, which is at the %s address %s (AllowNetworks can permit it)", from, weburl.Display(u), z, addr)
		}
	}
	return addrs, nil
}

// A trail is a RoundTripper for a chain of requests in which each URL comes
// from the answer before. Once it has left a zone it cannot return.
type trail struct {
	guard *guard
	zone  zone
}

// fork returns a trail whose requests do not affect this one.
func (t trail) fork() *trail { return &t }

func (t *trail) RoundTrip(req *http.Request) (*http.Response, error) {
	addrs, err := t.guard.check(req.Context(), req.URL, t.zone)
	if err != nil {
		closeBody(req)
		return nil, err
	}
	for _, addr := range addrs {
		t.zone = min(t.zone, innermost(addr))
	}
	// No connection is shared, since one that is open would skip the check.
	once := t.guard.base.Clone()
	once.DisableKeepAlives = true
	once.TLSNextProto, once.ForceAttemptHTTP2 = nil, true
	once.DialTLSContext, once.DialTLS = nil, nil //nolint:staticcheck // either would resolve the name again
	if t.guard.proxied(req.URL) {
		t.zone = zonePublic
	} else {
		once.Proxy, once.DialContext = nil, pinned(once.DialContext, addrs, weburl.Port(req.URL))
	}
	return once.RoundTrip(req)
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// pinned dials the addresses that were checked, so DNS cannot change its answer in between.
func pinned(dial dialFunc, addrs []netip.Addr, port string) dialFunc {
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		errs := []error{errors.New("no address answered")}
		for _, addr := range addrs {
			share, cancel := context.WithTimeout(ctx, max(requestTimeout/time.Duration(len(addrs)+1), 2*time.Second))
			conn, err := dial(share, network, net.JoinHostPort(addr.Unmap().String(), port))
			cancel()
			if err == nil {
				return conn, nil
			}
			errs = append(errs, err)
		}
		return nil, errors.Join(errs...)
	}
}

// client follows a few redirects of a GET, and none of a POST, which carries secrets.
func (t *trail) client() *http.Client {
	return &http.Client{
		Transport: t,
		Timeout:   requestTimeout,
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet {
				return http.ErrUseLastResponse
			}
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			return nil
		},
	}
}

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}
