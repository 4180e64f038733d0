package gen

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
)

// Origin says where a schema was published. Either part may be empty.
type Origin struct {
	URL    string
	Commit string
}

// Import converts a published schema into the files of its folder in schemas/:
// schema.json, which has its facts and none of its prose, and source.json.
func Import(source Source, revision string, origin Origin) (*Package, error) {
	if err := checkRevisionName(revision); err != nil {
		return nil, err
	}
	pkg, err := storedFiles(source, record{Revision: revision, URL: origin.URL, Commit: origin.Commit})
	if err != nil {
		return nil, err
	}
	l, err := openLibrary(nil, false)
	if err != nil {
		return nil, err
	}
	// What keeps a schema from being read is reported when it is used, perhaps under other errata.
	if s, err := l.readFile(source); err == nil && len(s.shapes.Methods(l.policy.Protocol)) == 0 {
		pkg.Warnings = append(pkg.Warnings, Warning{Source: source.Name, Message: "it declares no MCP method, so it may not be a revision's schema"})
	}
	return pkg, nil
}

// ImportExtension is like [Import] for the schema of an extension, whose files
// belong in the folder ext/name of schemas/.
func ImportExtension(source Source, name string, origin Origin) (*Package, error) {
	if !extensionName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name an extension: use lower-case letters and digits, as for a Go package", name)
	}
	return storedFiles(source, record{Extension: name, URL: origin.URL, Commit: origin.Commit})
}

// record is the content of source.json.
type record struct {
	Format    int    `json:"format"`
	Revision  string `json:"revision,omitempty"`
	Extension string `json:"extension,omitempty"`
	URL       string `json:"url,omitempty"`
	Commit    string `json:"commit,omitempty"`
	SHA256    string `json:"sha256"`
}

func storedFiles(source Source, r record) (*Package, error) {
	canonical, err := canonicalForm(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	digest := sha256.Sum256(source.Data)
	r.Format, r.SHA256 = dataFormat, hex.EncodeToString(digest[:])
	text, err := json.MarshalIndent(r, "", "  ")
	return &Package{Files: []File{{"schema.json", canonical}, {"source.json", append(text, '\n')}}}, err
}

// revisionName keeps a revision usable as a folder's name and in an identifier.
var revisionName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

func checkRevisionName(revision string) error {
	if !revisionName.MatchString(revision) {
		return fmt.Errorf("%q cannot name a revision: use a date such as 2026-07-28, or lower-case letters, digits and hyphens", revision)
	}
	return nil
}

func canonicalForm(source Source) ([]byte, error) {
	root, err := load.ParseFile(source.Name, source.Data)
	if err != nil {
		return nil, err
	}
	doc, err := load.Resolve(root)
	if err != nil {
		return nil, err
	}
	doc.Canonicalize()
	return doc.Root.Indented(), nil
}
