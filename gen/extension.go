package gen

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

// corePath is the package that an extension's types build on.
const corePath = "github.com/mcpgen/mcpgen/generated/mcp"

// extensionName keeps an extension's name usable for a folder and a Go package.
var extensionName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// openCore returns the model of the package at corePath. It is made from the
// built-in schemas, as that package was, so that gen need not import it.
func openCore() (*model.Core, error) {
	l, err := openLibrary(nil, false)
	if err != nil {
		return nil, err
	}
	p, err := l.planRevisions(l.revisions(), model.Input{})
	if err != nil {
		return nil, err
	}
	return &model.Core{Import: corePath, Package: p.model}, nil
}

// Extensions returns the names of the extensions in a schemas folder, in order.
func Extensions(schemas fs.FS) []string {
	if schemas == nil {
		return nil
	}
	found, _ := fs.Glob(schemas, "ext/*/schema.json") // its only error is a bad pattern
	var names []string
	for _, file := range found {
		if name := path.Base(path.Dir(file)); extensionName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// openExtension makes config generate from its extension's schema, with the
// options that are stored beside it, and returns its doc text.
func (l *library) openExtension(config *Config) (docs map[string]string, err error) {
	if known := Extensions(config.Schemas); !slices.Contains(known, config.Extension) {
		return nil, fmt.Errorf("the schemas folder has no extension %q; it has %s", config.Extension, cmp.Or(strings.Join(known, ", "), "none"))
	}
	folder := "ext/" + config.Extension + "/"
	if _, err := l.readVersioned(folder + "source.json"); err != nil {
		return nil, err
	}
	config.Core, config.Schema = true, &Source{Name: folder + "schema.json"}
	if config.Schema.Data, err = l.read(config.Schema.Name); err != nil {
		return nil, err
	}
	var stored struct {
		Format int `json:"format"`
		Shaping
		Docs map[string]string `json:"docs"`
	}
	if err := l.decode(folder+"options.json", &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	config.Literal = config.Literal || stored.Literal
	if len(config.Only) == 0 {
		config.Only = stored.Only
	}
	config.GoTypes, config.Rename = overlay(stored.GoTypes, config.GoTypes), overlay(stored.Rename, config.Rename)
	return stored.Docs, nil
}

// overlay returns the entries of both maps, with those of top winning.
func overlay(base, top map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
