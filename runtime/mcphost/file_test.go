package mcphost_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcphost"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

const secret = `s3cret "$(x)" ${HOST}`

var variables = mcphost.Variables{LookupEnv: func(name string) (string, bool) {
	value, ok := map[string]string{"TOKEN": secret, "HOST": "localhost", "EMPTY": "", "LINES": "s3cret\r\nX: y"}[name]
	return value, ok
}}

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, path, text string, v mcphost.Variables) *mcphost.File {
	f, err := mcphost.Load(write(t, path, text), v)
	require.NoError(t, err)
	return f
}

func TestFilesOfTheCommonHosts(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".env"), "\ufeff# keys\r\nexport A=\"x y\"\r\nB=pa$WORD\r\nC=file\r\n")
	write(t, filepath.Join(dir, "key.txt"), "k3y\r\n")
	local := func(env []string, name string, args ...string) mcphost.Server {
		p := stdio.Command(name, args...)
		p.Dir, p.Env = dir, env
		return mcphost.Server{Command: p}
	}
	remote := func(url string, sse bool, header http.Header) mcphost.Server {
		return mcphost.Server{URL: url, LegacySSE: sse, Header: header}
	}
	const url = "http://localhost/mcp"
	for _, c := range []struct {
		path, text string
		want       mcphost.Server
	}{
		{"claude_desktop_config.json", `{"mcpServers":{"s":{"command":"npx","args":["-y","$x",8],"env":{"P":"pa$WORD"}}}}`,
			local([]string{"P=pa$WORD"}, "npx", "-y", "$x", "8")},
		{".mcp.json", `{"mcpServers":{"s":{"type":"http","url":"http://${HOST:-x}/${EMPTY:-mcp}${UNSET:-}","headers":{"a":"Bearer ${TOKEN}"}}}}`,
			remote(url, false, http.Header{"A": {"Bearer " + secret}})},
		{".cursor/mcp.json", `{"mcpServers":{"s":{"command":"node","args":["${workspaceFolder}${/}a","${env:TOKEN}"],"envFile":".env","env":{"C":"own"}}}}`,
			local([]string{"A=x y", "B=pa$WORD", "C=own"}, "node", filepath.Join(dir, "a"), secret)},
		{".vscode/mcp.json", "\ufeff{ // mine\r\n" + `"inputs":[{"id":"k","default":"d"},], /* x */
			"servers":{"s":{"type":"stdio","command":"a","cwd":".","env":{"K":"${input:k}","N":1,"Z":null,},},},} // end`,
			local([]string{"K=d", "N=1"}, "a")},
		{".vscode/settings.json", `{"mcp":{"servers":{"s":{"type":"sse","url":"` + url + `"}}}}`, remote(url, true, http.Header{})},
		{"mcp_config.json", `{"mcpServers":{"s":{"serverUrl":"` + url + `","headers":{"A":"Bearer $HOST","B":"${file:key.txt}"}}}}`,
			remote(url, false, http.Header{"A": {"Bearer localhost"}, "B": {"k3y"}})},
		{".gemini/settings.json", `{"mcpServers":{"s":{"httpUrl":"http://$HOST/mcp","url":"http://localhost/sse","trust":true}}}`,
			remote(url, false, http.Header{})},
		{"cline_mcp_settings.json", `{"mcpServers":{"s":{"type":"streamableHttp","url":"` + url + `","autoApprove":[],"disabled":false}}}`,
			remote(url, false, http.Header{})},
		{"shell.json", `{"mcpServers":{"s":{"command":"sh","args":["-c","run ${HOST} \"$T\""],"env":{"T":"${TOKEN}"}}}}`,
			local([]string{"T=" + secret}, "sh", "-c", `run localhost "$T"`)},
	} {
		s, err := load(t, filepath.Join(dir, c.path), c.text, variables).Servers[0].Resolve(t.Context())
		require.NoError(t, err, c.path)
		assert.Equal(t, c.want, mcphost.Server{Command: s.Command, URL: s.URL, Header: s.Header, LegacySSE: s.LegacySSE}, c.path)
		assert.Equal(t, "s", fmt.Sprintf("%+v", s))
	}
}

func TestABadEntryFailsAloneWithItsPlace(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bad.env"), "A=\"s3cret\n")
	for entry, want := range map[string]string{
		`{"command":"a","env":{"K":"${env:NONE}"}}`: `:3:27: server "bad": env["K"]: the variable NONE is not set`,
		`7`:                                                     `:3:1: server "bad": expected an object with "command" or "url"`,
		`{"command":["a"]}`:                                     `command: expected a string`,
		`{"command":"${EMPTY}"}`:                                `command: the value is empty`,
		`{"command":"a","args":"-v"}`:                           `args: expected an array`,
		`{"command":"a","args":[null]}`:                         `args: item 0 is null`,
		`{"command":"a","args":["${TOKEN"]}`:                    `args[0]: "${" has no closing brace`,
		`{"command":"${config:x}"}`:                             `no known kind of variable`,
		`{"command":"${A:-${B}}"}`:                              `has a variable in it`,
		`{"command":"${input:k}"}`:                              `the input "k": it has no default`,
		`{"command":"caf` + "\xe9" + `"}`:                       `not UTF-8`,
		`{"command":"a","cwd":"${TOKEN}"}`:                      `${TOKEN}`,
		`{"command":"a","envFile":"none"}`:                      `envFile: open `,
		`{"command":"a","envFile":"bad.env"}`:                   `not NAME=value`,
		`{"command":"a","env":{"A=B":"c"}}`:                     `no variable can have this name`,
		`{"command":"a","disabled":"true"}`:                     `disabled: expected true or false`,
		`{"command":"a","url":"http://localhost"}`:              `it has both`,
		`{"type":"ws","url":"ws://localhost"}`:                  `type: expected "stdio", "http" or "sse"`,
		`{"type":"http","command":"a"}`:                         `the other types a "url"`,
		`{"url":"${TOKEN}"}`:                                    `url: expected a URL`,
		`{"url":"http://localhost","headers":{"A":"${LINES}"}}`: `headers["A"]: the value has a line end`,
		`{"command":"/bin/bash","args":["-lc","a ${TOKEN}"]}`:   `args[1]: the shell could take`,
		`{"command":"wsl","args":["sh","-c","a ${TOKEN}"]}`:     `args[2]: the shell could take`,
		`{"command":"CMD.exe","args":["/c","a","${TOKEN}"]}`:    `args[2]: the shell could take`,
		`{"command":"a"},"bad":{"command":"b"}`:                 `an earlier server has the same name`,
	} {
		f := load(t, filepath.Join(dir, "mcp.json"), "{\"mcpServers\":{\n\"bad\":\n"+entry+`,"good":{"command":"a"}}}`, variables)
		_, err := f.Servers[0].Resolve(t.Context())
		if assert.ErrorContains(t, err, want, entry) {
			assert.NotContains(t, err.Error(), "s3cret")
		}
		_, err = f.Servers[1].Resolve(t.Context())
		assert.NoError(t, err)
	}
}

func TestABadFileIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                           "the file is empty",
		`[]`:                         `expected an object with the member "mcpServers"`,
		`{"mcpServers":[]}`:          "mcp.json:1:15: expected an object",
		"{\n" + `"a":"C:\s3cret"}`:   "line 2, column 5: the value is not JSON",
		strings.Repeat("[", 200_000): "more than the limit",
	} {
		_, err := mcphost.Load(write(t, filepath.Join(t.TempDir(), "mcp.json"), text), variables)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestEachWayToTurnAServerOff(t *testing.T) {
	f := load(t, filepath.Join(t.TempDir(), "mcp.json"), `{"mcp":{"allowed":["on","a","b","c"],"excluded":["c"]},
		"mcpServers":{"on":{},"a":{"disabled":true},"b":{"enabled":false},"c":{},"d":{}}}`, variables)
	require.Len(t, f.Servers, 5)
	for _, e := range f.Servers {
		assert.Equal(t, e.Name != "on", e.Disabled, e.Name)
	}
}

func TestAnInputIsAskedOnce(t *testing.T) {
	var asked []mcphost.Input
	f := load(t, filepath.Join(t.TempDir(), "mcp.json"), `{"inputs":[{"id":"k","description":"Key","password":true},{"id":"unused"}],
		"servers":{"a":{"command":"a","env":{"K":"${input:k}"}},"b":{"command":"b","env":{"K":"${input:k}"}}}}`,
		mcphost.Variables{Input: func(_ context.Context, in mcphost.Input) (string, error) {
			asked = append(asked, in)
			return secret, nil
		}})
	var resolvers sync.WaitGroup
	for _, e := range f.Servers {
		resolvers.Go(func() {
			if s, err := e.Resolve(t.Context()); assert.NoError(t, err) {
				assert.Equal(t, []string{"K=" + secret}, s.Command.Env)
				assert.Equal(t, `"${input:k}"`, s.Redact(fmt.Sprintf("%q", secret)))
			}
		})
	}
	resolvers.Wait()
	assert.Equal(t, []mcphost.Input{{ID: "k", Description: "Key", Password: true}}, asked)
}
