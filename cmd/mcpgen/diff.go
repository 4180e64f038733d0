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
		summary: "list what changed between two catalogues of tools, revisions or schemas",
		usage:   "OLD (NEW | --url URL | --server NAME | -- COMMAND…) [--format text|markdown|json] [--fail-on-breaking]",
		about: `
OLD and NEW are two catalogues of tools, or each a revision or a JSON Schema file.
With --url, --server or a COMMAND, NEW is a live server's catalogue. They are compared by
wire position, so a renamed type is no change.

A change is breaking if a program written for OLD may fail with a peer that follows
NEW. For a tool, that is when its arguments narrow or its results widen.`,
		examples: `
mcpgen diff old-tools.json tools.json --fail-on-breaking
mcpgen diff tools.json --fail-on-breaking -- go run ./server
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
	server := serverFlags(flags)

	return func(ctx context.Context, e *env, args []string) (err error) {
		args = server.takeCommand(flags, args)
		render := diffFormats[*format]
		switch {
		case len(args)+server.count() != 2 || len(args) == 0:
			return usagef("give two revisions or schema files, OLD and NEW, or two catalogues, of which NEW may be a live server")
		case len(args) == 2 && args[0] == "-" && args[1] == "-":
			return usagef("only one of OLD and NEW can be standard input")
		case render == nil:
			return usagef("unknown format %q: use text, markdown or json", *format)
		}
		if err := server.checkUsage(args[1:]); err != nil {
			return err
		}
		if config.Schemas, err = schemas(); err != nil {
			return err
		}
		if config.Old, err = e.diffInput(args[0], config.Schemas); err != nil {
			return err
		}
		if len(args) == 2 {
			config.New, err = e.diffInput(args[1], config.Schemas)
		} else {
			config.New.Schema = new(gen.Source)
			*config.New.Schema, err = server.list(ctx, e)
		}
		if err != nil {
			return err
		}
		result, err := gen.Diff(config)
		if err != nil {
			return err
		}
		e.warnAll(result.Warnings)
		if err := render(e.stdout, inputName(config.Old), inputName(config.New), result.Changes); err != nil {
			return err
		}
		if *fail && slices.ContainsFunc(result.Changes, gen.Change.Breaking) {
			return errFinding
		}
		return nil
	}
}

func inputName(input gen.DiffInput) string {
	if input.Schema != nil {
		return input.Schema.Name
	}
	return input.Revision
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
