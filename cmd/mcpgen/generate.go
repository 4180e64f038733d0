package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func generateCommand() command {
	return command{
		name:    "generate",
		summary: "write a Go package for protocol revisions, or for a schema file",
		usage:   "(--revision R[,R…] | --schema FILE) --out DIR [--package NAME] [--check]",
		about: `
Writes Go types with validating JSON codecs. One revision gives a package with
exactly its types. Several give one package whose codec takes the peer's revision.

A failure leaves the old output whole. Files that mcpgen generated earlier and no
longer does are removed; other files are never touched.`,
		examples: `
mcpgen generate --revision 2025-06-18 --out internal/mcp
mcpgen generate --revision 2025-11-25,2026-07-28 --out mcp
mcpgen generate --schema tasks.schema.json --out tasks --strict
mcpgen generate --revision 2025-06-18 --out internal/mcp --check`,
		setup: setupGenerate,
	}
}

func setupGenerate(flags *pflag.FlagSet) runFunc {
	var config gen.Config
	flags.StringSliceVarP(&config.Revisions, "revision", "r", nil, "the revisions `R[,R…]`, such as 2025-11-25; or all")
	schema := flags.StringP("schema", "s", "", "a JSON Schema `FILE`, draft-07 or 2020-12")
	out := outputFlags(flags)
	flags.BoolVar(&config.Strict, "strict", false, "fail on what cannot be typed or enforced, in place of a warning")
	schemas := schemaFlags(flags, &config.NoErrata)

	return func(_ context.Context, e *env, args []string) (err error) {
		switch {
		case len(args) > 0:
			return usagef("unexpected argument %q", args[0])
		case (len(config.Revisions) > 0) == (*schema != ""):
			return usagef("give either --revision or --schema")
		}
		for i, revision := range config.Revisions {
			config.Revisions[i] = strings.TrimSpace(revision)
		}
		if config.Package, err = out.packageName(); err != nil {
			return err
		}
		if config.Schemas, err = schemas(); err != nil {
			return err
		}
		if slices.Equal(config.Revisions, []string{"all"}) {
			config.Revisions = gen.Revisions(config.Schemas)
		}
		if *schema != "" {
			source, err := e.source(*schema)
			if err != nil {
				return err
			}
			config.Schema = &source
		}
		p, err := gen.Generate(config)
		if err != nil {
			return err
		}
		return out.deliver(e, p)
	}
}
