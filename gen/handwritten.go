package gen

import (
	"bufio"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/textfile"
)

// A declaration is a name that a package can have only once.
type declaration struct {
	// name is Type.Name for a method or a field.
	name, kind string
	pkg, file  string
	line       int
}

// handWritten lists what the Go files in folder that mcpgen did not generate declare.
// A file that cannot be read or parsed gives what it can: the compiler reports the rest.
func handWritten(folder fs.FS) (all []declaration) {
	if folder == nil {
		return nil
	}
	entries, _ := fs.ReadDir(folder, ".")
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), ".go") {
			continue
		}
		f, err := folder.Open(entry.Name())
		if err != nil {
			continue
		}
		// Our own files may be megabytes, so only their start is read.
		content := bufio.NewReader(textfile.NewReader(f))
		if start, _ := content.Peek(len(ownMark)); string(start) != ownMark {
			text, _ := io.ReadAll(io.LimitReader(content, MaxSchemaSize))
			all = append(all, declarationsIn(entry.Name(), string(text))...)
		}
		f.Close()
	}
	// An import is a name in its own file only.
	return slices.DeleteFunc(all, func(d declaration) bool { return d.kind == "import" })
}

// declaredByHand lists the names that a package's own files declare in folder.
func declaredByHand(folder fs.FS, pkg string) (names []string) {
	for _, d := range handWritten(folder) {
		if d.pkg == pkg {
			names = append(names, d.name)
		}
	}
	return names
}

func declarationsIn(name, text string) (all []declaration) {
	positions := token.NewFileSet()
	file, _ := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	add := func(kind, prefix string, identifiers ...*ast.Ident) {
		for _, id := range identifiers {
			if id.Name != "_" && id.Name != "init" {
				all = append(all, declaration{prefix + id.Name, kind, file.Name.Name, name, positions.Position(id.Pos()).Line})
			}
		}
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name == nil {
			spec.Name = ast.NewIdent(path.Base(imported))
		}
		add("import", "", spec.Name)
	}
	for _, node := range file.Decls {
		switch d := node.(type) {
		case *ast.FuncDecl:
			if d.Recv.NumFields() == 0 {
				add("func", "", d.Name)
			} else {
				add("method", receiverName(d.Recv.List[0].Type)+".", d.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.ValueSpec:
					add(d.Tok.String(), "", s.Names...)
				case *ast.TypeSpec:
					add("type", "", s.Name)
					if structure, ok := s.Type.(*ast.StructType); ok {
						for _, field := range structure.Fields.List {
							add("field", s.Name.Name+".", field.Names...)
						}
					}
				}
			}
		}
	}
	return all
}

func receiverName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if id, ok := node.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

// checkClashes refuses a package that would declare a name which the other files in dir have.
func (p *Package) checkClashes(dir string) error {
	theirs, built := map[[2]string]declaration{}, map[string]bool{}
	for _, d := range handWritten(os.DirFS(dir)) {
		if _, known := built[d.file]; !known {
			matches, _ := build.Default.MatchFile(dir, d.file)
			// A file that is in the way of a generated one has an error of its own.
			built[d.file] = matches && !slices.ContainsFunc(p.Files, func(f File) bool { return f.Name == d.file })
		}
		if built[d.file] {
			theirs[[2]string{d.pkg, d.name}] = d
		}
	}
	var errs []error
	clashed := map[string]bool{}
	for _, f := range p.Files {
		if len(theirs) == 0 || filepath.Ext(f.Name) != ".go" {
			continue
		}
		for _, ours := range declarationsIn(f.Name, string(f.Data)) {
			d, clashes := theirs[[2]string{ours.pkg, ours.name}]
			owner, _, isMember := strings.Cut(ours.name, ".")
			if !clashes || clashed[owner] || clashed[ours.name] {
				continue
			}
			clashed[ours.name] = true
			remedy := "rename yours, or generate into another folder"
			if token.IsExported(ours.name) && !isMember {
				remedy = fmt.Sprintf(`rename yours, or the generated one with --rename %s=NewName ("rename" in mcpgen.yaml)`, ours.name)
			}
			errs = append(errs, fmt.Errorf("%s:%d: your %s %s clashes with the %s of that name that would be generated in %s; %s",
				filepath.Join(dir, d.file), d.line, d.kind, d.name, ours.kind, ours.file, remedy))
		}
	}
	return errors.Join(errs...)
}
