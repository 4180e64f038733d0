package benchdata

import (
	"fmt"
	"strings"
)

// Numbered returns a maker of texts with n parts. Each is part, formatted with
// its number, and together they take the place of the %s in around.
func Numbered(around, part string) func(n int) []byte {
	return func(n int) []byte {
		return fmt.Appendf(nil, around, join(n, ",", func(i int) string { return fmt.Sprintf(part, i) }))
	}
}

// Nested returns a maker of texts that have leaf inside n pairs of before and
// after. Package tree has types for them.
func Nested(before, leaf, after string) func(n int) []byte {
	return func(n int) []byte {
		return []byte(strings.Repeat(before, n) + leaf + strings.Repeat(after, n))
	}
}
