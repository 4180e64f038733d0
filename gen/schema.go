package gen

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/schema/errata"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

// schema is one schema, corrected and reduced to shapes.
type schema struct {
	doc    *load.Document
	shapes *shape.Schema
}

func (l *library) readRevision(revision string) (*schema, error) {
	if err := l.checkKnown(revision); err != nil {
		return nil, err
	}
	if _, err := l.readVersioned(revision + "/source.json"); err != nil {
		return nil, err
	}
	data, err := l.read(revision + "/schema.json")
	if err != nil {
		return nil, err
	}
	return l.readFile(Source{Name: revision, Data: data})
}

func (l *library) readFile(source Source) (*schema, error) {
	root, err := load.ParseFile(source.Name, source.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	if l.errata != nil {
		if _, err := errata.Apply(l.errata, root); err != nil {
			return nil, fmt.Errorf("errata.json: %w", err)
		}
	}
	s, opts := new(schema), l.reading
	opts.RootName = rootName(root.Get("title").Text(), source.Name)
	if s.doc, err = load.ResolveFiles(root, load.Files{Path: source.Name, Read: source.ReadFile}); err == nil {
		s.shapes, err = shape.Build(s.doc, opts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return s, nil
}

// rootName names a schema's own type after its title, or else its file.
func rootName(title, file string) string {
	const maxTitle = 60 // a longer one is a sentence, not a name
	if title != "" && len(title) <= maxTitle {
		return title
	}
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	if name == "" || name == "schema" || name == "-" || strings.Contains(name, " ") {
		return "Root"
	}
	return name
}

// identify returns the revision whose facts a schema file has, or "".
func (l *library) identify(source Source) (string, error) {
	if !bytes.Contains(source.Data, []byte(l.policy.Protocol.Envelope)) && utf8.Valid(source.Data) {
		return "", nil // which spares reading it again
	}
	canonical, err := canonicalForm(source)
	if err != nil {
		return "", nil // only the errata made it whole, so it is no published schema
	}
	for _, revision := range l.revisions() {
		stored, err := l.read(revision + "/schema.json")
		if err != nil {
			return "", err
		}
		if bytes.Equal(bytes.ReplaceAll(stored, []byte("\r\n"), []byte("\n")), canonical) {
			return revision, nil
		}
	}
	return "", nil
}
