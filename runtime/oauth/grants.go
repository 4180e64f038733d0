package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const (
	grantJWTBearer     = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	grantTokenExchange = "urn:ietf:params:oauth:grant-type:token-exchange"

	tokenTypeID    = "urn:ietf:params:oauth:token-type:id_token"
	tokenTypeSAML  = "urn:ietf:params:oauth:token-type:saml2"
	tokenTypeGrant = "urn:ietf:params:oauth:token-type:id-jag"
)

// An IdentityProvider is the company's single sign-on, at which the user has
// logged in to the program already. In enterprise-managed authorization it
// decides which MCP servers the user may reach, and no login page is shown.
type IdentityProvider struct {
	// Issuer is the provider's URL. Its metadata gives the token endpoint.
	Issuer string
	// ClientID names the program at the provider, as in the single sign-on.
	ClientID string
	// ClientSecret is that client's secret, if it has one.
	ClientSecret string
	// ClientAssertion stands in for the secret, like [ClientConfig.ClientAssertion].
	ClientAssertion func(ctx context.Context, audience string) (string, error)
	// Identity returns the user's current OpenID Connect ID token. It goes to the
	// provider alone, and is never stored.
	Identity func(ctx context.Context) (string, error)
	// SAML means that Identity returns a SAML 2 assertion, in base64url.
	SAML bool
}

func (p *IdentityProvider) check() error {
	if p.ClientID == "" || p.Identity == nil || p.ClientSecret != "" && p.ClientAssertion != nil {
		return errors.New("it needs a ClientID and an Identity, and at most one of ClientSecret and ClientAssertion")
	}
	_, err := parseIdentifier(p.Issuer)
	return err
}

// assertionKind tells stored logins apart that have one client ID, or none, but
// stand for different callers. It is empty for the grants without an assertion.
func (c *ClientConfig) assertionKind() string {
	switch {
	case c.WorkloadToken != nil:
		return "workload"
	case c.IdentityProvider != nil:
		return "enterprise"
	}
	return ""
}

// grantWithoutUser runs the client credentials grant, or the JWT bearer grant
// (RFC 7523) with a workload's token or a grant from the identity provider.
func (t *Transport) grantWithoutUser(ctx context.Context, old *login, r tokenRequest, scopes []string) (token *oauth2.Token, err error) {
	c := &t.config
	r.form = url.Values{}
	if len(scopes) > 0 {
		r.form.Set("scope", strings.Join(scopes, " "))
	}
	var identity string
	switch {
	case c.ClientCredentials:
		return t.requestToken(ctx, r)
	case c.WorkloadToken != nil:
		identity, err = c.WorkloadToken(ctx, r.authority.Issuer)
	default:
		identity, err = c.IdentityProvider.Identity(ctx)
	}
	// Such tokens are often read from a file, with its final newline.
	if identity = string(trimJSON([]byte(strings.TrimSpace(identity)))); err == nil && identity == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("getting the %s identity token: %w", c.assertionKind(), err)
	}

	// An identity that has just been refused would be refused again.
	if f := old.failure.Load(); f.stillHolds(scopes) && f.identity == identity {
		return nil, f.err
	}
	assertion := identity
	if c.IdentityProvider != nil {
		assertion, err = t.exchangeIdentity(ctx, r.authority, identity, scopes)
	}
	if err == nil {
		r.form.Set("grant_type", grantJWTBearer)
		r.form.Set("assertion", assertion)
		token, err = t.requestToken(ctx, r)
	}
	if e, ok := errors.AsType[*Error](err); ok && !e.temporary() {
		old.failure.Store(&failedLogin{scopes: scopes, identity: identity, at: time.Now(), err: err})
	}
	return token, err
}

// exchangeIdentity trades the user's identity for a grant that only the
// authority accepts, and only for the MCP server (RFC 8693).
func (t *Transport) exchangeIdentity(ctx context.Context, a *authority, identity string, scopes []string) (string, error) {
	p := t.config.IdentityProvider
	// The program named the provider, so it may be at any address that a peer could name.
	meta, chain, err := discoverIssuer(ctx, requestChain{&t.policy, zoneLoopback}, p.Issuer)
	if err != nil {
		return "", fmt.Errorf("the identity provider: %w", err)
	}
	form := url.Values{
		"grant_type":           {grantTokenExchange},
		"requested_token_type": {tokenTypeGrant},
		"audience":             {a.Issuer},
		"resource":             {a.resource},
		"subject_token":        {identity},
		"subject_token_type":   {tokenTypeID},
	}
	if p.SAML {
		form.Set("subject_token_type", tokenTypeSAML)
	}
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	grant, err := t.postToken(ctx, tokenRequest{
		authority: &authority{issuerMetadata: meta, chain: chain},
		client:    registration{ID: p.ClientID, Secret: p.ClientSecret},
		form:      form,
	}, p.ClientAssertion)
	if err != nil {
		return "", fmt.Errorf("the identity provider: %w", err)
	}
	// Any other token might be good elsewhere, and must not go to the authority.
	if kind, _ := grant.Extra("issued_token_type").(string); kind != tokenTypeGrant {
		return "", fmt.Errorf("the identity provider issued a token of type %.100q, not %q", kind, tokenTypeGrant)
	}
	return grant.AccessToken, nil
}
