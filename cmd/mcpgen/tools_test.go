package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func pagedServer(opts ...mcpserver.Option) *mcpserver.Server {
	s := mcpserver.New(mcp.Implementation{Name: "paged", Version: "1"}, append(opts, mcpserver.WithPageSize(1))...)
	for _, name := range []string{"first", "second", "third"} {
		mcpserver.AddTool(s, tool.For[struct{}, string](name, ""), func(context.Context, *mcpserver.Call, struct{}) (string, error) { return name, nil })
	}
	return s
}

// toolServer is the program that scripts run as a server.
func toolServer() {
	switch os.Args[1] {
	case "paged":
		if err := stdio.Serve(context.Background(), pagedServer()); err != nil {
			log.Fatal(err)
		}
	case "calls":
		fmt.Fprintln(os.Stderr, "greeting: "+os.Getenv("GREETING")+controls)
		if err := stdio.Serve(context.Background(), callServer()); err != nil {
			log.Fatal(err)
		}
	case "failing":
		fmt.Fprintln(os.Stderr, "no API key")
		os.Exit(3)
	case "prompt":
		fmt.Println("Enter a command:")
		fallthrough
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func serveHTTP(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// savedTools runs "mcpgen tools --save -", and returns the names that it stored.
func savedTools(t *testing.T, stderr io.Writer, args ...string) []string {
	t.Helper()
	var stdout, messages strings.Builder
	status := run(t.Context(), append([]string{"tools", "--save", "-"}, args...), &env{stdout: &stdout, stderr: io.MultiWriter(stderr, &messages)})
	require.Zero(t, status, messages.String())
	var names []string
	for item := range wire.MustRaw(stdout.String()).Get("tools").Items() {
		name, _ := item.Get("name").Text()
		names = append(names, name)
	}
	return names
}

var pagedNames = []string{"first", "second", "third"}

func TestToolsFollowsEveryPageInEveryRevision(t *testing.T) {
	for _, revision := range mcp.Revisions() {
		h := mcphttp.NewHandler(pagedServer(mcpserver.WithRevisions(revision)))
		assert.Equal(t, pagedNames, savedTools(t, io.Discard, "--url", serveHTTP(t, h)), revision)
	}
	assert.Equal(t, pagedNames, savedTools(t, io.Discard, "--url", serveHTTP(t, mcphttp.NewHandler(pagedServer()).SSE())))
}

// rawLister is a server whose tools/list results are not checked.
func rawLister(page func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, _ := wire.ParseRaw(body)
		reply := `"error":{"code":-32601,"message":"unknown method"}`
		switch method, _ := request.Get("method").Text(); {
		case request.Get("id").IsZero():
			w.WriteHeader(http.StatusAccepted)
			return
		case method == "initialize":
			reply = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`
		case method == "tools/list":
			reply = `"result":` + page()
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.Get("id"), reply)
	}
}

func TestToolsTakesBadToolsAndAnEmptyLastCursor(t *testing.T) {
	address := serveHTTP(t, rawLister(func() string {
		return `{"tools":[{"name":"bad","inputSchema":7},{"name":"good","inputSchema":{"type":"object"}}],"nextCursor":""}`
	}))
	assert.Equal(t, []string{"bad", "good"}, savedTools(t, io.Discard, "--url", address))
}

func TestSaveReplacesOnlyACatalogue(t *testing.T) {
	const tools = `[{"name":"t","inputSchema":{"type":"object"}}]`
	dir := t.TempDir()
	source, target := filepath.Join(dir, "source.json"), filepath.Join(dir, "target.json")
	require.NoError(t, os.WriteFile(source, []byte(tools), 0o600))
	for old, replaced := range map[string]bool{
		"\n":                                 true,
		tools:                                true,
		`{"tools":[]}`:                       true,
		"\ufeff" + `{"tools":` + tools + `}`: true,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":` + tools + `}}`: true,
		`{"mcpServers":{}}`:                   false,
		`{"model":"m","tools":` + tools + `}`: false,
		`{"tools":["hammer"]}`:                false,
		`[{"name":"Ann"}]`:                    false,
		`{}`:                                  false,
		"package main\n":                      false,
	} {
		require.NoError(t, os.WriteFile(target, []byte(old), 0o600))
		var stderr strings.Builder
		code := run(t.Context(), []string{"tools", source, "--save", target}, &env{stdout: io.Discard, stderr: &stderr})
		now, err := os.ReadFile(target)
		require.NoError(t, err)
		if replaced {
			assert.Zero(t, code, old)
			assert.JSONEq(t, `{"tools":`+tools+`}`, string(now), old)
		} else {
			assert.Equal(t, 2, code, old)
			assert.Equal(t, old, string(now))
			assert.Contains(t, stderr.String(), "target.json: holds something other than a catalogue")
		}
	}
}

func requireToken(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer a,b:c" && r.Header.Get("Authorization") != "Bearer issued" {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func TestToolsSendsHeaders(t *testing.T) {
	address := serveHTTP(t, requireToken(mcphttp.NewHandler(pagedServer())))
	assert.Equal(t, pagedNames, savedTools(t, io.Discard, "--url", address, "--header", "Authorization: Bearer a,b:c"))
}

// browser opens each login address that is written to it.
type browser struct{ t *testing.T }

func (b browser) Write(p []byte) (int, error) {
	if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/authorize\S+`).Find(p); address != nil {
		response, err := http.Get(string(address))
		if assert.NoError(b.t, err) {
			assert.NoError(b.t, response.Body.Close())
		}
	}
	return len(p), nil
}

func TestToolsLogsIn(t *testing.T) {
	mux := http.NewServeMux()
	address := serveHTTP(t, mux)
	mux.Handle("/mcp", requireToken(mcphttp.NewHandler(pagedServer())))
	for path, document := range map[string]string{
		"/resource": `{"resource":"@/mcp","authorization_servers":["@"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer":"@","authorization_endpoint":"@/authorize","token_endpoint":"@/token",` +
			`"registration_endpoint":"@/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`,
		"/register": `{"client_id":"registered","token_endpoint_auth_method":"none"}`,
		"/token":    `{"access_token":"issued","token_type":"Bearer"}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(document, "@", address))
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		answer := url.Values{"code": {"1"}, "state": {r.FormValue("state")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	assert.Equal(t, pagedNames, savedTools(t, browser{t}, "--url", address+"/mcp", "--login"))
}

func TestAServerThatGivesNoToolsLeavesTheOutputAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "stubs")
	working := serveHTTP(t, mcphttp.NewHandler(pagedServer()))
	quiet := &env{stdout: io.Discard, stderr: io.Discard}
	require.Zero(t, run(t.Context(), []string{"tools", "--url", working, "--out", dir}, quiet))

	closed := httptest.NewServer(nil)
	closed.Close()
	var pages atomic.Int64
	for _, c := range []struct{ name, address, timeout, cause string }{
		{"unreachable", closed.URL, "1m", "refused"},
		{"unauthorized", serveHTTP(t, requireToken(nil)), "1m", "use --login"},
		{"not found", serveHTTP(t, http.NotFoundHandler()), "1m", "404"},
		{"a web page", serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<html>Welcome</html>")
		})), "1m", "html"},
		{"silent", serveHTTP(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})), "200ms", "no list of tools within 200ms"},
		{"no list", serveHTTP(t, rawLister(func() string { return `{"tools":7}` })), "1m", "/tools: expected an array"},
		{"a repeated cursor", serveHTTP(t, rawLister(func() string { return `{"tools":[],"nextCursor":"again"}` })), "1m", "repeats a cursor"},
		{"a number as a cursor", serveHTTP(t, rawLister(func() string { return `{"tools":[],"nextCursor":2}` })), "1m", "/nextCursor: expected a string"},
		{"endless", serveHTTP(t, rawLister(func() string {
			return fmt.Sprintf(`{"tools":[],"nextCursor":"%d%s"}`, pages.Add(1), strings.Repeat("x", 1<<20))
		})), "1m", "larger than the limit of 16 MiB"},
	} {
		var stderr strings.Builder
		args := []string{"tools", "--url", c.address + "?key=hidden", "--out", dir, "--timeout", c.timeout}
		assert.Equal(t, 2, run(t.Context(), args, &env{stdout: io.Discard, stderr: &stderr}), c.name)
		assert.Contains(t, stderr.String(), c.cause, c.name)
		assert.NotContains(t, stderr.String(), "hidden", c.name)
	}
	assert.Zero(t, run(t.Context(), []string{"tools", "--url", working, "--out", dir, "--check"}, quiet))
}
