package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Files lets references lead to local files. With the zero Files none can.
type Files struct {
	// Path is where the schema's own file lies.
	Path string
	Read func(path string) ([]byte, error)
}

// maxFiles bounds the files of one schema, since a link can make a folder endless.
const maxFiles = 2000

// A shelf holds the files of a schema, its own first.
type shelf struct {
	read   func(path string) ([]byte, error)
	files  []*file
	byURI  map[string]*file
	byRoot map[*jsondoc.Value]*file
	index  *schemadoc.Index // made for the first reference
	// failure is why the last file could not be loaded.
	failure error
}

type file struct {
	path, uri string
	root      *jsondoc.Value
}

// name is what the file's own type is called after.
func (f *file) name() string {
	name, _, _ := strings.Cut(filepath.Base(f.path), ".")
	return cmp.Or(name, "file")
}

// id returns the URI that the file says it has.
func (f *file) id() string {
	return strings.TrimSuffix(cmp.Or(f.root.Get("$id").Text(), f.root.Get("id").Text()), "#")
}

func newShelf(root *jsondoc.Value, files Files) *shelf {
	own := &file{path: filepath.Clean(files.Path), root: root}
	if files.Read != nil {
		absolute, _ := filepath.Abs(own.path) // without a working directory, no other file will open either
		own.uri = (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(absolute))}).String()
	}
	return &shelf{read: files.Read, files: []*file{own}, byURI: map[string]*file{own.uri: own}, byRoot: map[*jsondoc.Value]*file{root: own}}
}

func (s *shelf) fileOf(v *jsondoc.Value) *file {
	for v.Parent() != nil {
		v = v.Parent()
	}
	return s.byRoot[v]
}

// place names a value in a message.
func (s *shelf) place(v *jsondoc.Value) string {
	if f := s.fileOf(v); f != s.files[0] {
		return f.path + ": " + v.Pointer()
	}
	return v.Pointer()
}

// resolve returns the value that ref names, where it stands in the schema from.
func (s *shelf) resolve(from *jsondoc.Value, ref string) (*jsondoc.Value, error) {
	if s.index == nil {
		s.index = schemadoc.NewIndex(s.load)
		if _, err := s.index.Add(s.files[0].uri, s.files[0].root.JSON()); err != nil {
			return nil, err
		}
	}
	s.failure = nil
	node, err := s.index.At(s.fileOf(from).uri + "#" + from.Pointer())
	if err != nil {
		return nil, err
	}
	node, err = s.index.Resolve(node, ref)
	switch {
	case err != nil && s.failure != nil:
		return nil, fmt.Errorf("the reference %q %w", ref, s.failure)
	case err != nil:
		return nil, fmt.Errorf("the reference %q points at nothing", ref)
	}
	if uri := node.Document(); s.byURI[uri] == nil { // a meta-schema, which the index has built in
		meta, _ := s.index.At(uri)
		root, err := jsondoc.Parse([]byte(meta.Text))
		if err != nil {
			return nil, err
		}
		s.add(uri, &file{path: "JSON Schema", root: root})
	}
	return s.byURI[node.Document()].root.At(node.Pointer()), nil
}

// load returns the text of the document with a URI that no "$id" so far declares.
func (s *shelf) load(uri string) (string, error) {
	f, err := s.open(uri)
	if err != nil {
		s.failure = err
		return "", err
	}
	s.add(uri, f)
	return f.root.JSON(), nil
}

func (s *shelf) add(uri string, f *file) {
	if s.byURI[uri] = f; s.byRoot[f.root] == nil {
		f.uri, s.byRoot[f.root], s.files = uri, f, append(s.files, f)
	}
}

func (s *shelf) open(uri string) (*file, error) {
	address, err := url.Parse(uri)
	if err != nil || s.read == nil {
		return nil, errors.New("is to another document, and none is ever fetched: copy its target into this schema")
	}
	// A URI that lies near a known file's own is the file that lies as near to that one.
	missing := ""
	for _, known := range s.files {
		for _, base := range []string{known.id(), known.uri} {
			relative, ok := relativeTo(base, address)
			if !ok {
				continue
			}
			name := filepath.Join(filepath.Dir(known.path), relative)
			for _, suffix := range []string{"", ".json"} { // an "$id" often leaves it out
				if f, err := s.parse(name + suffix); !errors.Is(err, fs.ErrNotExist) {
					return f, err
				}
			}
			missing = cmp.Or(missing, name)
		}
	}
	// Any other may be that of a copy beside the schema, if the copy says so.
	beside := filepath.Join(filepath.Dir(s.files[0].path), path.Base(address.Path))
	if f, err := s.parse(beside); err == nil && f.id() == uri {
		return f, nil
	}
	if address.Scheme == "file" {
		return nil, fmt.Errorf("is to the file %s, which does not exist", cmp.Or(missing, address.Path))
	}
	return nil, fmt.Errorf("is to another document, and none is ever fetched: save it as %s", cmp.Or(missing, beside+`, with that address as its "$id"`))
}

// relativeTo returns the path from the folder of one address to another on the same host.
func relativeTo(base string, address *url.URL) (string, bool) {
	from, err := url.Parse(base)
	if err != nil || base == "" || from.Scheme != address.Scheme || from.Host != address.Host || address.Path == "" {
		return "", false
	}
	relative, err := filepath.Rel(filepath.FromSlash(path.Dir(cmp.Or(from.Path, "/"))), filepath.FromSlash(address.Path))
	return relative, err == nil
}

func (s *shelf) parse(name string) (*file, error) {
	if i := slices.IndexFunc(s.files, func(f *file) bool { return f.path == name }); i >= 0 {
		return s.files[i], nil
	}
	if len(s.files) == maxFiles {
		return nil, fmt.Errorf("leads past the limit of %d files", maxFiles)
	}
	f := &file{path: name}
	data, err := s.read(name)
	if err == nil {
		f.root, err = parseText(name, data)
	}
	if err == nil {
		// A file that names no dialect is written in that of the schema.
		if dialect := s.files[0].root.Get("$schema"); dialect != nil && f.root.Is(wire.KindObject) && f.root.Get("$schema") == nil {
			f.root.Set("$schema", dialect.Clone())
		}
		err = Check(f.root)
	}
	if err != nil {
		return nil, fmt.Errorf("is to %s, which cannot be used: %w", name, err)
	}
	return f, nil
}
