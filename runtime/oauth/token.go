package oauth

import (
	"bytes"
	"cmp"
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

// A tokenRequest is a request to a token endpoint, of any grant type.
type tokenRequest struct {
	authority *authority
	client    registration
	key       *proofKey // nil to ask for a bearer token
	form      url.Values
}

// requestToken gets an access token for the MCP server.
func (t *Transport) requestToken(ctx context.Context, r tokenRequest) (*oauth2.Token, error) {
	c, issuer := &t.config, r.authority.Issuer
	if !c.OmitResource {
		r.form.Set("resource", r.authority.resource)
	}
	if c.ClientID != "" {
		r.client.Secret = c.ClientSecret
	}
	assert := c.ClientAssertion
	if r.client.isDynamic() {
		assert = nil
	}
	token, err := t.postToken(ctx, r, assert)
	if e, ok := errors.AsType[*Error](err); ok {
		c.addAdvice(e)
	}
	switch {
	case err != nil:
		return nil, err
	case c.RequireDPoP && !isBound(token):
		return nil, untrusted("%.200q issued a token of type %.40q, and RequireDPoP is set", issuer, token.Type())
	case token.Type() != schemeBearer && (r.key == nil || !isBound(token)):
		return nil, fmt.Errorf("%.200q issued a token of type %.40q, which was not asked for", issuer, token.TokenType)
	case !isVisibleASCII(token.AccessToken):
		return nil, fmt.Errorf("%.200q issued a token that cannot go into a header", issuer)
	}
	// A lifetime that a stored time cannot hold is as good as none.
	if now := time.Now(); token.Expiry.After(now.AddDate(100, 0, 0)) || token.Expiry.Before(now.AddDate(-100, 0, 0)) {
		token.Expiry = time.Time{}
	}
	return token, nil
}

func isBound(token *oauth2.Token) bool { return strings.EqualFold(token.TokenType, schemeDPoP) }

// postToken sends the request as the client, which assert vouches for unless it
// is nil. The clientcredentials package lets the grant type be replaced, and
// unlike oauth2.Config it can send the resource with a refresh.
func (t *Transport) postToken(ctx context.Context, r tokenRequest, assert func(context.Context, string) (string, error)) (*oauth2.Token, error) {
	a, client, form := r.authority, r.client, r.form
	request := clientcredentials.Config{ClientID: client.ID, TokenURL: a.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	switch method := cmp.Or(client.AuthMethod, a.firstAuthMethod(authBasic, authPost, authNone)); {
	case client.Secret == "" || method == authNone:
	case method == authPost:
		request.ClientSecret = client.Secret
	default:
		request.ClientSecret, request.AuthStyle = client.Secret, oauth2.AuthStyleInHeader
	}
	web := a.chain.fork().client()
	web.Transport = tokenTransport{web.Transport, r.key, &a.nonce}

	for retries := 0; ; retries++ {
		if assert != nil { // an assertion may be good for one request only
			assertion, err := assert(ctx, a.Issuer)
			if err != nil {
				return nil, fmt.Errorf("signing the client assertion: %w", err)
			}
			form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
			form.Set("client_assertion", assertion)
		}
		token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			return token, nil
		case !refused:
			return nil, fmt.Errorf("requesting a token: %w", withoutQuery(err))
		case refusal.ErrorCode == codeUseNonce && r.key != nil && retries < maxNonceRetries:
			continue
		}
		// The refusal is not wrapped, because it holds the request and the whole answer.
		e := &Error{what: fmt.Sprintf("the token request to %.200q", displayURL(a.TokenURL)), StatusCode: refusal.Response.StatusCode, Code: refusal.ErrorCode, Description: refusal.ErrorDescription}
		return nil, e.redacted(client.Secret, form.Get("code"), form.Get("code_verifier"), form.Get("refresh_token"),
			form.Get("client_assertion"), form.Get("assertion"), form.Get("subject_token"))
	}
}

// addAdvice names the option that helps when an issuer refuses the resource parameter.
func (c *ClientConfig) addAdvice(e *Error) {
	blamesResource := e.Code == "invalid_request" && strings.Contains(strings.ToLower(e.Description), "resource")
	if !c.OmitResource && (e.Code == "invalid_target" || blamesResource) {
		e.advice = "if the issuer takes no resource parameter, as Microsoft Entra does not, set OmitResource"
	}
}

// A tokenTransport carries token requests, with a proof if it has a key. It labels
// an answer that is a JSON object as one, since the oauth2 package reads
// text/plain as a form.
type tokenTransport struct {
	next  http.RoundTripper
	key   *proofKey
	nonce *string
}

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.key != nil {
		req = req.Clone(req.Context())
		if err := t.key.prove(req, "", *t.nonce); err != nil {
			closeBody(req)
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	*t.nonce = cmp.Or(resp.Header.Get(headerNonce), *t.nonce)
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
