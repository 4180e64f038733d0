package matrix

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A side is a frame's sender, as its labels spell it.
type side string

const (
	fromClient side = ">"
	fromServer side = "<"
)

func (s side) other() side {
	if s == fromClient {
		return fromServer
	}
	return fromClient
}

type frame struct {
	from side
	text string
}

// reading checks a conversation, and names each message in it:
//
//	> tools/call                  a request or notification from the client
//	< tools/call result           its response; or "error CODE", or "input_required"
//	< roots/list embedded         a request inside that input-required result
//	> batch
type reading struct {
	exact
	pending map[string]string // a request's sender and id, to its method
	labels  []string
}

func read(revision mcp.Revision, frames []frame) (labels []string, err error) {
	r := reading{exact: exacts[revision], pending: map[string]string{}}
	for _, f := range frames {
		if cause := r.frame(f); cause != nil {
			err = errors.Join(err, fmt.Errorf("%s %s: %w", f.from, f.text, cause))
		}
	}
	return r.labels, err
}

func (r *reading) label(from side, format string, args ...any) {
	r.labels = append(r.labels, string(from)+" "+fmt.Sprintf(format, args...))
}

func (r *reading) frame(f frame) error {
	raw, err := wire.ParseRaw([]byte(f.text))
	if err != nil {
		return err
	}
	// The envelope leaves params and result open, so unknown members are looked for below.
	err = r.message(raw)
	if raw.Kind() != wire.KindArray {
		return errors.Join(err, r.one(f.from, raw))
	}
	r.label(f.from, "batch")
	for item := range raw.Items() {
		err = errors.Join(err, r.one(f.from, item))
	}
	return err
}

func (r *reading) one(from side, m wire.Raw) error {
	id := m.Get("id").String()
	method, named := m.Get("method").Text()
	if !named {
		return r.response(from, id, m)
	}
	r.label(from, "%s", method)
	request, notification := r.clientRequest, r.clientNotification
	if from == fromServer {
		request, notification = r.serverRequest, r.serverNotification
	}
	switch {
	case id == "":
		return notification(m, wire.RejectUnknown())
	case request == nil:
		return errors.New("in this revision a server sends no requests")
	}
	r.pending[string(from)+id] = method
	return request(m, wire.RejectUnknown())
}

func (r *reading) response(from side, id string, m wire.Raw) error {
	method, ok := r.pending[string(from.other())+id]
	if !ok {
		return errors.New("no request waits for this response")
	}
	delete(r.pending, string(from.other())+id)
	if failure := m.Get("error"); !failure.IsZero() {
		r.label(from, "%s error %s", method, failure.Get("code"))
		return r.failure(m, wire.RejectUnknown())
	}
	for name := range m.Members() {
		if name != "jsonrpc" && name != "id" && name != "result" {
			return fmt.Errorf("unknown member %q", name)
		}
	}
	result := m.Get("result")
	kind, _ := result.Get("resultType").Text()
	if r.inputRequired != nil && kind == "input_required" {
		r.label(from, "%s input_required", method)
		for _, request := range result.Get("inputRequests").Members() {
			embedded, _ := request.Get("method").Text()
			r.label(from, "%s embedded", embedded)
		}
		return r.inputRequired(result, wire.RejectUnknown())
	}
	r.label(from, "%s result", method)
	// The decoder forgives its absence, as a reader must. A writer may not rely on that.
	if r.inputRequired != nil && kind != "complete" {
		return fmt.Errorf("resultType is %q", kind)
	}
	i := slices.IndexFunc(r.results, func(r resultOf) bool { return r.method == method })
	if i < 0 {
		return fmt.Errorf("the revision has no result for %s", method)
	}
	return r.results[i].decode(result, wire.RejectUnknown())
}

func TestCheckRefusesWrongFrames(t *testing.T) {
	const (
		list      = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		stateless = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
		titled = `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"t","title":"T","inputSchema":{"type":"object"}}]}}`
	)
	_, err := read(revC, []frame{{fromClient, list}, {fromServer, titled}})
	assert.NoError(t, err)
	for _, c := range []struct {
		revision                 mcp.Revision
		request, response, cause string
	}{
		{revB, list, titled, "/tools/0/title"},
		{revC, list, `{"jsonrpc":"2.0","id":1,"result":{}}`, "/tools"},
		{revC, list, `{"jsonrpc":"2.0","id":"1","result":{"tools":[]}}`, "no request waits"},
		{revC, list, `{"jsonrpc":"2.0","id":1,"result":{"tools":[]},"x":1}`, `unknown member "x"`},
		{revC, list, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"m","x":1}}`, "/error/x"},
		{revC, list, list, "method"},
		{revC, "[" + list + "]", titled, "array"},
		{revD, stateless, titled, "/params/_meta/io.modelcontextprotocol"},
		{revE, list, titled, "/params"},
		{revE, stateless, titled, "resultType"},
		{revE, stateless, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, "sends no requests"},
	} {
		r := reading{exact: exacts[c.revision], pending: map[string]string{}}
		err := errors.Join(r.frame(frame{fromClient, c.request}), r.frame(frame{fromServer, c.response}))
		assert.ErrorContains(t, err, c.cause, "%v", c)
	}
}
