// Package cataloguetest compiles the packages that are generated from tool
// catalogues, and holds each tool against jsonschema/v5 on its own schemas.
package cataloguetest
