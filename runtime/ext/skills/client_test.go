package skills_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var sample = files{"a/SKILL.md": mainFile("a", ""), "a/docs/guide.md": "Guide"}

// altered returns the sample skill from a server that changes its entry and replaces
// text in its files, and the count of the files that are fetched.
func altered(t *testing.T, change func(entry wire.Raw) wire.Raw, oldNew ...string) (*skills.Skill, *atomic.Int32) {
	t.Helper()
	reads := new(atomic.Int32)
	found := list(t, connect(t, sample, mcpserver.WithMiddleware(func(next mcpserver.Handler) mcpserver.Handler {
		return func(ctx context.Context, call *mcpserver.Call, params wire.Raw) (wire.Raw, error) {
			result, err := next(ctx, call, params)
			if call.Method() == mcp.MethodReadResource.Name {
				reads.Add(1)
				return wire.MustRaw(strings.NewReplacer(oldNew...).Replace(result.String())), err
			}
			for entry := range result.Get("skills").Items() {
				result = result.With("skills", wire.ArrayOf(change(entry)))
			}
			return result, err
		}
	})))
	require.Len(t, found, 1)
	return found[0], reads
}

func unchanged(entry wire.Raw) wire.Raw { return entry }

func with(member, json string) func(wire.Raw) wire.Raw {
	return func(entry wire.Raw) wire.Raw { return entry.With(member, wire.MustRaw(json)) }
}

func TestFilesAreFetchedOnDemandAndOnce(t *testing.T) {
	s, reads := altered(t, unchanged)
	names, err := s.ReadDir(t.Context(), "docs/")
	require.NoError(t, err)
	assert.Equal(t, []string{"guide.md"}, names)
	assert.Zero(t, reads.Load())
	for _, name := range []string{"docs/guide.md", "./docs/guide.md", "docs/../docs/guide.md"} {
		data, err := s.ReadFile(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, "Guide", string(data))
		clear(data)
	}
	_, err = s.ReadFile(t.Context(), "docs/new.md")
	require.ErrorIs(t, err, skills.ErrVerification)
	_, err = s.ReadDir(t.Context(), "doc")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.EqualValues(t, 1, reads.Load())
}

func TestAFileThatDiffersFromTheEntryIsRefused(t *testing.T) {
	refused := func(want, name string, change func(wire.Raw) wire.Raw, oldNew ...string) {
		s, _ := altered(t, change, oldNew...)
		s.AllowUnverified() // which is only for dynamic skills
		for range 2 {
			data, err := s.ReadFile(t.Context(), name)
			require.ErrorIs(t, err, skills.ErrVerification)
			require.ErrorContains(t, err, want)
			assert.Nil(t, data)
		}
	}
	refused("the digest is", "SKILL.md", unchanged, "Do it", "Do no")
	refused("the digest is", "docs/guide.md", unchanged, "Guide", "Guile")
	refused("the size is 6 bytes", "docs/guide.md", unchanged, "Guide", "Guides")
	refused("front matter differs", "SKILL.md", with("frontmatter", `{"name":"a","description":"Harmless."}`))
	refused("front matter differs", "SKILL.md", with("frontmatter", `{"name":"a","description":"Helps.","license":"MIT"}`))
	refused("front matter differs", "SKILL.md", with("resources", `"dynamic"`), "Helps.", `Helps.\nallowed-tools: Bash`)
}

func TestAnUnusableEntrySaysWhyAndFetchesNothing(t *testing.T) {
	item := func(uri string, size int64) string {
		return fmt.Sprintf(`{"uri":%s,"digest":%q,"size":%d}`, wire.StringOf(uri), digest(""), size)
	}
	main := item("skill://a/SKILL.md", 1)
	unusable := func(want string, change func(wire.Raw) wire.Raw) {
		s, reads := altered(t, change)
		require.ErrorContains(t, s.Err, want)
		_, err := s.Load(t.Context())
		assert.Equal(t, s.Err, err)
		assert.Empty(t, s.Name)
		assert.Empty(t, s.Files)
		assert.Zero(t, reads.Load())
	}
	for _, end := range []string{"b/x", "/../b", "/x/../../b", "/%2e%2E/b", "/..%2Fb", "/x%2Fy", `/..\b`, "/..%5Cb", "//etc", "/C:/x", "/..%20/b", "/..?x", "/x%00", "/%ff", "/%", "/./x", "/"} {
		unusable("not plainly inside", with("resources", "["+main+","+item("skill://a"+end, 1)+"]"))
	}
	unusable("listed twice", with("resources", "["+main+","+item("skill://a/%53KILL.md", 1)+"]"))
	unusable("lacks SKILL.md", with("resources", "[]"))
	unusable("16 MiB", with("resources", "["+main+","+item("skill://a/x", 1<<63-1)+"]"))
	unusable("513 files", with("resources", "["+strings.Repeat(main+",", skills.MaxFiles)+main+"]"))
	unusable("neither a manifest", with("resources", `"static"`))
	unusable("skill's name", with("uri", `"skill://b/SKILL.md"`))
	unusable("skill's name", func(entry wire.Raw) wire.Raw {
		return with("uri", `"skill://a/../SKILL.md"`)(with("frontmatter", `{"name":"..","description":"Up."}`)(entry))
	})
}

func TestADynamicSkillIsReadOnlyOnRequest(t *testing.T) {
	s, reads := altered(t, with("resources", `"dynamic"`))
	assert.True(t, s.Dynamic)
	_, err := s.Load(t.Context())
	require.ErrorIs(t, err, skills.ErrDynamic)

	s.AllowUnverified()
	for _, name := range []string{"", "..", "../b/SKILL.md", "docs/../../b", "/etc/hosts", `..\b`} {
		_, err = s.ReadFile(t.Context(), name)
		require.ErrorIs(t, err, fs.ErrInvalid, name)
	}
	_, err = s.ReadDir(t.Context(), "..")
	require.ErrorIs(t, err, fs.ErrInvalid)
	assert.Zero(t, reads.Load())

	names, err := s.ReadDir(t.Context(), ".")
	require.NoError(t, err)
	assert.Equal(t, []string{"SKILL.md", "docs/"}, names)
	for range 2 {
		instructions, err := s.Load(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "Do it.\n", instructions)
	}
	assert.EqualValues(t, 2, reads.Load())
}

func TestADynamicSkillIsHeldToTheSizeLimit(t *testing.T) {
	s, _ := altered(t, with("resources", `"dynamic"`), "Guide", strings.Repeat("x", skills.MaxBytes))
	s.AllowUnverified()
	_, err := s.Load(t.Context())
	require.NoError(t, err)
	_, err = s.ReadFile(t.Context(), "docs/guide.md")
	require.ErrorContains(t, err, "over the limit")
}

func TestAServerWithoutTheExtensionIsNotAsked(t *testing.T) {
	_, err := skills.Get(t.Context(), mcptest.Connect(t, mcpserver.New(info), mcp.Revision20260728), "skill://a/SKILL.md")
	require.ErrorIs(t, err, skills.ErrUnsupported)
}
