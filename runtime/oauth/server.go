package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/internal/frame"
	"github.com/mcpgen/mcpgen/runtime/internal/throttle"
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
	// OtherResources are further URLs of the same server, such as that of its
	// legacy SSE endpoint. Each gets metadata of its own, because a client refuses
	// metadata for another URL than the one it called. A token for one is good for all.
	OtherResources []string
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
	// Leeway is how long after its expiry a token is still accepted, since clocks
	// differ. The default is 30 seconds. It does not apply to opening a stream of
	// notifications, which ends when its token expires.
	Leeway time.Duration
	// DPoP accepts tokens that are bound to a client's key, and checks their proofs.
	DPoP *DPoPConfig

	// Scopes are needed by every request, and published in the metadata.
	Scopes []string
	// ScopesFor returns what an operation needs beside Scopes. Setting it makes
	// the middleware read each request's body. It may be called at any time while
	// a stream is open, about a resource below one that was subscribed to.
	ScopesFor func(Operation) []string
	// Implies maps a scope to the narrower ones that it includes, to any depth.
	// The principal that handlers see has those too.
	Implies map[string][]string
	// MaxMessageBytes bounds the body that is read for ScopesFor. The default is 32 MiB.
	MaxMessageBytes int

	// Logger hears why a request was refused, at a bounded rate. The default is
	// [slog.Default].
	Logger *slog.Logger
}

const defaultLeeway = 30 * time.Second

// A ResourceServer guards the handlers of one MCP server.
type ResourceServer struct {
	config    ServerConfig
	endpoints []endpoint // Resource, then OtherResources
	schemes   []string   // of the Authorization header
	proofs    proofMemory
}

// NewResourceServer checks the configuration and returns its ResourceServer.
func NewResourceServer(config ServerConfig) (*ResourceServer, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("oauth: %w", err)
	}
	config.Issuers, config.Scopes, config.Audiences = slices.Clone(config.Issuers), slices.Clone(config.Scopes), slices.Clone(config.Audiences)
	config.Implies = closure(config.Implies)
	config.Leeway = cmp.Or(config.Leeway, defaultLeeway)
	config.MaxMessageBytes = cmp.Or(config.MaxMessageBytes, frame.DefaultLimit)
	config.Logger = throttle.Logger(cmp.Or(config.Logger, slog.Default()))
	s := &ResourceServer{config: config, schemes: []string{schemeBearer}}
	if config.DPoP != nil {
		s.config.DPoP = new(*config.DPoP)
		s.config.DPoP.NonceKey = slices.Clone(config.DPoP.NonceKey)
		s.proofs.limit, s.proofs.callers = cmp.Or(config.DPoP.MaxProofs, defaultMaxProofs), map[string]*usedProofs{}
		if s.schemes = []string{schemeBearer, schemeDPoP}; config.DPoP.Required {
			s.schemes = []string{schemeDPoP}
		}
	}
	if err := s.addEndpoint(config.Resource); err != nil {
		return nil, fmt.Errorf("oauth: Resource: %w", err)
	}
	for i, resource := range config.OtherResources {
		if err := s.addEndpoint(resource); err != nil {
			return nil, fmt.Errorf("oauth: OtherResources[%d]: %w", i, err)
		}
	}
	return s, nil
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
	if c.DPoP != nil {
		if err := c.DPoP.check(); err != nil {
			return err
		}
	}
	for i, issuer := range c.Issuers {
		if _, err := parseIdentifier(issuer); err != nil {
			return fmt.Errorf("in Issuers[%d]: %w", i, err)
		}
	}
	return checkScopes("Scopes", c.Scopes)
}

// Protect lets a request through to next only with a valid token that has the
// scopes that it needs. There [mcpserver.PrincipalFrom] returns the caller, and
// the Authorization header is gone, so that it cannot be passed on by mistake.
//
// Give it to mcphttp.WithAuthentication, which lets browsers' preflight requests by.
func (s *ResourceServer) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, denied := s.authenticate(w, r)
		if denied != nil {
			s.deny(w, r, denied)
			return
		}
		r = r.WithContext(s.callerContext(r.Context(), p))
		if denied := s.authorize(w, r, p); denied != nil {
			s.deny(w, r, denied)
			return
		}
		r.Header = r.Header.Clone()
		r.Header.Del("Authorization")
		r.Header.Del(headerProof)
		next.ServeHTTP(w, r)
	})
}

const tokenExpired = "the token has expired"

// A denial is why a request goes no further. The client is told nothing from the token.
type denial struct {
	status int
	code   string
	reason string
	scopes []string
	found  []string // what an authentic token has in place of what is needed; only for the log
}

func (s *ResourceServer) authenticate(w http.ResponseWriter, r *http.Request) (*mcpserver.Principal, *denial) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimLeft(token, " ")
	switch {
	case len(r.Header["Authorization"]) > 1:
		return nil, &denial{status: http.StatusBadRequest, code: "invalid_request", reason: "there is more than one Authorization header"}
	case !slices.ContainsFunc(s.schemes, func(known string) bool { return strings.EqualFold(scheme, known) }):
		return nil, &denial{status: http.StatusUnauthorized, reason: "a " + strings.Join(s.schemes, " or ") + " token is needed in the Authorization header", scopes: s.config.Scopes}
	case !isVisibleASCII(token):
		return nil, &denial{status: http.StatusBadRequest, code: "invalid_request", reason: "the Authorization header is malformed"}
	}

	var reason string
	var found []string
	p, err := s.config.Verify(r.Context(), token)
	switch {
	case errors.Is(err, ErrCannotVerify):
		return nil, &denial{status: http.StatusServiceUnavailable, reason: ErrCannotVerify.Error()}
	case err != nil || p == nil:
		reason = "the token is not valid"
	case !slices.ContainsFunc(s.config.Issuers, func(issuer string) bool { return sameIssuer(issuer, p.Issuer) }):
		reason, found = "the token is from another issuer", []string{p.Issuer}
	case !slices.ContainsFunc(p.Audience, s.isAudience):
		reason, found = "the token is for another audience", p.Audience
	case p.Expiry.IsZero():
		reason = "the token has no expiry"
	case time.Since(p.Expiry) >= s.config.Leeway:
		reason = tokenExpired
	case p.Subject == "" && p.ClientID == "":
		// All such callers would be one principal, and share their sessions.
		reason = "the token names no subject and no client"
	case s.config.DPoP != nil:
		return s.withImpliedScopes(p), s.checkPossession(w, r, p, token)
	default:
		return s.withImpliedScopes(p), nil
	}
	return nil, &denial{status: http.StatusUnauthorized, code: "invalid_token", reason: reason, scopes: s.config.Scopes, found: found}
}

func (s *ResourceServer) isAudience(name string) bool {
	resource := canonical(name)
	return slices.Contains(s.config.Audiences, name) || slices.ContainsFunc(s.endpoints, func(e endpoint) bool { return e.origin+e.path == resource })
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

func (s *ResourceServer) logDenial(r *http.Request, d *denial) {
	level := slog.LevelInfo
	if d.status >= http.StatusInternalServerError {
		level = slog.LevelWarn
	}
	args := []any{"reason", d.reason, "status", d.status, "client", r.RemoteAddr}
	if d.status == http.StatusForbidden {
		args = append(args, "needed", strings.Join(d.scopes, " "))
	}
	if len(d.found) > 0 {
		args = append(args, "found", strings.Join(d.found, " "))
	}
	if p := mcpserver.PrincipalFrom(r.Context()); p != nil {
		args = append(args, "subject", p.Subject)
	}
	message := "oauth: refused a request"
	if d.code == "" && d.status == http.StatusUnauthorized {
		message += " that has no token" // Every login begins so, and that must not use up the rate of real faults.
	}
	s.config.Logger.Log(r.Context(), level, message, args...)
}

func (s *ResourceServer) deny(w http.ResponseWriter, r *http.Request, d *denial) {
	s.logDenial(r, d)
	if d.code != "" || d.status == http.StatusUnauthorized {
		for _, scheme := range s.schemes {
			c := challenge{scopes: d.scopes, metadataURL: s.endpointAt(r.URL.EscapedPath()).metadataURL()}
			// An error goes with the scheme that was used. A request without
			// credentials has made none (RFC 6750, section 3.1).
			if d.code != "" && (len(s.schemes) == 1 || usesDPoP(r) == (scheme == schemeDPoP)) {
				c.code, c.description = d.code, d.reason
			}
			if scheme == schemeDPoP {
				c.algorithms = s.config.DPoP.algorithms()
			}
			w.Header().Add("WWW-Authenticate", c.header(scheme))
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, d.reason, d.status)
}
