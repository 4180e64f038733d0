// Package weburl compares and shows HTTP and HTTPS URLs.
package weburl

import (
	"net"
	"net/url"
	"strings"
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

// Display leaves out the parts that can hold a secret.
func Display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
