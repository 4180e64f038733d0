package repocheck

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var root = os.DirFS("../..")

// read returns the repository's files with a suffix, by path.
func read(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir // the go command compiles nothing there
		case strings.HasSuffix(name, suffix):
			data, err := fs.ReadFile(root, name)
			files[name] = string(data)
			return err
		default:
			return nil
		}
	}))
	return files
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestGoInTheManualIsCompiledCode(t *testing.T) {
	var sources []string
	for _, source := range read(t, ".go") {
		sources = append(sources, squeeze(source))
	}
	blocks := 0
	for page, text := range read(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if page == "README.md" && strings.HasPrefix(block[1], "//go:generate") {
				continue // .ci/checks/install runs it
			}
			blocks++
			snippet := squeeze(block[1])
			assert.True(t, slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, snippet) }),
				"%s has code that is in no Go file:\n%s", page, block[1])
		}
	}
	assert.NotZero(t, blocks)
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	for page, text := range read(t, ".md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			_, err := fs.Stat(root, path.Join(path.Dir(page), link[1]))
			assert.NoError(t, err, page)
		}
	}
}

// The README lists the users' pages, and docs/contributing.md those that only contributors need.
func TestEveryPageIsListed(t *testing.T) {
	pages := read(t, ".md")
	for page := range pages {
		if strings.HasPrefix(page, "docs/") {
			assert.True(t, strings.Contains(pages["README.md"], "("+page+")") || strings.Contains(pages["docs/contributing.md"], "("+path.Base(page)+")"),
				"neither README.md nor docs/contributing.md links %s", page)
		}
	}
}

func TestEveryPublicPackageHasARunnableExample(t *testing.T) {
	has := map[string]bool{}
	for name, source := range read(t, ".go") {
		dir := path.Dir(name)
		if layerOf(dir) > layerOf("cmd/mcpgen") && !slices.Contains([]string{"generated", "runtime/wireimpl"}, dir) &&
			!strings.HasPrefix(dir, "generated/mcp2") && !strings.HasPrefix(dir, "generated/ext/") {
			has[dir] = has[dir] || strings.Contains(source, "\nfunc Example")
		}
	}
	for dir, ok := range has {
		assert.True(t, ok, "%s has no example", dir)
	}
}

func TestTestsThatTheManualNamesExist(t *testing.T) {
	tests := strings.Join(slices.Collect(maps.Values(read(t, "_test.go"))), "")
	for page, text := range read(t, ".md") {
		for _, name := range regexp.MustCompile("`(Test\\w+)`").FindAllStringSubmatch(text, -1) {
			assert.True(t, strings.Contains(tests, "\nfunc "+name[1]+"("), "%s names %s", page, name[1])
		}
	}
}
