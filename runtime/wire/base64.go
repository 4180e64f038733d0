package wire

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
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
		return nil, fmt.Errorf("decoding %s: %w", quote(s), err)
	}
	return data, nil
}

// isBase64 reports whether s is in the standard alphabet, and padded.
func isBase64(s string) bool { return base64End(s) == len(s) }

// base64End returns the length of the digits with which s starts and their
// padding, or -1 if that is no multiple of four.
func base64End(s string) int {
	pairs, rest := digitPairs(), s
	// Only the first of the four bytes matters, but an instruction can combine
	// four as it loads them.
	pair := func(i int) uint32 {
		return binary.LittleEndian.Uint32(pairs[int(uint16(rest[i])|uint16(rest[i+1])<<8):])
	}
	for len(rest) > 16 && pair(0)&pair(2)&pair(4)&pair(6)&pair(8)&pair(10)&pair(12)&pair(14)&1 != 0 {
		rest = rest[16:]
	}
	for rest != "" && pairs[int(rest[0])*0x101] != 0 {
		rest = rest[1:]
	}
	if end := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "="), "=")); end%4 == 0 {
		return end
	}
	return -1
}

// digitPairs has 1 for each two bytes that are both base64 digits. Those entries
// lie close enough together to stay in the processor's first cache.
var digitPairs = sync.OnceValue(func() *[1<<16 + 3]byte {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	pairs := new([1<<16 + 3]byte)
	for _, first := range digits {
		for _, second := range digits {
			pairs[first|second<<8] = 1
		}
	}
	return pairs
})
