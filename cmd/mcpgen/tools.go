package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

func toolsCommand() command {
	return command{
		name:    "tools",
		summary: "write typed Go stubs for a server's tools",
		usage:   "(FILE | --url URL | -- COMMAND…) [--out DIR] [--package NAME] [--check] [--save FILE]",
		about: `
Reads a server's tools, and writes for each its argument and result types and one
descriptor, with which a client calls the tool and a server implements it.

FILE holds a tools/list result, a whole JSON-RPC response or an array of tools. With
--url or a COMMAND, a live server is asked for every page.

What cannot be typed becomes raw JSON, and the summary says where and why. Names
that are in DIR already are kept. A failure leaves the old output whole.`,
		examples: `
mcpgen tools tools.json --out internal/weather
mcpgen tools --out memory -- npx -y @modelcontextprotocol/server-memory
mcpgen tools --url https://example.com/mcp --header "Authorization: Bearer $TOKEN" --save tools.json
mcpgen tools --url https://example.com/mcp --login --out example
mcpgen tools tools.json --out internal/weather --check`,
		setup: setupTools,
	}
}

func setupTools(flags *pflag.FlagSet) runFunc {
	out := outputFlags(flags)
	save := flags.String("save", "", "write the catalogue to `FILE`, for later runs offline")
	var config gen.ToolsConfig
	flags.BoolVar(&config.Strict, "strict", false, "fail on a tool that cannot be typed or enforced, in place of a warning")
	shapingFlags(flags, &config.Shaping, "tools")
	server := serverFlags(flags)

	return func(ctx context.Context, e *env, args []string) (err error) {
		files := args
		if dash := flags.ArgsLenAtDash(); dash >= 0 {
			files, server.command = args[:dash], args[dash:]
		}
		if err := server.checkUsage(files); err != nil {
			return err
		}
		switch {
		case out.dir == "" && *save == "":
			return usagef("give --out, --save or both")
		case out.check && *save == "-":
			return usagef("--check needs a file to compare with, not --save -")
		case out.dir != "" || out.name != "":
			if config.Package, err = out.packageName(); err != nil {
				return err
			}
			config.Previous = os.DirFS(out.dir)
		}
		if len(files) == 1 {
			config.Catalogue, err = e.source(files[0])
		} else {
			config.Catalogue, err = server.list(ctx, e)
		}
		if err != nil {
			return err
		}
		return deliverTools(e, config, out, *save)
	}
}

// deliverTools does all that can fail before it replaces any file.
func deliverTools(e *env, config gen.ToolsConfig, out *output, save string) error {
	saved, err := prepareSave(config.Catalogue, save, out.check)
	if err != nil {
		return err
	}
	defer saved.discard()
	if out.dir == "" {
		return saved.deliver(e)
	}
	p, summary, err := gen.GenerateTools(config)
	if err != nil {
		return err
	}
	outErr := out.deliver(e, p)
	if outErr != nil && !out.check {
		return outErr
	}
	if err := saved.deliver(e); err != nil && outErr == nil {
		return err
	}
	if !out.check {
		w := e.stdout
		if save == "-" {
			w = e.stderr
		}
		printSummary(w, out.dir, summary)
	}
	return outErr
}

func printSummary(w io.Writer, dir string, s *gen.ToolsSummary) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %s\n", dir, counted(s.Tools, "tool"), counted(s.Typed+len(s.Raw)+len(s.Open), "position"))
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
		fmt.Fprintf(&b, "  %s untyped, but checked against the schema: %s\n", counted(len(s.Validated), "tool"), strings.Join(s.Validated, ", "))
	}
	fmt.Fprint(w, printable(b.String()))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
