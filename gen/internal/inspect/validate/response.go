package validate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/variant"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func (v *Validator) checkResponse(s subject, members []member) {
	id, result, failure := find(members, "id"), find(members, "result"), find(members, "error")
	resultMembers := v.membersOf(result)
	r, found := v.answer(s, id, result, resultMembers)
	if s.about = "response"; found {
		v.answerIn(&r, resultMembers)
		v.answered, s.answers = r, &v.answered
	}
	v.declare(find(resultMembers, "capabilities"))
	switch {
	case result != "" && failure != "":
		extra := "/error"
		if result.kind() == wire.KindNull {
			extra = "/result"
		}
		v.fail(s, extra, `a response has either "result" or "error", never both, even if one is null`)
		return
	case result == "":
		if v.checkEnvelope(s, members, "error") {
			v.checkError(s, failure)
		}
	default:
		v.checkEnvelope(s, members, "result")
	}
	switch {
	case !found && isID(id):
		v.reportUnmatched(s, id, result, resultMembers)
	case found && r.method != nil && result.kind() == wire.KindObject:
		v.checkResult(s.inside("/result"), r, result, resultMembers)
	}
}

// checkError checks an error whose code has a definition of its own.
func (v *Validator) checkError(s subject, failure raw) {
	code, err := wire.Number(failure.get("code")).Int64()
	def, ok := v.revision.Error(fmt.Sprint(code))
	if err != nil || !ok {
		return
	}
	if def.Whole {
		failure = `{"jsonrpc":"2.0","id":1,"error":` + failure + "}"
	} else {
		s = s.inside("/error")
	}
	v.checkValue(s, failure, def.Name, def.Node, nowhere)
}

// guess returns the result that an object's members suit best, and a method
// that it answers, or nil if they point to none.
func (v *Validator) guess(members []member) (method *exchange.Method, def shape.Def, best variant.Fit) {
	for _, m := range v.revision.Methods {
		if m.Result.Node == nil {
			continue
		}
		if d, f := meant(m, members); met(f)+f.Matched > 0 && (method == nil || variant.Compare(f, best) < 0) {
			method, def, best = m, d, f
		}
	}
	return method, def, best
}

// reportUnmatched says what can be said of a response whose request the
// capture lacks, as that of a server's stream does.
func (v *Validator) reportUnmatched(s subject, id, result raw, members []member) {
	guess, def, _ := v.guess(members)
	cause := fmt.Sprintf("no request with id %s is waiting for an answer", brief(string(id)))
	switch {
	case guess != nil:
		v.warn(s, "/id", "%s; the result is taken for %s", cause, def.Name)
		s.guessed = true
		v.checkAsResult(s.inside("/result"), guess, def, result)
	case result == "":
		v.warn(s, "/id", "%s", cause)
	default:
		v.warn(s, "/id", "%s, so its result is not checked", cause)
	}
}

// meant returns which of a method's results an object was meant as.
func meant(m *exchange.Method, members []member) (shape.Def, variant.Fit) {
	def, best := m.Result, measure(m.Result.Node, members)
	for _, other := range m.Others {
		f := measure(other.Node, members)
		// Members that only the other result declares also give it away, when its tag is missing.
		telling := met(best) == 0 && f.Present > best.Present
		if f.Contradicted+f.Forbidden == 0 && (f.Matched > best.Matched || met(f) > met(best) || telling) {
			def, best = other.Def, f
		}
	}
	return def, best
}

func (v *Validator) checkResult(s subject, r request, result raw, members []member) {
	m := cmp.Or(r.fetches, r.method)
	if v.checkExtensionResult(s, r, result, members) || m.Result.Node == nil {
		return
	}
	s.extension = r.extension
	def := m.Result
	if len(m.Others) > 0 {
		def, _ = meant(m, members)
	}
	if other, ok := m.Other(def.Name); ok && other.AskedBy != "" && !slices.Contains(r.asked, other.AskedBy) {
		v.fail(s, "", "found %s, which answers only a request whose params have %q", def.Name, other.AskedBy)
		return
	}
	if !v.checkResultType(s, def, members) {
		return
	}
	if v.checkAsResult(s, m, def, result) && def.Name == m.Result.Name {
		if s.extension != nil {
			v.checkTaskOutcome(s, members)
		} else {
			v.checkToolResult(s, m.Name, members, r.tool)
		}
	}
	if id, ok := find(members, "task").get("taskId").text(); ok && def.Node.Prop("task") != nil {
		v.tasks.put(v.callerKey(id), task{m, r.tool})
	}
}

func (v *Validator) checkAsResult(s subject, m *exchange.Method, def shape.Def, result raw) (valid bool) {
	valid = v.checkValue(s, result, def.Name, def.Node, func(r *Revision) *shape.Node {
		if other := r.Method(m.Name); other != nil && def.Name == m.Result.Name {
			return other.Result.Node
		}
		return r.Schema.Def(def.Name)
	})
	if s.extension == nil && def.Node.Prop("protocolVersion") != nil {
		v.checkVersion(s, "", result, "protocolVersion")
	}
	return valid
}

// checkResultType reports whether a result says that it is a def, or says nothing.
func (v *Validator) checkResultType(s subject, def shape.Def, members []member) bool {
	text, ok := find(members, resultType).text()
	if !ok || text == complete || quote(text) == resultTag(def.Node) {
		return true
	}
	// Where def has no default type, the schema decides, unless an unknown extension may have added this one.
	if p := def.Node.Prop(resultType); (p == nil || !p.Written) && v.connection.caller.unknownExtension == "" {
		return true
	}
	if methods := v.answeredBy(text); methods != nil {
		v.fail(s, "/"+resultType, "a result of type %q answers only %s", text, and(methods))
	} else {
		v.warn(s, "/"+resultType, "unknown result type %q, so the result is not checked", brief(text))
	}
	return false
}

// answeredBy lists the methods of the revision that a type of result may answer in place of their own.
func (v *Validator) answeredBy(name string) (methods []string) {
	tag := quote(name)
	for _, m := range v.revision.Methods {
		if slices.ContainsFunc(m.Others, func(r exchange.Result) bool { return resultTag(r.Node) == tag }) {
			methods = append(methods, m.Name)
		}
	}
	return methods
}
