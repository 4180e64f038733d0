package weburl

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOriginAndDisplay(t *testing.T) {
	for text, want := range map[string][2]string{
		"https://u:p@Example.com:443/a%2Fb?key=1#f": {"https://example.com", "https://Example.com:443/a%2Fb"},
		"http://example.com:443":                    {"http://example.com:443", "http://example.com:443"},
		"http://[::1]/":                             {"http://[::1]", "http://[::1]/"},
	} {
		u, err := url.Parse(text)
		require.NoError(t, err)
		require.Equal(t, want, [2]string{Origin(u), Display(u)})
	}
}
