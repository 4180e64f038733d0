package mcpserver

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"
)

// Principal is the authenticated caller. Authentication middleware puts it in
// the context with [ContextWithPrincipal]; sessions and request state are then
// usable by that principal alone.
type Principal struct {
	// Issuer names the authority that vouches for the caller.
	Issuer string `json:"issuer"`
	// Subject names the user or service, uniquely within Issuer.
	Subject string `json:"subject"`
	// ClientID names the application that acts for Subject, where known.
	ClientID string `json:"clientId,omitempty"`
	// Scopes lists what the credential allows.
	Scopes []string `json:"scopes,omitempty"`
	// Audience lists the resources for which the credential was issued.
	Audience []string `json:"audience,omitempty"`
	// Expiry is when the credential stops being valid, and a transport ends the
	// streams that it opened. Zero means unknown.
	Expiry time.Time `json:"expiry,omitzero"`
	// Claims is a JSON object with whatever else the verifier passes on.
	Claims json.RawMessage `json:"claims,omitempty"`
}

// Key returns a string that is equal for two principals exactly when their
// Issuer, Subject and ClientID are, so it survives a token refresh. It is
// empty only for a nil principal, the anonymous caller.
func (p *Principal) Key() string {
	if p == nil {
		return ""
	}
	return strconv.Quote(p.Issuer) + strconv.Quote(p.Subject) + strconv.Quote(p.ClientID)
}

// HasScope reports whether the credential carries the scope. A nil principal
// has none.
func (p *Principal) HasScope(scope string) bool {
	return p != nil && slices.Contains(p.Scopes, scope)
}

type principalKey struct{}

// ContextWithPrincipal returns a context that carries p.
func ContextWithPrincipal(ctx context.Context, p *Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalFrom returns the principal in ctx, or nil for an anonymous caller.
func PrincipalFrom(ctx context.Context) *Principal {
	p, _ := ctx.Value(principalKey{}).(*Principal)
	return p
}
