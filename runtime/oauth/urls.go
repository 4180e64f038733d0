package oauth

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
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
		return untrusted("%.200q must have no user name or fragment", display(u))
	case u.Scheme == "https", u.Scheme == "http" && isLoopbackHost(u.Hostname()):
		return nil
	}
	return untrusted("%.200q must use HTTPS, which only loopback may do without", display(u))
}

func isLoopbackHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	}
	return "443"
}

// origin returns one spelling for a scheme, host and port.
func origin(u *url.URL) string {
	host := net.JoinHostPort(strings.ToLower(u.Hostname()), port(u))
	if u.Scheme == "http" {
		return "http://" + strings.TrimSuffix(host, ":80")
	}
	return u.Scheme + "://" + strings.TrimSuffix(host, ":443")
}

func trimmedPath(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// display leaves out the parts of a URL that may hold a secret.
func display(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

// contains reports whether the server at u is, or lies under, the resource.
func contains(resource, u *url.URL) bool {
	return origin(resource) == origin(u) && strings.HasPrefix(trimmedPath(u)+"/", trimmedPath(resource)+"/")
}

// canonical hides the ways in which issuers and clients respell a resource: the
// case of scheme and host, a default port, and a final slash.
func canonical(resource string) string {
	u, err := parseIdentifier(resource)
	if err != nil {
		return resource
	}
	return origin(u) + trimmedPath(u)
}
