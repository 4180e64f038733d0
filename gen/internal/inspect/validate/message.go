package validate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/abandon"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func (v *Validator) checkBatch(batch raw) {
	for _, item := range jsontext.Items(string(batch)) {
		v.follow(v.membersOf(raw(item.Text)))
	}
	hasBatches := func(r *Revision) bool { return r.Envelope != nil && r.Envelope.Kinds&wire.KindArray != 0 }
	s := subject{about: "batch"}
	if !hasBatches(v.revision) {
		hint := ""
		if in := v.othersWith(hasBatches); in != "" {
			hint = "; they belong to " + in
		}
		v.fail(s, "", "found an array, but revision %s has no batches%s", v.revision.Name, hint)
	}
	count, calls := 0, 0
	for _, item := range jsontext.Items(string(batch)) {
		message := raw(item.Text)
		if message.get("method") != "" {
			calls++
		}
		v.checkMessage(subject{pointer: "/" + strconv.Itoa(count)}, message)
		count++
	}
	switch {
	case !hasBatches(v.revision):
	case count == 0:
		v.fail(s, "", "a batch must hold at least one message")
	case calls > 0 && calls < count:
		v.fail(s, "", "a batch holds either requests and notifications, or responses, never both")
	}
}

func (v *Validator) checkMessage(s subject, message raw) {
	if message.kind() != wire.KindObject {
		v.fail(s, "", "expected a JSON-RPC message, which is an object, found %s", message.kind())
		return
	}
	members := v.membersOf(message)
	switch v.follow(members); {
	case find(members, "method") != "":
		v.checkCall(s, members)
	case find(members, "result") != "" || find(members, "error") != "":
		v.checkResponse(s, members)
	case find(members, "jsonrpc") == "":
		v.fail(s, "", `not a JSON-RPC message: it has no "method", "result" or "error"; to check a bare value, name its type`)
	default:
		v.fail(s, "", `expected a "method", a "result" or an "error", found none of them`)
	}
}

// checkCall checks a request or a notification.
func (v *Validator) checkCall(s subject, members []member) {
	id, params := find(members, "id"), find(members, "params")
	name, named := find(members, "method").text()
	marks := []string{"method", "id"}
	if s.about = "request"; id == "" {
		s.about, marks = "notification", marks[:1]
	}
	v.declareInCall(name, params)
	var m *exchange.Method
	if m, s.extension = v.methodNamed(name); m != nil {
		s.about = name + " request"
		if m.Notification {
			s.about = name
		}
	}
	v.checkEnvelope(s, members, marks...)
	called := v.toolOf(name, params)
	if m == nil || !m.Notification {
		v.remember(s, id, name, m, params, called)
	}
	switch {
	case !named, m == nil && name == abandon.Method: // Our own client sends that one, to a server that offers it.
		return
	case m == nil:
		v.reportUnknownMethod(s, name)
		return
	case m.Embedded:
		v.fail(s, "/method", "in revision %s this request travels only inside a result that asks for input, never as a message", v.revision.Name)
	case m.Notification && id != "":
		v.fail(s, "/id", "a notification has no id")
	case !m.Notification && id == "":
		v.fail(s, "/id", "required member is missing: this method is a request")
	}
	if params != "" && params.kind() != wire.KindObject {
		return // the envelope's check has said so
	}
	valid := v.checkValue(s, v.wellFormed(m, params), m.Message.Name, m.Message.Node, func(r *Revision) *shape.Node {
		if other := r.Method(name); other != nil {
			return other.Message.Node
		}
		return nil
	})
	if strings.Contains(string(params), "protocolVersion") {
		v.checkVersion(s, "/params/_meta", params.get("_meta"), versionKey)
	}
	if valid && s.extension != nil {
		v.checkExtensionCall(s, params)
	} else if valid {
		v.checkToolCall(s, name, params, called)
	}
}

// wellFormed puts params in a sound envelope, so that a fault in the real one hides none in them.
func (v *Validator) wellFormed(m *exchange.Method, params raw) raw {
	text := scan.AppendQuoted(append(v.scratch[:0], `{"method":`...), m.Name)
	if declares(m.Message.Node, "jsonrpc") {
		text = append(text, `,"jsonrpc":"2.0"`...)
	}
	if declares(m.Message.Node, "id") {
		text = append(text, `,"id":1`...)
	}
	if params != "" {
		text = append(append(text, `,"params":`...), params...)
	}
	v.scratch = append(text, '}')
	return view(v.scratch)
}

// reportUnknownMethod only warns of a method that no revision has, since extensions
// add their own. An extension may also take up a method of another revision.
func (v *Validator) reportUnknownMethod(s subject, name string) {
	if in := v.othersWith(func(r *Revision) bool { return r.Method(name) != nil }); in != "" {
		cause := fmt.Sprintf("revision %s has no method %q; it belongs to %s", v.revision.Name, name, in)
		if id := v.connection.caller.unknownExtension; id != "" {
			v.warn(s, "/method", "%s, or perhaps to the extension %q, whose schema is not at hand", cause, id)
		} else {
			v.fail(s, "/method", "%s", cause)
		}
		return
	}
	var names []string
	for _, m := range v.revision.Methods {
		names = append(names, m.Name)
	}
	for _, e := range v.connection.caller.extensions {
		for _, m := range e.schema.Methods {
			if m.Name != name {
				names = append(names, m.Name)
			}
		}
	}
	v.warn(s, "/method", "unknown method %q, so its params and result are not checked%s", brief(name), suggest(name, names))
}

// checkVersion warns when the peers say that they speak another revision, which tends to explain all else.
func (v *Validator) checkVersion(s subject, pointer string, object raw, name string) {
	if version, ok := object.get(name).text(); ok && version != v.revision.Name {
		v.warn(s, pointer+jsontext.Segment(name), "the peer speaks %q, but is checked against %s", brief(version), v.revision.Name)
	}
}
