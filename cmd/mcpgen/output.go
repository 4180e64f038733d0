package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

// An output is where a generated package goes.
type output struct {
	dir, name string
}

// outputFlags declares the flags that fill o, and --check.
func outputFlags(flags *pflag.FlagSet, o *output) (check *bool) {
	flags.StringVarP(&o.dir, "out", "o", "", "write the package into `DIR`")
	flags.StringVarP(&o.name, "package", "p", "", "the package's `NAME` (default: that of your files there, else the folder's)")
	return flags.Bool("check", false, "write nothing; show what differs, and exit 1 if anything does")
}

func isPackageName(name string) bool { return token.IsIdentifier(name) && name != "_" }

func (o *output) packageName() (string, error) {
	switch {
	case o.dir == "":
		return "", usagef("--out is required")
	case o.dir == "-":
		return "", usagef("--out must be a folder, since a package is several files")
	case isPackageName(o.name):
		return o.name, nil
	case o.name != "":
		return "", usagef("--package %q is not a Go package name", o.name)
	}
	if name := packageIn(o.dir); name != "" {
		return name, nil
	}
	dir, err := filepath.Abs(o.dir)
	if err != nil {
		return "", err
	}
	name := strings.NewReplacer("-", "", ".", "", " ", "").Replace(filepath.Base(dir))
	if !isPackageName(name) {
		return "", usagef("the folder's name %q is not a Go package name; give one with --package, or with \"package\" in a job", filepath.Base(dir))
	}
	return name, nil
}

// packageIn returns the package of the hand-written files in dir, if it has any.
func packageIn(dir string) string {
	for _, name := range goFiles(dir) {
		if built, err := build.Default.MatchFile(dir, name); err != nil || !built || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && !ast.IsGenerated(file) {
			return file.Name.Name
		}
	}
	return ""
}

// goFiles lists a folder's Go files. What is wrong with the folder shows when it is written.
func goFiles(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".go" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// deliver shows p's warnings and writes it.
func (o *output) deliver(e *env, p *gen.Package) error {
	for _, w := range p.Warnings {
		e.warn("%s", w)
	}
	return p.Write(o.dir)
}

// reportWritten says which of the files that were there before have been
// removed, since they may have been another command's output.
func (o *output) reportWritten(e *env, before []string) {
	after := goFiles(o.dir)
	if removed := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) }); len(removed) > 0 {
		fmt.Fprintf(e.stderr, "mcpgen: %s\n", printable("removed from "+o.dir+", as no longer generated: "+strings.Join(removed, ", ")))
	}
	if theirs := packageIn(o.dir); theirs != "" && theirs != o.name {
		e.warn("the other files in %s are in package %s, not %s", o.dir, theirs, o.name)
	}
}

// compare shows how the folder differs from p. A difference is a finding.
func (o *output) compare(e *env, p *gen.Package) error {
	account, err := p.Check(o.dir)
	if err != nil || account == "" {
		return err
	}
	fmt.Fprint(e.stdout, printable(account))
	fmt.Fprintf(e.stderr, "mcpgen: %s is out of date; run the command without --check\n", o.dir)
	return errFinding
}
