package oauth

import (
	"fmt"
	"strings"
)

// offlineAccess is the scope that asks for a refresh token.
const offlineAccess = "offline_access"

// union returns the scopes of all lists, each once, in order.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, list := range lists {
		for _, scope := range list {
			if !seen[scope] {
				seen[scope] = true
				all = append(all, scope)
			}
		}
	}
	return all
}

// covers reports whether every scope of want is in have.
func covers(have, want []string) bool {
	return len(union(have, want)) == len(union(have))
}

// closure maps each scope to all that it implies, directly or not.
func closure(implies map[string][]string) map[string][]string {
	all := make(map[string][]string, len(implies))
	for scope, direct := range implies {
		found := union(direct)
		for i := 0; i < len(found); i++ {
			found = union(found, implies[found[i]])
		}
		all[scope] = found
	}
	return all
}

// checkScopes applies the grammar of RFC 6749, section 3.3.
func checkScopes(field string, scopes []string) error {
	for _, scope := range scopes {
		if !isVisibleASCII(scope) || strings.ContainsAny(scope, `"\`) {
			return fmt.Errorf("%s: %q is not a scope: use printable ASCII without spaces, quotes or backslashes", field, scope)
		}
	}
	return nil
}

func isVisibleASCII(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
