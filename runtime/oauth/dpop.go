package oauth

import (
	"crypto"
	"crypto/sha256"
	"encoding/base64"
	"net/url"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// The names of DPoP (RFC 9449), which binds a token to a key of the client's.
const (
	headerProof = "DPoP"
	headerNonce = "DPoP-Nonce"
	proofType   = "dpop+jwt"

	codeUseNonce     = "use_dpop_nonce"
	codeInvalidProof = "invalid_dpop_proof"
)

// proofClaims are the content of a proof, which is good for one request.
type proofClaims struct {
	ID        string           `json:"jti"`
	Method    string           `json:"htm"`
	URL       string           `json:"htu"`
	IssuedAt  *jwt.NumericDate `json:"iat"`
	TokenHash string           `json:"ath,omitempty"`
	Nonce     string           `json:"nonce,omitempty"`
}

// proofURL is a request's URL as a proof names it: without query or fragment.
func proofURL(u *url.URL) string {
	if u.Path == "" {
		return weburl.Origin(u) + "/"
	}
	return weburl.Origin(u) + u.EscapedPath()
}

func tokenHash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// thumbprint is the name by which a token refers to its key (RFC 7638).
func thumbprint(key *jose.JSONWebKey) (string, error) {
	sum, err := key.Thumbprint(crypto.SHA256)
	return base64.RawURLEncoding.EncodeToString(sum), err
}
