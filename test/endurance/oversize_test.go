package endurance

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

var (
	hugeSize     = sized(10_000_000, 100_000_000)
	messageLimit = sized(2*mib, 32*mib) // the default, at full size
	filling      = strings.Repeat("x", 32*kib)
)

type filler struct{}

func (filler) Read(p []byte) (int, error) { return copy(p, filling), nil }

// huge is a message of hugeSize bytes that is never in memory.
func huge(head, tail string) io.Reader {
	return io.MultiReader(strings.NewReader(head), io.LimitReader(filler{}, int64(hugeSize-len(head)-len(tail))), strings.NewReader(tail))
}

func hugeRequest() io.Reader {
	return huge(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"echo","arguments":{"text":"`, `"}}}`)
}

// refusing checks all that the process allocates during f, which is more than
// it can have held at once.
func refusing(t *testing.T, f func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	allocated := int(after.TotalAlloc - before.TotalAlloc)
	t.Logf("refusing %d MB allocated %s", hugeSize/1e6, bytesText(allocated))
	assert.Less(t, allocated, messageLimit+messageLimit/8+mib)
}

func checkRefusal(t *testing.T, r *bufio.Reader) {
	line, err := lineWith(r, `"error"`)
	require.NoError(t, err)
	for _, part := range []string{`"id":7`, `"code":-32600`, strconv.Itoa(messageLimit)} {
		assert.Contains(t, line, part)
	}
}

func TestServerRefusesAHugeMessage(t *testing.T) {
	capped(t, 256*mib, 2*time.Minute)
	t.Run("stdio", func(t *testing.T) {
		serverIn, out := io.Pipe()
		in, serverOut := io.Pipe()
		var serving sync.WaitGroup
		serving.Go(func() {
			assert.NoError(t, stdio.ServeStreams(t.Context(), newServer(), serverIn, serverOut, stdio.WithMaxMessageBytes(messageLimit)))
		})
		defer serving.Wait()
		defer out.Close()
		replies := bufio.NewReader(in)
		refusing(t, func() {
			_, err := io.Copy(out, io.MultiReader(hugeRequest(), strings.NewReader("\n"+ping+"\n")))
			require.NoError(t, err)
			checkRefusal(t, replies)
		})
		_, err := lineWith(replies, pong)
		assert.NoError(t, err)
	})
	for name, open := range map[string]opener{"http": openSession, "sse": openLegacy} {
		for framing, length := range map[string]int{"with length": hugeSize, "chunked": -1} {
			t.Run(name+" "+framing, func(t *testing.T) {
				address := serveHTTP(t, newServer(), mcphttp.WithMaxMessageBytes(messageLimit)).Listener.Addr().String()
				dial := func() *rawConn {
					conn, err := dialRaw(address)
					require.NoError(t, err)
					t.Cleanup(func() { conn.Close() })
					return conn
				}
				s, err := open(dial(), dial())
				require.NoError(t, err)
				refusing(t, func() {
					r, err := dial().send(s.path, hugeRequest(), length, s.headers...)
					require.NoError(t, err)
					assert.Equal(t, http.StatusRequestEntityTooLarge, r.status)
					checkRefusal(t, r.body)
				})
				_, body, err := dial().post(s.path, ping, s.headers...)
				require.NoError(t, err)
				if name == "sse" {
					body, err = lineWith(s.events, pong)
					require.NoError(t, err)
				}
				assert.Contains(t, body, pong)
			})
		}
	}
}

// answer is the response of a server whose tools' results are huge, or nil.
func answer(message []byte) io.Reader {
	m := jsonrpc.Parse(message, 0)
	head := `{"jsonrpc":"2.0","id":` + m.ID.String() + `,"result":`
	switch {
	case m.Kind != jsonrpc.Request:
		return nil
	case m.Method == mcp.MethodCallTool.Name:
		return huge(head+`{"content":[{"type":"text","text":"`, `"}]}}`)
	case m.Method == mcp.MethodInitialize.Name:
		return strings.NewReader(head + `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"huge","version":"1"}}}`)
	}
	return strings.NewReader(head + `{}}`)
}

// emit ignores a failure, since the client may hang up on a huge message.
func emit(w io.Writer, before string, message io.Reader, after string) {
	_, _ = io.Copy(struct{ io.Writer }{w}, io.MultiReader(strings.NewReader(before), message, strings.NewReader(after)))
	if f, ok := w.(http.Flusher); ok {
		f.Flush()
	}
}

func hugeOverStdio(*testing.T) mcpclient.Transport {
	serverIn, out := io.Pipe()
	in, serverOut := io.Pipe()
	go func() {
		defer serverOut.Close()
		for lines := bufio.NewScanner(serverIn); lines.Scan(); {
			if response := answer(lines.Bytes()); response != nil {
				emit(serverOut, "", response, "\n")
			}
		}
	}()
	return stdio.Streams(in, out)
}

// hugeOverHTTP passes each response to send.
func hugeOverHTTP(t *testing.T, get http.HandlerFunc, send func(http.ResponseWriter, io.Reader), opts ...mcphttp.TransportOption) mcpclient.Transport {
	mux := http.NewServeMux()
	if get != nil {
		mux.Handle("GET /", get)
	}
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		if response := answer(message); response != nil {
			send(w, response)
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return mcphttp.NewTransport(s.URL, append(opts, mcphttp.WithHTTPClient(s.Client()))...)
}

func TestClientRefusesAHugeMessage(t *testing.T) {
	capped(t, 256*mib, 2*time.Minute)
	onPost := func(mediaType, before, after string) func(*testing.T) mcpclient.Transport {
		return func(t *testing.T) mcpclient.Transport {
			return hugeOverHTTP(t, nil, func(w http.ResponseWriter, response io.Reader) {
				w.Header().Set("Content-Type", mediaType)
				emit(w, before, response, after)
			})
		}
	}
	withLength := func(t *testing.T) mcpclient.Transport {
		return hugeOverHTTP(t, nil, func(w http.ResponseWriter, response io.Reader) {
			if _, small := response.(*strings.Reader); !small {
				w.Header().Set("Content-Length", strconv.Itoa(hugeSize))
			}
			w.Header().Set("Content-Type", "application/json")
			emit(w, "", response, "")
		})
	}
	legacy := func(t *testing.T) mcpclient.Transport {
		responses := make(chan io.Reader, 8)
		return hugeOverHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			emit(w, "event: endpoint\ndata: ", strings.NewReader("/"), "\n\n")
			for {
				select {
				case response := <-responses:
					emit(w, "data: ", response, "\n\n")
				case <-r.Context().Done():
					return
				}
			}
		}, func(w http.ResponseWriter, response io.Reader) {
			responses <- response
			w.WriteHeader(http.StatusAccepted)
		}, mcphttp.WithLegacySSE())
	}
	for name, transport := range map[string]func(*testing.T) mcpclient.Transport{
		"stdio":            hugeOverStdio,
		"http with length": withLength,
		"http chunked":     onPost("application/json", "", ""),
		"http events":      onPost("text/event-stream", "data: ", "\n\n"),
		"sse":              legacy,
	} {
		t.Run(name, func(t *testing.T) {
			c, err := mcpclient.Connect(t.Context(), transport(t), info,
				mcpclient.WithRevision(mcp.Revision20251125), mcpclient.WithMaxMessageBytes(messageLimit), mcpclient.WithLogger(quiet))
			require.NoError(t, err)
			defer c.Close()
			refusing(t, func() {
				_, err := c.CallTool(t.Context(), &mcp.CallToolRequestParams{Name: "any"})
				assert.ErrorIs(t, err, jsonrpc.ErrTooLarge)
				assert.ErrorContains(t, err, strconv.Itoa(messageLimit))
				assert.NoError(t, c.Ping(t.Context()))
			})
		})
	}
}
