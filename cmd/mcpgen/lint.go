package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

func lintCommand() command {
	return command{
		name:    "lint",
		summary: "find what a model provider refuses in a server's tools",
		usage:   "(FILE | --url URL | --server NAME | -- COMMAND…) --provider " + strings.Join(gen.Providers(), "|"),
		about: `
Checks the names and input schemas of tools against a provider's rules, and prints
each finding with its pointer and its remedy. The exit status is 1 if there is any.

FILE is a catalogue, as for "mcpgen tools", and - is standard input.`,
		examples: `
mcpgen lint tools.json --provider gemini
mcpgen lint --provider openai -- go run ./server`,
		setup: setupLint,
	}
}

func setupLint(flags *pflag.FlagSet) runFunc {
	var config gen.LintConfig
	providers := phrase.Either(gen.Providers())
	flags.StringVarP(&config.Provider, "provider", "p", "", "check for `PROVIDER`: "+providers)
	server := serverFlags(flags)

	return func(ctx context.Context, e *env, args []string) (err error) {
		files := server.takeCommand(flags, args)
		if err := server.checkUsage(files); err != nil {
			return err
		}
		if !slices.Contains(gen.Providers(), config.Provider) {
			return usagef("give --provider %s", providers)
		}
		if len(files) == 1 {
			config.Catalogue, err = e.source(files[0])
		} else {
			config.Catalogue, err = server.list(ctx, e)
		}
		if err != nil {
			return err
		}
		report, err := gen.Lint(config)
		if err != nil {
			return err
		}
		e.warnAll(report.Warnings)
		if err := writeFindings(e.stdout, config, report); err != nil || len(report.Findings) == 0 {
			return err
		}
		return errFinding
	}
}

func writeFindings(w io.Writer, config gen.LintConfig, report *gen.LintReport) error {
	var b strings.Builder
	var sources []string
	for _, f := range report.Findings {
		fmt.Fprintf(&b, "%s: tool %s: %s [%s]\n  remedy: %s\n", oneLine(f.Pointer), phrase.Quote(f.Tool), oneLine(f.Problem), f.Rule, f.Remedy)
		if source := f.Rule + ": " + f.Source; !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	if len(sources) > 0 {
		fmt.Fprintf(&b, "\nSources:\n  %s\n\n", strings.Join(sources, "\n  "))
	}
	fmt.Fprintf(&b, "%s: %s, %s for %s\n", oneLine(config.Catalogue.Name),
		phrase.Count(report.Tools, "tool"), phrase.Count(len(report.Findings), "finding"), config.Provider)
	_, err := io.WriteString(w, b.String())
	return err
}
