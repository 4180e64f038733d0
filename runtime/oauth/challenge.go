package oauth

import (
	"net/http"
	"strings"
)

// A challenge is the Bearer part of WWW-Authenticate (RFC 6750, section 3).
type challenge struct {
	code        string
	description string
	scopes      []string
	metadataURL string
}

// String returns the challenge as a header's value.
func (c challenge) String() string {
	var params []string
	for _, p := range [][2]string{
		{"error", c.code},
		{"error_description", c.description},
		{"scope", strings.Join(c.scopes, " ")},
		{"resource_metadata", c.metadataURL},
	} {
		if p[1] != "" {
			params = append(params, p[0]+`="`+quoter.Replace(p[1])+`"`)
		}
	}
	return "Bearer " + strings.Join(params, ", ")
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// readChallenge finds the first Bearer challenge. It reports false when the
// server offers only other schemes; one that offers none may still use OAuth.
func readChallenge(h http.Header) (challenge, bool) {
	var c challenge
	var schemes int
	var inBearer bool
	rest := strings.Join(h.Values("WWW-Authenticate"), ",")
	for {
		if rest = strings.TrimLeft(rest, " \t,"); rest == "" {
			return c, inBearer || schemes == 0
		}
		end := strings.IndexAny(rest, " \t,=")
		if end < 0 {
			end = len(rest)
		}
		name := strings.ToLower(rest[:end])
		var isParam bool
		if rest, isParam = strings.CutPrefix(strings.TrimLeft(rest[end:], " \t"), "="); !isParam {
			if inBearer {
				return c, true
			}
			inBearer = name == "bearer"
			schemes++
			continue
		}
		var value string
		if value, rest = cutValue(strings.TrimLeft(rest, " \t")); !inBearer {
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
