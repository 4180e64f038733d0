package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A savedCatalogue is what --save stores, made ready so that only a rename is left.
// A nil one stores nothing.
type savedCatalogue struct {
	path   string
	data   []byte
	check  bool
	staged string // empty when path is written directly
	target string // what staged replaces: path, with links followed
}

func prepareSave(source gen.Source, path string, check bool) (*savedCatalogue, error) {
	s := &savedCatalogue{path: path, target: path, check: check}
	var err error
	if s.data, err = gen.FormatCatalogue(source); err != nil || check || path == "-" {
		return s, err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return nil, fmt.Errorf("%s: is a folder", path)
		}
		if !info.Mode().IsRegular() {
			return s, nil // a pipe or a device must not be replaced
		}
		if err := checkReplaceable(path); err != nil {
			return nil, err
		}
		mode = info.Mode().Perm()
		if s.target, err = filepath.EvalSymlinks(path); err != nil {
			return nil, fileError(path, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.target), 0o777); err != nil {
		return nil, fileError(path, err)
	}
	f, err := os.CreateTemp(filepath.Dir(s.target), ".mcpgen-")
	if err != nil {
		return nil, fileError(path, err)
	}
	s.staged = f.Name()
	_, err = f.Write(s.data)
	if err = errors.Join(err, f.Close(), os.Chmod(s.staged, mode)); err != nil {
		s.discard()
		return nil, fileError(path, err)
	}
	return s, nil
}

// checkReplaceable refuses a file that holds anything but a catalogue, so that
// a mistyped --save destroys nothing.
func checkReplaceable(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fileError(path, err)
	}
	defer f.Close()
	// Indenting makes a saved catalogue larger than the list that it came from.
	text, err := textfile.Read(f, 16*gen.MaxSchemaSize)
	if err != nil {
		return fileError(path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if content, err := wire.RawCodec.Unmarshal(text, wire.Lenient()); err == nil && isCatalogue(content) {
		return nil
	}
	return fmt.Errorf("%s: holds something other than a catalogue of tools, so --save leaves it alone; remove it or choose another file", path)
}

// isCatalogue reports whether content is a list of tools and nothing more: an
// array of them, a tools/list result, or a response with that result.
func isCatalogue(content wire.Raw) bool {
	if content.Kind() == wire.KindArray {
		return slices.ContainsFunc(slices.Collect(content.Items()), func(item wire.Raw) bool { return !item.Get("inputSchema").IsZero() })
	}
	if hasOnly(content, "jsonrpc", "id", "result") {
		content = content.Get("result")
	}
	list := content.Get("tools")
	if list.Kind() != wire.KindArray || !hasOnly(content, "tools", "nextCursor", "_meta", "resultType", "ttlMs", "cacheScope") {
		return false
	}
	tools := slices.Collect(list.Items())
	return len(tools) == 0 || slices.ContainsFunc(tools, func(item wire.Raw) bool { return item.Get("name").Kind() == wire.KindString })
}

func hasOnly(object wire.Raw, names ...string) bool {
	for name := range object.Members() {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}

func (s *savedCatalogue) discard() {
	if s != nil && s.staged != "" {
		_ = os.Remove(s.staged) // gone already, once delivered
	}
}

// deliver stores the catalogue or, with --check, compares it with the stored one.
func (s *savedCatalogue) deliver(e *env) error {
	switch {
	case s == nil:
		return nil
	case s.path == "-":
		_, err := e.stdout.Write(s.data)
		return err
	case s.check:
		return s.compare(e)
	case s.staged == "":
		return os.WriteFile(s.path, s.data, 0o666)
	}
	return os.Rename(s.staged, s.target)
}

func (s *savedCatalogue) compare(e *env) error {
	source, err := e.source(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(e.stdout, "%s: missing\n", s.path)
		return errFinding
	}
	if err != nil {
		return err
	}
	stored, err := gen.FormatCatalogue(source)
	if err != nil || bytes.Equal(stored, s.data) {
		return err
	}
	fmt.Fprintf(e.stdout, "%s: differs from the server's tools\n", s.path)
	return errFinding
}
