package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"
)

func generateCommand() command {
	return command{
		name:    "generate",
		summary: "write a Go package for protocol revisions or a schema, or run mcpgen.yaml",
		usage:   "[--config FILE | (--revision R[,R…] | --schema FILE) --out DIR [--package NAME]] [--check]",
		about: `
Writes Go types with validating JSON codecs. One revision gives a package with
exactly its types. Several give one package whose codec takes the peer's revision.
A schema's references to local files are followed; nothing is ever fetched.

With neither --revision nor --schema, it runs all the jobs in mcpgen.yaml, which
may also be those of "mcpgen tools".

A failure leaves the old output whole. Files that mcpgen generated earlier and no
longer does are removed; other files are never touched.`,
		examples: `
mcpgen generate
mcpgen generate --revision 2025-06-18 --out internal/mcp
mcpgen generate --revision 2025-11-25,2026-07-28 --out mcp
mcpgen generate --schema tasks.schema.json --out tasks --core
mcpgen generate --schema order.yaml --out order --go-type date-time=time.Time
mcpgen generate --revision 2025-06-18 --out internal/mcp --check`,
		setup: setupGenerate,
	}
}

func setupGenerate(flags *pflag.FlagSet) runFunc {
	var j job
	config := flags.StringP("config", "c", "", "run the jobs in `FILE` (default: mcpgen.yaml, when no other flag but --check is given)")
	flags.StringSliceVarP(&j.revisions, "revision", "r", nil, "the revisions `R[,R…]`, such as 2025-11-25; or all")
	flags.StringVarP(&j.schema, "schema", "s", "", "a JSON Schema `FILE`, from draft-04 to 2020-12, as JSON or YAML")
	flags.BoolVar(&j.core, "core", false, "use the types of generated/mcp wherever the schema repeats them")
	check := outputFlags(flags, &j.out)
	flags.BoolVar(&j.strict, "strict", false, "fail in place of a warning")
	shapingFlags(flags, &j.shaping, "definitions and methods")
	declareSchemaFlags(flags, &j.schemas, &j.noErrata)

	return func(ctx context.Context, e *env, args []string) error {
		jobFlag := ""
		flags.Visit(func(f *pflag.Flag) {
			if f.Name != "config" && f.Name != "check" {
				jobFlag = f.Name
			}
		})
		switch {
		case len(args) > 0:
			return usagef("unexpected argument %q", args[0])
		case jobFlag == "":
			return runConfig(ctx, e, *config, *check)
		case flags.Changed("config"):
			return usagef("--%s does not go with --config; set it for a job in the file", jobFlag)
		case (len(j.revisions) > 0) == (j.schema != ""):
			return usagef("give either --revision or --schema, or no flag but --check to run mcpgen.yaml")
		case j.core && j.schema == "":
			return usagef("--core needs --schema")
		}
		for i, revision := range j.revisions {
			j.revisions[i] = strings.TrimSpace(revision)
		}
		return runJobs(ctx, e, []*job{&j}, *check)
	}
}

// runConfig runs the jobs in a file, or in the one that it finds if name is empty.
func runConfig(ctx context.Context, e *env, name string, check bool) (err error) {
	if name == "" {
		if name, err = findConfig(); err != nil {
			return err
		}
	}
	jobs, err := readConfig(e, name)
	if err != nil {
		return err
	}
	return runJobs(ctx, e, jobs, check)
}
