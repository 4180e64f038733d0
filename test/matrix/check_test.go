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
	decoders
	revision wire.Option
	pending  map[string]string // a request's sender and id, to its method
	labels   []string
}

// read checks the frames with the revision's own package, if exacts lists it, and
// from 2026-07-28 on with the merged one.
func read(revision mcp.Revision, frames []frame) (labels []string, err error) {
	var all []decoders
	if exact, ok := exacts[revision]; ok {
		all = append(all, exact)
	}
	if revision >= mcp.Revision20260728 {
		all = append(all, merged(revision))
	}
	for _, d := range all {
		r := reading{decoders: d, revision: wire.ForRevision(revision), pending: map[string]string{}}
		for _, f := range frames {
			if cause := r.frame(f); cause != nil {
				err = errors.Join(err, fmt.Errorf("%s %s: %w", f.from, f.text, cause))
			}
		}
		labels = r.labels
	}
	return labels, err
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
	err = r.message(raw, r.revision)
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
		return notification(m, r.revision, wire.RejectUnknown())
	case request == nil:
		return errors.New("in this revision a server sends no requests")
	}
	r.pending[string(from)+id] = method
	if params := m.Get("params"); method == "initialize" {
		// Capabilities are an open set, and are sent whole in every revision.
		return errors.Join(request(m, r.revision), request(m.With("params", params.With("capabilities", wire.MustRaw(`{}`))), r.revision, wire.RejectUnknown()))
	}
	return request(m, r.revision, wire.RejectUnknown())
}

func (r *reading) response(from side, id string, m wire.Raw) error {
	method, ok := r.pending[string(from.other())+id]
	if !ok {
		return errors.New("no request waits for this response")
	}
	delete(r.pending, string(from.other())+id)
	if failure := m.Get("error"); !failure.IsZero() {
		r.label(from, "%s error %s", method, failure.Get("code"))
		return r.failure(m, r.revision, wire.RejectUnknown())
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
		// _meta is open to vendors, and this is the one member of ours.
		if meta := result.Get("_meta"); !meta.IsZero() {
			result = result.With("_meta", meta.With("com.github.mcpgen/abandon", wire.Raw{}))
		}
		return r.inputRequired(result, r.revision, wire.RejectUnknown())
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
	return r.results[i].decode(result, r.revision, wire.RejectUnknown())
}

func TestCheckRefusesWrongFrames(t *testing.T) {
	const (
		list      = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		stateless = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
		titled = `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"t","title":"T","inputSchema":{"type":"object"}}]}}`
	)
	_, err := read(mcp.Revision20250618, []frame{{fromClient, list}, {fromServer, titled}})
	assert.NoError(t, err)
	for _, c := range []struct {
		revision                 mcp.Revision
		request, response, cause string
	}{
		{mcp.Revision20250326, list, titled, "/tools/0/title"},
		{mcp.Revision20250618, list, `{"jsonrpc":"2.0","id":1,"result":{}}`, "/tools"},
		{mcp.Revision20250618, list, `{"jsonrpc":"2.0","id":"1","result":{"tools":[]}}`, "no request waits"},
		{mcp.Revision20250618, list, `{"jsonrpc":"2.0","id":1,"result":{"tools":[]},"x":1}`, `unknown member "x"`},
		{mcp.Revision20250618, list, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"m","x":1}}`, "/error/x"},
		{mcp.Revision20250618, list, list, "method"},
		{mcp.Revision20250618, "[" + list + "]", titled, "array"},
		{mcp.Revision20251125, stateless, titled, "/params/_meta/io.modelcontextprotocol"},
		{mcp.Revision20260728, list, titled, "/params"},
		{mcp.Revision20260728, stateless, titled, "resultType"},
		{mcp.Revision20260728, stateless, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, "sends no requests"},
	} {
		for _, d := range []decoders{exacts[c.revision], merged(c.revision)} {
			r := reading{decoders: d, revision: wire.ForRevision(c.revision), pending: map[string]string{}}
			err := errors.Join(r.frame(frame{fromClient, c.request}), r.frame(frame{fromServer, c.response}))
			assert.ErrorContains(t, err, c.cause, "%v", c)
		}
	}
}
