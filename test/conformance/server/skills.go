package main

import (
	"embed"

	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

//go:embed skills
var skillFiles embed.FS

// withSkills offers one skill. It has a subfolder, which the suite needs for its
// check of directories.
func withSkills() mcpserver.Option {
	offered, err := skills.Extension(skillFiles)
	if err != nil {
		panic(err) // The files are part of the program.
	}
	return mcpserver.WithExtension(offered)
}
