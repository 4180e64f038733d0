// Compare measures mcpgen beside other Go implementations of the protocol, and
// prints the tables of docs/performance.md.
//
//	go run ./compare [-rounds N] [-time D] [-cpu] [-quick] [-profiles DIR] [-schemastore DIR] [-ajv DIR] [-other FILE] [SECTION...]
//
// The sections are codec, arguments, checker, scaling, server, client, size and
// commands; the default is all.
// It exits with 1 if a contender fails or gives a wrong answer. It judges no time,
// since times depend on the machine.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

// section is one part of the comparison, which an argument can select.
type section struct {
	name string
	run  func(*session) error
}

var sections = []section{
	{"codec", compareCodecs},
	{"arguments", compareArguments},
	{"checker", compareCheckers},
	{"scaling", compareScaling},
	{"server", compareServers},
	{"client", compareClients},
	{"size", compareSizes},
	{"commands", compareCommands},
}

// session is one run of the command.
type session struct {
	out    io.Writer
	rounds int           // how often each contender is sampled
	sample time.Duration // how long one sample should take
	quick  bool          // do the least work that exercises everything
	cpu    bool          // time codecs and checkers by the processor time of their process

	schemaStore string // SchemaStore's src folder, if it is wanted
	ajv         string // the folder in which npm has installed ajv, if it is wanted

	profiles string // the folder for profiles, if they are wanted
	scratch  string // the folder for the programs that it builds
}

func main() {
	var names []string
	for _, sec := range sections {
		names = append(names, sec.name)
	}
	s := &session{out: os.Stdout}
	flag.IntVar(&s.rounds, "rounds", 13, "samples of each contender")
	flag.DurationVar(&s.sample, "time", 40*time.Millisecond, "length of a sample of a codec; one of calls is four times as long")
	flag.StringVar(&s.profiles, "profiles", "", "write CPU profiles of mcpgen's server and client into this `folder`, which slows the server")
	flag.BoolVar(&s.cpu, "cpu", false, "time codecs and checkers by processor time, the collector's included, which suits a busy machine")
	flag.StringVar(&s.schemaStore, "schemastore", "", "also check the schemas and test files in this src `folder` of SchemaStore's repository")
	flag.StringVar(&s.ajv, "ajv", "", "add ajv as a checker, from the `folder` in which npm has installed ajv and ajv-draft-04")
	flag.BoolVar(&s.quick, "quick", false, "run everything once, to see that it works; the times mean nothing")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: compare [flags] [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	if s.rounds < 1 || slices.ContainsFunc(flag.Args(), func(arg string) bool { return !slices.Contains(names, arg) }) {
		flag.Usage()
		os.Exit(2)
	}
	if s.quick {
		s.rounds, s.sample = 1, 0
	}

	s.printf("%s %s/%s, %d cores; %s; median of %d rounds\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), versions(), s.rounds)
	if err := s.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

// run runs the named sections, or all if there are no names.
func (s *session) run(names []string) (err error) {
	if _, err := host.CPUTime(); err != nil && s.cpu {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "compare"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	for _, sec := range sections {
		if len(names) > 0 && !slices.Contains(names, sec.name) {
			continue
		}
		if err := sec.run(s); err != nil {
			return fmt.Errorf("%s: %w", sec.name, err)
		}
	}
	return nil
}

// versions names the other contenders as they were built.
func versions() string {
	var found []string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range info.Deps {
			for _, name := range []string{"go-sdk", "mcp-go", "sonic", "segmentio/encoding", "goccy/go-json", "jsonschema/v6"} {
				if strings.HasSuffix(m.Path, "/"+name) {
					found = append(found, name+" "+m.Version)
				}
			}
		}
	}
	return strings.Join(found, ", ")
}

func (s *session) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.out, format, args...) }

// table prints a Markdown table under a title. The first row is its header.
func (s *session) table(title string, rows [][]string) {
	s.printf("\n%s\n\n", title)
	w := tabwriter.NewWriter(s.out, 0, 0, 1, ' ', 0)
	for _, row := range slices.Insert(slices.Clone(rows), 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		_, _ = fmt.Fprintf(w, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	_ = w.Flush()
}
