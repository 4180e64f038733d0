package schemacheck

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An adapter rewrites a parsed schema into one that the library can compile.
// Where it has to drop a rule, the result accepts more than the original.
type adapter struct {
	subschemas int
	unchecked  []string
}

// adapt rewrites v in place, and reports whether it dropped a rule.
func (a *adapter) adapt(v any) (loosened bool) {
	if list, ok := v.([]any); ok {
		for _, item := range list {
			loosened = a.adapt(item) || loosened
		}
		return loosened
	}
	a.subschemas++
	s, ok := v.(map[string]any)
	if !ok {
		return false
	}
	// Annotations since 2019-09, which the library asserts in draft-07.
	delete(s, "contentEncoding")
	delete(s, "contentMediaType")
	loosened = a.adaptPatterns(s)
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		switch keyword {
		case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas", "dependencies":
			members, _ := s[keyword].(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(members)) {
				loosened = a.adapt(members[name]) || loosened
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "then", "else":
			loosened = a.adapt(s[keyword]) || loosened
		case "not", "if", "oneOf":
			// A looser subschema would make these refuse what is valid.
			if a.adapt(s[keyword]) {
				if keyword == "oneOf" && s["anyOf"] == nil {
					s["anyOf"] = s[keyword]
				}
				delete(s, keyword)
				loosened = true
			}
		}
	}
	return loosened
}

func (a *adapter) adaptPatterns(s map[string]any) (loosened bool) {
	if pattern, ok := s["pattern"].(string); ok {
		if s["pattern"], ok = GoPattern(pattern); !ok {
			a.unchecked = append(a.unchecked, pattern)
			delete(s, "pattern")
			loosened = true
		}
	}
	members, _ := s["patternProperties"].(map[string]any)
	for _, pattern := range slices.Sorted(maps.Keys(members)) {
		member := members[pattern]
		delete(members, pattern)
		if translated, ok := GoPattern(pattern); ok {
			members[translated] = member
			continue
		}
		a.unchecked = append(a.unchecked, pattern)
		delete(s, "additionalProperties")
		delete(s, "unevaluatedProperties")
		loosened = true
	}
	return loosened
}

var escapes = regexp.MustCompile(`(?s)\\(?:u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]+\}|.)`)

// GoPattern spells a schema's regular expression as package regexp does, and
// reports whether that package can compile it.
func GoPattern(pattern string) (string, bool) {
	pattern = escapes.ReplaceAllStringFunc(pattern, func(escape string) string {
		if len(escape) > 2 && escape[1] == 'u' {
			return `\x{` + strings.Trim(escape[2:], "{}") + "}"
		}
		return escape
	})
	_, err := regexp.Compile(pattern)
	return pattern, err == nil
}
