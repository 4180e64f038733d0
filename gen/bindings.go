package gen

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/golang/bindings"
	"github.com/mcpgen/mcpgen/internal/textfile"
)

// An SDK names the library that a package's Client and Server are written for.
type SDK string

// The SDKs that [GenerateTools] knows. The empty SDK means [SDKMcpgen].
const (
	// SDKMcpgen is this module's mcpclient and mcpserver.
	SDKMcpgen SDK = "mcpgen"
	// SDKGoSDK is github.com/modelcontextprotocol/go-sdk.
	SDKGoSDK SDK = "go-sdk"
	// SDKMCPGo is github.com/mark3labs/mcp-go.
	SDKMCPGo SDK = "mcp-go"
	// SDKNone leaves out the Client and the Server, and so imports no SDK.
	SDKNone SDK = "none"
)

var sdks = map[SDK]*bindings.SDK{"": bindings.Runtime, SDKMcpgen: bindings.Runtime, SDKGoSDK: bindings.GoSDK, SDKMCPGo: bindings.MCPGo, SDKNone: nil}

// Validate returns an error if s is none of the constants.
func (s SDK) Validate() error {
	if _, ok := sdks[s]; !ok {
		return fmt.Errorf("unknown SDK %.40q; choose %s, %s, %s or %s", string(s), SDKMcpgen, SDKGoSDK, SDKMCPGo, SDKNone)
	}
	return nil
}

// declaredByHand lists the names that a package's own files declare in folder.
// A file that cannot be read or parsed gives what it can: the compiler reports the rest.
func declaredByHand(folder fs.FS, pkg string) []string {
	if folder == nil {
		return nil
	}
	var names []string
	entries, _ := fs.ReadDir(folder, ".")
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), ".go") {
			continue
		}
		f, err := folder.Open(entry.Name())
		if err != nil {
			continue
		}
		text, _ := textfile.Read(f, MaxSchemaSize)
		f.Close()
		if len(text) == 0 || strings.HasPrefix(string(text), ownMark) {
			continue
		}
		if file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution); file.Name.Name == pkg {
			names = append(names, topLevelNames(file)...)
		}
	}
	return names
}

func topLevelNames(file *ast.File) (names []string) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				names = append(names, d.Name.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					names = append(names, s.Name.Name)
				case *ast.ValueSpec:
					for _, name := range s.Names {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	return names
}
