package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// controls would clear a screen, in two ways, overwrite a line and reverse its text.
const controls = "\x1b[2J\u009b2J\r\u202e"

func callServer(opts ...mcpserver.Option) *mcpserver.Server {
	type number struct {
		N int64 `json:"n"`
	}
	s := mcpserver.New(mcp.Implementation{Name: "calls", Version: "1"}, opts...)
	add := func(name string, h func(context.Context, *mcpserver.Call) (string, error)) {
		mcpserver.AddTool(s, tool.For[struct{}, string](name, ""), func(ctx context.Context, c *mcpserver.Call, _ struct{}) (string, error) { return h(ctx, c) })
	}
	mcpserver.AddTool(s, tool.For[number, number]("echo_number", ""), func(_ context.Context, _ *mcpserver.Call, in number) (number, error) { return in, nil })
	add("fail", func(context.Context, *mcpserver.Call) (string, error) { return "", errors.New("no luck" + controls) })
	add("noisy", func(ctx context.Context, c *mcpserver.Call) (string, error) {
		return "done" + controls, errors.Join(
			c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: 1, Total: new(2.0), Message: new("half" + controls)}),
			c.Log(ctx, mcp.LoggingLevelWarning, "careful"+controls))
	})
	add("ask", func(ctx context.Context, c *mcpserver.Call) (string, error) {
		answer, err := mcpserver.AskForm[number](ctx, c, "n", "How many?"+controls)
		return fmt.Sprint("got ", answer.N), err
	})
	s.AddPrompt(mcp.Prompt{Name: "greet", Arguments: []mcp.PromptArgument{{Name: "who", Required: new(true)}}},
		func(_ context.Context, _ *mcpserver.Call, arguments map[string]string) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []mcp.PromptMessage{{Role: mcp.RoleUser, Content: &mcp.TextContent{Text: "Greet " + arguments["who"]}}}}, nil
		})
	s.AddResource(mcp.Resource{URI: "note:///today", Name: "today"}, func(_ context.Context, _ *mcpserver.Call, uri string) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []mcp.ResourceData{&mcp.TextResourceContents{URI: uri, Text: "one\r\ntwo" + controls}}}, nil
	})
	return s
}

func runCommand(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	status = run(t.Context(), args, &env{stdin: strings.NewReader(""), stdout: &out, stderr: &messages})
	assert.False(t, strings.ContainsAny(out.String()+messages.String(), "\x1b\u009b\r\u202e"), "%q\n%q", out.String(), messages.String())
	return status, out.String(), messages.String()
}

func TestCallInEveryRevision(t *testing.T) {
	for _, revision := range mcp.Revisions() {
		address := serveHTTP(t, mcphttp.NewHandler(callServer(mcpserver.WithRevisions(revision))))
		for _, c := range []struct {
			line   string
			status int
			want   string // in standard output, followed by standard error
		}{
			{`call echo_number --args {"n":9007199254740993}`, 0, `^\{\s*"n": ?9007199254740993\s*\}\n$`},
			{`call echo_number --args {"n":"one"}`, 1, `/n`},
			{`call echo_number --args {"n":"one"} --json`, 1, `(?s)^\{.*("isError": true|"code": -32602)`},
			{`call echo_number --args [1]`, 2, `must be a JSON object`},
			{`call fail`, 1, `(?s)^no luck.*the tool "fail" failed`},
			{`call noisy`, 0, `^done\\x1b.*\nprogress 1/2.*\nlog warning: careful`},
			{`call noisy --json`, 0, `"done\\u001b\[2J\\u009b2J\\r\\u202e"`},
			{`call echo_numbr`, 2, `no tool "echo_numbr"; did you mean "echo_number"\?`},
			{`call subtract`, 2, `no tool "subtract"; it has .*"noisy"`},
			{`prompt greet --args {"who":"Ann"}`, 0, `^\[user\]\nGreet Ann\n$`},
			{`prompt greet`, 1, `who`},
			{`prompt great`, 2, `did you mean "greet"`},
			{`read note:///today`, 0, `^one\ntwo`},
			{`read note:///toady`, 2, `did you mean "note:///today"`},
		} {
			status, stdout, stderr := runCommand(t, append(strings.Fields(c.line), "--url", address)...)
			assert.Equal(t, c.status, status, "%s: %s", revision, c.line)
			assert.Regexp(t, c.want, stdout+stderr, "%s: %s", revision, c.line)
		}
		if revision >= "2025-06-18" {
			status, _, stderr := runCommand(t, "call", "ask", "--url", address)
			assert.Equal(t, 2, status, revision)
			assert.Regexp(t, `asked "How many\?.*not a terminal`, stderr, revision)
		}
	}
}

func TestCallWaitsForATask(t *testing.T) {
	for _, revision := range []mcp.Revision{"2025-11-25", "2026-07-28"} {
		runner := tasks.NewRunner()
		address := serveHTTP(t, mcphttp.NewHandler(callServer(mcpserver.WithRevisions(revision), mcpserver.WithExtension(runner.Extension()))))
		for name, want := range map[string]struct {
			status int
			stdout string
		}{"noisy": {0, "^done"}, "fail": {1, "^no luck"}, "ask": {2, ""}} {
			runner.Allow(name, tasks.Policy{Required: true, PollInterval: 10 * time.Millisecond})
			status, stdout, stderr := runCommand(t, "call", name, "--url", address)
			assert.Equal(t, want.status, status, "%s: %s: %s", revision, name, stderr)
			assert.Regexp(t, want.stdout, stdout, revision)
			assert.Regexp(t, "(?m)^task ", stderr, revision)
		}
		require.NoError(t, runner.Shutdown(t.Context()))
	}
}

func TestCallNeedsItsCredentials(t *testing.T) {
	address := serveHTTP(t, requireToken(mcphttp.NewHandler(pagedServer())))
	status, _, stderr := runCommand(t, "call", "first", "--url", address)
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "use --login")
	_, stdout, _ := runCommand(t, "call", "first", "--url", address, "--header", "Authorization: Bearer a,b:c")
	assert.Equal(t, "first\n", stdout)
}

func TestFormsAreAskedUntilTheAnswersFit(t *testing.T) {
	form := &mcp.ElicitRequestFormParams{Message: "Tell me" + controls}
	require.NoError(t, wire.MustRaw(`{"type":"object","required":["name","age"],"properties":{
		"name":{"type":"string","title":"Name\u001b","description":"\u001b"}, "age":{"type":"integer","minimum":18},
		"agrees":{"type":"boolean","default":false}, "size":{"type":"string","oneOf":[{"const":"s","title":"Small\u001b"},{"const":"l","title":"Large"}]},
		"tags":{"type":"array","items":{"type":"string","enum":["a","b","c"]}}}}`).Decode(&form.RequestedSchema))
	for typed, want := range map[string]string{
		"\nAnn\nold\n17\n18\nmaybe\ny\n3\n2\nc, 1\n\ny\n": `{"action":"accept","content":{"name":"Ann","age":18,"agrees":true,"size":"l","tags":["c","a"]}}`,
		"Ann\n20\n\n\n\ne\nBo\n\n\n\n\nyes\n":             `{"action":"accept","content":{"name":"Bo","age":20,"agrees":false}}`,
		"Ann\n20\n\n\n\nn\n":                              `{"action":"decline"}`,
		"/decline\n":                                      `{"action":"decline"}`,
		"Ann\n":                                           `{"action":"cancel"}`,
	} {
		var shown strings.Builder
		a := &asker{server: "calls", in: bufio.NewReader(strings.NewReader(typed)), out: &shown}
		result, err := a.askForm(t.Context(), form)
		require.NoError(t, err)
		got, err := result.MarshalJSON()
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), shown.String())
		assert.Contains(t, shown.String(), "calls asks: Tell me")
		assert.NotContains(t, shown.String(), "\x1b")
	}
}

func TestAQuestionEndsWithItsContext(t *testing.T) {
	keyboard, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var shown strings.Builder
	a := &asker{in: bufio.NewReader(keyboard), out: &shown}
	_, err := a.askURL(ctx, &mcp.ElicitRequestURLParams{URL: "https://example.com@bänk.example/x"})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, shown.String(), `page of "b\u00e4nk.example"?`)
}

func TestAStreamIsEscapedHoweverItIsCut(t *testing.T) {
	var shown strings.Builder
	w := &printableWriter{w: &shown}
	for _, b := range []byte("é😀\r\n" + controls + "\x9b\n") {
		_, err := w.Write([]byte{b})
		require.NoError(t, err)
	}
	assert.Equal(t, "é😀\n"+`\x1b[2J\u009b2J\r\u202e`+"\ufffd\n", shown.String())
}
