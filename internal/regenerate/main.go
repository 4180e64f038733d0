// Command regenerate writes the exact package of every revision in a schemas
// folder, the merged package, the package of each extension, and the lock file.
// It imports no generated
// package, so it works when they are all deleted.
//
//	regenerate SCHEMAS OUT
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpgen/mcpgen/gen"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: regenerate SCHEMAS OUT")
		os.Exit(2)
	}
	if err := regenerate(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "regenerate:", err)
		os.Exit(2)
	}
}

func regenerate(schemasDir, out string) error {
	schemas := os.DirFS(schemasDir)
	lock, err := gen.Lock(schemas)
	if err != nil {
		return err
	}
	revisions := map[string][]string{"mcp": gen.Revisions(schemas)}
	for _, r := range revisions["mcp"] {
		revisions["mcp"+strings.ReplaceAll(r, "-", "")] = []string{r}
	}
	packages := map[string]*gen.Package{}
	for name, list := range revisions {
		if packages[name], err = gen.Generate(gen.Config{Revisions: list, Package: name, Schemas: schemas, Strict: true}); err != nil {
			return err
		}
	}
	for _, name := range gen.Extensions(schemas) {
		if packages[filepath.Join("ext", name)], err = gen.Generate(gen.Config{Extension: name, Package: name, Schemas: schemas, Strict: true}); err != nil {
			return err
		}
	}
	for name, pkg := range packages {
		if err := pkg.Write(filepath.Join(out, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(schemasDir, lock.Name), lock.Data, 0o644)
}
