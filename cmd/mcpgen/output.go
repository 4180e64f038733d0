package main

import (
	"fmt"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
)

// An output is where a generated package goes.
type output struct {
	dir, name string
	check     bool
}

func outputFlags(flags *pflag.FlagSet) *output {
	o := new(output)
	flags.StringVarP(&o.dir, "out", "o", "", "write the package into `DIR`")
	flags.StringVarP(&o.name, "package", "p", "", "the package's `NAME` (default: the folder's)")
	flags.BoolVar(&o.check, "check", false, "write nothing; show what differs, and exit 1 if anything does")
	return o
}

func (o *output) packageName() (string, error) {
	valid := func(name string) bool { return token.IsIdentifier(name) && name != "_" }
	switch {
	case o.dir == "":
		return "", usagef("--out is required")
	case o.dir == "-":
		return "", usagef("--out must be a folder, since a package is several files")
	case valid(o.name):
		return o.name, nil
	case o.name != "":
		return "", usagef("--package %q is not a Go package name", o.name)
	}
	dir, err := filepath.Abs(o.dir)
	if err != nil {
		return "", err
	}
	name := strings.NewReplacer("-", "", ".", "", " ", "").Replace(filepath.Base(dir))
	if !valid(name) {
		return "", usagef("the folder's name %q is not a Go package name; give one with --package", filepath.Base(dir))
	}
	return name, nil
}

// deliver writes p or, with --check, compares it with what is there.
func (o *output) deliver(e *env, p *gen.Package) error {
	for _, w := range p.Warnings {
		e.warn("%s", w)
	}
	if !o.check {
		return p.Write(o.dir)
	}
	account, err := p.Check(o.dir)
	if err != nil || account == "" {
		return err
	}
	fmt.Fprint(e.stdout, printable(account))
	fmt.Fprintf(e.stderr, "mcpgen: %s is out of date; run the command without --check\n", o.dir)
	return errFinding
}
