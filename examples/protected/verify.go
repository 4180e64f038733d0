package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

type verifier = func(ctx context.Context, token string) (*mcpserver.Principal, error)

// accessClaims are those of a JWT access token (RFC 9068).
type accessClaims struct {
	jwt.RegisteredClaims
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
}

// newVerifier trusts one key. For an issuer that rotates its keys, have keyFor
// look the token's "kid" up in the issuer's key set.
func newVerifier(pemText []byte) (verifier, error) {
	block, _ := pem.Decode(pemText)
	if block == nil {
		return nil, errors.New("the key is not in PEM form")
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	keyFor := func(*jwt.Token) (any, error) { return key, nil }

	parser := jwt.NewParser(jwt.WithValidMethods([]string{"ES256", "RS256", "EdDSA"}), jwt.WithExpirationRequired())
	verify := func(_ context.Context, token string) (*mcpserver.Principal, error) {
		var claims accessClaims
		if _, err := parser.ParseWithClaims(token, &claims, keyFor); err != nil {
			return nil, err
		}
		return &mcpserver.Principal{
			Issuer:   claims.Issuer,
			Subject:  claims.Subject,
			ClientID: claims.ClientID,
			Audience: claims.Audience,
			Expiry:   claims.ExpiresAt.Time,
			Scopes:   strings.Fields(claims.Scope),
		}, nil
	}
	return verify, nil
}
