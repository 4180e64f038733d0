package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// ErrCannotVerify is for [ServerConfig.Verify] to wrap when it cannot tell whether
// a token is good, as when the issuer's keys cannot be fetched. The answer is
// then 503, so that clients keep their tokens.
var ErrCannotVerify = errors.New("the token cannot be checked now")

// ServerConfig describes a protected MCP server. Resource, Issuers and Verify
// are required.
type ServerConfig struct {
	// Resource is the URL at which clients reach the server, such as
	// "https://mcp.example.com/mcp". A token must name it as an audience.
	Resource string
	// Name is the server's name for people.
	Name string
	// Issuers are the authorization servers whose tokens are accepted.
	Issuers []string
	// Verify checks that a token is authentic and returns what it says: at least
	// Issuer, Audience, Expiry, and Subject or ClientID. The middleware checks
	// those, and the scopes. An error means 401; its text goes to no client and no log.
	Verify func(ctx context.Context, token string) (*mcpserver.Principal, error)
	// Audiences are further names of this server, for an issuer that puts an ID
	// of its own into tokens.
	Audiences []string
	// Leeway is how long after its expiry a token is still accepted.
	Leeway time.Duration

	// Scopes are needed by every request, and published in the metadata.
	Scopes []string
	// ScopesFor returns what an operation needs beside Scopes. Setting it makes
	// the middleware read each request's body.
	ScopesFor func(Operation) []string
	// Implies maps a scope to the narrower ones that it includes, to any depth.
	// The principal that handlers see has those too.
	Implies map[string][]string
	// MaxMessageBytes bounds the body that is read for ScopesFor. The default is 32 MiB.
	MaxMessageBytes int

	// Logger hears, at debug level, why a request was refused. The default is
	// [slog.Default].
	Logger *slog.Logger
}

// A ResourceServer guards the handlers of one MCP server.
type ResourceServer struct {
	config       ServerConfig
	audiences    []string
	metadata     []byte
	metadataPath string
	metadataURL  string
}

// NewResourceServer checks the configuration and returns its ResourceServer.
func NewResourceServer(config ServerConfig) (*ResourceServer, error) {
	resource, err := parseIdentifier(config.Resource)
	if err != nil {
		return nil, fmt.Errorf("oauth: Resource: %w", err)
	}
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("oauth: %w", err)
	}
	config.Issuers, config.Scopes = slices.Clone(config.Issuers), slices.Clone(config.Scopes)
	config.Implies = closure(config.Implies)
	config.MaxMessageBytes = cmp.Or(config.MaxMessageBytes, 32<<20)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	s := &ResourceServer{config: config, metadataPath: resourceMetadataPath + trimmedPath(resource)}
	s.metadataURL = weburl.Origin(resource) + s.metadataPath
	s.audiences = append([]string{config.Resource}, config.Audiences...)
	s.metadata, err = json.Marshal(resourceMetadata{
		Resource:      config.Resource,
		Name:          config.Name,
		Issuers:       config.Issuers,
		Scopes:        config.Scopes,
		BearerMethods: []string{"header"},
	})
	return s, err
}

func (c *ServerConfig) check() error {
	switch {
	case len(c.Issuers) == 0 || c.Verify == nil:
		return errors.New("a ServerConfig needs Issuers and Verify")
	case c.Leeway < 0 || c.MaxMessageBytes < 0:
		return errors.New("neither Leeway nor MaxMessageBytes may be negative")
	case slices.Contains(c.Audiences, ""):
		return errors.New("one of Audiences is empty")
	case slices.Contains(c.Scopes, offlineAccess):
		return errors.New("remove offline_access from Scopes: it asks an issuer for a refresh token, which no resource needs")
	}
	for i, issuer := range c.Issuers {
		if _, err := parseIdentifier(issuer); err != nil {
			return fmt.Errorf("in Issuers[%d]: %w", i, err)
		}
	}
	return checkScopes("Scopes", c.Scopes)
}

// MetadataPath is where clients look for [ResourceServer.Metadata]:
// /.well-known/oauth-protected-resource followed by the resource's path.
func (s *ResourceServer) MetadataPath() string { return s.metadataPath }

// Metadata serves the protected resource metadata (RFC 9728). The document is
// public, so pages of any origin may read it.
func (s *ResourceServer) Metadata() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Access-Control-Allow-Origin", "*")
		switch r.Method {
		case http.MethodGet, http.MethodHead:
			h.Set("Content-Type", "application/json")
			_, _ = w.Write(s.metadata)
		case http.MethodOptions:
			h.Set("Access-Control-Allow-Headers", "*")
			w.WriteHeader(http.StatusNoContent)
		default:
			h.Set("Allow", "GET, HEAD, OPTIONS")
			http.Error(w, "the metadata is read with GET", http.StatusMethodNotAllowed)
		}
	})
}

// Protect lets a request through to next only with a valid token that has the
// scopes that it needs. There [mcpserver.PrincipalFrom] returns the caller, and
// the Authorization header is gone, so that it cannot be passed on by mistake.
//
// Give it to mcphttp.WithAuthentication, which lets browsers' preflight requests by.
func (s *ResourceServer) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, denied := s.authenticate(r)
		if denied != nil {
			s.deny(w, r, denied)
			return
		}
		r = r.WithContext(mcpserver.ContextWithPrincipal(r.Context(), p))
		needed, denied := s.neededScopes(w, r)
		if denied == nil && slices.ContainsFunc(needed, func(scope string) bool { return !p.HasScope(scope) }) {
			denied = &denial{http.StatusForbidden, "insufficient_scope", "the token lacks a scope", needed}
		}
		if denied != nil {
			s.deny(w, r, denied)
			return
		}
		r.Header = r.Header.Clone()
		r.Header.Del("Authorization")
		next.ServeHTTP(w, r)
	})
}

// A denial is why a request goes no further. It repeats nothing from the token.
type denial struct {
	status int
	code   string
	reason string
	scopes []string
}

func (s *ResourceServer) authenticate(r *http.Request) (*mcpserver.Principal, *denial) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimLeft(token, " ")
	switch {
	case len(r.Header["Authorization"]) > 1:
		return nil, &denial{status: http.StatusBadRequest, code: "invalid_request", reason: "there is more than one Authorization header"}
	case !strings.EqualFold(scheme, "Bearer"):
		return nil, &denial{status: http.StatusUnauthorized, reason: "a bearer token is needed in the Authorization header", scopes: s.config.Scopes}
	case !isVisibleASCII(token):
		return nil, &denial{status: http.StatusBadRequest, code: "invalid_request", reason: "the Authorization header is malformed"}
	}

	var reason string
	p, err := s.config.Verify(r.Context(), token)
	switch {
	case errors.Is(err, ErrCannotVerify):
		return nil, &denial{status: http.StatusServiceUnavailable, reason: ErrCannotVerify.Error()}
	case err != nil || p == nil:
		reason = "the token is not valid"
	case !slices.Contains(s.config.Issuers, p.Issuer):
		reason = "the token is from another issuer"
	case !slices.ContainsFunc(p.Audience, s.isAudience):
		reason = "the token is for another audience"
	case p.Expiry.IsZero():
		reason = "the token has no expiry"
	case time.Since(p.Expiry) >= s.config.Leeway:
		reason = "the token has expired"
	case p.Subject == "" && p.ClientID == "":
		// All such callers would be one principal, and share their sessions.
		reason = "the token names no subject and no client"
	default:
		return s.withImpliedScopes(p), nil
	}
	return nil, &denial{http.StatusUnauthorized, "invalid_token", reason, s.config.Scopes}
}

func (s *ResourceServer) isAudience(name string) bool {
	return slices.Contains(s.audiences, name) || canonical(name) == canonical(s.config.Resource)
}

// withImpliedScopes leaves p alone, which a verifier may have cached.
func (s *ResourceServer) withImpliedScopes(p *mcpserver.Principal) *mcpserver.Principal {
	if len(s.config.Implies) == 0 {
		return p
	}
	lists := [][]string{p.Scopes}
	for _, scope := range p.Scopes {
		lists = append(lists, s.config.Implies[scope])
	}
	wider := *p
	wider.Scopes = union(lists...)
	return &wider
}

func (s *ResourceServer) deny(w http.ResponseWriter, r *http.Request, d *denial) {
	s.config.Logger.DebugContext(r.Context(), "oauth: refused a request", "status", d.status, "reason", d.reason)
	if d.code != "" || d.status == http.StatusUnauthorized {
		c := challenge{code: d.code, scopes: d.scopes, metadataURL: s.metadataURL}
		if d.code != "" { // a request without credentials has made no error (RFC 6750, section 3.1)
			c.description = d.reason
		}
		w.Header().Set("WWW-Authenticate", c.String())
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, d.reason, d.status)
}
