package repocheck

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/mcpgen/mcpgen/"

// layers lists the public packages from the top down. A package may import only
// those in rows below its own, directly or through an internal one.
var layers = [][]string{
	{"cmd/mcpgen"},
	{"runtime/mcpredis/redistasks"},
	{"runtime/ext"},
	{"gen", "runtime/mcptest", "runtime/mcpredis", "runtime/oauth", "runtime/mcphost", "runtime/mcpcache", "runtime/ratelimit"},
	{"schemas", "runtime/mcphttp", "runtime/stdio", "runtime/mcpslog"},
	{"runtime/mcpserver", "runtime/mcpclient"},
	{"runtime/toolschema", "runtime/wirelog"},
	{"runtime/tool", "runtime/jsonrpc"},
	{"generated"},
	{"runtime/checker/backtrack"},
	{"runtime/wire"},
	{"runtime/checker", "runtime/wireimpl"},
}

// layerOf returns a package's row, or -1.
func layerOf(pkg string) int {
	for _, family := range []string{"generated", "runtime/ext"} {
		if strings.HasPrefix(pkg, family+"/") && !strings.Contains(pkg, "/internal") {
			pkg = family
		}
	}
	return slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, pkg) })
}

// withinOneFamily reports whether two packages of one row may import each other: an
// extension's types use the core's, and an extension's store uses the extension.
func withinOneFamily(importer, imported string) bool {
	return strings.HasPrefix(importer, "generated/ext/") && imported == "generated/mcp" ||
		strings.HasPrefix(imported, "runtime/ext/") && strings.HasPrefix(importer, imported+"/")
}

func TestExtensionsUseOnlyThePublicAPI(t *testing.T) {
	for pkg, imports := range list(t, `{{join .Imports " "}}`) {
		for _, path := range imports {
			if strings.HasPrefix(pkg, "runtime/ext/") && strings.HasPrefix(path, "./") {
				assert.NotContains(t, path, "internal", pkg)
			}
		}
	}
}

// list maps each package of the module to the import paths that a go list template gives.
func list(t *testing.T, template string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} "+template, module+"...").Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		fields := strings.Fields(line)
		packages[strings.TrimPrefix(fields[0], "./")] = fields[1:]
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	for pkg, dependencies := range list(t, `{{join .Deps " "}}`) {
		top, _, _ := strings.Cut(pkg, "/")
		if strings.Contains(pkg, "internal") || strings.HasPrefix(pkg, "gen/test/") || !slices.Contains([]string{"cmd", "gen", "generated", "runtime", "schemas"}, top) {
			continue
		}
		row := layerOf(pkg)
		require.NotEqual(t, -1, row, "%s has no place among the layers", pkg)
		for _, dependency := range dependencies {
			if ours, ok := strings.CutPrefix(dependency, "./"); ok && layerOf(ours) >= 0 && !withinOneFamily(pkg, ours) {
				assert.Greater(t, layerOf(ours), row, "%s imports %s", pkg, ours)
			}
		}
	}
}

func TestNothingLinksWhatItDoesNotNeed(t *testing.T) {
	light := []string{"net/http", "github.com/santhosh-tekuri/", "github.com/redis/", "golang.org/x/oauth2", "github.com/go-jose/", "github.com/gofrs/", "github.com/dlclark/"}
	dependencies := list(t, `{{join .Deps " "}}`)
	for pkg, unwanted := range map[string][]string{
		"gen":                 {"./generated", "net/http"},
		"internal/regenerate": {"./generated"},
		"runtime/stdio":       light,
		"runtime/mcpserver":   light,
		"runtime/mcpclient":   light,
		"runtime/tool":        light,
		"runtime/mcphttp":     light[1:],
		"generated/mcp":       {"./runtime/checker"},
	} {
		require.NotEmpty(t, dependencies[pkg], pkg)
		for _, dependency := range dependencies[pkg] {
			assert.False(t, slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(dependency, prefix) }), "%s links %s", pkg, dependency)
		}
	}
}

// An import in these packages' own tests would reach the go.sum of everyone who uses the types.
func TestTheTypesNeedOnlyTheStandardLibrary(t *testing.T) {
	for pkg, imports := range list(t, `{{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`) {
		if layerOf(pkg) < layerOf("generated") || pkg == "runtime/checker/backtrack" {
			continue
		}
		for _, path := range imports {
			first, _, _ := strings.Cut(path, "/")
			ours, isOurs := strings.CutPrefix(path, "./")
			assert.True(t, isOurs && (layerOf(ours) >= layerOf("generated") || strings.Contains(ours, "internal/")) || !strings.Contains(first, "."), "%s imports %s", pkg, path)
		}
	}
}
