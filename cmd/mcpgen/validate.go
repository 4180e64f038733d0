package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func validateCommand() command {
	return command{
		name:    "validate",
		summary: "check captured messages against a revision",
		usage:   "--revision R [--type NAME] [FILE…]",
		about: `
Reads one message, JSON Lines or server-sent events, from the files or from
standard input, and prints the file, line, JSON pointer and cause of each fault.

A message is checked by its method, and a response by the request with its id,
which may be in an earlier file. Warnings do not change the exit status.`,
		examples: `
mcpgen validate --revision 2025-11-25 session.jsonl
mcpgen validate --revision 2026-07-28 request.json response.sse
mcpgen validate --revision 2025-06-18 --type CallToolResult < result.json`,
		setup: setupValidate,
	}
}

func setupValidate(flags *pflag.FlagSet) runFunc {
	var config gen.ValidateConfig
	flags.StringVarP(&config.Revision, "revision", "r", "", "the revision `R`, such as 2025-11-25")
	flags.StringVarP(&config.Type, "type", "t", "", "check every message against the definition `NAME`")
	strict := flags.Bool("strict", false, "exit with status 1 on a warning too")
	schemas := schemaFlags(flags, &config.NoErrata)
	flags.IntVar(&config.MaxMessageBytes, "max-message-bytes", 0, "refuse a message of more than `N` bytes (default 32 MiB)")
	flags.IntVar(&config.MaxPending, "max-pending", 0, "remember `N` unanswered requests (default 100000)")

	return func(_ context.Context, e *env, files []string) (err error) {
		if config.Schemas, err = schemas(); err != nil {
			return err
		}
		if config.Revision == "" {
			return usagef("give --revision: one of %s", strings.Join(gen.Revisions(config.Schemas), ", "))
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
	text := counted(t.Messages, "message") + ", no faults"
	if t.Invalid > 0 {
		text = fmt.Sprintf("%s, %d invalid", counted(t.Messages, "message"), t.Invalid)
	}
	if t.Warnings > 0 {
		text += ", " + counted(t.Warnings, "warning")
	}
	return text
}
