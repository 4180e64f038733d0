// Package schemas embeds the generator's data: the facts of each MCP revision,
// the errata, the naming and merge policy, the doc text and the lock file.
// docs/spec-bump.md describes the files.
package schemas

import (
	"embed"
	"io/fs"
)

//go:embed *.json */*.json
var files embed.FS

// Files returns the embedded folder.
func Files() fs.FS { return files }
