package schemas

import (
	"embed"
	"io/fs"
)

//go:embed ext/*/schema.json ext/*/extension.json
var extensions embed.FS

// Extensions returns the facts of the built-in extensions, each in a folder
// ext/NAME. They are apart from [Files] so that a user's extension of the same
// name is generated from the user's files alone.
func Extensions() fs.FS { return extensions }
