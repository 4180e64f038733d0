package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

type verifier = func(ctx context.Context, token string) (*mcpserver.Principal, error)

// accessClaims are those of a JWT access token (RFC 9068).
type accessClaims struct {
	jwt.Claims
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
}

// newVerifier trusts one key. For an issuer that rotates its keys, verify with
// its jose.JSONWebKeySet.
func newVerifier(pemText []byte) (verifier, error) {
	block, _ := pem.Decode(pemText)
	if block == nil {
		return nil, errors.New("the key is not in PEM form")
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, err
	}

	verify := func(_ context.Context, token string) (*mcpserver.Principal, error) {
		signed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.ES256, jose.RS256, jose.EdDSA})
		if err != nil {
			return nil, err
		}
		var claims accessClaims
		if err := signed.Claims(key, &claims); err != nil {
			return nil, err
		}
		if time.Until(claims.NotBefore.Time()) > jwt.DefaultLeeway {
			return nil, jwt.ErrNotValidYet
		}
		return &mcpserver.Principal{
			Issuer:   claims.Issuer,
			Subject:  claims.Subject,
			ClientID: claims.ClientID,
			Audience: claims.Audience,
			Expiry:   claims.Expiry.Time(),
			Scopes:   strings.Fields(claims.Scope),
		}, nil
	}
	return verify, nil
}
