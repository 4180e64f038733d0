// Package bindings writes the client and the server of a package of tools, for
// mcpgen's own runtime or for another SDK.
//
// The code that adapts an SDK is generated into the user's package, from the
// templates here, so that this module requires none of them. The interop module
// compiles and tests it.
package bindings

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"slices"
	"strings"
	"text/template"

	"github.com/mcpgen/mcpgen/gen/internal/golang/catalogue"
	"github.com/mcpgen/mcpgen/gen/internal/golang/emit"
	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
)

//go:embed templates
var templates embed.FS

// The import specs that more than one file needs.
const (
	wireImport  = `"github.com/mcpgen/mcpgen/runtime/wire"`
	coreImport  = `"github.com/mcpgen/mcpgen/generated/mcp"`
	goSDKImport = `"github.com/modelcontextprotocol/go-sdk/mcp"`
	mcpGoImport = `"github.com/mark3labs/mcp-go/mcp"`
)

// An SDK is how generated code spells one library's types.
type SDK struct {
	// Connection is what the client wraps, and CallOption adjusts one of its calls.
	Connection, CallOption string
	// Host is what tools are added to, and Request is what a handler gets.
	Host, Request string

	clientImports, serverImports []string
	// resultImport declares mcp.CallToolResult.
	resultImport string
	// adapter is the template that connects the SDK to package tool. It is empty for our runtime.
	adapter string
}

// The SDKs that bindings can be written for.
var (
	Runtime = &SDK{
		Connection: "*mcpclient.Client", CallOption: "mcpclient.CallOption", Host: "*mcpserver.Server", Request: "*mcpserver.Call",
		clientImports: []string{`"github.com/mcpgen/mcpgen/runtime/mcpclient"`},
		serverImports: []string{`"github.com/mcpgen/mcpgen/runtime/mcpserver"`},
		resultImport:  coreImport,
	}
	GoSDK = &SDK{
		Connection: "*mcp.ClientSession", CallOption: "func(*mcp.CallToolParams)", Host: "*mcp.Server", Request: "*mcp.CallToolRequest",
		clientImports: []string{goSDKImport}, serverImports: []string{goSDKImport},
		resultImport: goSDKImport, adapter: "go-sdk.tmpl",
	}
	MCPGo = &SDK{
		Connection: "*mcpgoclient.Client", CallOption: "func(*mcp.CallToolRequest)", Host: "*mcpgoserver.MCPServer", Request: "mcp.CallToolRequest",
		clientImports: []string{`mcpgoclient "github.com/mark3labs/mcp-go/client"`},
		serverImports: []string{`mcpgoserver "github.com/mark3labs/mcp-go/server"`},
		resultImport:  mcpGoImport, adapter: "mcp-go.tmpl",
	}
)

// A method is one tool, as the templates see it.
type method struct {
	*catalogue.Tool
	// In and Out are Go types. Call and Add name the functions that call and add the tool.
	In, Out, Call, Add string
}

// A page is the data of a template.
type page struct {
	emit.Options
	catalogue.Bindings
	*SDK
	Methods []method
	Imports []string
}

// Files returns the client, the server and, for another SDK than ours, its adapter.
func Files(c *catalogue.Catalogue, sdk *SDK, opts emit.Options) ([]emit.File, error) {
	p := page{Options: opts, Bindings: c.Bindings, SDK: sdk}
	var imports []string
	for _, t := range c.Tools {
		p.Methods = append(p.Methods, sdk.method(t))
		if t.Arguments == nil {
			imports = append(imports, wireImport)
		}
		if t.Result == nil || sdk.adapter != "" {
			imports = append(imports, sdk.resultImport)
		}
	}
	var files []emit.File
	for _, f := range []struct {
		name, template string
		imports        []string
	}{
		{"tools_client.go", "client.tmpl", sdk.clientImports},
		{"tools_server.go", "server.tmpl", sdk.serverImports},
		{"tools_sdk.go", sdk.adapter, nil},
	} {
		if f.template == "" {
			continue
		}
		p.Imports = slices.Compact(slices.Sorted(slices.Values(slices.Concat(imports, f.imports))))
		source, err := p.render(f.template)
		if err != nil {
			return nil, fmt.Errorf("mcpgen has a fault, for %s is not valid Go: %.300s", f.name, err.Error())
		}
		files = append(files, emit.File{Name: f.name, Data: source})
	}
	return files, nil
}

func (sdk *SDK) method(t *catalogue.Tool) method {
	m := method{Tool: t, In: heldName(t.Arguments, t.ArgumentsName(), "wire.Raw"), Out: heldName(t.Result, t.ResultName(), "*mcp.CallToolResult")}
	switch {
	case sdk.adapter == "":
		m.Call, m.Add = "mcpclient.CallTool", "mcpserver.AddTool"
	case t.Result == nil:
		m.Call, m.Add = "sdkCallPlain", "sdkAddPlain"
	default:
		m.Call, m.Add = "sdkCallTyped", "sdkAddTyped"
	}
	return m
}

// heldName is like [emit.HeldType], but uses the tool's own name for the type.
func heldName(t *model.Type, name, untyped string) string {
	switch {
	case t == nil:
		return untyped
	case t.Kind == model.Struct:
		return "*" + name
	}
	return name
}

func (p page) render(name string) ([]byte, error) {
	t, err := template.ParseFS(templates, "templates/"+name, "templates/shared.tmpl")
	if err != nil {
		return nil, err
	}
	var source bytes.Buffer
	if err := t.Execute(&source, p); err != nil {
		return nil, err
	}
	return format.Source(source.Bytes())
}

// ImportBlock returns the imports of the client or the server.
func (p page) ImportBlock() string {
	block := strings.Join(p.Imports, "\n")
	if len(p.Methods) > 0 {
		block = "\"context\"\n\n" + block
	}
	return "import (\n" + block + "\n)"
}
