package validate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func (v *Validator) checkBatch(batch wire.Raw) {
	hasBatches := func(r *Revision) bool { return r.Envelope != nil && r.Envelope.Kinds&wire.KindArray != 0 }
	s := subject{about: "batch"}
	if !hasBatches(v.Revision) {
		hint := ""
		if in := v.othersWith(hasBatches); in != "" {
			hint = "; they belong to " + in
		}
		v.fail(s, "", "found an array, but revision %s has no batches%s", v.Revision.Name, hint)
	}
	count, calls := 0, 0
	for message := range batch.Items() {
		if !message.Get("method").IsZero() {
			calls++
		}
		v.checkMessage(subject{pointer: "/" + strconv.Itoa(count)}, message)
		count++
	}
	switch {
	case !hasBatches(v.Revision):
	case count == 0:
		v.fail(s, "", "a batch must hold at least one message")
	case calls > 0 && calls < count:
		v.fail(s, "", "a batch holds either requests and notifications, or responses, never both")
	}
}

func (v *Validator) checkMessage(s subject, message wire.Raw) {
	if message.Kind() != wire.KindObject {
		v.fail(s, "", "expected a JSON-RPC message, which is an object, found %s", message.Kind())
		return
	}
	switch members := membersOf(message); {
	case !find(members, "method").IsZero():
		v.checkCall(s, message, members)
	case !find(members, "result").IsZero() || !find(members, "error").IsZero():
		v.checkResponse(s, message, members)
	case find(members, "jsonrpc").IsZero():
		v.fail(s, "", `not a JSON-RPC message: it has no "method", "result" or "error"; to check a bare value, name its type`)
	default:
		v.fail(s, "", `expected a "method", a "result" or an "error", found none of them`)
	}
}

// checkEnvelope checks a message against the variant of the envelope that
// requires just these of the members that tell messages apart. What is inside
// params and a result is left to the method's own definition.
func (v *Validator) checkEnvelope(s subject, message wire.Raw, marks ...string) (valid bool) {
	if v.Revision.Envelope == nil {
		return true
	}
	variant := v.Revision.Envelope
	for _, n := range variant.Variants {
		requires := func(name string) bool { p := n.Prop(name); return p != nil && p.Required }
		isCall := requires("method")
		if requires(marks[0]) && (!isCall || requires("id") == slices.Contains(marks, "id")) {
			variant = n
			break
		}
	}
	hollow := []byte("{")
	for name, value := range message.Members() {
		if variant.Kind == shape.Object && variant.Prop(name) == nil && !variant.Closed {
			continue
		}
		if len(hollow) > 1 {
			hollow = append(hollow, ',')
		}
		hollow = append(append(hollow, quote(name)...), ':')
		if (name == "params" || name == "result") && value.Kind() == wire.KindObject {
			value = emptyObject
		}
		hollow = append(hollow, value.String()...)
	}
	fault := v.against(variant.Source.Pointer(), wire.MustRaw(string(hollow)+"}"))
	if fault == nil || strings.HasPrefix(fault.Pointer, "/result/") || strings.HasPrefix(fault.Pointer, "/params/") {
		return true
	}
	v.fail(s, fault.Pointer, "%s", fault.Cause)
	return false
}

var emptyObject = wire.MustRaw("{}")

// checkCall checks a request or a notification.
func (v *Validator) checkCall(s subject, message wire.Raw, members []member) {
	id, params := find(members, "id"), find(members, "params")
	name, named := find(members, "method").Text()
	marks := []string{"method", "id"}
	if s.about = "request"; id.IsZero() {
		s.about, marks = "notification", marks[:1]
	}
	m := v.Revision.Method(name)
	if m != nil {
		s.about = name + " request"
		if m.Notification {
			s.about = name
		}
	}
	v.checkEnvelope(s, message, marks...)
	if m == nil || !m.Notification {
		v.remember(s, id, name, m, params)
	}
	switch {
	case !named:
		return
	case m == nil:
		v.reportUnknownMethod(s, name)
		return
	case m.Embedded:
		v.fail(s, "/method", "in revision %s this request travels only inside a result that asks for input, never as a message", v.Revision.Name)
	case m.Notification && !id.IsZero():
		v.fail(s, "/id", "a notification has no id")
	case !m.Notification && id.IsZero():
		v.fail(s, "/id", "required member is missing: this method is a request")
	}
	if !params.IsZero() && params.Kind() != wire.KindObject {
		return // the envelope's check has said so
	}
	v.checkValue(s, wellFormed(m, params), m.Message.Name, m.Message.Node, func(r *Revision) *shape.Node {
		if other := r.Method(name); other != nil {
			return other.Message.Node
		}
		return nil
	})
	v.checkVersion(s, "/params/_meta", params.Get("_meta"), "io.modelcontextprotocol/protocolVersion")
}

// wellFormed puts params in a sound envelope, so that a fault in the real one hides none in them.
func wellFormed(m *exchange.Method, params wire.Raw) wire.Raw {
	text := `{"method":` + quote(m.Name)
	if declares(m.Message.Node, "jsonrpc") {
		text += `,"jsonrpc":"2.0"`
	}
	if declares(m.Message.Node, "id") {
		text += `,"id":1`
	}
	if !params.IsZero() {
		text += `,"params":` + params.String()
	}
	return wire.MustRaw(text + "}")
}

// reportUnknownMethod only warns of a method that no revision has, since extensions add their own.
func (v *Validator) reportUnknownMethod(s subject, name string) {
	if in := v.othersWith(func(r *Revision) bool { return r.Method(name) != nil }); in != "" {
		v.fail(s, "/method", "revision %s has no method %q; it belongs to %s", v.Revision.Name, name, in)
		return
	}
	var names []string
	for _, m := range v.Revision.Methods {
		names = append(names, m.Name)
	}
	v.warn(s, "/method", "unknown method %q, so its params and result are not checked%s", brief(name), suggest(name, names))
}

// checkVersion warns when the peers say that they speak another revision, which tends to explain all else.
func (v *Validator) checkVersion(s subject, pointer string, object wire.Raw, name string) {
	if version, ok := object.Get(name).Text(); ok && version != v.Revision.Name {
		v.warn(s, pointer+segment(name), "the peer speaks %q, but is checked against %s", brief(version), v.Revision.Name)
	}
}
