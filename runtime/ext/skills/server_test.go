package skills_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	ext "github.com/mcpgen/mcpgen/generated/ext/skills"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var info = mcp.Implementation{Name: "test", Version: "1"}

// files are the contents of a file system, by path.
type files map[string]string

func (f files) fs() fs.FS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func mainFile(name, moreYAML string) string {
	return "---\nname: " + name + "\ndescription: Helps.\n" + moreYAML + "---\nDo it.\n"
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func serve(t *testing.T, f files, opts ...mcpserver.Option) *mcpserver.Server {
	t.Helper()
	e, err := skills.Extension(f.fs())
	require.NoError(t, err)
	return mcpserver.New(info, append(opts, mcpserver.WithExtension(e))...)
}

func connect(t *testing.T, f files, opts ...mcpserver.Option) *mcpclient.Client {
	t.Helper()
	return mcptest.Connect(t, serve(t, f, opts...), mcp.Revision20260728)
}

func list(t *testing.T, c *mcpclient.Client) (found []*skills.Skill) {
	t.Helper()
	for s, err := range skills.List(t.Context(), c) {
		require.NoError(t, err)
		found = append(found, s)
	}
	return found
}

func readFolder(t *testing.T, c *mcpclient.Client, uri string) (children []string, err error) {
	result, err := mcpclient.Call(t.Context(), c, ext.MethodReadResourceDirectory, &ext.ReadResourceDirectoryRequestParams{URI: uri})
	if err != nil {
		return nil, err
	}
	for _, child := range result.Resources {
		children = append(children, child.URI+" "+child.GetMIMEType())
	}
	return children, nil
}

func assertInvalidParams(t *testing.T, err error) {
	t.Helper()
	var e *jsonrpc.Error
	require.ErrorAs(t, err, &e)
	assert.EqualValues(t, jsonrpc.CodeInvalidParams, e.Code)
}

func TestEveryFileArrivesByteForByte(t *testing.T) {
	f := files{
		"my team/a/SKILL.md":       mainFile("a", ""),
		"my team/a/b/SKILL.md":     mainFile("b", ""),
		"my team/a/100% C#+é?.txt": "one\r\ntwo\u2028",
		"my team/a/image":          "\x00\xff\xfe",
		"my team/a/empty":          "",
		"my team/a/.env":           "secret",
		"my team/a/.git/config":    "secret",
		"README.md":                "in no skill",
	}
	mcptest.Each(t, serve(t, f), func(t *testing.T, c *mcpclient.Client) {
		found := list(t, c)
		require.Len(t, found, 2)
		assert.Equal(t, "skill://my%20team/a/SKILL.md", found[0].URI)
		assert.Equal(t, "b", found[1].Name)
		assert.Len(t, found[1].Files, 1)
		require.Len(t, found[0].Files, 5)
		for _, file := range found[0].Files {
			data, err := found[0].ReadFile(t.Context(), file.Path)
			require.NoError(t, err)
			assert.Equal(t, f["my team/a/"+file.Path], string(data))
			assert.Equal(t, digest(string(data)), file.Digest)
		}
		names, err := found[0].ReadDir(t.Context(), ".")
		require.NoError(t, err)
		assert.Equal(t, []string{"100% C#+é?.txt", "SKILL.md", "b/", "empty", "image"}, names)

		children, err := readFolder(t, c, "skill://my%20team")
		require.NoError(t, err)
		assert.Equal(t, []string{"skill://my%20team/a inode/directory"}, children)
		for _, uri := range []string{"skill://README.md", "skill://my%20team/a/.env", "skill://my%20team/a/../../README.md", "skill://my%20team/a/"} {
			_, err = c.ReadResource(t.Context(), &mcp.ReadResourceRequestParams{URI: uri})
			require.Error(t, err, uri)
			_, err = readFolder(t, c, uri)
			assertInvalidParams(t, err)
			_, err = skills.Get(t.Context(), c, uri)
			assertInvalidParams(t, err)
		}
	})
}

func TestASkillAtTheRootIsServedUnderItsName(t *testing.T) {
	found := list(t, connect(t, files{"SKILL.md": mainFile("solo", "")}))
	require.Len(t, found, 1)
	assert.Equal(t, "skill://solo/SKILL.md", found[0].URI)
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	clean := mainFile("a", "notes: |\n  one\n  ---\n  two\n")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, text := range []string{clean, crlf, "\ufeff" + clean, "\ufeff" + crlf, utf16, strings.ReplaceAll(clean, "---\nDo", "--- \t\nDo")} {
		s := list(t, connect(t, files{"a/SKILL.md": text}))[0]
		assert.JSONEq(t, `{"name":"a","description":"Helps.","notes":"one\n---\ntwo\n"}`, s.Frontmatter.String())
		assert.Equal(t, digest(text), s.Files[0].Digest)
		instructions, err := s.Load(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "Do it.\n", instructions)
	}
}

func TestFrontMatterIsReadAsYAML12(t *testing.T) {
	for yaml, json := range map[string]string{
		"[2026-01-02, yes, 1_000, 1.2.3, '1', !!str 2, '', 0b1]": `["2026-01-02","yes","1_000","1.2.3","1","2","","0b1"]`,
		"[010, 0o10, 0x10, +1, 1.50, .5, 1e3, 9007199254740993]": `[10,8,16,1,1.5,0.5,1000,9007199254740993]`,
		"{1: True, empty: , a: &x [~], b: *x}":                   `{"1":true,"empty":null,"a":[null],"b":[null]}`,
	} {
		s := list(t, connect(t, files{"a/SKILL.md": mainFile("a", "metadata: "+yaml+"\n")}))[0]
		assert.Equal(t, json, s.Frontmatter.Get("metadata").String())
		_, err := s.Load(t.Context())
		require.NoError(t, err)
	}
}

func TestABadSkillIsRefusedWithItsPlace(t *testing.T) {
	aliases := "k0: &k0 [x, x]\n"
	for i := 1; i < 14; i++ {
		aliases += fmt.Sprintf("k%d: &k%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*k%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		"":                                      "between two lines of ---",
		"# Title\n":                             "line 1: expected ---",
		"---\nname: a\n":                        "between two lines of ---",
		"---\n---\n":                            "must be a YAML mapping",
		"---\nname: a\n---\n":                   "description",
		"---\nname: a\ndescription: ' '\n---\n": "1 to 1024 characters",
		mainFile("b", ""):                       `that of the folder, "a"`,
		mainFile("A--", ""):                     "single hyphens",
		mainFile("a", "x: when: then\n"):        "line 4",
		mainFile("a", "name: a\n"):              `line 4: the key "name" is there twice`,
		mainFile("a", "x: .inf\n"):              "line 4: JSON cannot carry",
		mainFile("a", "x: &x [*x]\n"):           "nested more than",
		mainFile("a", "...\nhidden: 1\n"):       "goes on after",
		mainFile("a", "x: caf\xe9\n"):           "not UTF-8",
		mainFile("a", aliases):                  "aliases expanded",
		mainFile("a", "x: "+strings.Repeat("y", skills.MaxFrontmatterBytes)+"\n"): "over the limit of 256 KiB",
	} {
		_, err := skills.Extension(files{"a/SKILL.md": text}.fs())
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "a/SKILL.md: ")
	}
	_, err := skills.Extension(files{"a/SKILL.md": mainFile("a", ""), `a/x\..\..\b`: ""}.fs())
	require.ErrorContains(t, err, "rename it")
	_, err = skills.Extension(files{"a/skill.txt": ""}.fs())
	require.ErrorContains(t, err, "no folder has a SKILL.md")
}

func TestASkillMayReachTheLimitsButNotPassThem(t *testing.T) {
	f := files{"a/SKILL.md": mainFile("a", "")}
	for i := range skills.MaxFiles - 1 {
		f[fmt.Sprint("a/", i)] = ""
	}
	f["a/0"] = strings.Repeat("\n", skills.MaxBytes-len(f["a/SKILL.md"])) // twice as long in JSON
	data, err := list(t, connect(t, f))[0].ReadFile(t.Context(), "0")
	require.NoError(t, err)
	assert.Len(t, data, len(f["a/0"]))

	f["a/1"] = "x"
	_, err = skills.Extension(f.fs())
	require.ErrorContains(t, err, "over the limit of 16 MiB")
	f["a/more"] = ""
	_, err = skills.Extension(f.fs())
	require.ErrorContains(t, err, "513 files")
}

func TestSymbolicLinksAreRefused(t *testing.T) {
	for link, target := range map[string]string{"a/file": "private/SKILL.md", "a/folder": "private", "b/SKILL.md": "private/SKILL.md", "linked": "private"} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, files{"skills/a/SKILL.md": mainFile("a", ""), "skills/b/note": "", "private/SKILL.md": mainFile("b", "")}.fs()))
		if err := os.Symlink(filepath.Join(dir, target), filepath.Join(dir, "skills", link)); err != nil {
			t.Skip(err)
		}
		_, err := skills.Extension(os.DirFS(filepath.Join(dir, "skills")))
		require.ErrorContains(t, err, fmt.Sprintf("%q is a symbolic link", link))
	}
}

func TestLongListingsComeInPages(t *testing.T) {
	f := files{}
	for i := range 600 {
		f[fmt.Sprintf("all/s%d/SKILL.md", i)] = mainFile(fmt.Sprint("s", i), "")
	}
	c := connect(t, f)
	assert.Len(t, list(t, c), 600)
	first, err := mcpclient.Call(t.Context(), c, ext.MethodListSkills, nil)
	require.NoError(t, err)
	assert.Len(t, first.Skills, skills.MaxFiles)
	_, err = c.CallRaw(t.Context(), "skills/list", wire.MustRaw(`{"cursor":"nonsense"}`))
	assertInvalidParams(t, err)
}

func TestHiddenSkillsLookMissing(t *testing.T) {
	c := connect(t, files{"x/open/SKILL.md": mainFile("open", ""), "x/payroll/SKILL.md": mainFile("payroll", "")},
		mcpserver.WithVisibility(func(_ context.Context, offer mcpserver.Offer) bool { return offer.Name != "skill://x/payroll/SKILL.md" }))
	found := list(t, c)
	require.Len(t, found, 1)
	assert.Equal(t, "open", found[0].Name)
	_, err := skills.Get(t.Context(), c, "skill://x/payroll/SKILL.md")
	assertInvalidParams(t, err)
	_, err = readFolder(t, c, "skill://x/payroll")
	assertInvalidParams(t, err)
	children, err := readFolder(t, c, "skill://x")
	require.NoError(t, err)
	assert.Equal(t, []string{"skill://x/open inode/directory"}, children)
}
