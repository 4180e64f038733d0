package oauth

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadChallenge(t *testing.T) {
	for header, want := range map[string]challenge{
		``:       {},
		`Bearer`: {},
		`bearer SCOPE = "a  b" ,, error=invalid_token`:           {code: "invalid_token", scopes: []string{"a", "b"}},
		`Bearer resource_metadata=https://a.example/b?c=d`:       {metadataURL: "https://a.example/b?c=d"},
		`Bearer error_description="a \"b\", scope=c"`:            {description: `a "b", scope=c`},
		`Negotiate YWI=, Basic realm="Bearer x", Bearer error=e`: {code: "e"},
		"DPoP error=d\nBearer error=e\nDPoP scope=x\nBearer a=b": {code: "e"},
		`Bearer error="never closed \`:                           {code: `never closed \`},
		`Bearer a=, ==, error=e scope=s`:                         {code: "e", scopes: []string{"s"}},
	} {
		got, ok, _ := readChallenges(http.Header{"Www-Authenticate": strings.Split(header, "\n")}, false)
		assert.True(t, ok, header)
		assert.Equal(t, want, got, header)
	}
	_, ok := readChallenge(http.Header{"Www-Authenticate": {`Basic realm="Bearer"`}}, schemeBearer)
	assert.False(t, ok)
}

func FuzzChallenge(f *testing.F) {
	f.Add(`Bearer error="a\"", scope=b`)
	f.Add(`\", x="`)
	f.Fuzz(func(t *testing.T, text string) {
		readChallenge(http.Header{"Www-Authenticate": {text}}, schemeDPoP)
		want := challenge{code: "e", description: text, metadataURL: "u"}
		got, _ := readChallenge(http.Header{"Www-Authenticate": {want.header(schemeBearer)}}, schemeBearer)
		assert.Equal(t, want, got)
	})
}
