package validate

import (
	"cmp"
	"container/list"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// A request is what must be known of one to check its answer. It keeps no part of the message.
type request struct {
	name    string
	method  *exchange.Method // nil if the revision lacks it
	fetches *exchange.Method // whose result it fetches from a task, or nil
	asked   []string         // the members by which it asks for other results
	id      string
	source  string
	line    int
}

// waiting is the requests that share an id. Each side numbers its own, and a
// capture does not say who sent what.
type waiting struct {
	requests []request
	owed     int // answers; fewer than the requests, after an error that could be for any of them
}

// maxSharing bounds the requests with one id, since a test script may give all the same.
const maxSharing = 8

func isID(id wire.Raw) bool { return id.Kind()&(wire.KindString|wire.KindNumber) != 0 }

func quote(text string) string { return jsondoc.Quote(text) }

// A key stands for text of any length.
type key [sha256.Size]byte

func keyOf(text string) key { return sha256.Sum256([]byte(text)) }

// idKey is the same for 1 and 1.0, and another for "1".
func idKey(id wire.Raw) key { return keyOf(id.Canonical().String()) }

func (v *Validator) where(r request) string {
	if r.source != v.source {
		return fmt.Sprintf("at %s:%d", r.source, r.line)
	}
	return fmt.Sprintf("on line %d", r.line)
}

func (v *Validator) remember(s subject, id wire.Raw, name string, m *exchange.Method, params wire.Raw) {
	if !isID(id) {
		return
	}
	r := request{name: brief(name), method: m, id: brief(id.String()), source: v.source, line: v.line}
	if m != nil {
		for _, other := range m.Others {
			if other.AskedBy != "" && !params.Get(other.AskedBy).IsZero() {
				r.asked = append(r.asked, other.AskedBy)
			}
		}
	}
	if name == "tasks/result" {
		task, _ := params.Get("taskId").Text()
		r.fetches, _ = v.tasks.get(keyOf(task))
	}
	k := idKey(id)
	w, ok := v.pending.get(k)
	if !ok {
		w = new(waiting)
	}
	if i := slices.IndexFunc(w.requests, r.sameSender); i >= 0 && w.owed == len(w.requests) {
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
func (v *Validator) answer(s subject, id, result wire.Raw, members []member) (request, bool) {
	if !isID(id) {
		return request{}, false
	}
	keys := append([]key{idKey(id)}, lookalikes(id)...)
	for i, k := range keys {
		w, ok := v.pending.get(k)
		if !ok {
			continue
		}
		at, f := w.best(members)
		r := w.requests[at]
		if v.answersOtherSide(r, f, members) {
			continue
		}
		// An error does not show which request it ends, so all stay until each has had an answer.
		if !result.IsZero() {
			w.requests = slices.Delete(w.requests, at, at+1)
		} else {
			r = w.requests[len(w.requests)-1]
		}
		if w.owed--; w.owed == 0 {
			v.pending.remove(k)
		}
		if i > 0 {
			kind, wanted := "string", "number"
			if id.Kind() == wire.KindNumber {
				kind, wanted = wanted, kind
			}
			s.about = "response"
			v.fail(s, "/id", "the id is the %s %s, but that of %s %s is the %s %s; a response must echo the id with its type",
				kind, brief(id.String()), r.name, v.where(r), wanted, r.id)
		}
		return r, true
	}
	return request{}, false
}

// lookalikes returns the keys of the ids of the other JSON type that read as id does.
func lookalikes(id wire.Raw) []key {
	if text, ok := id.Text(); ok {
		if number, err := wire.ParseRaw([]byte(text)); err == nil && number.Kind() == wire.KindNumber {
			return []key{idKey(number)}
		}
		return nil
	}
	keys := []key{idKey(wire.MustRaw(quote(id.String())))}
	if n, err := wire.Number(id.String()).Int64(); err == nil {
		keys = append(keys, idKey(wire.MustRaw(quote(strconv.FormatInt(n, 10)))))
	}
	return keys
}

// best returns the request whose result the members suit best, and among equals
// the latest, since a request that is made in the course of another ends first.
func (w *waiting) best(members []member) (index int, best fit) {
	for i, r := range w.requests {
		var f fit
		if m := cmp.Or(r.fetches, r.method); m != nil && m.Result.Node != nil {
			_, f = meant(m, members)
		}
		if i == 0 || slices.Compare(f.rank(), best.rank()) >= 0 {
			index, best = i, f
		}
	}
	return index, best
}

// answersOtherSide reports whether a result that has nothing of what r expects
// is a whole answer to a request of r's receiver. A capture of one direction
// holds such answers without their requests.
func (v *Validator) answersOtherSide(r request, f fit, members []member) bool {
	if r.method == nil || f.required > 0 || f.missing == 0 {
		return false
	}
	other, _, g := v.guess(members)
	return other != nil && !other.Embedded && g.missing == 0 && other.Direction&r.method.Direction == 0
}

// recent is a map that forgets the entries that were put longest ago.
type recent[V any] struct {
	limit   int
	entries map[key]*list.Element
	order   list.List // of entry[V], oldest first
}

type entry[V any] struct {
	key   key
	value V
}

func newRecent[V any](limit int) *recent[V] {
	return &recent[V]{limit: limit, entries: map[key]*list.Element{}}
}

func (r *recent[V]) get(k key) (value V, ok bool) {
	if e := r.entries[k]; e != nil {
		return e.Value.(entry[V]).value, true
	}
	return value, false
}

// put reports whether it forgot another entry to make room.
func (r *recent[V]) put(k key, value V) (forgot bool) {
	r.remove(k)
	r.entries[k] = r.order.PushBack(entry[V]{k, value})
	if forgot = len(r.entries) > r.limit; forgot {
		r.remove(r.order.Front().Value.(entry[V]).key)
	}
	return forgot
}

func (r *recent[V]) remove(k key) {
	if e := r.entries[k]; e != nil {
		r.order.Remove(e)
		delete(r.entries, k)
	}
}
