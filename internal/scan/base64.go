package scan

import (
	"encoding/binary"
	"strings"
	"sync"
)

// IsBase64 reports whether s is in the standard alphabet, and padded.
func IsBase64(s string) bool { return Base64End(s) == len(s) }

// Base64End returns the length of the digits with which s starts and their
// padding, or -1 if that is no multiple of four.
func Base64End(s string) int {
	pairs, rest := digitPairs(), s
	if vectors {
		rest = s[base64DigitsAVX2(s):]
	}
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
