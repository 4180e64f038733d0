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

	"github.com/golang-jwt/jwt/v5"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func init() { httpClients["auth/"] = authorizingClient }

// credentials are what a scenario has registered for the client beforehand.
type credentials struct {
	ID        string `json:"client_id"`
	Secret    string `json:"client_secret"`
	Key       string `json:"private_key_pem"`
	Algorithm string `json:"signing_algorithm"`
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
	if strings.HasPrefix(s.Name, "auth/client-credentials-") {
		config.ClientCredentials = true
	} else {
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
	method := jwt.GetSigningMethod(c.Algorithm)
	if block == nil || method == nil {
		return "", errors.New("the scenario's private_key_pem or signing_algorithm is not usable")
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return "", err
	}
	return jwt.NewWithClaims(method, jwt.RegisteredClaims{
		ID:        rand.Text(),
		Issuer:    c.ID,
		Subject:   c.ID,
		Audience:  jwt.ClaimStrings{audience},
		IssuedAt:  jwt.NewNumericDate(time.Now()),
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Minute)),
	}).SignedString(key)
}
