package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

func validateCommand() command {
	return command{
		name:    "validate",
		summary: "check captured messages against the protocol",
		usage:   "[--revision R] [--type NAME] [FILE…]",
		about: `
Finds the JSON-RPC messages in the files or in standard input, and prints the
file, line, JSON pointer and cause of each fault. It reads JSON Lines, server-sent
events, wire logs, other logs, curl -v, HAR files and the Inspector's exports.

A message is checked by its method, a response by the request with its id, and a
tool's call and result by the schemas with which the tool was listed. Requests
and lists may be in an earlier file. Warnings do not change the exit status.`,
		examples: `
mcpgen validate session.jsonl
mcpgen validate --revision 2026-07-28 request.json response.sse
mcpgen validate --revision 2025-06-18 --type CallToolResult < result.json`,
		setup: setupValidate,
	}
}

func setupValidate(flags *pflag.FlagSet) runFunc {
	var config gen.ValidateConfig
	flags.StringVarP(&config.Revision, "revision", "r", "", "the revision `R`, such as 2025-11-25 (default: the one that the traffic names)")
	flags.StringVarP(&config.Type, "type", "t", "", "check every message against the definition `NAME`")
	strict := flags.Bool("strict", false, "exit with status 1 on a warning too")
	schemas := schemaFlags(flags, &config.NoErrata)
	flags.IntVar(&config.MaxMessageBytes, "max-message-bytes", 0, "refuse a message of more than `N` bytes (default 32 MiB)")
	flags.IntVar(&config.MaxPending, "max-pending", 0, "remember `N` unanswered requests (default 100000)")

	return func(_ context.Context, e *env, files []string) (err error) {
		if config.Schemas, err = schemas(); err != nil {
			return err
		}
		giveRevision := "give --revision: one of " + strings.Join(gen.Revisions(config.Schemas), ", ")
		if config.Revision == "" && config.Type != "" {
			return usagef("with --type, %s", giveRevision)
		}
		v, err := gen.NewValidator(config)
		if err != nil {
			return err
		}
		if len(files) == 0 {
			files = []string{"-"}
		}
		var total gen.Tally
		var failures []error
		for _, name := range files {
			tally, err := e.validateFile(v, name)
			if errors.Is(err, gen.ErrNoRevision) {
				err = fmt.Errorf("%w; %s", err, giveRevision)
			}
			total.Messages += tally.Messages
			total.Invalid += tally.Invalid
			total.Warnings += tally.Warnings
			failures = append(failures, err)
		}
		if total.Messages > 0 {
			_, err = fmt.Fprintln(e.stdout, validateSummary(total))
		}
		if err = errors.Join(append(failures, err)...); err == nil && (total.Invalid > 0 || *strict && total.Warnings > 0) {
			return errFinding
		}
		return err
	}
}

func (e *env) validateFile(v *gen.Validator, name string) (gen.Tally, error) {
	f, err := e.openBytes(name)
	if err != nil {
		return gen.Tally{}, err
	}
	defer f.Close()
	tally, err := v.Check(displayName(name), f, func(f gen.Finding) { fmt.Fprintln(e.stdout, oneLine(f.String())) })
	if err != nil {
		return tally, fileError(name, err)
	}
	return tally, nil
}

func validateSummary(t gen.Tally) string {
	text := phrase.Count(t.Messages, "message") + ", no faults"
	if t.Invalid > 0 {
		text = fmt.Sprintf("%s, %d invalid", phrase.Count(t.Messages, "message"), t.Invalid)
	}
	if t.Warnings > 0 {
		text += ", " + phrase.Count(t.Warnings, "warning")
	}
	return text
}
