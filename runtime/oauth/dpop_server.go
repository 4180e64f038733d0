package oauth

import (
	"context"
	"crypto/hmac"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

const (
	// proofWindow is how far a proof's time may be from ours, in either direction.
	proofWindow = 5 * time.Minute
	// noncePeriod is how often the nonce changes.
	noncePeriod = 2 * time.Minute

	maxProofBytes    = 8 << 10
	defaultMaxProofs = 250_000
)

var proofAlgorithms = []jose.SignatureAlgorithm{jose.ES256, jose.ES384, jose.ES512, jose.PS256, jose.PS384, jose.PS512, jose.RS256, jose.RS384, jose.RS512, jose.EdDSA}

// DPoPConfig says how a server accepts tokens that are bound to a client's key
// (RFC 9449). The zero value accepts them beside bearer tokens.
//
// A token names its key in the claim cnf.jkt. The server looks for it in the
// principal's Claims, and then in the token if that is a JWT. So for an opaque
// token [ServerConfig.Verify] must put the issuer's answer into Claims.
type DPoPConfig struct {
	// Required refuses bearer tokens.
	Required bool
	// NonceKey makes each proof need a recent nonce from the server, so that
	// proofs cannot be made in advance. It is a secret of at least 32 bytes.
	// Replicas that have the same one accept each other's nonces.
	NonceKey []byte
	// MaxProofs bounds the proofs that are remembered in order to refuse a second
	// use. The default is 250,000. At the limit the busiest callers' older proofs
	// are forgotten, and all of theirs that are as old are refused from then on.
	MaxProofs int
	// Claim takes the place of that memory, which is one replica's own. It records
	// the id for ttl in a place that replicas share, and reports whether it was new.
	Claim func(ctx context.Context, id string, ttl time.Duration) (first bool, err error)
}

func (c *DPoPConfig) check() error {
	switch {
	case c.NonceKey != nil && len(c.NonceKey) < 32:
		return errors.New("DPoP.NonceKey must have at least 32 bytes")
	case c.MaxProofs < 0:
		return errors.New("DPoP.MaxProofs must not be negative")
	}
	return nil
}

// algorithms returns the names of those that proofs may use, or nil without DPoP.
func (c *DPoPConfig) algorithms() (names []string) {
	if c != nil {
		for _, algorithm := range proofAlgorithms {
			names = append(names, string(algorithm))
		}
	}
	return names
}

// nonceAt derives a nonce from the time alone, so that replicas share no state.
func (c *DPoPConfig) nonceAt(t time.Time) string {
	mac := hmac.New(sha256.New, c.NonceKey)
	fmt.Fprint(mac, "DPoP nonce 1 ", t.Truncate(noncePeriod).Unix())
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}

// boundKey returns the thumbprint of the key to which a verified token is bound, if any.
func boundKey(p *mcpserver.Principal, token string) string {
	var claims struct {
		Confirmation struct {
			Thumbprint string `json:"jkt"`
		} `json:"cnf"`
	}
	_ = json.Unmarshal(p.Claims, &claims) // a verifier need not pass any on
	if parts := strings.Split(token, "."); claims.Confirmation.Thumbprint == "" && len(parts) == 3 {
		// The payload is read whatever the algorithm, since Verify has vouched for it.
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(payload, &claims)
	}
	return claims.Confirmation.Thumbprint
}

// checkPossession makes the checks of RFC 9449, sections 4.3 and 7, for a token
// that is good in all other respects.
func (s *ResourceServer) checkPossession(w http.ResponseWriter, r *http.Request, p *mcpserver.Principal, token string) *denial {
	refuse := func(code, reason string) *denial {
		return &denial{status: http.StatusUnauthorized, code: code, reason: reason, scopes: s.config.Scopes}
	}
	bound := boundKey(p, token)
	if !usesDPoP(r) {
		if bound != "" {
			return refuse("invalid_token", "the token is bound to a key, so it needs the DPoP scheme and a proof")
		}
		return nil
	}
	claims, key, err := readProof(r.Header.Values(headerProof))
	now := time.Now()
	switch {
	case err != nil:
		return refuse(codeInvalidProof, err.Error())
	case claims.Method != r.Method || !s.isRequestURL(claims.URL, r):
		return refuse(codeInvalidProof, "the proof is for another method or URL")
	case claims.TokenHash != tokenHash(token):
		return refuse(codeInvalidProof, "the proof is for another token")
	case now.Sub(claims.IssuedAt.Time()).Abs() > proofWindow:
		return refuse(codeInvalidProof, "the proof's time is over five minutes from the server's")
	case key != bound:
		return refuse("invalid_token", "the token is not bound to the proof's key")
	}

	config := s.config.DPoP
	if config.NonceKey != nil {
		isNonceAt := func(t time.Time) bool { return hmac.Equal([]byte(claims.Nonce), []byte(config.nonceAt(t))) }
		if !isNonceAt(now) {
			w.Header().Set(headerNonce, config.nonceAt(now))
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Add("Access-Control-Expose-Headers", headerNonce)
			// The next nonce comes from a replica whose clock is ahead.
			if !isNonceAt(now.Add(-noncePeriod)) && !isNonceAt(now.Add(noncePeriod)) {
				return refuse(codeUseNonce, "the proof needs the server's nonce")
			}
		}
	}

	var first bool
	if id := sha256.Sum256([]byte(key + claims.ID)); config.Claim != nil {
		// The extra minute covers replicas whose clocks differ.
		ttl := claims.IssuedAt.Time().Add(proofWindow + time.Minute).Sub(now)
		first, err = config.Claim(r.Context(), base64.RawURLEncoding.EncodeToString(id[:24]), ttl)
	} else {
		first, err = s.proofs.claim(p.Key(), proofID(id[:16]), claims.IssuedAt.Time(), now)
	}
	switch {
	case err != nil:
		return &denial{status: http.StatusServiceUnavailable, reason: "the proof cannot be checked for replay now"}
	case !first:
		return refuse(codeInvalidProof, "the proof has been used before")
	}
	return nil
}

// readProof checks a proof's form and signature, and returns its claims and the
// thumbprint of its key. Its errors repeat nothing from the proof.
func readProof(headers []string) (claims proofClaims, key string, err error) {
	if len(headers) != 1 || len(headers[0]) > maxProofBytes {
		return claims, "", errors.New("one DPoP header of at most 8 KiB is needed")
	}
	// The parser refuses a private or symmetric key in the header.
	proof, err := jwt.ParseSigned(headers[0], proofAlgorithms)
	if err != nil || proof.Headers[0].ExtraHeaders[jose.HeaderType] != proofType || proof.Headers[0].JSONWebKey == nil {
		return claims, "", errors.New("the proof is not a dpop+jwt with a public key and a supported algorithm")
	}
	public := proof.Headers[0].JSONWebKey
	if k, ok := public.Key.(*rsa.PublicKey); ok && (k.N.BitLen() < 2048 || k.N.BitLen() > 8192) {
		return claims, "", errors.New("the proof's RSA key must have 2048 to 8192 bits")
	}
	if key, err = thumbprint(public); err != nil || proof.Claims(public.Key, &claims) != nil {
		return claims, "", errors.New("the proof's signature or claims are not valid")
	}
	if claims.ID == "" || claims.IssuedAt == nil {
		return claims, "", errors.New("the proof lacks jti or iat")
	}
	return claims, key, nil
}

// isRequestURL compares a proof's URL with the configured ones. The request's
// Host and forwarding headers do not count: a proxy changes the first, and a
// caller can forge them all. A proxy may also have removed or replaced the path.
func (s *ResourceServer) isRequestURL(text string, r *http.Request) bool {
	u, err := parseURL(text)
	if err != nil {
		return false
	}
	e, path := s.endpointAt(r.URL.EscapedPath()), trimmedPath(r.URL)
	public := e.origin + e.path
	named := strings.TrimSuffix(proofURL(u), "/")
	return named == public || named == public+path || named == e.origin+path && strings.HasPrefix(path, e.path+"/")
}

func usesDPoP(r *http.Request) bool {
	scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, schemeDPoP)
}
