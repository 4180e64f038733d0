package mcphost

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcpgen/mcpgen/internal/textfile"
)

const (
	maxFileBytes = 16 << 20
	// maxBrackets bounds the nesting, and with it the stack of the parser.
	maxBrackets = 100_000
)

// File is a list of servers. Its methods, and those of its entries, may be called
// concurrently.
type File struct {
	// Servers are the entries in the file's order, bad and disabled ones included.
	Servers []*Entry

	path      string
	text      []byte
	variables Variables
	inputs    inputs
	gemini    bool // Gemini CLI also writes $NAME, which to other hosts is plain text
}

// Entry is one server as the file describes it, not yet checked.
type Entry struct {
	Name string
	// Disabled says that the file turns the server off, so that [Start] skips it.
	Disabled bool

	file     *File
	node     node
	repeated bool
}

// Load reads a file of servers. It fails only for what concerns the whole file;
// [Entry.Resolve] finds what is wrong with an entry. It reads no variable and
// starts nothing.
func Load(path string, variables Variables) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f := &File{path: path, text: text, variables: variables, gemini: filepath.Base(folder) == ".gemini"}
	if slices.Contains([]string{".vscode", ".cursor", ".gemini"}, filepath.Base(folder)) {
		folder = filepath.Dir(folder)
	}
	if f.variables.WorkspaceFolder, err = filepath.Abs(cmp.Or(variables.WorkspaceFolder, folder)); err != nil {
		return nil, err
	}
	if variables.LookupEnv == nil {
		f.variables.LookupEnv = os.LookupEnv
	}
	// The settings of VS Code and Gemini CLI have a section "mcp".
	section := root.get("mcp")
	f.inputs.declare(root.get("inputs"), section.get("inputs"))
	if err := f.addServers(root.get("mcpServers"), root.get("servers"), section.get("servers")); err != nil {
		return nil, err
	}
	allowed, excluded := section.get("allowed").set(), section.get("excluded").set()
	for _, e := range f.Servers {
		e.Disabled = e.node.get("disabled").is("true") || e.node.get("enabled").is("false") ||
			excluded[e.Name] || len(allowed) > 0 && !allowed[e.Name]
	}
	return f, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := textfile.Read(file, maxFileBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return text, err
}

func parse(text []byte) (node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return node{}, errors.New("the file is empty")
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return node{}, fmt.Errorf("more than the limit of %d opening brackets", maxBrackets)
	}
	// The parser wants a line end after a comment on the last line.
	root, err := hujson.Parse(append(text, '\n'))
	if err == nil {
		return node{value: &root}, nil
	}
	// The parser quotes a bad value, which may be a secret.
	message, _, quoted := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal: ")
	if quoted {
		message += `the value is not JSON: text needs double quotes, and \\ for each backslash`
	}
	return node{}, errors.New(message)
}

func (f *File) addServers(lists ...node) error {
	lists = slices.DeleteFunc(lists, node.absent)
	if len(lists) == 0 {
		return fmt.Errorf(`%s: expected an object with the member "mcpServers" or "servers"`, f.path)
	}
	byName := map[string]*Entry{}
	for _, list := range lists {
		if list.kind() != '{' {
			return fmt.Errorf("%s: expected an object with a member for each server", f.place(list))
		}
		for name, value := range list.members() {
			if e := byName[name]; e != nil {
				e.node, e.repeated = value, true
				continue
			}
			byName[name] = &Entry{Name: name, file: f, node: value}
			f.Servers = append(f.Servers, byName[name])
		}
	}
	return nil
}

// Server returns the entry with a name, or an error that lists the names.
func (f *File) Server(name string) (*Entry, error) {
	var names []string
	for _, e := range f.Servers {
		if e.Name == name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return nil, fmt.Errorf("%s has no server %q; it has %q", f.path, name, names)
}

// place returns where n begins, as "path:line:column".
func (f *File) place(n node) string {
	before := f.text[:n.value.StartOffset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%s:%d:%d", f.path, 1+bytes.Count(before, []byte("\n")), 1+len(bytes.Runes(line)))
}
