package mcphttp_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// cannedCalls answers the calls that follow a handshake of one request, in turn
// and with no allocation of its own.
type cannedCalls struct {
	bytes.Reader
	lastID   int64
	buf      []byte
	response http.Response
}

func (c *cannedCalls) Close() error { return nil }

func (c *cannedCalls) RoundTrip(*http.Request) (*http.Response, error) {
	c.lastID++
	c.buf = strconv.AppendInt(append(c.buf[:0], `{"jsonrpc":"2.0","id":`...), c.lastID+1, 10)
	c.buf = append(c.buf, `,"result":`+mockDone+`}`...)
	c.Reset(c.buf)
	c.response = http.Response{StatusCode: http.StatusOK, ContentLength: int64(len(c.buf)), Body: c}
	return &c.response, nil
}

func TestClientAllocationsAboveNetHTTP(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	params := &mcp.CallToolRequestParams{Name: "echo", Arguments: wire.MustRaw(`{"text":"hello"}`)}
	for _, rev := range []mcp.Revision{mcp.Revision20251125, mcp.Revision20260728} {
		m := newMock(t, rev)
		next := m.Client().Transport
		web := &http.Client{Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) { return next.RoundTrip(r) })}
		c, err := m.dial(mcphttp.NewTransport(m.URL, mcphttp.WithHTTPClient(web), mcphttp.WithoutServerStream()), mcpclient.WithRevision(rev))
		require.NoError(t, err)

		next = new(cannedCalls)
		ours := testing.AllocsPerRun(200, func() {
			if _, err := c.CallTool(context.Background(), params); err != nil {
				t.Fatal(err)
			}
		})
		header, body := http.Header{"Content-Type": {"application/json"}}, []byte("{}")
		bare := testing.AllocsPerRun(200, func() {
			request, _ := http.NewRequest(http.MethodPost, m.URL, bytes.NewReader(body))
			request.Header = header
			response, err := web.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			_, _ = io.Copy(io.Discard, response.Body)
		})
		t.Logf("%s: %v allocations a call, and %v for a bare POST", rev, ours, bare)
		require.LessOrEqual(t, ours-bare, 24.0, rev)
	}
}
