package oauth

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	defaultMaxRenewals  = 3
	defaultLoginTimeout = 5 * time.Minute

	requestTimeout   = 30 * time.Second // for each request to an authorization server
	maxRedirects     = 5
	maxDocumentBytes = 1 << 20
)

// ClientConfig says who a client is and how it gets tokens. Exactly one of
// Authorize, ClientCredentials, WorkloadToken and IdentityProvider is set.
type ClientConfig struct {
	// Name is shown to the user by a server at which the client registers itself.
	Name string

	// RedirectURL is where the browser returns: HTTPS, or HTTP on loopback.
	RedirectURL string
	// Authorize sends the user to loginURL and returns the query of the request
	// that then arrives at RedirectURL. It must return when ctx ends.
	// [Loopback.Authorize] is one.
	Authorize func(ctx context.Context, loginURL string) (url.Values, error)
	// ClientCredentials selects the client credentials grant, which has no user.
	// It needs ClientID, and ClientSecret or ClientAssertion.
	ClientCredentials bool
	// WorkloadToken returns the JWT by which a platform such as Kubernetes vouches
	// for the program, and selects the JWT bearer grant (RFC 7523). It is called for
	// each grant, with the issuer as the audience. ClientID is optional.
	WorkloadToken func(ctx context.Context, audience string) (string, error)
	// IdentityProvider selects enterprise-managed authorization. It needs ClientID
	// or MetadataURL, which name the client at the MCP server's issuer.
	IdentityProvider *IdentityProvider

	// ClientID names a client that was registered beforehand.
	ClientID string
	// ClientSecret is that client's secret, if it has one. It is never stored.
	ClientSecret string
	// ClientAssertion returns a new signed JWT for the audience, which stands in
	// for the secret of ClientID or MetadataURL (private_key_jwt, RFC 7523).
	ClientAssertion func(ctx context.Context, audience string) (string, error)
	// Issuer is the only authorization server that the client will use. Without
	// it a ClientID belongs to the first one that the MCP server names. A
	// ClientSecret or a WorkloadToken needs it, unless
	// the MCP server is on loopback.
	Issuer string
	// MetadataURL is the HTTPS URL of the client's ID metadata document. Without
	// a ClientID it is the client's ID wherever such documents are accepted.
	MetadataURL string

	// AssumePKCE accepts an issuer whose metadata lists no PKCE methods, as
	// Microsoft Entra's does not. The client uses S256 all the same.
	AssumePKCE bool
	// OmitResource leaves out the resource parameter (RFC 8707), which Microsoft
	// Entra refuses. Only the scopes then decide which server a token is for, so
	// use it only with an MCP server that you trust to name its own.
	OmitResource bool

	// RequireDPoP refuses bearer tokens. By default tokens are bound to a key with
	// DPoP (RFC 9449) if the server demands that, or it and its issuer both offer it.
	RequireDPoP bool
	// DPoPKey is that key: ECDSA on P-256, perhaps in hardware. It is never stored.
	// By default each login has a new key, which is stored with its tokens.
	DPoPKey crypto.Signer

	// Scopes are asked for beside those in the server's challenge. When neither
	// has any, the client asks for those that the server's metadata lists.
	Scopes []string
	// Store keeps the login between runs. By default it lasts as long as the Transport.
	Store Store
	// MaxRenewals is how often one request may be sent again with a new token.
	// The default is 3.
	MaxRenewals int
	// LoginTimeout bounds a login, with the user's part. The default is 5 minutes.
	LoginTimeout time.Duration

	// Base carries all requests, and so supplies TLS settings, proxy and dialer.
	// Its DialTLSContext is used for the MCP server only. The default is like
	// [http.DefaultTransport].
	Base *http.Transport
	// LookupIP resolves the hosts that peers name. The default is the
	// LookupNetIP method of [net.DefaultResolver].
	LookupIP func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// AllowNetworks are private addresses to which any server may send the
	// client, such as those of a company's own authorization server.
	AllowNetworks []netip.Prefix
}

func (c *ClientConfig) check(server *url.URL) error {
	grants := 0
	for _, set := range []bool{c.Authorize != nil, c.ClientCredentials, c.WorkloadToken != nil, c.IdentityProvider != nil} {
		if set {
			grants++
		}
	}
	switch {
	case c.ClientCredentials && (c.ClientID == "" || c.ClientSecret == "" && c.ClientAssertion == nil):
		return errors.New("ClientCredentials needs a ClientID, and a ClientSecret or a ClientAssertion")
	case grants != 1 || c.Authorize != nil && c.RedirectURL == "":
		return errors.New("set Authorize and RedirectURL, or else one of ClientCredentials, WorkloadToken and IdentityProvider")
	case c.IdentityProvider != nil && c.ClientID == "" && c.MetadataURL == "":
		return errors.New("IdentityProvider needs a ClientID or a MetadataURL beside it")
	case c.ClientSecret != "" && (c.ClientID == "" || c.ClientAssertion != nil):
		return errors.New("ClientSecret needs a ClientID and excludes a ClientAssertion")
	case c.ClientAssertion != nil && c.ClientID == "" && c.MetadataURL == "":
		return errors.New("ClientAssertion needs a ClientID or a MetadataURL")
	case (c.ClientSecret != "" || c.WorkloadToken != nil) && c.Issuer == "" && !isLoopbackHost(server.Hostname()):
		return errors.New("a ClientSecret or a WorkloadToken needs the Issuer that it is for, or the MCP server could have it sent anywhere")
	case c.MaxRenewals < 0 || c.LoginTimeout < 0:
		return errors.New("MaxRenewals and LoginTimeout must not be negative")
	}
	if c.RedirectURL != "" {
		if _, err := parseSecureURL(c.RedirectURL); err != nil {
			return fmt.Errorf("RedirectURL: %w", err)
		}
	}
	if c.Issuer != "" {
		if _, err := parseIdentifier(c.Issuer); err != nil {
			return fmt.Errorf("the Issuer: %w", err)
		}
	}
	if c.IdentityProvider != nil {
		if err := c.IdentityProvider.check(); err != nil {
			return fmt.Errorf("IdentityProvider: %w", err)
		}
	}
	if c.MetadataURL != "" {
		if u, err := parseSecureURL(c.MetadataURL); err != nil || u.Scheme != "https" || trimmedPath(u) == "" {
			return fmt.Errorf("MetadataURL: %q is not an HTTPS URL with a path", displayURL(c.MetadataURL))
		}
	}
	return checkScopes("Scopes", c.Scopes)
}
