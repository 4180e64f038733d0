package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func importCommand() command {
	return command{
		name:    "import",
		summary: "add a published schema to a folder of revisions",
		usage:   "FILE (--revision R | --extension NAME) [--into DIR]",
		about: `
Reads a revision's published schema.json. Writes its names, types and constraints,
without its prose, to DIR/R/schema.json, and where it came from to DIR/R/source.json.
The schema of an extension goes to DIR/ext/NAME in the same way.`,
		examples: `
mcpgen import ~/spec/schema/2026-07-28/schema.json --revision 2026-07-28
mcpgen import - --revision 2026-07-28 --into schemas --commit b0f60ba < schema.json`,
		setup: setupImport,
	}
}

func setupImport(flags *pflag.FlagSet) runFunc {
	var origin gen.Origin
	revision := flags.StringP("revision", "r", "", "the revision's name `R`, a date such as 2026-07-28")
	extension := flags.String("extension", "", "the extension's `NAME`, which its Go package gets too")
	into := flags.String("into", "schemas", "the folder of revisions, `DIR`")
	flags.StringVar(&origin.URL, "url", "", "record that FILE was published at `URL`; nothing is fetched")
	flags.StringVar(&origin.Commit, "commit", "", "record the `COMMIT` that FILE was taken from")

	return func(_ context.Context, e *env, args []string) error {
		switch {
		case len(args) != 1:
			return usagef("expected one FILE, found %d", len(args))
		case (*revision == "") == (*extension == ""):
			return usagef("--revision is required, or else --extension")
		}
		source, err := e.source(args[0])
		if err != nil {
			return err
		}
		store, name, folder := gen.Import, *revision, *into
		if *extension != "" {
			store, name, folder = gen.ImportExtension, *extension, filepath.Join(*into, "ext")
		}
		p, err := store(source, name, origin)
		if err != nil {
			return err
		}
		e.warnAll(p.Warnings)
		dir := filepath.Join(folder, name)
		if err := p.Write(dir); err != nil {
			return err
		}
		fmt.Fprintf(e.stdout, "imported %s into %s\n", source.Name, dir)
		return nil
	}
}
