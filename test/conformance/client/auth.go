package main

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func init() { httpClients["auth/"] = authorizingClient }

// credentials are what a scenario has registered for the client beforehand.
type credentials struct {
	ID        string `json:"client_id"`
	Secret    string `json:"client_secret"`
	Key       string `json:"private_key_pem"`
	Algorithm string `json:"signing_algorithm"`

	WorkloadToken    string `json:"valid_jwt"`
	Provider         string `json:"idp_issuer"`
	ProviderClientID string `json:"idp_client_id"`
	IDToken          string `json:"idp_id_token"`
}

func authorizingClient(s scenario) (*http.Client, error) {
	var given credentials
	if !s.Context.IsZero() {
		if err := s.Context.Decode(&given); err != nil {
			return nil, fmt.Errorf("MCP_CONFORMANCE_CONTEXT: %w", err)
		}
	}
	config := oauth.ClientConfig{Name: "mcpgen-conformance-client", ClientID: given.ID, ClientSecret: given.Secret}
	if given.Key != "" {
		config.ClientAssertion = given.assertion
	}
	switch {
	case strings.HasPrefix(s.Name, "auth/client-credentials-"):
		config.ClientCredentials = true
	case given.WorkloadToken != "":
		config.WorkloadToken = func(context.Context, string) (string, error) { return given.WorkloadToken, nil }
	case given.Provider != "":
		config.IdentityProvider = &oauth.IdentityProvider{
			Issuer:   given.Provider,
			ClientID: given.ProviderClientID,
			Identity: func(context.Context) (string, error) { return given.IDToken, nil },
		}
	default:
		config.RedirectURL, config.Authorize = "http://127.0.0.1:3000/callback", approve
	}
	// The document does not exist, and another scenario would try to fetch it.
	if s.Name == "auth/basic-cimd" {
		config.MetadataURL = "https://conformance-test.local/client-metadata.json"
	}
	transport, err := oauth.NewTransport(s.URL, config)
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: transport}, nil
}

// approve stands in for the browser. The suite's login page redirects at once,
// and the redirect is read, not followed.
func approve(ctx context.Context, loginURL string) (url.Values, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, loginURL, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	target, err := resp.Location()
	if err != nil {
		return nil, fmt.Errorf("the login page answered %s: %w", resp.Status, err)
	}
	return target.Query(), nil
}

func (c credentials) assertion(_ context.Context, audience string) (string, error) {
	block, _ := pem.Decode([]byte(c.Key))
	if block == nil {
		return "", errors.New("the scenario's private_key_pem is not in PEM form")
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(c.Algorithm), Key: key}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(jwt.Claims{
		ID:       rand.Text(),
		Issuer:   c.ID,
		Subject:  c.ID,
		Audience: jwt.Audience{audience},
		IssuedAt: jwt.NewNumericDate(time.Now()),
		Expiry:   jwt.NewNumericDate(time.Now().Add(time.Minute)),
	}).Serialize()
}
