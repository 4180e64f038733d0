package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcpgen/mcpgen/internal/textfile"
)

const (
	// configVersion is the format of mcpgen.yaml. docs/mcpgen.schema.json describes it.
	configVersion = "1"
	maxConfigSize = 1 << 20
)

// findConfig returns the configuration file in the working directory.
func findConfig() (string, error) {
	found := slices.DeleteFunc([]string{"mcpgen.yaml", "mcpgen.yml"}, func(name string) bool {
		_, err := os.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	})
	switch len(found) {
	case 0:
		return "", usagef("there is no mcpgen.yaml in this folder; give --config, or either --revision or --schema")
	case 1:
		return found[0], nil
	}
	return "", errors.New("this folder has both mcpgen.yaml and mcpgen.yml; remove one, or choose with --config")
}

// A configFile reads one file's YAML nodes, and places each error at its line.
type configFile struct {
	name string
	dir  string // what its paths are relative to
}

func (f configFile) errorf(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.name, at.Line, fmt.Sprintf(format, args...))
}

// readConfig returns the jobs of a configuration file.
func readConfig(e *env, name string) ([]*job, error) {
	r, err := e.openBytes(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := textfile.Read(r, maxConfigSize)
	if err != nil {
		return nil, fileError(name, err)
	}
	return configFile{name: displayName(name), dir: filepath.Dir(name)}.parse(text)
}

func (f configFile) parse(text []byte) ([]*job, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, f.libraryError(err)
		}
		if content := document.Content[0]; isNull(content) {
			continue
		} else if root != nil {
			return nil, f.errorf(content, "a second YAML document starts here; put all the jobs in one list")
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, fmt.Errorf("%s: the file is empty; it needs \"version: %s\" and \"jobs\"", f.name, configVersion)
	}
	// Decoding it whole lets the library refuse repeated keys, and aliases that loop or multiply.
	if err := root.Decode(new(any)); err != nil {
		return nil, f.libraryError(err)
	}
	top, err := f.members(root, "the file")
	if err != nil {
		return nil, err
	}
	// The version comes first, since a later format may have other keys.
	switch version := top["version"].value; {
	case version == nil:
		return nil, f.errorf(root, `"version" is missing; start the file with "version: %s"`, configVersion)
	case version.Value != configVersion:
		return nil, f.errorf(version, "the file has version %.20q, and this mcpgen reads version %s", version.Value, configVersion)
	}
	if err := f.refuseUnknown(top, []string{"version", "jobs"}); err != nil {
		return nil, err
	}
	list := top["jobs"].value
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, f.errorf(cmp.Or(list, root), `"jobs" must be a list of at least one job`)
	}
	return f.jobs(list.Content)
}

func (f configFile) libraryError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if list, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = list.Errors[0]
	}
	if strings.HasSuffix(message, "cannot start any token") {
		message += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	}
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		return fmt.Errorf("%s:%s", f.name, rest)
	}
	return fmt.Errorf("%s: %s", f.name, message)
}

// jobs reads the jobs, and refuses those that would undo each other's work.
func (f configFile) jobs(nodes []*yaml.Node) ([]*job, error) {
	var jobs []*job
	writers, readers := map[string]int{}, map[string]int{} // lines, by path
	for _, node := range nodes {
		j, err := f.job(node)
		if err != nil {
			return nil, err
		}
		for _, path := range []string{j.out.dir, j.save} {
			if path == "" {
				continue
			}
			resolved := realPath(path)
			if line := writers[resolved]; line != 0 {
				return nil, f.errorf(node, "the job at line %d writes %s too; give each its own", line, path)
			}
			if line := readers[resolved]; line != 0 {
				return nil, f.errorf(node, "the job at line %d reads %s, which this one saves; put this one first", line, path)
			}
			writers[resolved] = node.Line
		}
		if j.catalogue != "" {
			readers[realPath(j.catalogue)] = node.Line
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// A member is a key of a mapping and its value, with an alias followed.
type member struct{ key, value *yaml.Node }

// members returns a mapping's members by name, with those that "<<" merges in.
func (f configFile) members(node *yaml.Node, what string) (map[string]member, error) {
	node = cmp.Or(node.Alias, node)
	if node.Kind != yaml.MappingNode {
		return nil, f.errorf(node, `%s must be a mapping of "key: value" lines`, what)
	}
	all := map[string]member{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := cmp.Or(pair[0].Alias, pair[0]), cmp.Or(pair[1].Alias, pair[1])
		if key.Tag != "!!merge" {
			all[key.Value] = member{key, value}
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			merged, err := f.members(source, `what follows "<<"`)
			if err != nil {
				return nil, err
			}
			maps.Copy(merged, all)
			all = merged
		}
	}
	return all, nil
}

// inOrder returns members as they stand in the file, so that the first mistake is the one reported.
func inOrder(members map[string]member) []member {
	return slices.SortedFunc(maps.Values(members), func(a, b member) int {
		return cmp.Or(cmp.Compare(a.key.Line, b.key.Line), cmp.Compare(a.key.Column, b.key.Column))
	})
}

func (f configFile) refuseUnknown(members map[string]member, known []string) error {
	loose := strings.NewReplacer("-", "", "_", "")
	spelling := func(key string) string { return strings.TrimSuffix(strings.ToLower(loose.Replace(key)), "s") }
	for _, m := range inOrder(members) {
		name := m.key.Value
		if slices.Contains(known, name) {
			continue
		}
		if i := slices.IndexFunc(known, func(key string) bool { return spelling(key) == spelling(name) }); i >= 0 {
			return f.errorf(m.key, "unknown key %.40q; write %q", name, known[i])
		}
		return f.errorf(m.key, "unknown key %.40q; the keys here are %s", name, strings.Join(known, ", "))
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }
