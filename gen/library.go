package gen

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/gen/internal/schema/errata"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/schemas"
)

// dataFormat is the version of the files in a schemas folder.
const dataFormat = 1

// library is the built-in schemas folder, under the user's if there is one.
type library struct {
	layers []fs.FS
	errata []byte // nil to take schemas literally
	policy model.Policy
	docs   map[string]string
	lock   model.Lock

	builtInMerge model.Merge
	reading      shape.Options
}

func newLibrary(user fs.FS) *library {
	if user == nil {
		return &library{layers: []fs.FS{schemas.Files()}}
	}
	return &library{layers: []fs.FS{user, schemas.Files()}}
}

func openLibrary(user fs.FS, noErrata bool) (*library, error) {
	l := newLibrary(user)
	var docs struct {
		Format int               `json:"format"`
		Docs   map[string]string `json:"docs"`
	}
	err := errors.Join(l.decode("policy.json", &l.policy), l.decode("docs.json", &docs), l.decode("lock.json", &l.lock))
	l.docs, l.builtInMerge = docs.Docs, l.policy.Merge
	if err == nil && !noErrata {
		l.errata, err = l.readVersioned("errata.json")
	}
	if err == nil && user != nil {
		err = l.inherit()
	}
	if noErrata {
		l.lock.API = nil // it describes the corrected schemas
	}
	return l, err
}

// inherit adds the built-in policy, docs and errata to the user's, which win.
func (l *library) inherit() error {
	builtIn, err := openLibrary(nil, l.errata == nil)
	if err != nil {
		return err
	}
	l.policy.Inherit(builtIn.policy)
	l.builtInMerge = builtIn.policy.Merge
	maps.Copy(builtIn.docs, l.docs)
	l.docs = builtIn.docs
	if l.errata != nil {
		l.errata, err = errata.Inherit(l.errata, builtIn.errata)
	}
	return err
}

func (l *library) read(name string) (data []byte, err error) {
	for _, layer := range l.layers {
		var f fs.File
		if f, err = layer.Open(name); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil {
			data, err = textfile.Read(f, MaxSchemaSize)
			_ = f.Close() // it was only read
		}
		break
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// readVersioned reads a data file, and refuses a format that this build does not know.
func (l *library) readVersioned(name string) ([]byte, error) {
	data, err := l.read(name)
	if err != nil {
		return nil, err
	}
	doc, err := jsondoc.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if format := doc.Get("format").Text(); format != fmt.Sprint(dataFormat) {
		return nil, fmt.Errorf("%s: /format: expected %d, found %q; a higher number needs a newer mcpgen", name, dataFormat, format)
	}
	return data, nil
}

func (l *library) decode(name string, into any) error {
	data, err := l.readVersioned(name)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Revisions returns the built-in revisions and those in schemas, which may be
// nil, oldest first.
func Revisions(schemas fs.FS) []string { return newLibrary(schemas).revisions() }

func (l *library) revisions() []string {
	var names []string
	for _, layer := range l.layers {
		found, _ := fs.Glob(layer, "*/schema.json") // its only error is a bad pattern
		for _, name := range found {
			if checkRevisionName(path.Dir(name)) == nil {
				names = append(names, path.Dir(name))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *library) checkKnown(revision string) error {
	if known := l.revisions(); !slices.Contains(known, revision) {
		return fmt.Errorf("unknown revision %q; the known ones are %s", revision, strings.Join(known, ", "))
	}
	return nil
}
