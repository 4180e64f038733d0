package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

func printOverview(w io.Writer) {
	fmt.Fprint(w, "mcpgen generates Go code for the Model Context Protocol.\n\nUsage: mcpgen COMMAND [ARGUMENTS]\n\nCommands:\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-10s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, `
Example:
  mcpgen generate --revision 2025-11-25 --out mcp

"mcpgen help COMMAND" explains a command. A FILE of - is standard input or output.
Exit status: 0 fine, 1 a finding (drift, an invalid message, a breaking change),
2 the job could not be done.
`)
}

func (c command) usageLine() string {
	return strings.TrimSpace("Usage: mcpgen " + c.name + " " + c.usage)
}

func (c command) printHelp(w io.Writer, flags *pflag.FlagSet) {
	fmt.Fprintf(w, "%s\n\n%s\n", c.usageLine(), strings.TrimSpace(c.about))
	if flags.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flags.FlagUsagesWrapped(100))
	}
	if c.examples != "" {
		fmt.Fprint(w, "\nExamples:\n")
		for line := range strings.Lines(strings.TrimSpace(c.examples)) {
			fmt.Fprintf(w, "  %s\n", strings.TrimSpace(line))
		}
	}
}
