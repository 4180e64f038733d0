package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcpgen/mcpgen/gen"
)

// sourceKeys are the keys of which a job has exactly one.
var sourceKeys = []string{"tools", "url", "command", "server", "schema", "revisions"}

// A jobKey is a key that a job may have.
type jobKey struct {
	name string
	// sources lists the source keys that it goes with. Nil means all.
	sources []string
	read    func(configFile, member) error
}

// jobKeys returns the keys of a job, each of which reads its value into j.
func jobKeys(j *job) []jobKey {
	tools, live, url, types := sourceKeys[:4], sourceKeys[1:4], []string{"url", "server"}, sourceKeys[4:]
	return []jobKey{
		{"tools", nil, into(&j.catalogue, configFile.path)},
		{"url", nil, into(&j.server.url, configFile.address)},
		{"command", nil, into(&j.server.command, configFile.list)},
		{"server", nil, into(&j.server.entry, configFile.text)},
		{"schema", nil, into(&j.schema, configFile.path)},
		{"revisions", nil, into(&j.revisions, configFile.list)},

		{"out", nil, into(&j.out.dir, configFile.path)},
		{"package", nil, into(&j.out.name, configFile.text)},
		{"save", tools, into(&j.save, configFile.path)},
		{"sdk", tools, into(&j.sdk, configFile.sdk)},

		{"only", nil, into(&j.shaping.Only, configFile.list)},
		{"goTypes", nil, into(&j.shaping.GoTypes, configFile.pairs)},
		{"rename", nil, into(&j.shaping.Rename, configFile.pairs)},
		{"literal", nil, into(&j.shaping.Literal, configFile.flag)},
		{"strict", nil, into(&j.strict, configFile.flag)},
		{"core", []string{"schema"}, into(&j.core, configFile.flag)},
		{"schemas", types, into(&j.schemas, configFile.path)},
		{"noErrata", types, into(&j.noErrata, configFile.flag)},

		{"timeout", live, into(&j.server.timeout, configFile.duration)},
		{"serversFile", []string{"server"}, into(&j.server.file, configFile.path)},
		{"env", []string{"command"}, into(&j.server.env, settings("="))},
		{"headers", url, into(&j.server.headers, settings(": "))},
		{"login", url, into(&j.server.login, configFile.flag)},
		{"clientId", url, into(&j.server.clientID, configFile.text)},
		{"redirectAddress", url, into(&j.server.redirect, configFile.text)},
	}
}

func into[T any](field *T, read func(configFile, member) (T, error)) func(configFile, member) error {
	return func(f configFile, m member) (err error) {
		*field, err = read(f, m)
		return err
	}
}

func (f configFile) job(node *yaml.Node) (*job, error) {
	members, err := f.members(node, "a job")
	if err != nil {
		return nil, err
	}
	j := &job{place: fmt.Sprintf("%s:%d", f.name, node.Line), server: &liveServer{dir: f.dir, redirect: defaultRedirect, timeout: defaultTimeout}}
	keys := jobKeys(j)
	var names []string
	for _, key := range keys {
		names = append(names, key.name)
	}
	if err := f.refuseUnknown(members, names); err != nil {
		return nil, err
	}
	sources := slices.DeleteFunc(slices.Clone(sourceKeys), func(name string) bool { return members[name].key == nil })
	if len(sources) != 1 {
		return nil, f.errorf(node, "a job needs exactly one of the keys %s, and this one has %d", strings.Join(sourceKeys, ", "), len(sources))
	}
	for _, m := range inOrder(members) {
		key := keys[slices.Index(names, m.key.Value)]
		if key.sources != nil && !slices.Contains(key.sources, sources[0]) {
			return nil, f.errorf(m.key, "%q does not go with %q, only with %s", key.name, sources[0], strings.Join(key.sources, " or "))
		}
		if err := key.read(f, m); err != nil {
			return nil, err
		}
	}
	if j.server.entry != "" && j.server.file == "" {
		j.server.file = filepath.Join(f.dir, defaultServersFile)
	}
	switch {
	case j.out.dir == "" && (j.save == "" || j.out.name != ""):
		return nil, f.errorf(node, `the job needs "out", the folder of its package`)
	case j.out.name != "" && !isPackageName(j.out.name):
		return nil, f.errorf(members["package"].key, "%.40q is not a Go package name", j.out.name)
	case j.server.clientID != "" && !j.server.login:
		return nil, f.errorf(members["clientId"].key, `"clientId" needs "login: true"`)
	}
	return j, nil
}

// text takes any scalar as it is written, so that a revision needs no quotes.
func (f configFile) text(m member) (string, error) {
	if m.value.Kind != yaml.ScalarNode || isNull(m.value) || m.value.Value == "" {
		return "", f.errorf(m.key, "%.40q must have text for its value", m.key.Value)
	}
	return m.value.Value, nil
}

func (f configFile) path(m member) (string, error) {
	path, err := f.text(m)
	if err != nil {
		return "", err
	}
	// The file is shared between systems, so either slash separates folders on all.
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, path)
	}
	if path == "-" {
		path = "./-" // here it is a file like any other
	}
	return path, nil
}

func (f configFile) address(m member) (string, error) {
	address, err := f.text(m)
	if err == nil && !isWebAddress(address) {
		err = f.errorf(m.key, `"url" must start with http:// or https:// and a host`)
	}
	return address, err
}

func (f configFile) sdk(m member) (gen.SDK, error) {
	name, err := f.text(m)
	if err != nil {
		return "", err
	}
	if err := gen.SDK(name).Validate(); err != nil {
		return "", f.errorf(m.key, "%v", err)
	}
	return gen.SDK(name), nil
}

func (f configFile) flag(m member) (set bool, err error) {
	if isNull(m.value) || m.value.Decode(&set) != nil {
		return false, f.errorf(m.key, "%q must be true or false", m.key.Value)
	}
	return set, nil
}

func (f configFile) duration(m member) (time.Duration, error) {
	d, err := time.ParseDuration(m.value.Value)
	if err != nil || d <= 0 {
		return 0, f.errorf(m.key, "%q must be a positive time with a unit, such as 90s or 2m", m.key.Value)
	}
	return d, nil
}

func (f configFile) list(m member) ([]string, error) {
	if m.value.Kind != yaml.SequenceNode || len(m.value.Content) == 0 {
		return nil, f.errorf(m.key, "%q must be a list of at least one item, such as [a, b]", m.key.Value)
	}
	var items []string
	for _, item := range m.value.Content {
		if item.Alias != nil {
			item = item.Alias
		}
		if item.Kind != yaml.ScalarNode || isNull(item) {
			return nil, f.errorf(item, "each item of %q must be text", m.key.Value)
		}
		items = append(items, item.Value)
	}
	return items, nil
}

func (f configFile) pairs(m member) (map[string]string, error) {
	members, err := f.members(m.value, fmt.Sprintf("%q", m.key.Value))
	if err != nil {
		return nil, err
	}
	pairs := map[string]string{}
	for _, pair := range inOrder(members) {
		if pairs[pair.key.Value], err = f.text(pair); err != nil {
			return nil, err
		}
	}
	return pairs, nil
}

var variable = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// settings returns the reader of headers or of environment variables. It joins
// each name and value with separator, and replaces ${NAME} in the values, so
// that the file need hold no secret.
func settings(separator string) func(configFile, member) ([]string, error) {
	return func(f configFile, m member) ([]string, error) {
		members, err := f.members(m.value, fmt.Sprintf("%q", m.key.Value))
		if err != nil {
			return nil, err
		}
		var lines []string
		for _, setting := range inOrder(members) {
			name := setting.key.Value
			if name == "" || strings.ContainsAny(name, " \t:=") {
				return nil, f.errorf(setting.key, `a name under %q cannot be empty or hold a space, ":" or "="`, m.key.Value)
			}
			value, err := f.text(setting)
			value = variable.ReplaceAllStringFunc(value, func(reference string) string {
				text, set := os.LookupEnv(strings.Trim(reference, "${}"))
				if !set {
					err = f.errorf(setting.key, "%s is not set in the environment", reference)
				}
				return text
			})
			if err != nil {
				return nil, err
			}
			lines = append(lines, name+separator+value)
		}
		return lines, nil
	}
}
