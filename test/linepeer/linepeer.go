// Package linepeer is a client for tests that writes and reads lines of JSON
// itself, so that what a server does is seen without the help of our own client.
package linepeer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// patience is how long a test waits for what must happen before it fails.
const patience = 30 * time.Second

// Everything declares every capability that a server can ask for.
const Everything = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`

// Peer is one connection to a server.
type Peer struct {
	Revision     mcp.Revision
	Capabilities string
	// In is the server's input.
	In *io.PipeWriter
	// Out is the server's output.
	Out *io.PipeReader
	// Served receives what ServeStreams returned.
	Served <-chan error

	t      testing.TB
	lines  *bufio.Reader
	lastID int
}

// Dial connects without sending anything. Ending ctx stops the server.
func Dial(ctx context.Context, t testing.TB, s *mcpserver.Server, opts ...stdio.ServeOption) *Peer {
	return Over(t, func(in io.Reader, out io.Writer) error { return stdio.ServeStreams(ctx, s, in, out, opts...) })
}

// Over is [Dial] for any function that serves a pair of streams of lines.
func Over(t testing.TB, serve func(in io.Reader, out io.Writer) error) *Peer {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	served, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		served <- serve(serverIn, serverOut)
		serverOut.CloseWithError(io.EOF)
		serverIn.CloseWithError(io.ErrClosedPipe)
	}()
	t.Cleanup(func() {
		in.CloseWithError(io.ErrClosedPipe)
		out.CloseWithError(io.ErrClosedPipe)
		Wait(t, done)
	})
	return &Peer{Capabilities: Everything, In: in, Out: out, Served: served, t: t, lines: bufio.NewReader(out)}
}

// Open connects as a client of the revision that declares [Everything].
func Open(t testing.TB, s *mcpserver.Server, revision mcp.Revision, opts ...stdio.ServeOption) *Peer {
	t.Helper()
	p := Dial(t.Context(), t, s, opts...)
	p.Start(revision)
	return p
}

// Start does the handshake, where the revision has one, and returns its result.
func (p *Peer) Start(revision mcp.Revision) (result wire.Raw) {
	p.t.Helper()
	if p.Revision = revision; !mcpserver.Stateless(revision) {
		result = p.Result("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"raw","version":"1"}}`, revision, p.Capabilities))
		p.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return result
}

// Each runs test as a subtest for each revision from first on.
func Each(t *testing.T, first mcp.Revision, test func(*testing.T, mcp.Revision)) {
	for _, revision := range mcp.Revisions() {
		if revision >= first {
			t.Run(string(revision), func(t *testing.T) { test(t, revision) })
		}
	}
}

// Wait receives from c, or fails the test.
func Wait[T any](t testing.TB, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatal("what the test waited for did not happen")
	}
	return value
}

// Send writes one line.
func (p *Peer) Send(line string) {
	p.t.Helper()
	defer time.AfterFunc(patience, func() { p.In.CloseWithError(context.DeadlineExceeded) }).Stop()
	_, err := io.WriteString(p.In, line+"\n")
	require.NoError(p.t, err)
}

// Next reads one message.
func (p *Peer) Next() wire.Raw {
	p.t.Helper()
	defer time.AfterFunc(patience, func() { p.Out.CloseWithError(context.DeadlineExceeded) }).Stop()
	line, err := p.lines.ReadBytes('\n')
	require.NoError(p.t, err, "the server sent nothing more")
	message, err := wire.ParseRaw(line)
	require.NoError(p.t, err)
	return message
}

// Rest reads until the server has stopped.
func (p *Peer) Rest() (string, error) {
	defer time.AfterFunc(patience, func() { p.Out.CloseWithError(context.DeadlineExceeded) }).Stop()
	rest, err := io.ReadAll(p.lines)
	return string(rest), err
}

// Request sends a request under a new id, which it returns. In a stateless
// revision it adds the required members to _meta.
func (p *Peer) Request(method, params string) (id string) {
	p.t.Helper()
	if mcpserver.Stateless(p.Revision) {
		meta := fmt.Sprintf(`"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":%s`, p.Revision, p.Capabilities)
		if strings.Contains(params, `"_meta":{`) {
			params = strings.Replace(params, `"_meta":{`, meta+",", 1)
		} else {
			params = With(params, meta+"}")
		}
	}
	p.lastID++
	p.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, p.lastID, method, params))
	return fmt.Sprint(p.lastID)
}

// With adds members, as JSON text, to an object.
func With(object, members string) string {
	if object == "{}" {
		return "{" + members + "}"
	}
	return strings.TrimSuffix(object, "}") + "," + members + "}"
}

// Call sends a request and returns its response, which must be the next message.
func (p *Peer) Call(method, params string) wire.Raw {
	p.t.Helper()
	id := p.Request(method, params)
	response := p.Next()
	require.True(p.t, response.Get("id").String() == id && response.Get("method").IsZero(), "expected the response to %s, got %s", id, response)
	return response
}

// Result is [Peer.Call] for a request that must succeed.
func (p *Peer) Result(method, params string) wire.Raw {
	p.t.Helper()
	response := p.Call(method, params)
	require.False(p.t, response.Get("result").IsZero(), "expected a result, got %s", response)
	return response.Get("result")
}

// Quiet checks that the server still answers, and had nothing to say before.
func (p *Peer) Quiet() {
	p.t.Helper()
	if mcpserver.Stateless(p.Revision) {
		p.Result("server/discover", "{}")
	} else {
		p.Result("ping", "{}")
	}
}

// Cancel sends notifications/cancelled.
func (p *Peer) Cancel(id string) {
	p.t.Helper()
	p.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
}

// Transcript is what happened during [Peer.Converse].
type Transcript struct {
	Response      wire.Raw
	Notifications []wire.Raw
	Questions     []wire.Raw // each with method and params
	Requests      int
}

// Converse sees a request through, answering questions in the way of the
// revision. Answer gets a question and returns the result as JSON.
func (p *Peer) Converse(method, params string, answer func(question wire.Raw) string) (log Transcript) {
	p.t.Helper()
	id := p.Request(method, params)
	for log.Requests = 1; ; {
		m := p.Next()
		switch result := m.Get("result"); {
		case m.Get("id").IsZero():
			log.Notifications = append(log.Notifications, m)
		case !m.Get("method").IsZero():
			require.False(p.t, mcpserver.Stateless(p.Revision), "a stateless server sent the request %s", m)
			log.Questions = append(log.Questions, m)
			p.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.Get("id"), answer(m)))
		case result.Get("resultType").String() == `"input_required"`:
			var answers []string
			for key, question := range result.Get("inputRequests").Members() {
				log.Questions = append(log.Questions, question)
				answers = append(answers, fmt.Sprintf("%q:%s", key, answer(question)))
			}
			id = p.Request(method, With(params, fmt.Sprintf(`"inputResponses":{%s},"requestState":%s`, strings.Join(answers, ","), result.Get("requestState"))))
			log.Requests++
		default:
			require.Equal(p.t, id, m.Get("id").String())
			log.Response = m
			return log
		}
	}
}

// At returns the value at a path such as "result/content/0/text".
func At(value wire.Raw, path string) wire.Raw {
	for step := range strings.SplitSeq(path, "/") {
		next, i := value.Get(step), 0
		for item := range value.Items() {
			if fmt.Sprint(i) == step {
				next = item
			}
			i++
		}
		value = next
	}
	return value
}

// Text returns the string at a path, or else the JSON there.
func Text(value wire.Raw, path string) string {
	value = At(value, path)
	if text, ok := value.Text(); ok {
		return text
	}
	return value.String()
}

// Failed checks that a response is an error with the code, whose message has the text.
func Failed(t testing.TB, response wire.Raw, code int, text string) {
	t.Helper()
	require.Equal(t, fmt.Sprint(code), Text(response, "error/code"), "in %.300s", response)
	require.Contains(t, Text(response, "error/message"), text)
}
