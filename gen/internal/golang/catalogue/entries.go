package catalogue

import (
	"errors"
	"fmt"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An Entry is a tool as its file has it, for those who inspect tools and generate nothing.
type Entry struct {
	Name string
	// Pointer is the tool's place in the file.
	Pointer string
	JSON    wire.Raw
}

// Entries returns the tools that can be called, and warns of the rest.
func (l *List) Entries() (entries []Entry, warnings []Warning, err error) {
	c := new(Catalogue)
	tools, err := l.entries(c)
	for _, t := range tools {
		entries = append(entries, Entry{t.Name, t.pointer, t.raw})
	}
	return entries, c.Warnings, err
}

// ParseSchema reads one of a tool's schemas, without the nulls that stand for absent keywords.
func ParseSchema(raw wire.Raw) (*jsondoc.Value, error) {
	if raw.IsZero() {
		return nil, errors.New("the schema is missing")
	}
	if raw.Kind() != wire.KindObject {
		return nil, fmt.Errorf("expected a schema object, found %s", raw.Kind())
	}
	root, err := jsondoc.Parse(raw.Bytes())
	if err != nil {
		if _, pointed := (wire.Codec[wire.Raw]{Decode: rejectDuplicates}).FromRaw(raw); pointed != nil {
			err = pointed // a line within the schema would mislead
		}
		return nil, err
	}
	load.Walk(root, dropNulls)
	return root, nil
}
