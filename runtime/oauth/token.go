package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// requestToken makes a token request of any grant type. The clientcredentials
// package lets the type be replaced, and unlike oauth2.Config it can send the
// resource with a refresh.
func (c *ClientConfig) requestToken(ctx context.Context, a *authority, client registration, form url.Values) (*oauth2.Token, error) {
	if !c.OmitResource {
		form.Set("resource", a.resource)
	}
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

	web := a.chain.fork().client()
	web.Transport = tokenTransport{web.Transport}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Not wrapped: it holds the request and the whole answer.
		e := &Error{what: fmt.Sprintf("the token request to %.200q", displayURL(a.TokenURL)), StatusCode: refusal.Response.StatusCode, Code: refusal.ErrorCode, Description: refusal.ErrorDescription}
		return nil, c.withAdvice(e).redacted(client.Secret, form.Get("code"), form.Get("code_verifier"), form.Get("refresh_token"), form.Get("client_assertion"))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("requesting a token: %w", withoutQuery(err))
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

// withAdvice names the option that helps when an issuer refuses the resource parameter.
func (c *ClientConfig) withAdvice(e *Error) *Error {
	blamesResource := e.Code == "invalid_request" && strings.Contains(strings.ToLower(e.Description), "resource")
	if !c.OmitResource && (e.Code == "invalid_target" || blamesResource) {
		e.advice = "if the issuer takes no resource parameter, as Microsoft Entra does not, set OmitResource"
	}
	return e
}

// A tokenTransport carries token requests. It labels an answer that is a JSON
// object as one, since the oauth2 package reads text/plain as a form.
type tokenTransport struct{ next http.RoundTripper }

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes))
	if err != nil {
		return nil, err
	}
	if body = trimJSON(body); bytes.HasPrefix(body, []byte("{")) {
		resp.Header.Set("Content-Type", "application/json")
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
