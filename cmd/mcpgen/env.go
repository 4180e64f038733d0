package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/internal/textfile"
)

// An env is a command's input and output.
type env struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// displayName is how messages name a file argument.
func displayName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

// openBytes opens a file argument.
func (e *env) openBytes(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(e.stdin), nil
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, fileError(name, err)
	}
	return f, nil
}

// source reads a schema or a catalogue. It keeps the file's own bytes, which
// package gen decodes, so that a recorded checksum is the file's.
func (e *env) source(name string) (gen.Source, error) {
	f, err := e.openBytes(name)
	if err != nil {
		return gen.Source{}, err
	}
	defer f.Close()
	var data bytes.Buffer
	if _, err := textfile.Read(io.TeeReader(f, &data), gen.MaxSchemaSize); err != nil {
		return gen.Source{}, fileError(name, err)
	}
	return gen.Source{Name: displayName(name), Data: data.Bytes()}, nil
}

// readReferenced reads a file that a schema refers to. A device or a pipe is
// refused, since it could keep the command waiting.
func readReferenced(name string) ([]byte, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is no regular file")
	case info.Size() > gen.MaxSchemaSize:
		return nil, fmt.Errorf("it is larger than %d MiB", gen.MaxSchemaSize>>20)
	}
	return os.ReadFile(name)
}

// fileError names the file once, and not the system call.
func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", displayName(name), err)
}

func (e *env) warn(format string, args ...any) {
	fmt.Fprintf(e.stderr, "mcpgen: warning: %s\n", printable(fmt.Sprintf(format, args...)))
}

// printable escapes what would control a terminal, since messages quote
// outside text.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func (e *env) warnAll(warnings []gen.Warning) {
	for _, w := range warnings {
		e.warn("%s", w)
	}
}
