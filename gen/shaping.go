package gen

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/textfile"
)

// Shaping is the choices that a user has about generated types.
//
// Its keys use the Go names that the package would have without Rename. A
// position is such a name, or Type.member with the member's JSON name; [] after
// it steps into an array's items, and {} into a map's values.
type Shaping struct {
	// Literal follows the standard for a schema that describes members or items
	// but has no "type": it takes every other kind of value too. Without Literal
	// it takes only an object or an array.
	Literal bool `json:"literal"`
	// Only, if not empty, names the tools, or the definitions and methods, to
	// generate. The types that they need come with them.
	Only []string `json:"only"`
	// GoTypes maps a format, such as "date-time", or a position to a Go type, such
	// as "time.Time" or "github.com/google/uuid.UUID". Values are converted by
	// encoding/json, and their JSON is still checked against the schema.
	GoTypes map[string]string `json:"goTypes"`
	// Rename maps a generated name, or a field's position, to the name that it gets.
	// With a * at the end of both, it replaces the start of every name that fits.
	Rename map[string]string `json:"rename"`
}

// goTypes parses GoTypes for the package whose import path is own.
func (s Shaping) goTypes(own string) (map[string]model.GoType, error) {
	parsed := map[string]model.GoType{}
	for _, key := range slices.Sorted(maps.Keys(s.GoTypes)) {
		t, err := model.ParseGoType(s.GoTypes[key])
		if err != nil || key == "" {
			return nil, fmt.Errorf("the Go type for %q: %w", key, cmp.Or(err, errors.New("name a format or a position")))
		}
		if t.Import == own {
			t.Import = ""
		}
		parsed[key] = t
	}
	return parsed, nil
}

// unusedFormats warns of each Go type for a format that changed nothing, since
// the format is likely mistyped. inUse lists the formats that the source has.
func unusedFormats(source string, pkg *model.Package, inUse []string) (warnings []Warning) {
	for _, format := range pkg.UnusedFormats {
		message := fmt.Sprintf("a Go type is given for the format %q, but nothing that is generated has it", format)
		if slices.Contains(inUse, format) {
			message += ", other than a constant or a union's variant"
		} else if near := phrase.Near(format, inUse); len(near) > 0 {
			message += "; did you mean " + phrase.Quote(near[0]) + "?"
		}
		warnings = append(warnings, Warning{Source: source, Message: message})
	}
	return warnings
}

// previousConstants returns the names of the enum values in a generated package, by "Type=value".
func previousConstants(folder fs.FS) (map[string]string, error) {
	text, err := readPrevious(folder, "types.go")
	if err != nil {
		return nil, err
	}
	// A file that has been damaged gives what can still be read of it.
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	names := map[string]string{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 && spec.Names[0].IsExported() {
			value := types.ExprString(spec.Values[0])
			if unquoted, err := strconv.Unquote(value); err == nil {
				value = unquoted
			}
			names[types.ExprString(spec.Type)+"="+value] = spec.Names[0].Name
		}
	}
	return names, nil
}

// readPrevious returns a file that an earlier run generated, or "" if there is none.
func readPrevious(folder fs.FS, name string) (string, error) {
	if folder == nil {
		return "", nil
	}
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return "", nil // what is wrong with the folder shows when it is written
	}
	f, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := textfile.Read(f, 16*MaxSchemaSize)
	if errors.Is(err, textfile.ErrTooLarge) || err == nil && !strings.HasPrefix(string(text), ownMark) {
		return "", nil
	}
	return string(text), err
}
