// Package httppeer is for tests of the HTTP server: a client that sends and reads
// plain text, and a server whose tools do what a transport has to carry.
package httppeer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Patience is how long a test waits for something before it fails.
const Patience = 30 * time.Second

// Peer is a client. A copy with another URL is the same client at another replica.
type Peer struct {
	T       testing.TB
	Client  *http.Client
	URL     string
	Session string
	Header  []string // names and values, for every request
	Meta    string   // more members for the _meta of every stateless request
}

// New returns a peer without a session.
func New(t testing.TB, endpoint string, header ...string) Peer {
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return Peer{T: t, Client: &http.Client{Transport: transport}, URL: endpoint, Header: header}
}

// At returns the peer at another URL.
func (p Peer) At(endpoint string) Peer {
	p.URL = endpoint
	return p
}

// Do sends a request. The header has names and values; an empty value removes a default.
func (p Peer) Do(method string, body io.Reader, header ...string) *Response {
	p.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	p.T.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, method, p.URL, body)
	require.NoError(p.T, err)
	all := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Mcp-Session-Id", p.Session}
	all = append(append(all, p.Header...), header...)
	for i := 0; i < len(all); i += 2 {
		if req.Header.Set(all[i], all[i+1]); all[i+1] == "" {
			req.Header.Del(all[i])
		}
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := p.Client.Do(req)
	require.NoError(p.T, err)
	p.T.Cleanup(func() { _ = resp.Body.Close() })
	return &Response{Response: resp, t: p.T, lines: bufio.NewReader(resp.Body)}
}

// Post sends a message.
func (p Peer) Post(body string, header ...string) *Response {
	p.T.Helper()
	return p.Do(http.MethodPost, strings.NewReader(body), header...)
}

// Get opens a stream, after the given event if that is not empty.
func (p Peer) Get(lastEventID string) *Response {
	p.T.Helper()
	return p.Do(http.MethodGet, nil, "Last-Event-ID", lastEventID)
}

// Open returns the peer with a new session.
func (p Peer) Open(revision string) Peer {
	p.T.Helper()
	p.Session = ""
	r := p.Post(Initialize(revision))
	require.Equal(p.T, Quote(revision), At(r.Message(), "result", "protocolVersion"))
	p.Session = r.Header.Get("Mcp-Session-Id")
	require.NotEmpty(p.T, p.Session)
	p.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Accepted()
	return p
}

// Connect opens a legacy stream, and returns it with the peer at its endpoint.
func (p Peer) Connect() (Peer, *Response) {
	p.T.Helper()
	stream := p.Get("")
	first := stream.Event()
	require.Equal(p.T, "endpoint", first.Type)
	base, err := url.Parse(p.URL)
	require.NoError(p.T, err)
	endpoint, err := base.Parse(first.Data)
	require.NoError(p.T, err)
	return p.At(endpoint.String()), stream
}

// OpenLegacy is Connect and then initialize.
func (p Peer) OpenLegacy() (Peer, *Response) {
	p.T.Helper()
	p, stream := p.Connect()
	p.Post(Initialize("2024-11-05")).Accepted()
	require.Equal(p.T, `"2024-11-05"`, At(stream.Message(), "result", "protocolVersion"))
	return p, stream
}

// Stateless sends a 2026-07-28 request with id 1. members are those of its
// params, and name is the value of Mcp-Name.
func (p Peer) Stateless(method, name, members string, header ...string) *Response {
	p.T.Helper()
	if members != "" {
		members += ","
	}
	meta := p.Meta
	if meta != "" {
		meta += ","
	}
	params := `{` + members + `"_meta":{` + meta + `"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"roots":{}}}}`
	standard := []string{"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", name}
	return p.Post(Request(1, method, params), append(standard, header...)...)
}

// Request returns a request's text.
func Request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

// Initialize returns an initialize request of a client that has roots.
func Initialize(revision string) string {
	return Request(0, "initialize", `{"protocolVersion":"`+revision+`","capabilities":{"roots":{}},"clientInfo":{"name":"raw","version":"1"}}`)
}

// Call returns a tools/call request.
func Call(id int, tool, arguments string) string {
	return Request(id, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// Cancel returns the notification that cancels a request.
func Cancel(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

// Roots returns the answer to a roots/list request.
func Roots(question wire.Raw, uri string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"roots":[{"uri":%q}]}}`, At(question, "id"), uri)
}

// NextRound returns the members with which a stateless call answers the question
// "roots" of its last response.
func NextRound(tool string, asked wire.Raw, uri string) string {
	return fmt.Sprintf(`"name":%q,"requestState":%s,"inputResponses":{"roots":{"roots":[{"uri":"%s"}]}}`, tool, At(asked, "result", "requestState"), uri)
}

// At returns the JSON text at a path of members, or "" if there is none.
func At(v wire.Raw, path ...string) string {
	for _, name := range path {
		v = v.Get(name)
	}
	return v.String()
}

// Quote returns plain text as JSON.
func Quote(text string) string { return `"` + text + `"` }

// Text returns the first text of a tool's response, or else the whole response.
func Text(response wire.Raw) string {
	for block := range response.Get("result").Get("content").Items() {
		text, _ := block.Get("text").Text()
		return text
	}
	return response.String()
}

// Response is JSON or an event stream.
type Response struct {
	*http.Response
	// LastID is the id of the last event that had one.
	LastID string

	t     testing.TB
	lines *bufio.Reader
}

// Event is a server-sent event, or a comment.
type Event struct{ ID, Type, Data, Retry, Comment string }

// Event reads the next event or comment.
func (r *Response) Event() Event {
	r.t.Helper()
	require.Equal(r.t, "text/event-stream", r.Header.Get("Content-Type"), "status %d", r.StatusCode)
	var e Event
	fields := map[string]*string{"id": &e.ID, "event": &e.Type, "data": &e.Data, "retry": &e.Retry, "": &e.Comment}
	for {
		line, err := r.lines.ReadString('\n')
		require.NoError(r.t, err, "the stream ended before an event")
		if line == "\n" {
			break
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		require.Contains(r.t, fields, name)
		*fields[name] = value
	}
	if e.ID != "" {
		r.LastID = e.ID
	}
	return e
}

// Message reads the JSON body, or the stream's next message.
func (r *Response) Message() wire.Raw {
	r.t.Helper()
	var text string
	if r.Header.Get("Content-Type") == "application/json" {
		text = r.Rest()
	} else {
		for text == "" {
			text = r.Event().Data
		}
	}
	message, err := wire.ParseRaw([]byte(text))
	require.NoError(r.t, err, "%.200s", text)
	return message
}

// Rest reads to the end, and returns what was left apart from keep-alives.
func (r *Response) Rest() string {
	r.t.Helper()
	rest, err := io.ReadAll(r.lines)
	require.NoError(r.t, err)
	return strings.ReplaceAll(string(rest), ": keep-alive\n\n", "")
}

// Accepted demands status 202 and no body.
func (r *Response) Accepted() {
	r.t.Helper()
	require.Empty(r.t, r.Rest())
	require.Equal(r.t, http.StatusAccepted, r.StatusCode)
}

// Refused demands a status and an error code, and returns the response.
func (r *Response) Refused(status, code int) wire.Raw {
	r.t.Helper()
	message := r.Message()
	require.Equal(r.t, fmt.Sprint(status, code), fmt.Sprint(r.StatusCode, " ", At(message, "error", "code")), "%s", message)
	return message
}

// Logs demands that the next messages log the numbers from first to last.
func (r *Response) Logs(first, last int) {
	r.t.Helper()
	for i := first; i <= last; i++ {
		message := r.Message()
		require.Equal(r.t, fmt.Sprint(i), At(message, "params", "data"), "%s", message)
	}
}

// Receive waits for a value.
func Receive[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(Patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}
