package gen

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/diff"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
)

// DiffConfig says what to compare.
type DiffConfig struct {
	Old, New DiffInput
	// NoErrata and Schemas are as in [Config].
	NoErrata bool
	Schemas  fs.FS
}

// DiffInput is one side of a comparison. Exactly one of its fields is set.
type DiffInput struct {
	Revision string
	// Schema is a JSON Schema file, or a catalogue as in [ToolsConfig].
	Schema *Source
}

// Comparison is what [Diff] found.
type Comparison struct {
	// Changes has the breaking ones first, and is otherwise sorted by location.
	Changes []Change
	// Warnings are the parts of a catalogue that were not compared.
	Warnings []Warning
}

// Change is one difference on the wire.
type Change struct {
	// Rule names the kind of change, such as "variant-added".
	Rule string
	// Location is a method, or a type and the members that lead from it, such as "Tool.title".
	// In a catalogue it starts with a tool's name, as in "search arguments.limit".
	Location string
	// Detail says what changed there, for people.
	Detail string
	// Breaks says which programs written for the old schema may fail with a
	// peer that follows the new one: "clients" and "servers" or, where no
	// method leads to the location, "writers" and "readers". It is empty for
	// a compatible change.
	Breaks []string
	// Position is one way to the change, such as "tools/list result.tools[].title".
	Position string
	// Methods lists the methods whose messages are affected.
	Methods []string
}

// Breaking reports whether the change breaks anyone.
func (c Change) Breaking() bool { return len(c.Breaks) > 0 }

// Diff compares two schemas by wire position. A renamed type, or one that
// moved between inline and named, is no change, and a change in a type that
// several messages share is reported once.
//
// If either side is a catalogue, both must be. Then a change is breaking if a
// tool's arguments may have narrowed, or its results widened.
func Diff(config DiffConfig) (*Comparison, error) {
	if config.Old.isCatalogue() || config.New.isCatalogue() {
		return diffTools(config.Old, config.New)
	}
	lib, err := openLibrary(config.Schemas, config.NoErrata)
	if err != nil {
		return nil, err
	}
	var sides []diff.Schema
	for _, input := range []DiffInput{config.Old, config.New} {
		s, err := lib.readDiffInput(input)
		if err != nil {
			return nil, err
		}
		side := diff.Schema{Schema: s.shapes}
		if load.DescribesValue(s.doc.Root) {
			side.Root = s.shapes.Defs[len(s.shapes.Defs)-1]
		}
		sides = append(sides, side)
	}
	changes, err := diff.Compare(sides[0], sides[1], diff.Options{Protocol: lib.policy.Protocol, Abstract: func(name string) bool {
		return slices.ContainsFunc(lib.policy.Merge.Omit, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
			return matched
		})
	}})
	if err != nil {
		return nil, err
	}
	return comparison(changes, nil), nil
}

func (input DiffInput) isCatalogue() bool {
	if input.Schema == nil {
		return false
	}
	_, err := catalogue.Read(input.Schema.Data)
	return err == nil
}

func diffTools(from, to DiffInput) (*Comparison, error) {
	if from.Revision != "" || to.Revision != "" || from.Schema == nil || to.Schema == nil {
		return nil, errors.New("a catalogue of tools can only be compared with another")
	}
	old, oldWarnings, err := readTools(*from.Schema)
	if err != nil {
		return nil, err
	}
	current, warnings, err := readTools(*to.Schema)
	if err != nil {
		return nil, err
	}
	return comparison(diff.CompareTools(old, current), append(oldWarnings, warnings...)), nil
}

func comparison(changes []diff.Change, warnings []Warning) *Comparison {
	result := &Comparison{Warnings: warnings}
	for _, c := range changes {
		result.Changes = append(result.Changes, Change{
			Rule: c.Rule.Name, Location: c.Location, Detail: c.Detail, Breaks: c.Breaks, Position: c.Position, Methods: c.Methods,
		})
	}
	return result
}

func (l *library) readDiffInput(input DiffInput) (*schema, error) {
	switch {
	case (input.Schema == nil) == (input.Revision == ""):
		return nil, errors.New("name either a revision or a schema for each side")
	case input.Schema != nil:
		return l.readFile(*input.Schema)
	}
	return l.readRevision(input.Revision)
}
