package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://u:p@h/a?k=1&b=/c": EOF`:      `Get "https://h/a": EOF`,
		`https://u:p@h?k=1 and /b?k=2`:             `https://h and /b`,
		`redis://u:p@a/0,redis://u:p@b/0`:          `redis://a/0,redis://b/0`,
		`https://h/back#token=1 failed`:            `https://h/back failed`,
		`postgres://u:p?w#d@h/db`:                  `postgres://`,
		`https://h?user=ann@example.com&key=1`:     `https://`,
		`https://u:p@h?user=ann@example.com&key=1`: `https://h`,
		`https://h/a?filter=n>5&key=1`:             `https://h/a`,
		`https://h/a#x=<1>&key=1`:                  `https://h/a`,
		`/?a<?key=1`:                               `/`,
		`is a/b missing? ask ann@example.com`:      `is a/b missing? ask ann@example.com`,
		`dir/schema.json#/$defs/A`:                 `dir/schema.json#/$defs/A`,
	} {
		require.Equal(t, want, URLs(text))
	}
}
