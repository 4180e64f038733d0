package interop

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	goclient "github.com/mark3labs/mcp-go/client"
	gomcp "github.com/mark3labs/mcp-go/mcp"
	goserver "github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// These tests hold what the README says of the other Go SDKs. When an upgrade
// of one fails a test, change the README with it.

// verdicts are those of mcpgen, the official SDK and mcp-go.
type verdicts [3]bool

// keeps reports whether part of a text survives decoding into a T and encoding.
func keeps[T any](text, part string) bool {
	v := new(T)
	var err error
	if ours, ok := any(v).(wire.Decodable); ok {
		err = wire.Unmarshal([]byte(text), ours, wire.Lenient())
	} else {
		err = json.Unmarshal([]byte(text), v)
	}
	if err != nil {
		return false
	}
	var data []byte
	if ours, ok := any(v).(wire.Encodable); ok {
		data, err = wire.Marshal(ours, wire.Lenient())
	} else {
		data, err = json.Marshal(v)
	}
	return err == nil && strings.Contains(string(data), part)
}

func TestWhoKeepsWhatAResultHolds(t *testing.T) {
	for name, c := range map[string]struct {
		text, part string
		want       verdicts
	}{
		"text":              {`{"content":[{"type":"text","text":"hi"}]}`, "hi", verdicts{true, true, true}},
		"an unknown member": {`{"content":[],"cost":3}`, "cost", verdicts{true, false, false}},
		"an unknown block":  {`{"content":[{"type":"video"}]}`, "video", verdicts{true, false, false}},
	} {
		assert.Equal(t, c.want, verdicts{
			keeps[mcp.CallToolResult](c.text, c.part), keeps[sdk.CallToolResult](c.text, c.part), keeps[gomcp.CallToolResult](c.text, c.part),
		}, name)
	}
}

func TestWhoRefusesToEncodeAnEmptyTool(t *testing.T) {
	refuses := func(v any) bool {
		_, err := json.Marshal(v)
		return err != nil
	}
	assert.Equal(t, verdicts{true, false, false}, verdicts{refuses(mcp.Tool{}), refuses(sdk.Tool{}), refuses(gomcp.Tool{})})
}

// answers opens a 2024-11-05 session with each stdio server and sends lines. It
// reports whether the first result, which is empty if the server ends without one, is good.
func answers(t *testing.T, lines string, good func(response string) bool) (got verdicts) {
	for i, serve := range []func(context.Context, io.ReadCloser, io.WriteCloser) error{
		func(ctx context.Context, r io.ReadCloser, w io.WriteCloser) error {
			return stdio.ServeStreams(ctx, ourSpeaker(), r, w)
		},
		func(ctx context.Context, r io.ReadCloser, w io.WriteCloser) error {
			return officialSpeaker().Run(ctx, &sdk.IOTransport{Reader: r, Writer: w})
		},
		func(ctx context.Context, r io.ReadCloser, w io.WriteCloser) error {
			return goserver.NewStdioServer(mcpGoSpeaker()).Listen(ctx, r, w)
		},
	} {
		stdin, input := io.Pipe()
		output, stdout := io.Pipe()
		ctx := deadline(t)
		go func() { stdout.CloseWithError(serve(ctx, stdin, stdout)) }()
		replies := bufio.NewScanner(output)
		send := func(text string) string {
			go func() { _, _ = io.WriteString(input, text+"\n") }()
			for replies.Scan() {
				if strings.Contains(replies.Text(), `"result"`) {
					return replies.Text()
				}
			}
			return ""
		}
		require.NotEmpty(t, send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
			`{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`))
		got[i] = good(send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + lines))
		require.NoError(t, input.Close())
		require.NoError(t, output.Close())
	}
	return got
}

func TestWhoSendsAnOldClientOnlyWhatItKnows(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"say","arguments":{"text":"hi"}}}`
	assert.Equal(t, verdicts{true, false, false}, answers(t, call, func(response string) bool {
		require.NotEmpty(t, response)
		return !strings.Contains(response, `"type":"audio"`)
	}))
}

func TestWhoServesTheLineAfterABadOne(t *testing.T) {
	assert.Equal(t, verdicts{true, false, true}, answers(t, "oops\n"+`{"jsonrpc":"2.0","id":1,"method":"ping"}`,
		func(response string) bool { return response != "" }))
}

func TestWhoseClientOutlivesItsSession(t *testing.T) {
	const revision = mcp.Revision20251125
	ctx := deadline(t)
	var got verdicts
	for i, connect := range []func(url string) (ping, end func() error){
		func(url string) (_, _ func() error) {
			c, err := mcpclient.Connect(ctx, mcphttp.NewTransport(url), mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithRevision(revision))
			require.NoError(t, err)
			return func() error { return c.Ping(ctx) }, c.Close
		},
		func(url string) (_, _ func() error) {
			c, err := sdk.NewClient(&sdk.Implementation{Name: "c", Version: "1"}, nil).
				Connect(ctx, &sdk.StreamableClientTransport{Endpoint: url}, &sdk.ClientSessionOptions{ProtocolVersion: string(revision)})
			require.NoError(t, err)
			return func() error { return c.Ping(ctx, nil) }, c.Close
		},
		func(url string) (_, _ func() error) {
			c, err := goclient.NewStreamableHttpClient(url)
			require.NoError(t, err)
			require.NoError(t, c.Start(ctx))
			_, err = c.Initialize(ctx, gomcp.InitializeRequest{Params: gomcp.InitializeParams{ProtocolVersion: string(revision)}})
			require.NoError(t, err)
			return func() error { return c.Ping(ctx) }, c.Close //nolint:staticcheck // This revision has ping.
		},
	} {
		var handler atomic.Pointer[mcphttp.Handler]
		handler.Store(mcphttp.NewHandler(ourSpeaker()))
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
		ping, end := connect(s.URL)
		require.NoError(t, ping())
		handler.Store(mcphttp.NewHandler(ourSpeaker())) // The server restarts.
		_ = ping()                                      // This one may fail: it finds the loss.
		got[i] = ping() == nil
		_ = end() // A client that lost its session may say so again.
		s.CloseClientConnections()
		s.Close()
	}
	assert.Equal(t, verdicts{true, false, false}, got)
}
