// Mcpgen generates Go types with validating codecs from the schemas of the
// Model Context Protocol and from the tools of MCP servers. It also compares
// revisions and catalogues, validates messages, and calls servers.
//
// Usage:
//
//	mcpgen COMMAND [ARGUMENTS]
//
// "mcpgen help" lists the commands, and "mcpgen help COMMAND" explains one.
//
// The exit status is 0 when all is well, 1 for a finding (drift, an invalid
// message, a breaking change, a tool that failed) and 2 when the job could not be done.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], &env{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}))
}

func commands() []command {
	return []command{
		generateCommand(),
		importCommand(),
		diffCommand(),
		lintCommand(),
		validateCommand(),
		toolsCommand(),
		callCommand(),
		promptCommand(),
		readCommand(),
		versionCommand(),
	}
}

// A command is one subcommand, with its help.
type command struct {
	name     string
	summary  string // one line, for the list of commands
	usage    string // the arguments that follow the name
	about    string
	examples string
	// setup declares the flags, and returns what to run once they are parsed.
	setup func(flags *pflag.FlagSet) runFunc
}

type runFunc = func(ctx context.Context, e *env, args []string) error

// errFinding ends a command that has done its job and reported a finding.
var errFinding = errors.New("finding")

// A failure is a finding that is still to be reported: a server took a request, and refused it or failed.
type failure struct{ error }

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// run runs a command line and returns the exit status.
func run(ctx context.Context, args []string, e *env) int {
	if len(args) == 0 {
		printOverview(e.stderr)
		return 2
	}
	name, args := args[0], args[1:]
	switch name {
	case "--version":
		name = "version"
	case "help", "--help", "-h":
		if len(args) == 0 || args[0] == "help" {
			printOverview(e.stdout)
			return 0
		}
		name, args = args[0], []string{"--help"}
	}
	for _, c := range commands() {
		if c.name == name {
			return c.exit(e, c.run(ctx, args, e))
		}
	}
	fmt.Fprintf(e.stderr, "mcpgen: unknown command %q\n\n", name)
	printOverview(e.stderr)
	return 2
}

func (c command) run(ctx context.Context, args []string, e *env) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	action := c.setup(flags)
	// pflag would read Go's -revision as -r with the value "evision".
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if long, ok := strings.CutPrefix(name, "-"); ok && flags.Lookup(long) != nil {
			return usagef("write -%s, with two hyphens", name)
		}
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		c.printHelp(e.stdout, flags)
		return nil
	case err != nil:
		return usageError{err}
	}
	return action(ctx, e, flags.Args())
}

func (c command) exit(e *env, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFinding):
		return 1
	}
	fmt.Fprintf(e.stderr, "mcpgen %s: %s\n", c.name, printable(err.Error()))
	if errors.As(err, new(failure)) {
		return 1
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(e.stderr, "%s\nRun \"mcpgen help %s\" for more.\n", c.usageLine(), c.name)
	}
	return 2
}
