package wirelog

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var quiet = slog.New(slog.DiscardHandler)

const linesOfAChild = 200

// TestMain also serves as a child that shares the file.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "child" {
		c, frame := New(Server, nil, slog.Default()).Connect(), []byte(`{"text":"`+strings.Repeat("x", 20_000)+`"}`)
		for range linesOfAChild {
			c.Out(frame)
		}
		return
	}
	os.Exit(m.Run())
}

type line struct {
	V                           int
	Time                        time.Time
	Side, Direction, Connection string
	Message                     json.RawMessage
}

func TestEachFrameIsOneLine(t *testing.T) {
	const session = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for frame, want := range map[string]string{
		"{\n \"id\": 9007199254740993,\r\n\"a\":\"<\"}": `{"id":9007199254740993,"a":"<"}`,
		`[{"id":1}]`:                     `[{"id":1}]`,
		"ready\n\x1b[0m":                 `"ready\n\u001b[0m"`,
		`{"id":`:                         `"{\"id\":"`,
		`"text"`:                         `"\"text\""`,
		"":                               `""`,
		"{\"a\":\"\xff\"}":               `"{\"a\":\"\ufffd\"}"`,
		`{"a":"in ` + session + ` now"}`: `{"a":"in [concealed] now"}`,
	} {
		var out strings.Builder
		New(Client, &out, quiet).Session(session).In([]byte(frame))
		var got line
		require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
		assert.Equal(t, line{1, got.Time, "client", "in", Label(session), json.RawMessage(want)}, got)
		assert.WithinDuration(t, time.Now(), got.Time, time.Hour)
		assert.Equal(t, 1, strings.Count(out.String(), "\n"))
	}
}

func TestOffItAllocatesNothing(t *testing.T) {
	t.Setenv(Variable, "")
	log, frame := New(Server, nil, quiet), []byte(`{}`)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, c := range [...]*Connection{log.Connect(), log.Session("id"), log.Request("ann", "2026-07-28")} {
			c.In(frame)
			c.Out(frame)
			c.TooLarge(frame)
			c.Conceal("a secret that is long enough")
		}
	}))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFailingWriterIsReportedOnceAndCostsOnlyItsLines(t *testing.T) {
	var out, diagnostics strings.Builder
	writes := 0
	c := New(Server, writerFunc(func(p []byte) (int, error) {
		switch writes++; writes {
		case 1:
			out.Write(p[:5])
			return 5, errors.New("the disk is full")
		case 2:
			panic("broken")
		}
		return out.Write(p)
	}), slog.New(slog.NewTextHandler(&diagnostics, nil))).Connect()
	for range 3 {
		c.In([]byte(`{}`))
	}
	_, last, _ := strings.Cut(out.String(), "\n")
	assert.True(t, json.Valid([]byte(last)), last)
	assert.Equal(t, 1, strings.Count(diagnostics.String(), "\n"))
	assert.Contains(t, diagnostics.String(), "the disk is full")
}

func TestAFileThatCannotBeOpenedIsReported(t *testing.T) {
	t.Setenv(Variable, filepath.Join(t.TempDir(), "missing", "wire.jsonl"))
	var diagnostics strings.Builder
	assert.Nil(t, New(Server, nil, slog.New(slog.NewTextHandler(&diagnostics, nil))))
	assert.Contains(t, diagnostics.String(), Variable)
}

func TestProcessesShareAPrivateFile(t *testing.T) {
	for name, earlier := range map[string]string{"new": "", "existing": "{\"v\":1}\n"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "wire.jsonl")
			if earlier != "" {
				require.NoError(t, os.WriteFile(path, []byte(earlier), 0o600))
				require.NoError(t, os.Chmod(path, 0o666))
			}
			t.Setenv(Variable, path)
			var children [4]*exec.Cmd
			for i := range children {
				children[i] = exec.CommandContext(t.Context(), os.Args[0], "child")
				require.NoError(t, children[i].Start())
			}
			for _, child := range children {
				require.NoError(t, child.Wait())
			}
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			added, kept := strings.CutPrefix(string(data), earlier)
			assert.True(t, kept)
			assert.Equal(t, len(children)*linesOfAChild, strings.Count(added, "\n"))
			for text := range strings.Lines(added) {
				require.True(t, json.Valid([]byte(text)))
			}
			if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
				assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
			}
		})
	}
}
