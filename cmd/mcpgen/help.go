package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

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
		fmt.Fprint(w, "\nFlags:\n")
		printFlags(w, flags)
	}
	if c.examples != "" {
		fmt.Fprint(w, "\nExamples:\n")
		for line := range strings.Lines(strings.TrimSpace(c.examples)) {
			fmt.Fprintf(w, "  %s\n", strings.TrimSpace(line))
		}
	}
}

// printFlags lists flags without the "[=true|false]" that pflag gives each switch.
func printFlags(w io.Writer, flags *pflag.FlagSet) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *pflag.Flag) {
		short := "   "
		if f.Shorthand != "" {
			short = "-" + f.Shorthand + ","
		}
		value, usage := pflag.UnquoteUsage(f)
		if f.Value.Type() == "bool" {
			value = ""
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(table, "  %s --%s %s\t%s\n", short, f.Name, value, usage)
	})
	table.Flush()
}
