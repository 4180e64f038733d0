// Package schemadoc knows how JSON Schema documents are put together: their
// dialects, the keywords that hold subschemas, and where a reference leads. The
// generator and the checker both read schemas through it, so they agree.
package schemadoc

import "strings"

// Dialect is a version of JSON Schema. A later one is greater.
type Dialect uint8

// The dialects.
const (
	Draft4 Dialect = iota + 1
	Draft6
	Draft7
	Draft2019
	Draft2020
)

var dialectURIs = [...]string{
	Draft4:    "http://json-schema.org/draft-04/schema",
	Draft6:    "http://json-schema.org/draft-06/schema",
	Draft7:    "http://json-schema.org/draft-07/schema",
	Draft2019: "https://json-schema.org/draft/2019-09/schema",
	Draft2020: "https://json-schema.org/draft/2020-12/schema",
}

// URI returns the address of the dialect's meta-schema.
func (d Dialect) URI() string { return dialectURIs[d] }

// DialectOf returns the dialect that a value of "$schema" names. It overlooks
// the scheme and a trailing "#", which real schemas often get wrong.
func DialectOf(uri string) (Dialect, bool) {
	bare := func(s string) string {
		_, s, _ = strings.Cut(strings.TrimRight(s, "#/"), "://")
		return s
	}
	if uri = bare(uri); uri == "json-schema.org/schema" {
		return Draft2020, true
	}
	for d := Draft4; d <= Draft2020; d++ {
		if bare(d.URI()) == uri {
			return d, true
		}
	}
	return 0, false
}

// Knows reports whether a keyword means anything in the dialect. It is false
// only for the keywords that a later dialect brought or replaced.
func (d Dialect) Knows(keyword string) bool {
	switch keyword {
	case "const", "contains", "propertyNames":
		return d >= Draft6
	case "if", "then", "else":
		return d >= Draft7
	case "$anchor", "dependentRequired", "dependentSchemas", "minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties":
		return d >= Draft2019
	case "$recursiveRef", "$recursiveAnchor":
		return d == Draft2019
	case "$dynamicRef", "$dynamicAnchor", "prefixItems":
		return d >= Draft2020
	}
	return true
}

// Holding says in what form a keyword's value holds subschemas.
type Holding uint8

// The forms.
const (
	Nothing      Holding = iota
	Schemas              // one schema, or an array of them
	NamedSchemas         // an object of them
)

// Holds says whether a keyword holds subschemas, in any dialect.
func Holds(keyword string) Holding {
	switch keyword {
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema":
		return Schemas
	case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas", "dependencies":
		return NamedSchemas
	}
	return Nothing
}
