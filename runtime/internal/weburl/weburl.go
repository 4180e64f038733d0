// Package weburl compares and shows HTTP and HTTPS URLs.
package weburl

import (
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Port returns the URL's port, or its scheme's.
func Port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	}
	return "443"
}

// Origin returns one spelling for a scheme, host and port.
func Origin(u *url.URL) string {
	host := net.JoinHostPort(strings.ToLower(u.Hostname()), Port(u))
	if u.Scheme == "http" {
		return "http://" + strings.TrimSuffix(host, ":80")
	}
	return u.Scheme + "://" + strings.TrimSuffix(host, ":443")
}

var secretParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)[^/\s"]*@|(/[^/\s"?]*)\?[^\s"<>]+`)
})

// Redact takes the user info and the query out of each URL or path in text, which
// is for an error or a log.
func Redact(text string) string {
	// One match of the pattern can hide another that overlaps it.
	return secretParts().ReplaceAllString(secretParts().ReplaceAllString(text, "$1$2"), "$1$2")
}

// Display leaves out the parts that can hold a secret.
func Display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
