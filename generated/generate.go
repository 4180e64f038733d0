// Package generated is the folder of the generated packages: mcp for all
// revisions, and one exact package for each. It declares nothing itself.
package generated

//go:generate go run ../internal/regenerate ../schemas .
