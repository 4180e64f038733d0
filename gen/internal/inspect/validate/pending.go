package validate

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/internal/variant"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A request is what must be known of one to check its answer. It keeps no part of the message.
type request struct {
	name      string
	method    *exchange.Method // nil if the revision lacks it
	fetches   *exchange.Method // whose result it fetches from a task, or nil
	asked     []string         // the members by which it asks for other results
	tool      *tool            // that it calls, if the capture has listed it
	revision  *Revision
	extension *Extension // that defines method, or nil
	id        string
	source    string
	line      int
}

// A task is what must be known of the request that made one.
type task struct {
	method *exchange.Method
	tool   *tool
}

// waiting is the requests that share an id. Each side numbers its own, and most
// captures do not say who sent what.
type waiting struct {
	requests []request
	first    [1]request // holds them while there is one
	owed     int        // answers; fewer than the requests, after an error that could be for any of them
}

// maxSharing bounds the requests with one id, since a test script may give all the same.
const maxSharing = 8

func isID(id raw) bool { return id.kind()&(wire.KindString|wire.KindNumber) != 0 }

func quote(text string) string { return jsondoc.Quote(text) }

// idKey is the same for 1 and 1.0, and another for "1".
func (v *Validator) idKey(id raw, sender wire.Direction) key {
	text, isString := id.text()
	switch {
	case isString:
		text = `"` + text
	case isShortInteger(id):
		text = string(id)
	default:
		text = numberKey(id)
	}
	k := v.keyOf(text)
	k.sender = sender
	return k
}

// numberKey spells equal numbers alike, and an integer in plain digits.
func numberKey(id raw) string {
	if n, err := wire.Number(id).Int64(); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return wire.MustRaw(string(id)).Canonical().String()
}

func (v *Validator) where(r request) string {
	if r.source != v.source {
		return fmt.Sprintf("at %s:%d", r.source, r.line)
	}
	return fmt.Sprintf("on line %d", r.line)
}

func (v *Validator) remember(s subject, id raw, name string, m *exchange.Method, params raw, called *tool) {
	if !isID(id) {
		return
	}
	r := request{method: m, tool: called, revision: v.revision, extension: s.extension, id: brief(string(id)), source: v.source, line: v.line}
	if m == nil {
		r.name = brief(name)
	} else {
		r.name = m.Name
		for _, other := range m.Others {
			if other.AskedBy != "" && params.get(other.AskedBy) != "" {
				r.asked = append(r.asked, other.AskedBy)
			}
		}
	}
	if name == "tasks/result" {
		taskID, _ := params.get("taskId").text()
		t, _ := v.tasks.get(v.callerKey(taskID))
		r.fetches, r.tool = t.method, t.tool
	}
	k := v.idKey(id, v.sender)
	w, ok := v.pending.get(k)
	if !ok {
		w = new(waiting)
		w.requests = w.first[:0]
	}
	if i := slices.IndexFunc(w.requests, func(other request) bool { return v.sender != 0 || r.sameSender(other) }); i >= 0 && w.owed == len(w.requests) {
		v.warn(s, "/id", "id %s is still in use: %s %s has had no answer", r.id, w.requests[i].name, v.where(w.requests[i]))
	}
	if len(w.requests) == maxSharing {
		w.requests = slices.Delete(w.requests, 0, 1)
	}
	w.requests = append(w.requests, r)
	w.owed = min(w.owed+1, len(w.requests))
	if v.pending.put(k, w) && !v.forgot {
		v.forgot = true
		v.warn(s, "", "more than %d requests have had no answer; from here on the oldest are forgotten", v.MaxPending)
	}
}

// sameSender reports whether two requests are sure to be from one side of one connection.
func (r request) sameSender(other request) bool {
	return r.source == other.source && r.method != nil && other.method != nil &&
		r.method.Direction == other.method.Direction && r.method.Direction != wire.ClientToServer|wire.ServerToClient
}

// answer finds the request that a response is for, and takes it off the table.
func (v *Validator) answer(s subject, id, result raw, members []member) (request, bool) {
	if !isID(id) {
		return request{}, false
	}
	asker := v.sender
	if asker != 0 {
		asker ^= wire.ClientToServer | wire.ServerToClient
	}
	for spelled := range spellings(id) {
		k := v.idKey(spelled, asker)
		w, ok := v.pending.get(k)
		if !ok {
			continue
		}
		at, f := w.best(members)
		r := w.requests[at]
		if asker == 0 && v.answersOtherSide(r, f, members) {
			continue
		}
		// An error does not show which request it ends, so all stay until each has had an answer.
		if result != "" {
			w.requests = slices.Delete(w.requests, at, at+1)
		} else {
			r = w.requests[len(w.requests)-1]
		}
		if w.owed--; w.owed == 0 {
			v.pending.remove(k)
		}
		if spelled != id {
			kind, wanted := "string", "number"
			if id.kind() == wire.KindNumber {
				kind, wanted = wanted, kind
			}
			s.about = "response"
			v.fail(s, "/id", "the id is the %s %s, but that of %s %s is the %s %s; a response must echo the id with its type",
				kind, brief(string(id)), r.name, v.where(r), wanted, r.id)
		}
		return r, true
	}
	return request{}, false
}

// spellings yields an id, and then the ids of the other JSON type that read as it does.
func spellings(id raw) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		if !yield(id) {
			return
		}
		if text, ok := id.text(); !ok {
			_ = yield(`"`+id+`"`) && yield(raw(`"`+numberKey(id)+`"`))
		} else if number := raw(strings.TrimSpace(text)); number.kind() == wire.KindNumber && capture.AnyJSON.Check(text) == nil {
			yield(number)
		}
	}
}

// best returns the request whose result the members suit best, and among equals
// the latest, since a request that is made in the course of another ends first.
func (w *waiting) best(members []member) (index int, best variant.Fit) {
	for i, r := range w.requests {
		var f variant.Fit
		if m := cmp.Or(r.fetches, r.method); m != nil && m.Result.Node != nil {
			_, f = meant(m, members)
		}
		if i == 0 || variant.Compare(f, best) <= 0 {
			index, best = i, f
		}
	}
	return index, best
}

// answersOtherSide reports whether a result that has nothing of what r expects
// is a whole answer to a request of r's receiver. A capture of one direction
// holds such answers without their requests.
func (v *Validator) answersOtherSide(r request, f variant.Fit, members []member) bool {
	if r.method == nil || met(f) > 0 || f.Missing == 0 {
		return false
	}
	other, _, g := v.guess(members)
	return other != nil && !other.Embedded && g.Missing == 0 && other.Direction&r.method.Direction == 0
}
