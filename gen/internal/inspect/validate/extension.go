package validate

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	// capabilitiesKey is the member of "_meta" in which a request without a handshake declares what its client can do.
	capabilitiesKey = "io.modelcontextprotocol/clientCapabilities"
	resultType      = "resultType"
	// complete is the type of a method's own result.
	complete = "complete"
)

// ExtensionFacts is what only an extension's prose says. Every member is optional.
type ExtensionFacts struct {
	// ID is the key under which peers declare the extension.
	ID string `json:"id"`
	// Since is the first revision in which it applies.
	Since string `json:"since"`
	// ResultTypes lists the methods that a result type may answer. One that is not here may answer any.
	ResultTypes map[string][]string `json:"resultTypes"`
	// Task names the members by which the extension delivers a result later: the one
	// that identifies a task, and the one that holds the result of the request that made it.
	Task struct {
		ID     string `json:"id"`
		Result string `json:"result"`
	} `json:"task"`
}

// An Extension adds methods and result types to the connections that declare it.
type Extension struct {
	ExtensionFacts
	// Name is that of its folder. Without an ID, it stands for any whose last part it is.
	Name string
	// Read returns its schema. It is called only once the traffic declares the extension.
	Read func() (*Revision, error)

	schema  *Revision
	results map[string]shape.Def // by result type, as JSON
}

func (e *Extension) load() (err error) {
	if e.schema != nil {
		return nil
	}
	if e.schema, err = e.Read(); err != nil {
		return err
	}
	e.results = map[string]shape.Def{}
	for _, def := range e.schema.Schema.Defs {
		for _, n := range def.Node.Alternatives() {
			// A union of one type's variants wins over each of them.
			if tag := resultTag(n); tag != "" && (e.results[tag].Node == nil || allTagged(def.Node, tag)) {
				e.results[tag] = def
			}
		}
	}
	return nil
}

// resultTag returns the result type that a shape fixes, as JSON, or "".
func resultTag(n *shape.Node) string {
	if p := n.Prop(resultType); p != nil {
		return p.Tag()
	}
	return ""
}

// allTagged reports whether n is a union whose variants all have one result type.
func allTagged(n *shape.Node, tag string) bool {
	return n.Kind == shape.Union && !slices.ContainsFunc(n.Variants, func(option *shape.Node) bool { return resultTag(option) != tag })
}

func (v *Validator) extensionWithID(id string) *Extension {
	var byName *Extension
	for _, e := range v.Extensions {
		if e.ID == id && id != "" {
			return e
		}
		if e.ID == "" && e.Name == id[strings.LastIndexByte(id, '/')+1:] {
			byName = e
		}
	}
	return byName
}

// declare notes the extensions among a peer's capabilities. The word of either
// side is enough, since a capture may hold only one.
func (v *Validator) declare(capabilities raw) {
	c := v.connection.caller
	for _, declared := range v.membersOf(capabilities.get("extensions")) {
		switch e := v.extensionWithID(declared.name); {
		case e == nil:
			if c.unknownExtension == "" {
				c.unknownExtension = brief(declared.name)
			}
		case !slices.Contains(c.extensions, e):
			if err := e.load(); err != nil {
				v.err = err
				return
			}
			c.extensions = append(c.extensions, e)
		}
	}
}

// declareInCall notes the extensions that a request declares.
func (v *Validator) declareInCall(method string, params raw) {
	if method == handshake {
		v.declare(params.get("capabilities"))
	} else if strings.Contains(string(params), "extensions") {
		v.declare(params.get("_meta").get(capabilitiesKey))
	}
}

// methodNamed returns a method of the revision or else of a declared extension,
// and that extension. Both are nil if there is no such method.
func (v *Validator) methodNamed(name string) (*exchange.Method, *Extension) {
	if m := v.revision.Method(name); m != nil {
		return m, nil
	}
	for _, e := range v.connection.caller.extensions {
		// An extension's schema repeats the protocol's embedded requests, which are not its own.
		if m := e.schema.Method(name); m != nil && !m.Embedded && e.Since <= v.revision.Name {
			return m, e
		}
	}
	return nil, nil
}

// checkExtensionResult checks a result whose type a declared extension adds. It
// reports whether the result is one.
func (v *Validator) checkExtensionResult(s subject, r request, result raw, members []member) bool {
	if len(v.connection.caller.extensions) == 0 {
		return false
	}
	name, ok := find(members, resultType).text()
	if !ok || name == complete || len(v.answeredBy(name)) > 0 {
		return false
	}
	for _, e := range v.connection.caller.extensions {
		def, ok := e.results[quote(name)]
		if !ok || e.Since > v.revision.Name {
			continue
		}
		if methods, limited := e.ResultTypes[name]; limited && !slices.Contains(methods, r.name) {
			v.fail(s, "/"+resultType, "a result of type %q answers only %s", name, and(methods))
			return true
		}
		s.extension = e
		v.checkValue(s, result, def.Name, def.Node, nowhere)
		if id, ok := find(members, e.Task.ID).text(); ok && e.Task.ID != "" {
			v.tasks.put(v.callerKey(id), task{r.method, r.tool})
		}
		return true
	}
	return false
}

// checkTaskOutcome checks the result that a message of an extension delivers for
// a task, if any, as the result of the request that made the task.
func (v *Validator) checkTaskOutcome(s subject, members []member) {
	names := s.extension.Task
	result := find(members, names.Result)
	id, ok := find(members, names.ID).text()
	if !ok || names.Result == "" || result.kind() != wire.KindObject {
		return
	}
	t, ok := v.tasks.get(v.callerKey(id))
	if !ok {
		return
	}
	s = s.inside("/" + names.Result)
	var m *exchange.Method
	if m, s.extension = v.methodNamed(t.method.Name); m != nil && m.Result.Node != nil && v.checkAsResult(s, m, m.Result, result) {
		v.checkToolResult(s, m.Name, v.membersOf(result), t.tool)
	}
}

// checkExtensionCall checks what an extension's schema leaves open in one of its valid calls.
func (v *Validator) checkExtensionCall(s subject, params raw) {
	const shared = "RequestParams"
	s = s.inside("/params")
	members := v.membersOf(params)
	v.checkTaskOutcome(s, members)
	// The "_meta" that names a revision is the protocol's, whatever the method.
	if n := v.revision.Schema.Def(shared); n != nil && find(members, "_meta").get(versionKey) != "" {
		s.extension = nil
		v.checkValue(s, params, shared, n, nowhere)
	}
}

// nowhere is for a definition that no other revision has in its place.
func nowhere(*Revision) *shape.Node { return nil }
