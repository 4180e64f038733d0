package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/cryptosigner"
	"github.com/go-jose/go-jose/v4/jwt"
)

// maxNonceRetries is how often one request is sent again with a newer nonce.
const maxNonceRetries = 2

// A binding is the DPoP key of a login, in its stored form.
type binding struct {
	Thumbprint string `json:"thumbprint"`
	// Key is in PKCS #8 form. The program's own DPoPKey is not stored.
	Key []byte `json:"key,omitempty"`
	// Bearer means that the issuer bound at most the refresh token to the key.
	Bearer bool `json:"bearer,omitempty"`
}

// A proofKey signs the client's DPoP proofs.
type proofKey struct {
	stored binding
	signer jose.Signer
}

func newProofKey(key crypto.Signer) (*proofKey, error) {
	public, ok := key.Public().(*ecdsa.PublicKey)
	if !ok || public.Curve != elliptic.P256() {
		return nil, errors.New("it is not an ECDSA key on the curve P-256")
	}
	name, err := thumbprint(&jose.JSONWebKey{Key: public})
	if err != nil {
		return nil, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: cryptosigner.Opaque(key)}, (&jose.SignerOptions{EmbedJWK: true}).WithType(proofType))
	return &proofKey{binding{Thumbprint: name}, signer}, err
}

// openProofKey reads a key in PKCS #8 form.
func openProofKey(der []byte) (*proofKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	private, ok := parsed.(*ecdsa.PrivateKey)
	if !ok {
		return nil, errDamaged
	}
	key, err := newProofKey(private)
	if err != nil {
		return nil, errDamaged
	}
	key.stored.Key = der
	return key, nil
}

// proofKeyFor returns the key to which new tokens from the authority are to be
// bound, or nil if they are to be bearer tokens.
func (t *Transport) proofKeyFor(a *authority) (*proofKey, error) {
	bothSupport := a.resourceTakesDPoP && slices.Contains(a.ProofAlgorithms, string(jose.ES256))
	if !bothSupport && !a.resourceNeedsDPoP && !t.config.RequireDPoP {
		return nil, nil
	}
	if t.ownKey != nil {
		return t.ownKey, nil
	}
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return openProofKey(der)
}

// prove adds a new proof to the request. A token request has no access token.
func (k *proofKey) prove(req *http.Request, accessToken, nonce string) error {
	claims := proofClaims{ID: rand.Text(), Method: req.Method, URL: proofURL(req.URL), IssuedAt: jwt.NewNumericDate(time.Now()), Nonce: nonce}
	if claims.Method == "" {
		claims.Method = http.MethodGet
	}
	if accessToken != "" {
		claims.TokenHash = tokenHash(accessToken)
	}
	proof, err := jwt.Signed(k.signer).Claims(claims).Serialize()
	if err != nil {
		return fmt.Errorf("signing a DPoP proof: %w", err)
	}
	req.Header.Set(headerProof, proof)
	return nil
}

// sendsProofs reports whether the access token goes out under the DPoP scheme.
func (r *record) sendsProofs() bool { return r.DPoP != nil && !r.DPoP.Bearer }
