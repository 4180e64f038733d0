package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func diffCommand() command {
	return command{
		name:    "diff",
		summary: "list what changed on the wire between two revisions or schemas",
		usage:   "OLD NEW [--format text|markdown|json] [--fail-on-breaking]",
		about: `
OLD and NEW are each a revision or a JSON Schema file. They are compared by wire
position, so a renamed type is no change. A change is breaking if a program
written for OLD may fail with a peer that follows NEW.`,
		examples: `
mcpgen diff 2025-03-26 2025-06-18
mcpgen diff 2026-07-28 draft/schema.json --format markdown
mcpgen diff old.schema.json new.schema.json --fail-on-breaking`,
		setup: setupDiff,
	}
}

func setupDiff(flags *pflag.FlagSet) runFunc {
	var config gen.DiffConfig
	format := flags.StringP("format", "f", "text", "the output's `FORMAT`: text, markdown or json")
	fail := flags.Bool("fail-on-breaking", false, "exit with status 1 if any change is breaking")
	schemas := schemaFlags(flags, &config.NoErrata)

	return func(_ context.Context, e *env, args []string) (err error) {
		render := diffFormats[*format]
		switch {
		case len(args) != 2:
			return usagef("give two revisions or schema files, OLD and NEW")
		case args[0] == "-" && args[1] == "-":
			return usagef("only one of OLD and NEW can be standard input")
		case render == nil:
			return usagef("unknown format %q: use text, markdown or json", *format)
		}
		if config.Schemas, err = schemas(); err != nil {
			return err
		}
		if config.Old, err = e.diffInput(args[0], config.Schemas); err != nil {
			return err
		}
		if config.New, err = e.diffInput(args[1], config.Schemas); err != nil {
			return err
		}
		result, err := gen.Diff(config)
		if err != nil {
			return err
		}
		if err := render(e.stdout, displayName(args[0]), displayName(args[1]), result.Changes); err != nil {
			return err
		}
		if *fail && slices.ContainsFunc(result.Changes, gen.Change.Breaking) {
			return errFinding
		}
		return nil
	}
}

func (e *env) diffInput(arg string, schemas fs.FS) (gen.DiffInput, error) {
	revisions := gen.Revisions(schemas)
	if slices.Contains(revisions, arg) {
		return gen.DiffInput{Revision: arg}, nil
	}
	source, err := e.source(arg)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is neither a file nor a known revision (%s)", arg, strings.Join(revisions, ", "))
	}
	return gen.DiffInput{Schema: &source}, err
}
