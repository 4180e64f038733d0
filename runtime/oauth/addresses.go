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

// An addressPolicy decides which of the URLs that peers name may be visited.
type addressPolicy struct {
	base    *http.Transport
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	allowed []netip.Prefix
}

func (p *addressPolicy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	addrs, err := p.lookup(ctx, "ip", host)
	if err == nil && len(addrs) == 0 {
		err = fmt.Errorf("%q has no address", host)
	}
	return addrs, err
}

func (p *addressPolicy) proxied(u *url.URL) bool {
	if p.base.Proxy == nil {
		return false
	}
	proxy, err := p.base.Proxy(&http.Request{URL: u, Header: http.Header{}})
	return proxy != nil || err != nil
}

// serverZone places the MCP server, which answered from the address remote.
// DNS alone would let a public server claim a private address afterwards, and
// the connection alone may end at a tunnel, so the two must agree.
func (p *addressPolicy) serverZone(ctx context.Context, u *url.URL, remote netip.Addr) zone {
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return closestZone(addr)
	}
	if closestZone(remote) == zonePublic || p.proxied(u) {
		return zonePublic
	}
	addrs, _ := p.resolve(ctx, u.Hostname())
	if slices.ContainsFunc(addrs, func(a netip.Addr) bool { return a.Unmap() == remote.Unmap() }) {
		return closestZone(remote)
	}
	return zonePublic
}

// closestZone is the closest zone that a peer at addr may name.
func closestZone(addr netip.Addr) zone {
	if z := zoneOf(addr); z != zoneReserved {
		return z
	}
	return zonePublic
}

// check returns the addresses of a URL that was named by a peer in the zone from.
// Behind a proxy there may be no DNS; then it returns none.
func (p *addressPolicy) check(ctx context.Context, u *url.URL, from zone) ([]netip.Addr, error) {
	if err := checkSecure(u); err != nil {
		return nil, err
	}
	addrs, err := p.resolve(ctx, u.Hostname())
	if err != nil {
		if p.proxied(u) && !isLoopbackHost(u.Hostname()) {
			return nil, nil
		}
		return nil, err
	}
	for _, addr := range addrs {
		if u.Scheme == "http" && !addr.IsLoopback() {
			return nil, untrusted("%.200q must use HTTPS, since %s is not loopback", weburl.Display(u), addr)
		}
		if z := zoneOf(addr); z > from && !inAny(p.allowed, addr) {
			return nil, untrusted("a %s server named %.200q, which is at the %s address %s (AllowNetworks can permit it)", from, weburl.Display(u), z, addr)
		}
	}
	return addrs, nil
}

// A requestChain is a RoundTripper for requests in which each URL comes from the
// answer before. Once it has reached a zone further out, it cannot come back in.
type requestChain struct {
	policy *addressPolicy
	zone   zone
}

// fork returns a chain whose requests do not affect this one.
func (c requestChain) fork() *requestChain { return &c }

func (c *requestChain) RoundTrip(req *http.Request) (*http.Response, error) {
	addrs, err := c.policy.check(req.Context(), req.URL, c.zone)
	if err != nil {
		closeBody(req)
		return nil, err
	}
	for _, addr := range addrs {
		c.zone = min(c.zone, closestZone(addr))
	}
	// No connection is shared, since one that is open would skip the check.
	once := c.policy.base.Clone()
	once.DisableKeepAlives = true
	once.TLSNextProto, once.ForceAttemptHTTP2 = nil, true
	once.DialTLSContext, once.DialTLS = nil, nil //nolint:staticcheck // either would resolve the name again
	if c.policy.proxied(req.URL) {
		c.zone = zonePublic
	} else {
		once.Proxy, once.DialContext = nil, pinned(once.DialContext, addrs, weburl.Port(req.URL))
	}
	// With GetBody, net/http might send a code or a refresh token twice.
	req = req.Clone(req.Context())
	req.GetBody = nil
	resp, err := once.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if _, err := url.Parse(resp.Header.Get("Location")); err != nil {
		resp.Header.Del("Location") // http.Client would quote it, query and all, in an error
	}
	return resp, nil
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
func (c *requestChain) client() *http.Client {
	return &http.Client{
		Transport: c,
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
