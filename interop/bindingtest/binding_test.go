package bindingtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/gen"
	_ "github.com/mcpgen/mcpgen/test/difftest" // The tests in testdata use it, so go.mod must list what it needs.
)

func TestBindings(t *testing.T) {
	m := newModule(t)
	imports := "package rig_test\n"
	add := func(catalogue string, sdks ...gen.SDK) {
		for _, sdk := range sdks {
			imports += fmt.Sprintf("import _ %q\n", "scratch/"+m.generate(catalogue, sdk))
		}
	}
	add("testdata/fixture.json", gen.SDKMcpgen, gen.SDKGoSDK, gen.SDKMCPGo)
	add("testdata/empty.json", gen.SDKMcpgen, gen.SDKGoSDK, gen.SDKMCPGo)
	add("testdata/faulty.json", gen.SDKMcpgen, gen.SDKGoSDK, gen.SDKMCPGo)
	if dir := os.Getenv("MCPGEN_TESTDATA"); dir != "" {
		paths, err := filepath.Glob(filepath.Join(dir, "catalogues", "*.json"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			add(path, gen.SDKGoSDK, gen.SDKMCPGo) // gen/test/cataloguetest compiles them for our runtime
		}
	}
	m.write("rig/imports_test.go", []byte(imports))

	// Optimizing code that runs once takes longer than it saves.
	cmd := exec.Command("go", "test", "-count=1", "-v", "-vet=off", "-gcflags=scratch/...=-dwarf=false -N -l", "./rig")
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.CombinedOutput()
	t.Logf("%s", regexp.MustCompile(`(?m)^ *(=== |--- PASS).*\n`).ReplaceAll(out, nil))
	require.NoError(t, err)
}

// A module is a temporary one, with the requirements of the interop module.
type module struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T) module {
	m := module{t, t.TempDir()}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	requirements := strings.NewReplacer("module github.com/mcpgen/mcpgen/interop", "module scratch", "=> ..", fmt.Sprintf("=> %q", root))
	m.write("go.mod", []byte(requirements.Replace(string(m.read("../go.mod")))))
	m.write("go.sum", m.read("../go.sum"))
	require.NoError(t, os.CopyFS(filepath.Join(m.dir, "rig"), os.DirFS("testdata/rig")))
	return m
}

func (m module) read(path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(m.t, err)
	return data
}

func (m module) write(name string, data []byte) {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, data, 0o644))
}

// generate writes a catalogue's package for an SDK, and returns its folder.
func (m module) generate(path string, sdk gen.SDK) string {
	name, data := strings.TrimSuffix(filepath.Base(path), ".json"), m.read(path)
	p, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: path, Data: data}, Package: "tools", SDK: sdk})
	require.NoError(m.t, err)
	folder := string(sdk) + "/" + name
	require.NoError(m.t, p.Write(filepath.Join(m.dir, folder)))
	m.write("rig/"+name+".json", data)
	m.write(folder+"/implement.go", implement(m.read(filepath.Join(m.dir, folder, "tools_server.go")), sdk, name))
	return folder
}

var serverMethod = regexp.MustCompile(`implements \[(\w+)\]\.\n\t(\w+)(\(ctx .*\) \((.*), error\))\n`)

// implement returns a file that implements a Server with the rig's handler, and
// tells the rig about the package.
func implement(server []byte, sdk gen.SDK, catalogue string) []byte {
	header, rest, _ := bytes.Cut(server, []byte("\n// Server implements"))
	var methods, tools strings.Builder
	for _, m := range serverMethod.FindAllSubmatch(rest, -1) {
		descriptor, method, signature, result := m[1], m[2], m[3], m[4]
		fmt.Fprintf(&methods, "func (implementation) %s%s { return rig.Handle[%s](%s, args) }\n", method, signature, result, descriptor)
		fmt.Fprintf(&tools, "rig.Bind(%s, (*Client).%s),\n", descriptor, method)
	}
	// The header's imports are those of the signatures, but for the type of Register's server.
	host := regexp.MustCompile(`func Register\(s (\S+),`).FindSubmatch(rest)[1]
	return fmt.Appendf(nil, "%s\nimport \"scratch/rig\"\ntype implementation struct{}\n%s"+
		"func init() { rig.Add(%q, %q, func(s %s) { Register(s, implementation{}) }, NewClient,\n%s) }\n",
		header, &methods, sdk, catalogue, host, &tools)
}

func TestTheExampleIsCurrent(t *testing.T) {
	const folder = "../example/weather"
	data, err := os.ReadFile("../example/tools.json")
	require.NoError(t, err)
	p, _, err := gen.GenerateTools(gen.ToolsConfig{Catalogue: gen.Source{Name: "tools.json", Data: data}, Package: "weather", SDK: gen.SDKGoSDK})
	require.NoError(t, err)
	account, err := p.Check(folder)
	require.NoError(t, err)
	require.Empty(t, account, "run go generate in interop/example")
}
