package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the version and the built-in revisions",
		about:   "Prints mcpgen's version, and the protocol revisions that are built into it.",
		setup:   func(*pflag.FlagSet) runFunc { return runVersion },
	}
}

func runVersion(_ context.Context, e *env, args []string) error {
	if len(args) > 0 {
		return usagef("unexpected argument %q", args[0])
	}
	_, err := fmt.Fprintf(e.stdout, "mcpgen %s %s\nrevisions: %s\n", version(), runtime.Version(), strings.Join(gen.Revisions(nil), ", "))
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
