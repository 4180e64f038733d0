package scan

import (
	"strings"
	"unicode/utf8"
)

// ValidUTF8 reports whether all of s is UTF-8.
func ValidUTF8(s string) bool {
	n := len(s)
	if !vectors || n < block+utf8.UTFMax-1 {
		return utf8.ValidString(s)
	}
	cutShort := s[n-1] >= 0xc0 || s[n-2] >= 0xe0 || s[n-3] >= 0xf0
	return !cutShort && validUTF8AVX2(s)
}

// RepairUTF8 puts U+FFFD for each invalid byte, as encoding/json does.
func RepairUTF8(s string) string {
	if ValidUTF8(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s) + 2)
	for _, r := range s {
		b.WriteRune(r)
	}
	return b.String()
}

// FirstInvalid returns the offset of the first byte that is not UTF-8, or len(s).
func FirstInvalid(s string) int {
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			return i
		}
	}
	return len(s)
}

// OffsetBeforeRepair turns an offset in RepairUTF8(s) into one in s.
func OffsetBeforeRepair(s string, offset int) int {
	for i, r := range s {
		if offset <= 0 {
			return i
		}
		offset -= utf8.RuneLen(r)
	}
	return len(s)
}
