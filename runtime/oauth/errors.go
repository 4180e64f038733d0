package oauth

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpgen/mcpgen/runtime/internal/clientcall"
)

// ErrUntrusted is wrapped by the errors of a [Transport] that stopped because
// going on was not safe: a URL without HTTPS, an address that the peer may not
// name, a wrong issuer, resource or state, or no PKCE.
var ErrUntrusted = errors.New("refused as unsafe")

func untrusted(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUntrusted, fmt.Sprintf(format, args...))
}

// unauthorized is the error of a request that did not run because no token
// could be had for it.
type unauthorized struct{ cause error }

func (e unauthorized) Error() string   { return "oauth: " + e.cause.Error() }
func (e unauthorized) Unwrap() []error { return []error{e.cause, clientcall.ErrUnavailable} }

// Is matches mcpclient.ErrUnauthorized, unless the cause may pass by itself.
func (e unauthorized) Is(target error) bool {
	return target == clientcall.ErrUnauthorized && !mayPass(e.cause)
}

var errMetadataUnavailable = errors.New("the metadata is unavailable")

// mayPass reports whether err is an outage of the issuer or the network. A refusal in a
// redirect is not one, since another try would take the user to the browser again.
func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.StatusCode != 0 && refusal.temporary()
	}
	_, inRequest := errors.AsType[*url.Error](err)
	_, inNetwork := errors.AsType[*net.OpError](err)
	return (inRequest || inNetwork || errors.Is(err, errMetadataUnavailable)) && !errors.Is(err, ErrUntrusted)
}

// An Error is a refusal by the authorization server, or one by the MCP server
// that another login would not overcome.
type Error struct {
	// StatusCode is the HTTP status, or 0 for a refusal in a redirect.
	StatusCode int
	// Code is the OAuth error code, such as "access_denied" or
	// "insufficient_scope". It is empty if the peer gave none.
	Code string
	// Description is the peer's explanation, without the secrets that it was sent.
	Description string
	// Scopes are the scopes that the MCP server asked for.
	Scopes []string

	what   string
	advice string
}

// Error says what was refused and why.
func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.what + " was refused")
	if e.StatusCode != 0 {
		fmt.Fprintf(&b, " with status %d", e.StatusCode)
	}
	for _, text := range []string{e.Code, e.Description} {
		if text != "" {
			fmt.Fprintf(&b, ": %.300q", text)
		}
	}
	if len(e.Scopes) > 0 {
		fmt.Fprintf(&b, " (it needs the scopes %.300q)", strings.Join(e.Scopes, " "))
	}
	if e.advice != "" {
		b.WriteString("; " + e.advice)
	}
	return b.String()
}

// temporary reports whether the same request may succeed later.
func (e *Error) temporary() bool {
	return isOutage(e.StatusCode) || e.Code == "server_error" || e.Code == "temporarily_unavailable" || e.Code == codeUseNonce
}

// rejectsClient reports whether an issuer does not know the client or its secret.
// A token endpoint uses status 401 for nothing else (RFC 6749, section 5.2).
func (e *Error) rejectsClient() bool {
	return e.Code == "invalid_client" || e.StatusCode == http.StatusUnauthorized
}

// redacted removes secrets that the peer repeated, since errors end up in logs.
func (e *Error) redacted(secrets ...string) *Error {
	for _, secret := range secrets {
		if secret != "" {
			e.Description = strings.ReplaceAll(e.Description, secret, "[redacted]")
			if e.Code == secret {
				e.Code = "[redacted]"
			}
		}
	}
	return e
}
