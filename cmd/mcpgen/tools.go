package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/internal/phrase"
)

func toolsCommand() command {
	return command{
		name:    "tools",
		summary: "write Go types, a client and a server for a catalogue of tools",
		usage:   "(FILE | --url URL | --server NAME | -- COMMAND…) [--out DIR] [--sdk SDK] [--package NAME] [--check] [--save FILE]",
		about: `
Reads a server's tools, and writes for each its argument and result types and a
descriptor. A Client calls the tools, and Register adds an implementation of the
Server interface, with mcpgen's runtime or the SDK that you already use.

FILE holds a tools/list result, a whole JSON-RPC response or an array of tools. With
--url or a COMMAND, a live server is asked for every page.

What cannot be typed becomes raw JSON, and the summary says where and why. Names
that are in DIR already are kept. A failure leaves the old output whole.`,
		examples: `
mcpgen tools tools.json --out internal/weather
mcpgen tools tools.json --sdk go-sdk --only get_forecast --out weather
mcpgen tools --out memory -- npx -y @modelcontextprotocol/server-memory
mcpgen tools --url https://example.com/mcp --header "Authorization: Bearer $TOKEN" --save tools.json
mcpgen tools --url https://example.com/mcp --login --out example
mcpgen tools tools.json --out internal/weather --check`,
		setup: setupTools,
	}
}

func setupTools(flags *pflag.FlagSet) runFunc {
	var j job
	check := outputFlags(flags, &j.out)
	flags.StringVar((*string)(&j.sdk), "sdk", string(gen.SDKMcpgen), "write Client and Server for `SDK`: mcpgen, go-sdk or mcp-go; none leaves them out")
	flags.StringVar(&j.save, "save", "", "write the catalogue to `FILE`, for later runs offline")
	flags.BoolVar(&j.strict, "strict", false, "fail on a tool that cannot be typed or enforced, in place of a warning")
	shapingFlags(flags, &j.shaping, "tools")
	j.server = serverFlags(flags)

	return func(ctx context.Context, e *env, args []string) error {
		files := j.server.takeCommand(flags, args)
		if err := j.server.checkUsage(files); err != nil {
			return err
		}
		if err := j.sdk.Validate(); err != nil {
			return usageError{err}
		}
		switch {
		case j.out.dir == "" && j.save == "":
			return usagef("give --out, --save or both")
		case *check && j.save == "-":
			return usagef("--check needs a file to compare with, not --save -")
		case len(files) == 1 && files[0] == "":
			return usagef("the FILE's name is empty")
		case len(files) == 1:
			j.catalogue = files[0]
		}
		return runJobs(ctx, e, []*job{&j}, *check)
	}
}

func printSummary(w io.Writer, dir string, s *gen.ToolsSummary) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %s\n", dir, phrase.Count(s.Tools, "tool"), phrase.Count(s.Typed+len(s.Raw)+len(s.Open), "position"))
	fmt.Fprintf(&b, "  %d typed\n", s.Typed)
	for _, group := range []struct {
		positions []gen.RawPosition
		label     string
		shown     int
	}{{s.Open, "raw, where the schema gives no type", 10}, {s.Raw, "raw for another reason", len(s.Raw)}} {
		if len(group.positions) > 0 {
			fmt.Fprintf(&b, "  %d %s:\n", len(group.positions), group.label)
		}
		for i, p := range group.positions {
			if i == group.shown {
				fmt.Fprintf(&b, "    and %d more\n", len(group.positions)-i)
				break
			}
			fmt.Fprintf(&b, "    %s %s: %s\n", p.Tool, p.Path, p.Reason)
		}
	}
	if len(s.Validated) > 0 {
		fmt.Fprintf(&b, "  %s untyped, but checked against the schema: %s\n", phrase.Count(len(s.Validated), "tool"), strings.Join(s.Validated, ", "))
	}
	fmt.Fprint(w, printable(b.String()))
}
