package difftest

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/test/difftest/probe"
)

const (
	module = "github.com/mcpgen/mcpgen"
	// scratch lies under the module's path, so that it may import package probe.
	scratch = module + "/scratch"
	// Optimizing code that runs once takes longer than it saves.
	quick = "-gcflags=" + scratch + "/...=-dwarf=false -N -l"
)

// Package is a generated package to test.
type Package struct {
	Name string
	// Files holds the source by file name. Without any, the package is the
	// checkout's generated/<Name>.
	Files map[string][]byte
}

// Program is a child process that has the packages linked in. It is safe for
// concurrent use.
type Program struct {
	types map[string][]string // by package

	mu   sync.Mutex
	in   *gob.Encoder
	out  *gob.Decoder
	stop func() error
}

// Start builds and starts a program that ends with the test.
func Start(t testing.TB, packages ...Package) *Program {
	t.Helper()
	p, err := Launch(t.TempDir(), packages...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

// Launch makes dir a module that depends on the checkout, offline. It vets the
// packages that come with files, and builds and starts a program.
func Launch(dir string, packages ...Package) (*Program, error) {
	root, err := goCommand("", "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return nil, err
	}
	p := &Program{types: map[string][]string{}}
	files, err := p.sources(root, packages)
	if err == nil {
		err = writeModule(dir, root, files)
	}
	if err != nil {
		return nil, err
	}
	var fresh []string
	for _, pkg := range packages {
		if pkg.Files != nil {
			fresh = append(fresh, "./"+pkg.Name)
		}
	}
	if fresh != nil {
		if _, err := goCommand(dir, append([]string{"vet", quick}, fresh...)...); err != nil {
			return nil, err
		}
	}
	binary := filepath.Join(dir, "probe.exe")
	if _, err := goCommand(dir, "build", quick, "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "."); err != nil {
		return nil, err
	}
	return p, p.start(binary)
}

// RunTests runs the tests of a package that imports generated ones, each from
// "github.com/mcpgen/mcpgen/scratch/" and its name.
func RunTests(t testing.TB, tests map[string][]byte, packages ...Package) {
	t.Helper()
	root, err := goCommand("", "list", "-m", "-f", "{{.Dir}}", module)
	require.NoError(t, err)
	dir, files := t.TempDir(), maps.Clone(tests)
	for _, pkg := range packages {
		for name, data := range pkg.Files {
			files[filepath.Join(pkg.Name, name)] = data
		}
	}
	require.NoError(t, writeModule(dir, root, files))
	_, err = goCommand(dir, "test", quick, "-vet=off", "-buildvcs=false", "-ldflags=-s -w", "./...")
	require.NoError(t, err)
}

// writeModule makes dir a module with the files, which depends on the checkout at root.
func writeModule(dir, root string, files map[string][]byte) error {
	all, err := readFiles(root, "go.[ms][ou][dm]")
	if err != nil {
		return err
	}
	all["go.mod"] = fmt.Appendf(bytes.Replace(all["go.mod"], []byte(module), []byte(scratch), 1),
		"\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	maps.Copy(all, files)
	for name, data := range all {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s%s", args[0], err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// sources returns the Go files of the scratch module.
func (p *Program) sources(root string, packages []Package) (map[string][]byte, error) {
	files := map[string][]byte{}
	var imports, tables strings.Builder
	for i, pkg := range packages {
		path, source := scratch+"/"+pkg.Name, pkg.Files
		for name, data := range source {
			files[filepath.Join(pkg.Name, name)] = data
		}
		if source == nil {
			path = module + "/generated/" + pkg.Name
			var err error
			if source, err = readFiles(filepath.Join(root, "generated", pkg.Name), "*.go"); err != nil {
				return nil, err
			}
		}
		codecs, constants, err := exports(fmt.Sprint("p", i, "."), source)
		if err != nil {
			return nil, err
		}
		p.types[pkg.Name] = slices.Sorted(maps.Keys(codecs))
		fmt.Fprintf(&imports, "import p%d %q\n", i, path)
		fmt.Fprintf(&tables, "%q: {Constants: []any{%s}, Codecs: map[string]any{\n", pkg.Name, strings.Join(constants, ", "))
		for _, name := range p.types[pkg.Name] {
			fmt.Fprintf(&tables, "%q: %s,\n", name, codecs[name])
		}
		tables.WriteString("}},\n")
	}
	files["main.go"] = fmt.Appendf(nil, "package main\nimport %q\n%s\nfunc main() { probe.Serve(map[string]probe.Package{\n%s}) }\n",
		module+"/test/difftest/probe", &imports, &tables)
	return files, nil
}

func readFiles(dir, pattern string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok && !strings.HasSuffix(entry.Name(), "_test.go") {
			if files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// exports reads a package's source for the expressions of a [probe.Package].
func exports(qualifier string, source map[string][]byte) (codecs map[string]string, constants []string, err error) {
	codecs = map[string]string{}
	aliases := map[string]ast.Expr{}
	for _, name := range slices.Sorted(maps.Keys(source)) {
		file, err := parser.ParseFile(token.NewFileSet(), name, source[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Name.Name == "DecodeWire" {
					name := n.Recv.List[0].Type.(*ast.StarExpr).X.(*ast.Ident).Name
					codecs[name] = "new(" + qualifier + name + ")"
				}
				return false
			case *ast.TypeSpec:
				if n.Assign.IsValid() {
					aliases[n.Name.Name] = n.Type
				}
			case *ast.ValueSpec:
				if id := n.Names[0]; id.IsExported() && n.Type != nil {
					constants = append(constants, qualifier+id.Name)
				} else if end := strings.LastIndex(id.Name, "Codec"); end > 0 && id.IsExported() && isCodec(n) {
					codecs[id.Name[:end]] = qualifier + id.Name
				}
			}
			return true
		})
	}
	for name, target := range aliases {
		if id, ok := target.(*ast.Ident); ok && codecs[name] == "" && codecs[id.Name] != "" {
			codecs[name] = codecs[id.Name]
		} else if s, ok := target.(*ast.SelectorExpr); ok && (s.Sel.Name == "RequestID" || s.Sel.Name == "ProgressToken") {
			codecs[name] = "new(" + qualifier + name + ")"
		}
	}
	return codecs, constants, nil
}

// isCodec reports whether a variable is declared as wire.Codec[T]{...}.
func isCodec(spec *ast.ValueSpec) bool {
	literal, ok := spec.Values[0].(*ast.CompositeLit)
	if !ok {
		return false
	}
	generic, ok := literal.Type.(*ast.IndexExpr)
	if !ok {
		return false
	}
	name, ok := generic.X.(*ast.SelectorExpr)
	return ok && name.Sel.Name == "Codec"
}

func (p *Program) start(binary string) error {
	cmd := exec.Command(binary)
	cmd.Stderr = os.Stderr
	var stdout io.Reader
	stdin, err := cmd.StdinPipe()
	if err == nil {
		stdout, err = cmd.StdoutPipe()
	}
	if err != nil {
		return err
	}
	p.in, p.out = gob.NewEncoder(stdin), gob.NewDecoder(bufio.NewReader(stdout))
	p.stop = func() error {
		_ = stdin.Close() // Wait reports what matters
		return cmd.Wait()
	}
	return cmd.Start()
}

// Close ends a program from [Launch].
func (p *Program) Close() error { return p.stop() }

// Types lists the types of a package that can be decoded.
func (p *Program) Types(pkg string) []string { return p.types[pkg] }

// TypeOf returns the type that is called like a definition, but for case and
// punctuation, or "".
func (p *Program) TypeOf(pkg, definition string) string {
	if slices.Contains(p.types[pkg], definition) {
		return definition
	}
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, definition)
	for _, name := range p.types[pkg] {
		if strings.EqualFold(name, letters) {
			return name
		}
	}
	return ""
}

// Do runs requests. A panic in generated code fails the test.
func (p *Program) Do(t testing.TB, requests ...probe.Request) (replies []probe.Reply) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	require.NoError(t, p.in.Encode(requests))
	require.NoError(t, p.out.Decode(&replies))
	for i, reply := range replies {
		if r := requests[i]; reply.Panic != "" {
			t.Fatalf("%s.%s, source %d, seed %d, input %.500q: %s", r.Package, r.Type, r.Source, r.Seed, r.Data, reply.Panic)
		}
	}
	return replies
}
