package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// pauseAfterFailure is how long a user is left alone after a login that failed.
// Streams reconnect by themselves, and each attempt would show another login page.
const pauseAfterFailure = time.Minute

// A failedLogin is the last attempt to log in that is not worth repeating soon.
type failedLogin struct {
	scopes   []string
	identity string // the token that was refused, in a grant without a user
	at       time.Time
	err      error
}

func (f *failedLogin) stillHolds(scopes []string) bool {
	return f != nil && time.Since(f.at) < pauseAfterFailure && covers(f.scopes, scopes)
}

// An issuerClient is the registration to use at an issuer. A zero one asks for a new one.
type issuerClient struct {
	issuer string
	client registration
}

// clientAt returns the registration that the issuer gave earlier, if any.
func (l *login) clientAt(issuer string) registration {
	switch {
	case l.nextClient != nil && sameIssuer(l.nextClient.issuer, issuer):
		return l.nextClient.client
	case sameIssuer(l.Issuer, issuer):
		return l.Client
	}
	return registration{}
}

// askUser runs the authorization code grant, unless one for these scopes has
// just failed. It returns the registration that it used.
func (t *Transport) askUser(ctx context.Context, old *login, a *authority, key *proofKey, scopes []string) (registration, *oauth2.Token, error) {
	if f := old.failure.Load(); f.stillHolds(scopes) {
		return registration{}, nil, f.err
	}
	if err := t.config.checkAuthority(ctx, a); err != nil {
		return registration{}, nil, err
	}
	for earlier := old.clientAt(a.Issuer); ; earlier = (registration{}) {
		client, err := t.config.identify(ctx, a, earlier, scopes)
		if err != nil {
			return registration{}, nil, err
		}
		// An issuer that has forgotten a client must tell the user and not redirect
		// (RFC 6749, section 4.1.2.1). So the registration is in doubt until the
		// browser returns, in the store too: the user may well end the program.
		client.InDoubt = true
		t.storeDoubt(ctx, client)
		token, redirected, err := t.authorizationCode(ctx, tokenRequest{authority: a, client: client, key: key}, scopes)
		// Some issuers also hold a client to the scopes with which it registered.
		e, refused := errors.AsType[*Error](err)
		unusable := refused && (e.rejectsClient() || e.Code == "unauthorized_client" || e.Code == "invalid_scope" && !covers(client.Scopes, scopes))
		client.InDoubt = !redirected || unusable
		if err == nil {
			return client, token, nil
		}
		t.storeDoubt(ctx, client)
		old.nextClient = &issuerClient{a.Issuer, client}
		if !unusable || !client.isDynamic() || client.ID != earlier.ID {
			old.failure.Store(&failedLogin{scopes: scopes, at: time.Now(), err: err})
			return registration{}, nil, err
		}
	}
}

// authorizationCode has the user approve the scopes, and redeems the code. It
// also reports whether the browser came back.
func (t *Transport) authorizationCode(ctx context.Context, r tokenRequest, scopes []string) (_ *oauth2.Token, redirected bool, _ error) {
	c, a := &t.config, r.authority
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if !c.OmitResource {
		options = append(options, oauth2.SetAuthURLParam("resource", a.resource))
	}
	if r.key != nil {
		options = append(options, oauth2.SetAuthURLParam("dpop_jkt", r.key.stored.Thumbprint))
	}
	page := oauth2.Config{ClientID: r.client.ID, RedirectURL: c.RedirectURL, Scopes: scopes, Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationURL}}
	answer, err := c.Authorize(ctx, page.AuthCodeURL(state, options...))
	if err != nil {
		return nil, false, fmt.Errorf("waiting for the user to log in: %w", err)
	}
	if err := c.checkRedirect(a, answer, state); err != nil {
		return nil, true, err
	}
	r.form = url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
		"redirect_uri":  {c.RedirectURL},
	}
	token, err := t.requestToken(ctx, r)
	return token, true, err
}

// checkRedirect believes an error only after the state and the issuer. Here the
// issuer must be spelled exactly as in its own metadata (RFC 9207, section 2.4).
func (c *ClientConfig) checkRedirect(a *authority, answer url.Values, state string) error {
	switch iss := answer["iss"]; {
	case !slices.Equal(answer["state"], []string{state}):
		return untrusted("the redirect does not carry this login's state")
	case iss == nil && a.SendsIssuer:
		return untrusted("the redirect has no iss, which %.200q promises to send", a.Issuer)
	case iss != nil && !slices.Equal(iss, []string{a.Issuer}):
		return untrusted("the redirect comes from the issuer %.200q, not from %.200q", displayURL(strings.Join(iss, ",")), a.Issuer)
	case answer.Has("error"):
		e := &Error{what: "the login", Code: answer.Get("error"), Description: answer.Get("error_description")}
		c.addAdvice(e)
		return e
	case answer.Get("code") == "":
		return errors.New("the redirect has neither a code nor an error")
	}
	return nil
}

// checkAuthority refuses an authority before the user is troubled with it.
func (c *ClientConfig) checkAuthority(ctx context.Context, a *authority) error {
	switch {
	case len(a.ChallengeMethods) == 0 && !c.AssumePKCE:
		return untrusted("%.200q lists no code_challenge_methods_supported, so it may not do PKCE; if you know that it does, as Microsoft Entra does, set AssumePKCE", a.Issuer)
	case len(a.ChallengeMethods) > 0 && !slices.Contains(a.ChallengeMethods, "S256"):
		return untrusted("%.200q does not list S256 among its PKCE methods", a.Issuer)
	}
	for _, e := range []struct{ name, url string }{{"authorization_endpoint", a.AuthorizationURL}, {"token_endpoint", a.TokenURL}} {
		u, err := parseURL(e.url)
		if err == nil && !isVisibleASCII(e.url) {
			// The URL is shown to the user, perhaps on a terminal.
			err = untrusted("%.200q has characters that a URL must escape", displayURL(e.url))
		}
		if err == nil {
			_, err = a.chain.policy.check(ctx, u, a.chain.zone)
		}
		if err != nil {
			return fmt.Errorf("the %s of %.200q: %w", e.name, a.Issuer, err)
		}
	}
	return nil
}
