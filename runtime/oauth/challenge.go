package oauth

import (
	"cmp"
	"net/http"
	"strings"
)

const (
	schemeBearer = "Bearer"
	schemeDPoP   = "DPoP"
)

// A challenge is one scheme's part of WWW-Authenticate (RFC 6750, section 3, and
// RFC 9449, section 7.1).
type challenge struct {
	code        string
	description string
	scopes      []string
	metadataURL string
	algorithms  []string
}

// header returns the challenge as a header's value.
func (c challenge) header(scheme string) string {
	var params []string
	for _, p := range [][2]string{
		{"error", c.code},
		{"error_description", c.description},
		{"scope", strings.Join(c.scopes, " ")},
		{"resource_metadata", c.metadataURL},
		{"algs", strings.Join(c.algorithms, " ")},
	} {
		if p[1] != "" {
			params = append(params, p[0]+`="`+quoter.Replace(p[1])+`"`)
		}
	}
	return scheme + " " + strings.Join(params, ", ")
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// readChallenges combines the Bearer and DPoP challenges, of which a server may
// fill in only one. Where both speak, that of the scheme that was sent counts.
func readChallenges(h http.Header, sentDPoP bool) (c challenge, bearer, dpop bool) {
	c, bearer = readChallenge(h, schemeBearer)
	other, dpop := readChallenge(h, schemeDPoP)
	if sentDPoP {
		c, other = other, c
	}
	if c.code == "" && other.code != "" {
		c.code, c.description = other.code, other.description
	}
	if c.scopes == nil {
		c.scopes = other.scopes
	}
	c.metadataURL = cmp.Or(c.metadataURL, other.metadataURL)
	return c, bearer, dpop
}

// readChallenge finds the scheme's first challenge. A server that names no scheme
// at all may still use OAuth, and counts as offering Bearer.
func readChallenge(h http.Header, scheme string) (challenge, bool) {
	var c challenge
	var schemes int
	var inScheme bool
	rest := strings.Join(h.Values("WWW-Authenticate"), ",")
	for {
		if rest = strings.TrimLeft(rest, " \t,"); rest == "" {
			return c, inScheme || schemes == 0 && scheme == schemeBearer
		}
		end := strings.IndexAny(rest, " \t,=")
		if end < 0 {
			end = len(rest)
		}
		name := strings.ToLower(rest[:end])
		var isParam bool
		if rest, isParam = strings.CutPrefix(strings.TrimLeft(rest[end:], " \t"), "="); !isParam {
			if inScheme {
				return c, true
			}
			inScheme = strings.EqualFold(name, scheme)
			schemes++
			continue
		}
		var value string
		if value, rest = cutValue(strings.TrimLeft(rest, " \t")); !inScheme {
			continue
		}
		switch name {
		case "error":
			c.code = value
		case "error_description":
			c.description = value
		case "scope":
			c.scopes = strings.Fields(value)
		case "resource_metadata":
			c.metadataURL = value
		}
	}
}

// cutValue reads a quoted string, or else text up to a separator: servers
// leave URLs unquoted although the grammar does not allow it.
func cutValue(s string) (value, rest string) {
	if !strings.HasPrefix(s, `"`) {
		if end := strings.IndexAny(s, " \t,"); end >= 0 {
			return s[:end], s[end:]
		}
		return s, ""
	}
	var b strings.Builder
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return b.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), ""
}
