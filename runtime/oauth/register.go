package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Ways for a client to prove itself at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// A registration is the client's identity at one issuer, in its stored form.
// Only one from dynamic registration has more than an ID.
type registration struct {
	ID          string    `json:"id"`
	Secret      string    `json:"secret,omitempty"`
	AuthMethod  string    `json:"authMethod,omitempty"`
	RedirectURL string    `json:"redirectURL,omitempty"`
	Scopes      []string  `json:"scopes,omitempty"`
	Expiry      time.Time `json:"expiry,omitzero"`
	// InDoubt means that the issuer may have forgotten the client, which then
	// registers anew for its next login.
	InDoubt bool `json:"inDoubt,omitempty"`
}

func (r registration) isDynamic() bool { return r.RedirectURL != "" }

// identify chooses the client's identity, in the specification's order.
// The registration earlier is one that the same issuer gave. It is kept where
// possible, because servers bind sessions to the client's ID.
func (c *ClientConfig) identify(ctx context.Context, a *authority, earlier registration, scopes []string) (registration, error) {
	switch {
	case c.ClientID != "":
		return registration{ID: c.ClientID}, nil
	case c.MetadataURL != "" && a.TakesMetadataURLs:
		return registration{ID: c.MetadataURL}, nil
	case earlier.RedirectURL == c.RedirectURL && !earlier.InDoubt && (earlier.Expiry.IsZero() || time.Now().Before(earlier.Expiry)):
		return earlier, nil
	case a.RegistrationURL != "":
		return c.register(ctx, a, scopes)
	}
	return registration{}, fmt.Errorf("%.200q does not let clients register themselves: register one there and give its client ID", a.Issuer)
}

// register is dynamic registration (RFC 7591).
func (c *ClientConfig) register(ctx context.Context, a *authority, scopes []string) (registration, error) {
	ask := struct {
		Name          string   `json:"client_name,omitempty"`
		Kind          string   `json:"application_type"`
		RedirectURLs  []string `json:"redirect_uris"`
		Grants        []string `json:"grant_types"`
		ResponseTypes []string `json:"response_types"`
		AuthMethod    string   `json:"token_endpoint_auth_method"`
		Scope         string   `json:"scope,omitempty"`
	}{
		Name:          c.Name,
		Kind:          "native",
		RedirectURLs:  []string{c.RedirectURL},
		Grants:        []string{"authorization_code"},
		ResponseTypes: []string{"code"},
		AuthMethod:    a.firstAuthMethod(authNone, authBasic, authPost),
		Scope:         strings.Join(scopes, " "),
	}
	if u, err := url.Parse(c.RedirectURL); err == nil && !isLoopbackHost(u.Hostname()) {
		ask.Kind = "web"
	}
	if a.Grants == nil || slices.Contains(a.Grants, "refresh_token") {
		ask.Grants = append(ask.Grants, "refresh_token")
	}
	send, err := json.Marshal(ask)
	if err != nil {
		return registration{}, err
	}
	status, body, err := a.chain.fork().exchange(ctx, http.MethodPost, a.RegistrationURL, send)
	if err != nil {
		return registration{}, fmt.Errorf("registering: %w", err)
	}
	var got struct {
		ID          string      `json:"client_id"`
		Secret      string      `json:"client_secret"`
		ExpiresAt   json.Number `json:"client_secret_expires_at"`
		AuthMethod  string      `json:"token_endpoint_auth_method"`
		Code        string      `json:"error"`
		Description string      `json:"error_description"`
	}
	err = json.Unmarshal(body, &got)
	switch {
	case status != http.StatusCreated && status != http.StatusOK:
		return registration{}, &Error{what: fmt.Sprintf("registration at %.200q", displayURL(a.RegistrationURL)), StatusCode: status, Code: got.Code, Description: got.Description}
	case err != nil:
		return registration{}, fmt.Errorf("registering at %.200q: %w", displayURL(a.RegistrationURL), err)
	case got.ID == "":
		return registration{}, fmt.Errorf("registering at %.200q: the answer has no client_id", displayURL(a.RegistrationURL))
	}
	r := registration{ID: got.ID, Secret: got.Secret, AuthMethod: got.AuthMethod, RedirectURL: c.RedirectURL, Scopes: scopes}
	if len(a.AuthMethods) > 0 {
		r.AuthMethod = cmp.Or(r.AuthMethod, ask.AuthMethod)
	}
	// Only a secret expires. Zero means never (RFC 7591, section 3.2.1), and so
	// does the huge number of some servers, which a JSON time cannot hold.
	if at, _ := got.ExpiresAt.Float64(); r.Secret != "" && at > 0 && at < float64(time.Now().AddDate(100, 0, 0).Unix()) {
		r.Expiry = time.Unix(int64(at), 0)
	}
	return r, nil
}

// firstAuthMethod returns the first of the methods that the issuer lists, or
// the very first when it lists none of them.
func (a *authority) firstAuthMethod(methods ...string) string {
	return methods[max(0, slices.IndexFunc(methods, func(m string) bool { return slices.Contains(a.AuthMethods, m) }))]
}
