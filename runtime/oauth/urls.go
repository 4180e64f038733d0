package oauth

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// errNotURL replaces the errors of url.Parse, which repeat parts of the URL.
var errNotURL = errors.New("not a URL: check its port, its escapes and its punctuation")

// parseURL accepts an absolute HTTP or HTTPS URL.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, errNotURL
	}
	if u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return nil, untrusted("%.200q is not an absolute HTTP or HTTPS URL", displayURL(text))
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
		err = untrusted("%.200q must have no query or fragment", displayURL(text))
	}
	return u, err
}

func checkSecure(u *url.URL) error {
	switch {
	case u.User != nil || u.Fragment != "":
		return untrusted("%.200q must have no user name or fragment", displayURL(u.String()))
	case u.Scheme == "https", u.Scheme == "http" && isLoopbackHost(u.Hostname()):
		return nil
	}
	return untrusted("%.200q must use HTTPS, which only loopback may do without", displayURL(u.String()))
}

// displayURL returns a URL without the parts that can hold a secret.
func displayURL(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" && strings.Contains(text, "@") {
		return "(malformed URL)"
	}
	return weburl.Display(u)
}

// withoutQuery cleans the URL that http.Client puts into its errors.
func withoutQuery(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		if e.Op == "parse" {
			return errNotURL
		}
		return &url.Error{Op: e.Op, URL: displayURL(e.URL), Err: e.Err}
	}
	return err
}

// sameIssuer compares issuers exactly, except that a bare origin may end in a
// slash: both spellings are one URL (RFC 3986, section 6.2.3), and libraries
// add and remove that slash. After a path, a slash makes another issuer.
func sameIssuer(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	_, afterScheme, isURL := strings.Cut(a, "://")
	return a == b || a+"/" == b && isURL && !strings.ContainsAny(afterScheme, "/?#")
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
