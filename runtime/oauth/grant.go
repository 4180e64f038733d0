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
	"golang.org/x/oauth2/clientcredentials"
)

// logIn gets a token from the user, and returns the registration that it used.
func (c *ClientConfig) logIn(ctx context.Context, a *authority, earlier registration, scopes []string) (registration, *oauth2.Token, error) {
	if err := a.checkLogin(ctx); err != nil {
		return registration{}, nil, err
	}
	client, err := c.identify(ctx, a, earlier, scopes)
	if err != nil {
		return registration{}, nil, err
	}
	token, err := c.authorizationCode(ctx, a, client, scopes)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == "invalid_scope" && client.RedirectURL != "" && earlier.ID != "" && !covers(client.Scopes, scopes) {
		// Some issuers hold a client to the scopes with which it registered itself.
		return c.logIn(ctx, a, registration{}, scopes)
	}
	return client, token, err
}

// authorizationCode has the user approve the scopes, and redeems the code.
func (c *ClientConfig) authorizationCode(ctx context.Context, a *authority, client registration, scopes []string) (*oauth2.Token, error) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	page := oauth2.Config{ClientID: client.ID, RedirectURL: c.RedirectURL, Scopes: scopes, Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationURL}}
	answer, err := c.Authorize(ctx, page.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", a.resource)))
	if err != nil {
		return nil, fmt.Errorf("waiting for the user to log in: %w", err)
	}
	// An error is believed only after the state and the issuer are (RFC 9207).
	switch iss := answer["iss"]; {
	case !slices.Equal(answer["state"], []string{state}):
		return nil, untrusted("the redirect does not carry this login's state")
	case iss == nil && a.SendsIssuer:
		return nil, untrusted("the redirect has no iss, which %.200q promises to send", a.Issuer)
	case iss != nil && !slices.Equal(iss, []string{a.Issuer}):
		return nil, untrusted("the redirect comes from the issuer %.200q, not from %.200q", strings.Join(iss, " "), a.Issuer)
	case answer.Has("error"):
		return nil, &Error{what: "the login", Code: answer.Get("error"), Description: answer.Get("error_description")}
	case answer.Get("code") == "":
		return nil, errors.New("the redirect has neither a code nor an error")
	}
	return c.requestToken(ctx, a, client, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
		"redirect_uri":  {c.RedirectURL},
	})
}

// checkLogin refuses an authority before the user is troubled with it.
func (a *authority) checkLogin(ctx context.Context) error {
	if !slices.Contains(a.ChallengeMethods, "S256") {
		return untrusted("%.200q does not list S256 in code_challenge_methods_supported, so it may not do PKCE", a.Issuer)
	}
	for _, endpoint := range [][2]string{{"authorization_endpoint", a.AuthorizationURL}, {"token_endpoint", a.TokenURL}} {
		u, err := parseURL(endpoint[1])
		if err == nil && !isVisibleASCII(endpoint[1]) {
			// The URL is shown to the user, perhaps on a terminal.
			err = untrusted("%.200q has characters that a URL must escape", endpoint[1])
		}
		if err == nil {
			_, err = a.trail.guard.check(ctx, u, a.trail.zone)
		}
		if err != nil {
			return fmt.Errorf("the %s of %.200q: %w", endpoint[0], a.Issuer, err)
		}
	}
	return nil
}

// requestToken makes a token request of any grant type. The clientcredentials
// package lets the type be replaced, and unlike oauth2.Config it can send the
// resource with a refresh.
func (c *ClientConfig) requestToken(ctx context.Context, a *authority, client registration, form url.Values) (*oauth2.Token, error) {
	form.Set("resource", a.resource)
	if c.ClientID != "" {
		client.Secret = c.ClientSecret
	}
	request := clientcredentials.Config{ClientID: client.ID, TokenURL: a.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if client.AuthMethod == "" {
		client.AuthMethod = a.firstAuthMethod(authBasic, authPost, authNone)
	}
	switch {
	case c.ClientAssertion != nil && (c.ClientID != "" || client.ID == c.MetadataURL):
		assertion, err := c.ClientAssertion(ctx, a.Issuer)
		if err != nil {
			return nil, fmt.Errorf("signing the client assertion: %w", err)
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	case client.Secret == "" || client.AuthMethod == authNone:
	case client.AuthMethod == authPost:
		request.ClientSecret = client.Secret
	default:
		request.ClientSecret, request.AuthStyle = client.Secret, oauth2.AuthStyleInHeader
	}

	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, a.trail.fork().client()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Not wrapped: it holds the request and the whole answer.
		e := &Error{what: fmt.Sprintf("the token request to %.200q", a.TokenURL), StatusCode: refusal.Response.StatusCode, Code: refusal.ErrorCode, Description: refusal.ErrorDescription}
		return nil, e.redacted(client.Secret, form.Get("code"), form.Get("code_verifier"), form.Get("refresh_token"), form.Get("client_assertion"))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("requesting a token: %w", err)
	case token.Type() != "Bearer":
		return nil, fmt.Errorf("%.200q issued a token of type %.40q; only Bearer is supported", a.Issuer, token.TokenType)
	case !isVisibleASCII(token.AccessToken):
		return nil, fmt.Errorf("%.200q issued a token that cannot go into a header", a.Issuer)
	}
	// A lifetime that a stored time cannot hold is as good as none.
	if now := time.Now(); token.Expiry.After(now.AddDate(100, 0, 0)) || token.Expiry.Before(now.AddDate(-100, 0, 0)) {
		token.Expiry = time.Time{}
	}
	return token, nil
}
