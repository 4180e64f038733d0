package validate

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/internal/jsontext"
)

// ErrNoRevision is the error about a capture that names no revision, if none was given.
var ErrNoRevision = errors.New("the traffic does not say which revision it speaks")

const (
	// versionKey is the member of "_meta" in which a request without a handshake names its revision.
	versionKey = "io.modelcontextprotocol/protocolVersion"
	handshake  = "initialize"
)

// A connection is the messages that share ids, tools and a revision. Only a
// wire log tells connections apart; in other captures all are one.
type connection struct {
	name     string
	number   int
	revision *Revision // that it has named, or nil
	header   string    // the last value of MCP-Protocol-Version
	listings int       // how often its list of tools has changed
	// extensions are the known ones that it has declared, and unknownExtension is the first of the others.
	extensions       []*Extension
	unknownExtension string
	// caller is the connection whose tools, tasks, extensions and listings this one has. That
	// is itself, except for an HTTP request without a session.
	caller *connection
}

// connectionNamed returns a connection. A wire log names a request that has no
// session CALLER@REVISION/NUMBER.
func (v *Validator) connectionNamed(name string) *connection {
	k := keyOf(name)
	c, known := v.connections.get(k)
	if !known {
		v.opened++
		c = &connection{name: strings.Clone(name), number: v.opened}
		c.caller = c
		if caller, _, isRequest := strings.Cut(name, "/"); isRequest {
			_, revision, _ := strings.Cut(caller, "@")
			c.caller, c.revision = v.connectionNamed(caller), v.named(revision)
		}
	}
	v.connections.put(k, c)
	return c
}

// enter takes up the connection of the next message.
func (v *Validator) enter(item capture.Item) {
	if v.connection == nil || v.connection.name != item.Connection {
		v.connection = v.connectionNamed(item.Connection)
	}
	v.sender, v.revision = item.Sender, cmp.Or(v.Fixed, v.connection.revision, v.latest)
	if item.Revision != v.connection.header {
		v.connection.header = item.Revision
		v.adopt(v.named(item.Revision))
	}
}

// adopt makes a revision that of the connection, unless one was given.
func (v *Validator) adopt(r *Revision) {
	if r != nil && v.Fixed == nil {
		v.revision, v.connection.revision, v.latest = r, r, r
	}
}

func (v *Validator) named(name string) *Revision {
	if i := slices.IndexFunc(v.Revisions, func(k Known) bool { return k.Name == name }); i >= 0 {
		if r := v.read(v.Revisions[i]); r != nil && r.Envelope != nil {
			return r
		}
	}
	return nil
}

// follow adopts the revision that a message names, if any.
func (v *Validator) follow(members []member) {
	if v.Fixed == nil {
		v.adopt(v.namedBy(members))
	}
}

// namedBy returns the revision that a message names. In place of one that is
// not known it returns the latest that has the same way to name it.
func (v *Validator) namedBy(members []member) *Revision {
	body := cmp.Or(find(members, "params"), find(members, "result"))
	inner := v.membersOf(body)
	method, isCall := find(members, "method").text()
	inHandshake := method == handshake || !isCall && find(inner, "capabilities") != ""
	version := find(inner, "protocolVersion")
	if !inHandshake {
		version = find(inner, "_meta").get(versionKey)
	}
	name, ok := version.text()
	if !ok {
		return nil
	}
	// A client may offer, in a handshake, a revision that has none.
	if r := v.named(name); r != nil && (!inHandshake || r.Method(handshake) != nil) {
		return r
	}
	for _, r := range slices.Backward(v.allRevisions()) {
		if r.Envelope != nil && (r.Method(handshake) != nil) == inHandshake {
			return r
		}
	}
	return nil
}

// answerIn checks a response in the revision of its request. The answer to a
// handshake is the exception, since it settles the revision itself.
func (v *Validator) answerIn(r *request, result []member) {
	if r.name == handshake && find(result, "protocolVersion") != "" {
		r.method = v.revision.Method(r.name)
	} else {
		v.revision = r.revision
	}
}

// firstNamed returns the revision that an item names, before any is known.
func (v *Validator) firstNamed(item capture.Item) *Revision {
	found := cmp.Or(v.named(item.Revision), v.connectionNamed(item.Connection).revision)
	if !needsRevision(item) {
		return found
	}
	v.members = v.members[:0]
	message := view(bytes.TrimSpace(item.Data))
	v.index.Reset(string(message))
	for _, inBatch := range jsontext.Items(string(message)) {
		found = cmp.Or(v.namedBy(v.membersOf(raw(inBatch.Text))), found)
	}
	return cmp.Or(v.namedBy(v.membersOf(message)), found)
}

// needsRevision is false for a note, and for text that is wrong in every revision.
func needsRevision(item capture.Item) bool {
	return item.Note == "" && !item.Malformed && capture.AnyJSON.CheckBytes(item.Data) == nil
}

// A backlog holds the items that come before the traffic names its revision.
type backlog struct {
	items []capture.Item
	bytes int
}

// hold keeps an item, and reports whether there is room for more.
func (b *backlog) hold(item capture.Item, maxBytes int) bool {
	const overhead = 128
	item.Data, item.Connection = bytes.Clone(item.Data), strings.Clone(item.Connection)
	b.items, b.bytes = append(b.items, item), b.bytes+len(item.Data)+len(item.Connection)+overhead
	return b.bytes <= maxBytes
}
