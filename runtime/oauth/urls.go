package oauth

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// parseURL accepts an absolute HTTP or HTTPS URL.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		// The outer error repeats the URL, which may hold a password.
		return nil, fmt.Errorf("not a URL: %w", errors.Unwrap(err))
	}
	if u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, untrusted("%.200q is not an absolute HTTP or HTTPS URL", u.Redacted())
	}
	return u, nil
}

// parseSecureURL accepts a URL to which secrets may be sent.
func parseSecureURL(text string) (*url.URL, error) {
	u, err := parseURL(text)
	if err != nil {
		return nil, err
	}
	return u, checkSecure(u)
}

// parseIdentifier accepts the name of an issuer or of a resource that we serve.
func parseIdentifier(text string) (*url.URL, error) {
	u, err := parseSecureURL(text)
	if err == nil && strings.ContainsAny(text, "?#") {
		err = untrusted("%.200q must have no query or fragment", text)
	}
	return u, err
}

func checkSecure(u *url.URL) error {
	switch {
	case u.User != nil || u.Fragment != "":
		return untrusted("%.200q must have no user name or fragment", weburl.Display(u))
	case u.Scheme == "https", u.Scheme == "http" && isLoopbackHost(u.Hostname()):
		return nil
	}
	return untrusted("%.200q must use HTTPS, which only loopback may do without", weburl.Display(u))
}

func isLoopbackHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func trimmedPath(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// contains reports whether the server at u is, or lies under, the resource.
func contains(resource, u *url.URL) bool {
	return weburl.Origin(resource) == weburl.Origin(u) && strings.HasPrefix(trimmedPath(u)+"/", trimmedPath(resource)+"/")
}

// canonical hides the ways in which issuers and clients respell a resource: the
// case of scheme and host, a default port, and a final slash.
func canonical(resource string) string {
	u, err := parseIdentifier(resource)
	if err != nil {
		return resource
	}
	return weburl.Origin(u) + trimmedPath(u)
}
