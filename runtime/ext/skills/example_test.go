package skills_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
)

func Example() {
	folder := fstest.MapFS{
		"review/SKILL.md":     {Data: []byte("---\nname: review\ndescription: Reviews a change.\n---\nFollow checklist.md.\n")},
		"review/checklist.md": {Data: []byte("Read the tests first.\n")},
	}
	offered, err := skills.Extension(folder) // such as os.DirFS("skills"), or an embed.FS
	if err != nil {
		log.Fatal(err)
	}
	s := mcpserver.New(mcp.Implementation{Name: "handbook", Version: "1.0.0"}, mcpserver.WithExtension(offered))

	ctx := context.Background()
	c, stop, err := mcptest.Dial(ctx, s)
	if err != nil {
		log.Fatal(err)
	}
	for skill, err := range skills.List(ctx, c) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(skill.URI, skill.Description)
	}
	review, err := skills.Get(ctx, c, "skill://review/SKILL.md")
	if err != nil {
		log.Fatal(err)
	}
	instructions, err := review.Load(ctx)
	if err != nil {
		log.Fatal(err)
	}
	checklist, err := review.ReadFile(ctx, "checklist.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(instructions, string(checklist))
	if err := stop(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// skill://review/SKILL.md Reviews a change.
	// Follow checklist.md.
	// Read the tests first.
}
