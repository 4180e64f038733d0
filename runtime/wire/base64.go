package wire

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/mcpgen/mcpgen/internal/phrase"
)

// Base64 is binary data as it is on the wire. It stays text until the bytes are
// asked for, so passing it on costs only a check and a copy.
type Base64 string

// Base64Of returns data in the standard alphabet, padded.
func Base64Of(data []byte) Base64 { return Base64(base64.StdEncoding.EncodeToString(data)) }

// Bytes decodes b. It also takes the URL-safe and unpadded forms, which lenient
// decoding lets through.
func (b Base64) Bytes() ([]byte, error) {
	s, enc := string(b), base64.StdEncoding
	if strings.Contains(s, "-") || strings.Contains(s, "_") {
		enc = base64.URLEncoding
	}
	if !strings.Contains(s, "=") {
		enc = enc.WithPadding(base64.NoPadding)
	}
	data, err := enc.DecodeString(s)
	if err != nil {
		return nil, fmt.Errorf("decoding %s: %w", phrase.Quote(s), err)
	}
	return data, nil
}
