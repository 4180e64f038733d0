package mcphost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/mcpgen/mcpgen/internal/httpname"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// Resolve checks the entry, reads its envFile and replaces its variables, even if
// it is disabled. An error has the line, the column and the cause, and no
// variable's value. Members that only some host has a use for are ignored.
func (e *Entry) Resolve(ctx context.Context) (*Server, error) {
	r := &resolver{ctx: ctx, entry: e, secrets: secrets{}, variable: bracedVariable}
	if e.file.gemini {
		r.variable = anyVariable
	}
	s := r.server()
	s.redactor = r.secrets.replacer()
	if r.err != nil {
		return nil, s.RedactError(r.err)
	}
	return s, nil
}

// resolver reads one entry. After the first error it asks for no more values.
type resolver struct {
	ctx      context.Context
	entry    *Entry
	variable *regexp.Regexp
	secrets  secrets
	err      error
}

// field is a value in an entry, with its name for errors.
type field struct {
	node
	name string
}

func (r *resolver) field(name string) field { return field{r.entry.node.get(name), name} }

// first returns the first of the named fields that has something in it.
func (r *resolver) first(names ...string) field {
	for _, name := range names {
		if f := r.field(name); !f.absent() && !f.is(`""`) {
			return f
		}
	}
	return field{}
}

// fail records an error in f, or in the whole entry if f is absent.
func (r *resolver) fail(f field, err error) {
	if r.err != nil {
		return
	}
	at := r.entry.node
	if !f.absent() {
		at, err = f.node, fmt.Errorf("%s: %w", f.name, err)
	}
	r.err = fmt.Errorf("%s: server %q: %w", r.entry.file.place(at), r.entry.Name, err)
}

func (r *resolver) server() *Server {
	s := &Server{Name: r.entry.Name}
	if r.entry.repeated {
		r.fail(field{}, errors.New("an earlier server has the same name"))
	}
	for _, f := range []field{r.field("disabled"), r.field("enabled")} {
		if !f.absent() && !f.is("true") && !f.is("false") {
			r.fail(f, errors.New("expected true or false"))
		}
	}
	kind, command, address := r.first("type", "transportType"), r.first("command"), r.first("httpUrl", "serverUrl", "url")
	switch strings.ToLower(kind.text()) {
	case "stdio":
		address = field{}
	case "sse":
		command, s.LegacySSE = field{}, true
	case "http", "streamable-http", "streamable_http", "streamablehttp":
		command = field{}
	default:
		if !kind.absent() {
			r.fail(kind, fmt.Errorf(`expected "stdio", "http" or "sse", not %.80q`, kind.text()))
		}
	}
	switch {
	case !command.absent() && !address.absent():
		r.fail(field{}, fmt.Errorf(`it has both "command" and %q; remove one, or say which applies with "type"`, address.name))
	case !command.absent():
		s.Command = r.process(command)
	case !address.absent():
		s.URL, s.Header = r.url(address), r.header()
	case kind.absent():
		r.fail(field{}, errors.New(`expected an object with "command" or "url"`))
	default:
		r.fail(kind, errors.New(`"stdio" needs a "command", and the other types a "url"`))
	}
	return s
}

// text returns the value of f with its variables replaced; see [resolver.expand].
func (r *resolver) text(f field, variable *regexp.Regexp, accept func(string) bool) string {
	switch {
	case r.err != nil:
		return ""
	case f.literal() == nil:
		r.fail(f, errors.New("expected a string"))
		return ""
	case !utf8.Valid(f.literal()):
		r.fail(f, errors.New("the text is not UTF-8; save the file in that encoding"))
		return ""
	}
	text, err := r.expand(f.text(), variable, accept)
	if err != nil {
		r.fail(f, err)
	} else if strings.Contains(text, "\x00") {
		r.fail(f, errors.New("the value has a NUL character"))
	}
	return text
}

// path is [resolver.text] for a path, which may begin with "~/".
func (r *resolver) path(f field) string {
	path, err := expandHome(r.text(f, r.variable, nil))
	if err != nil {
		r.fail(f, err)
	}
	return path
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + path[1:], err
}

// absolute returns path, starting at the workspace if it is relative.
func (f *File) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.variables.WorkspaceFolder, path)
}

// pairs reads "env" or "headers", in which check judges each member.
func (r *resolver) pairs(object field, check func(name, value string) error) map[string]string {
	if !object.absent() && object.kind() != '{' {
		r.fail(object, errors.New("expected an object"))
	}
	pairs := map[string]string{}
	for name, value := range object.members() {
		if value.absent() {
			continue
		}
		f, variable := field{value, fmt.Sprintf("%s[%q]", object.name, name)}, r.variable
		if loneVariable.MatchString(f.text()) {
			variable = anyVariable
		}
		pairs[name] = r.text(f, variable, nil)
		if err := check(name, pairs[name]); err != nil {
			r.fail(f, err)
		}
	}
	return pairs
}

func (r *resolver) process(command field) *stdio.Process {
	program := r.path(command)
	if program == "" {
		r.fail(command, errors.New("the value is empty"))
	}
	p := stdio.Command(program, r.arguments(program)...)
	p.Dir = r.entry.file.variables.WorkspaceFolder
	if cwd := r.first("cwd"); !cwd.absent() {
		p.Dir = r.entry.file.absolute(r.path(cwd))
		// Starting the program would report that it is the program that is missing.
		if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
			r.fail(cwd, cmp.Or(err, errors.New("it is not a folder")))
		}
	}
	env := r.envFile()
	maps.Copy(env, r.pairs(r.field("env"), checkEnv))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		p.Env = append(p.Env, name+"="+env[name])
	}
	return p
}

func (r *resolver) arguments(program string) (args []string) {
	list := r.field("args")
	if !list.absent() && list.kind() != '[' {
		r.fail(list, errors.New("expected an array with a string for each argument"))
	}
	var watch shellWatch
	watch.see(program)
	for i, item := range list.items() {
		f := field{item, fmt.Sprintf("args[%d]", i)}
		switch {
		case item.absent():
			r.fail(list, fmt.Errorf("item %d is null", i))
		case watch.inScript:
			args = append(args, r.text(f, bracedVariable, watch.staysText))
		default:
			args = append(args, r.text(f, r.variable, nil))
			watch.see(args[len(args)-1])
		}
	}
	return args
}

func checkEnv(name, _ string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return errors.New("no variable can have this name")
	}
	return nil
}

func (r *resolver) envFile() map[string]string {
	f, env := r.first("envFile"), map[string]string{}
	if f.absent() {
		return env
	}
	path := r.entry.file.absolute(r.path(f))
	if r.err != nil {
		return env
	}
	text, err := readText(path)
	if err != nil {
		r.fail(f, err)
		return env
	}
	// The parser would take "$WORD" out of a password, so it sees NUL for each "$".
	// Its errors quote the file, so they are not passed on.
	parsed, err := godotenv.Unmarshal(strings.ReplaceAll(string(text), "$", "\x00"))
	if _, unnamed := parsed[""]; err != nil || unnamed || slices.Contains(text, 0) {
		r.fail(f, fmt.Errorf("%s has a line that is not NAME=value, or a quote that is not closed", path))
	}
	for name, value := range parsed {
		env[name] = strings.ReplaceAll(value, "\x00", "$")
		r.secrets.add(env[name], "${"+name+"}")
	}
	return env
}

func (r *resolver) url(f field) string {
	text := strings.TrimSpace(r.text(f, r.variable, nil))
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		r.fail(f, errors.New("expected a URL that starts with http:// or https:// and a host"))
	}
	return text
}

func (r *resolver) header() http.Header {
	header := http.Header{}
	for name, value := range r.pairs(r.field("headers"), checkHeader) {
		header.Add(name, value)
	}
	return header
}

func checkHeader(name, value string) error {
	if !httpname.IsToken(name) {
		return errors.New("no header can have this name")
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return errors.New("the value has a line end or another control character")
	}
	return nil
}
