package mcphost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// Variables supplies the values that a file refers to. Every field is optional.
type Variables struct {
	// LookupEnv answers ${NAME} and ${env:NAME}. The default is [os.LookupEnv].
	LookupEnv func(name string) (value string, ok bool)
	// WorkspaceFolder is ${workspaceFolder}, and where servers run and relative
	// paths begin. The default is the file's folder, or the one above it for a
	// file in .vscode, .cursor or .gemini.
	WorkspaceFolder string
	// Input answers ${input:id}, and must return when ctx ends. It gets one
	// question at a time, and its answer serves all entries. Without it, an input
	// has its default or is an error.
	Input func(ctx context.Context, input Input) (string, error)
}

// Input is a question for the user, as the file's "inputs" describe it.
type Input struct {
	ID          string
	Description string
	Default     string
	Password    bool // the answer should not be shown as it is typed
}

// inputs holds a file's questions and the answers so far.
type inputs struct {
	declared map[string]Input
	turn     chan struct{} // full while a question is being asked
	answers  sync.Map      // strings, by ID
}

func (in *inputs) declare(lists ...node) {
	in.declared, in.turn = map[string]Input{}, make(chan struct{}, 1)
	for _, list := range lists {
		for _, n := range list.items() {
			id := n.get("id").text()
			in.declared[id] = Input{id, n.get("description").text(), n.get("default").text(), n.get("password").is("true")}
		}
	}
}

func (in *inputs) answer(ctx context.Context, id string, ask func(context.Context, Input) (string, error)) (string, error) {
	input := in.declared[id]
	input.ID = id
	if ask == nil {
		if input.Default == "" {
			return "", errors.New("it has no default, and the program does not ask for inputs")
		}
		return input.Default, nil
	}
	if answer, ok := in.answers.Load(id); ok {
		return answer.(string), nil
	}
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if answer, ok := in.answers.Load(id); ok {
		return answer.(string), nil
	}
	answer, err := ask(ctx, input)
	if err == nil {
		in.answers.Store(id, answer)
	}
	return answer, err
}

var (
	// bracedVariable also matches one that lacks its closing brace.
	bracedVariable = regexp.MustCompile(`\$\{[^}]*\}?`)
	anyVariable    = regexp.MustCompile(bracedVariable.String() + `|\$[A-Za-z_]\w*`)
	// loneVariable is a value such as "$TOKEN" or "Bearer $TOKEN".
	loneVariable = regexp.MustCompile(`^(\w+ )?\$[A-Z_][A-Z0-9_]*$`)
	envName      = regexp.MustCompile(`^[A-Za-z_][\w()]*$`) // Windows has "ProgramFiles(x86)"
)

// expand replaces the variables that pattern finds in text, and does not look at
// their values again. If accept is not nil, it must hold for each value.
func (r *resolver) expand(text string, pattern *regexp.Regexp, accept func(string) bool) (expanded string, err error) {
	expanded = pattern.ReplaceAllStringFunc(text, func(reference string) (value string) {
		if err != nil {
			return ""
		}
		if value, err = r.substitute(reference); err == nil && accept != nil && !accept(value) {
			err = fmt.Errorf(`the shell could take the value of %q for code; pass it in "env", and write $NAME in the script`, reference)
		}
		return value
	})
	return expanded, err
}

func (r *resolver) substitute(reference string) (string, error) {
	name, braced := strings.CutPrefix(reference[1:], "{")
	name, closed := strings.CutSuffix(name, "}")
	if braced && !closed {
		return "", errors.New(`"${" has no closing brace`)
	}
	name, fallback, hasFallback := strings.Cut(name, ":-")
	if strings.Contains(fallback, "${") {
		return "", fmt.Errorf("the default of %q has a variable in it", name)
	}
	value, set, err := r.lookup(name)
	switch {
	case err != nil:
		return "", err
	case value == "" && hasFallback:
		return fallback, nil
	case !set:
		return "", fmt.Errorf("the variable %s is not set", strings.TrimPrefix(name, "env:"))
	}
	r.secrets.add(value, "${"+name+"}")
	return value, nil
}

func (r *resolver) lookup(name string) (value string, set bool, err error) {
	f := r.entry.file
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return f.variables.WorkspaceFolder, true, nil
	case "workspaceFolderBasename":
		return filepath.Base(f.variables.WorkspaceFolder), true, nil
	case "pathSeparator", "/":
		return string(filepath.Separator), true, nil
	case "userHome":
		value, err = os.UserHomeDir()
		return value, true, err
	}
	if id, ok := strings.CutPrefix(name, "input:"); ok {
		if value, err = f.inputs.answer(r.ctx, id, f.variables.Input); err != nil {
			err = fmt.Errorf("the input %q: %w", id, err)
		}
		return value, true, err
	}
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		if path, err = expandHome(path); err != nil {
			return "", false, err
		}
		text, err := readText(f.absolute(path))
		return strings.TrimSpace(string(text)), true, err
	}
	if name = strings.TrimPrefix(name, "env:"); !envName.MatchString(name) {
		return "", false, fmt.Errorf("%.80q is no known kind of variable", "${"+name+"}")
	}
	value, set = f.variables.LookupEnv(name)
	return value, set, nil
}
