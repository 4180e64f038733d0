package wire

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// Base64 is binary data as it is on the wire. It stays text until the bytes are
// asked for, so passing it on costs only a check and a copy.
type Base64 string

// EncodeBase64 returns data in the standard alphabet, padded.
func EncodeBase64(data []byte) Base64 { return Base64(base64.StdEncoding.EncodeToString(data)) }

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
		return nil, fmt.Errorf("decoding %s: %w", quote(s), err)
	}
	return data, nil
}

// isBase64 reports whether s is in the standard alphabet, and padded.
func isBase64(s string) bool {
	if len(s)%4 != 0 {
		return false
	}
	s = strings.TrimSuffix(strings.TrimSuffix(s, "="), "=")
	valid := uint64(highs)
	for ; len(s) >= 16; s = s[16:] {
		valid &= alphabet(word(s)) & alphabet(word(s[8:]))
	}
	for i := range len(s) {
		valid &= alphabet(uint64(s[i]) * ones)
	}
	return valid == highs
}

// alphabet has every high bit set only if all bytes of w are base64 digits.
// Adding 0x80-c to an ASCII byte sets its high bit if the byte is at least c, so
// two such sums differ inside a range. The slash comes just before the digits.
func alphabet(w uint64) uint64 {
	lower := w | 0x20*ones
	letter := (lower + (0x80-'a')*ones) ^ (lower + (0x7f-'z')*ones)
	digit := (w + (0x80-'/')*ones) ^ (w + (0x7f-'9')*ones)
	plus := ^((w ^ '+'*ones) + 0x7f*ones)
	return (letter | digit | plus) &^ w
}
