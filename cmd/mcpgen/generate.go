package main

import (
	"context"
	"os"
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
A schema's references to local files are followed; nothing is ever fetched.

A failure leaves the old output whole. Files that mcpgen generated earlier and no
longer does are removed; other files are never touched.`,
		examples: `
mcpgen generate --revision 2025-06-18 --out internal/mcp
mcpgen generate --revision 2025-11-25,2026-07-28 --out mcp
mcpgen generate --schema tasks.schema.json --out tasks --core
mcpgen generate --schema order.yaml --out order --go-type date-time=time.Time
mcpgen generate --revision 2025-06-18 --out internal/mcp --check`,
		setup: setupGenerate,
	}
}

func setupGenerate(flags *pflag.FlagSet) runFunc {
	var config gen.Config
	flags.StringSliceVarP(&config.Revisions, "revision", "r", nil, "the revisions `R[,R…]`, such as 2025-11-25; or all")
	schema := flags.StringP("schema", "s", "", "a JSON Schema `FILE`, from draft-04 to 2020-12, as JSON or YAML")
	flags.BoolVar(&config.Core, "core", false, "use the types of generated/mcp wherever the schema repeats them")
	out := outputFlags(flags)
	flags.BoolVar(&config.Strict, "strict", false, "fail in place of a warning")
	shapingFlags(flags, &config.Shaping, "definitions and methods")
	schemas := schemaFlags(flags, &config.NoErrata)

	return func(_ context.Context, e *env, args []string) (err error) {
		switch {
		case len(args) > 0:
			return usagef("unexpected argument %q", args[0])
		case (len(config.Revisions) > 0) == (*schema != ""):
			return usagef("give either --revision or --schema")
		case config.Core && *schema == "":
			return usagef("--core needs --schema")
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
			source.ReadFile = readReferenced
			config.Schema, config.Previous = &source, os.DirFS(out.dir)
		}
		p, err := gen.Generate(config)
		if err != nil {
			return err
		}
		return out.deliver(e, p)
	}
}
