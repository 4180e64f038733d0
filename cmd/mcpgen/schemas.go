package main

import (
	"io/fs"
	"os"

	"github.com/spf13/pflag"
)

// schemaFlags declares the flags of every command that reads schemas. Once they
// are parsed, the result opens the folder of --schemas, or gives nil without one.
func schemaFlags(flags *pflag.FlagSet, noErrata *bool) func() (fs.FS, error) {
	var dir string
	declareSchemaFlags(flags, &dir, noErrata)
	return func() (fs.FS, error) { return openSchemas(dir) }
}

func declareSchemaFlags(flags *pflag.FlagSet, dir *string, noErrata *bool) {
	flags.BoolVar(noErrata, "no-errata", false, "take schemas literally, with their known mistakes")
	flags.StringVar(dir, "schemas", "", "also read revisions and their data from `DIR`")
}

func openSchemas(dir string) (fs.FS, error) {
	if dir == "" {
		return nil, nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fileError(dir, err)
	}
	return os.DirFS(dir), nil
}
