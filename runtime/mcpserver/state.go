package mcpserver

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// state is what a repeatable handler carries from round to round.
// Sealed, it is
//
//	base64url(version ‖ salt ‖ AES-256-GCM(JSON))
//
// under a key derived from the secret and the salt. Each key seals one message,
// so the nonce is zero and a secret does not wear out with use.
type state struct {
	Expires  int64               `json:"expires"` // Unix milliseconds
	Round    int                 `json:"round"`
	Asked    map[string]string   `json:"asked,omitempty"` // the digests of the last round's questions
	Answers  map[string]answer   `json:"answers,omitempty"`
	Memory   map[string]wire.Raw `json:"memory,omitempty"`
	Parked   map[string]string   `json:"parked,omitempty"` // read only: it names work that died with the process that sealed it
	Progress *float64            `json:"progress,omitempty"`
}

// answer is what the client said to one question.
type answer struct {
	Question string   `json:"question"` // its digest
	Result   wire.Raw `json:"result"`
}

const (
	stateVersion = 1
	saltBytes    = 24
	headerBytes  = 1 + saltBytes
)

var stateEncoding = base64.RawURLEncoding.Strict()

// binding is a digest of who calls what. It is the same in every round of a call.
func (c *Call) binding(ctx context.Context) []byte {
	caller := strconv.Quote(PrincipalFrom(ctx).Key())
	return digest(caller+c.x.Method, c.x.Params, "_meta", "inputResponses", "requestState")
}

// digest hashes a label and params, less some members, however those are ordered
// and their numbers spelled.
func digest(label string, params wire.Raw, except ...string) []byte {
	members := maps.Collect(params.Members())
	h := sha256.New()
	add := func(s string) { _, _ = fmt.Fprintf(h, "%d:%s", len(s), s) } // A hash takes every write.
	add(label)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if slices.Contains(except, name) {
			continue
		}
		if value := members[name].Canonical().String(); value != "null" && value != "{}" {
			add(name)
			add(value)
		}
	}
	return h.Sum(nil)
}

func stateCipher(secret, header []byte) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, secret, header, "mcpgen request state", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

func (s *Server) seal(st state, binding []byte) (string, error) {
	plain, err := wire.RawOf(st)
	if err != nil {
		return "", err
	}
	header := randomBytes(headerBytes)
	header[0] = stateVersion
	aead, err := stateCipher(s.stateKeys[0], header)
	if err != nil {
		return "", err
	}
	return stateEncoding.EncodeToString(aead.Seal(header, make([]byte, aead.NonceSize()), plain.Bytes(), binding)), nil
}

// open returns the sealed state that came with the request.
func (c *Call) open(ctx context.Context) (state, stateID, error) {
	refuse := func(why string) (state, stateID, error) {
		return state{}, stateID{}, invalidParams("invalid requestState: %s; start the call again without it", why)
	}
	text, _ := c.sealed.Text()
	data, err := stateEncoding.DecodeString(text)
	if err != nil || len(data) < headerBytes {
		return refuse("it is malformed")
	}
	if data[0] != stateVersion {
		return refuse(fmt.Sprintf("it has format %d, and this server reads formats %d and %d", data[0], stateVersion, ticketVersion))
	}
	binding := c.binding(ctx)
	for _, secret := range c.server.stateKeys {
		aead, err := stateCipher(secret, data[:headerBytes])
		if err != nil {
			return state{}, stateID{}, err
		}
		plain, err := aead.Open(nil, make([]byte, aead.NonceSize()), data[headerBytes:], binding)
		if err != nil {
			continue
		}
		var st state
		if err := json.Unmarshal(plain, &st); err != nil {
			return refuse("it is malformed")
		}
		if time.Now().UnixMilli() > st.Expires {
			return refuse("it has expired")
		}
		return st, stateID(data[1:headerBytes]), nil
	}
	return refuse("it was altered, or was issued for another caller, for other arguments or under an unknown key")
}
