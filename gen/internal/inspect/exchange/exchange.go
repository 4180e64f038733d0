// Package exchange says which definition of a schema describes which message:
// the methods, all that may answer each, the errors and the envelope.
package exchange

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

// Table is the messages of one schema. A plain schema has none.
type Table struct {
	Schema  *shape.Schema
	Methods []*Method
	// Errors are the definitions that fix an error code.
	Errors []Error
	// Envelope is the union of all JSON-RPC messages, or nil.
	Envelope *shape.Node

	byName map[string]*Method
}

// Method is a request or a notification.
type Method struct {
	shape.Method
	// Others may answer the request in place of its Result.
	Others []Result
}

// Result is an answer that several methods share.
type Result struct {
	shape.Def
	// AskedBy is the member of params with which a request must ask for it, if any.
	AskedBy string
}

// Error is a definition of an error response, or of its "error" member alone.
type Error struct {
	shape.Def
	Code string
	// Whole says that Def is the response.
	Whole bool
}

// Read makes a schema's table.
func Read(s *shape.Schema, p shape.Protocol) *Table {
	t := &Table{Schema: s, Envelope: s.Def(p.Envelope), byName: map[string]*Method{}}
	for _, m := range s.Methods(p) {
		method := &Method{Method: m}
		for _, shared := range p.SharedResults {
			if m.Notification || m.Params == nil || !Declares(m.Params.Node, shared.Member) || s.Def(shared.Result) == nil {
				continue
			}
			result := Result{Def: shape.Def{Name: shared.Result, Node: s.Def(shared.Result)}}
			if shared.Asked {
				result.AskedBy = shared.Member
			}
			method.Others = append(method.Others, result)
		}
		t.Methods = append(t.Methods, method)
		t.byName[m.Name] = method
	}
	for _, def := range s.Defs {
		body, whole := def.Node, false
		if p := body.Prop("error"); p != nil {
			body, whole = p.Node, true
		}
		if code := body.Prop("code"); t.Envelope != nil && code != nil && code.Tag() != "" {
			t.Errors = append(t.Errors, Error{Def: def, Code: code.Tag(), Whole: whole})
		}
	}
	return t
}

// Method returns the method with a name, or nil.
func (t *Table) Method(name string) *Method { return t.byName[name] }

// Error returns the definition for a code, given as canonical JSON text.
func (t *Table) Error(code string) (Error, bool) {
	if i := slices.IndexFunc(t.Errors, func(e Error) bool { return e.Code == code }); i >= 0 {
		return t.Errors[i], true
	}
	return Error{}, false
}

// Body returns the shape of the "error" member.
func (e Error) Body() *shape.Node {
	if e.Whole {
		return e.Node.Prop("error").Node
	}
	return e.Node
}

// Other returns the shared result with a name, if it may answer m.
func (m *Method) Other(name string) (Result, bool) {
	if i := slices.IndexFunc(m.Others, func(r Result) bool { return r.Name == name }); i >= 0 {
		return m.Others[i], true
	}
	return Result{}, false
}

// Declares reports whether n, or a variant of it, declares a member.
func Declares(n *shape.Node, member string) bool {
	return slices.ContainsFunc(n.Alternatives(), func(v *shape.Node) bool { return v.Prop(member) != nil })
}
