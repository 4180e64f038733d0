package server

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/mcphttp/internal/header"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// guard puts the Host and Origin checks, CORS and authentication before an endpoint.
func (h *Handler) guard(endpoint http.HandlerFunc) http.Handler {
	var next http.Handler = endpoint
	if h.config.Authentication != nil {
		next = h.config.Authentication(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		known := h.knownHost(r.Host)
		if !known && h.checksHost(r) {
			h.refuse(w, r, wire.RequestID{}, refusalf(http.StatusForbidden,
				"the host %.200q is not allowed; the server can allow it with WithAllowedHosts", r.Host))
			return
		}
		if origin := headerValue(r, "Origin"); origin != "" {
			// Under DNS rebinding Origin and Host agree, so that proves nothing for an unknown name.
			if !h.allowCORS(w.Header(), origin) && (!known || !originIs(origin, r.Host)) {
				h.refuse(w, r, wire.RequestID{}, refusalf(http.StatusForbidden,
					"the origin %.200q is not allowed; the server can allow it with WithAllowedOrigins", origin))
				return
			}
			if r.Method == http.MethodOptions {
				preflight(w, r)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// knownHost reports whether a Host header is one that a stranger's DNS cannot have supplied.
func (h *Handler) knownHost(host string) bool {
	usual := h.usualHost.Load()
	if usual != nil && *usual == host {
		return true
	}
	known := h.isAddressOrListed(host)
	if known && usual == nil {
		h.usualHost.Store(new(strings.Clone(host)))
	}
	return known
}

func (h *Handler) isAddressOrListed(host string) bool {
	host = strings.ToLower(host)
	name := host
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		name = host[:i]
	}
	name = strings.TrimSuffix(name, ".")
	if name == "localhost" || strings.HasSuffix(name, ".localhost") ||
		slices.Contains(h.config.Hosts, name) || slices.Contains(h.config.Hosts, host) {
		return true
	}
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	return err == nil
}

func (h *Handler) checksHost(r *http.Request) bool {
	if len(h.config.Hosts) > 0 {
		return !slices.Contains(h.config.Hosts, "*")
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback()
}

func originIs(origin, host string) bool {
	scheme, rest, _ := strings.Cut(origin, "://")
	return (scheme == "http" || scheme == "https") && strings.EqualFold(rest, host)
}

// allowCORS reports whether an option allows the origin, and if so says it in the header.
func (h *Handler) allowCORS(out http.Header, origin string) bool {
	out.Add("Vary", "Origin")
	switch {
	case origin != "*" && slices.Contains(h.config.Origins, strings.ToLower(origin)):
		out.Set("Access-Control-Allow-Origin", origin)
		out.Set("Access-Control-Allow-Credentials", "true")
	case slices.Contains(h.config.Origins, "*"):
		out.Set("Access-Control-Allow-Origin", "*")
	default:
		return false
	}
	out.Set("Access-Control-Expose-Headers", header.Session+", WWW-Authenticate, Retry-After")
	return true
}

func preflight(w http.ResponseWriter, r *http.Request) {
	out := w.Header()
	out.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	// Tools choose the names of Mcp-Param headers, so no fixed list would do.
	if asked := r.Header["Access-Control-Request-Headers"]; len(asked) > 0 {
		out.Set("Access-Control-Allow-Headers", strings.Join(asked, ", "))
	}
	out.Add("Vary", "Access-Control-Request-Headers")
	out.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
}
