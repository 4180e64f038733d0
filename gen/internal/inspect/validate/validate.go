// Package validate checks the messages of a capture against the protocol.
//
// The revision's corrected JSON Schema decides whether a message is valid. Its
// shapes add what a schema validator cannot say: which definition was meant,
// whether base64 decodes, and which revision an unknown member belongs to.
package validate

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/jsontext"
	_ "github.com/mcpgen/mcpgen/runtime/checker/backtrack" // a listed tool may have any pattern
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Config says what to check against.
type Config struct {
	// Revisions are all that are known, oldest first. Stray methods, members and
	// variants are looked up in them.
	Revisions []Known
	// Extensions are those whose schemas are at hand.
	Extensions []*Extension
	// Fixed is the revision of every message, or nil if the traffic is to say which it is.
	Fixed *Revision
	// Type, if not empty, is the definition of every message. It needs Fixed.
	Type     string
	MaxBytes int
	// MaxPending is how many unanswered requests are remembered, and as many
	// tasks, tools and connections.
	MaxPending int
}

// Finding is a fault in a message or, as a warning, something that may be one.
type Finding struct {
	Line    int
	Pointer string
	Cause   string
	// About says what the message was taken for.
	About   string
	Warning bool
}

// Counts says how many messages were read. A batch is one.
type Counts struct{ Messages, Invalid int }

// A Validator checks captures. It remembers requests from one to the next.
type Validator struct {
	Config
	all         []*Revision     // nil until allRevisions is called
	declared    map[string]bool // nil until declaredAnywhere is called
	sound       map[envelope]bool
	pending     *recent[*waiting]
	tasks       *recent[task]
	tools       *recent[*tool]
	toolSchemas *recent[toolSchema]
	connections *recent[*connection]
	opened      int       // how many connections there have been
	latest      *Revision // that the traffic has named
	forgot      bool

	// The message at hand.
	source     string
	line       int
	connection *connection
	sender     wire.Direction // zero if the capture does not say
	revision   *Revision
	answered   request // if it is a response
	findings   []Finding
	err        error // a fault of the schema, which ends the run

	// Buffers that the next message reuses.
	index   jsontext.Index
	members []member
	path    []step
	scratch []byte
}

// New returns a validator.
func New(config Config) (*Validator, error) {
	v := &Validator{
		Config: config, revision: config.Fixed, sound: map[envelope]bool{},
		pending: newRecent[*waiting](config.MaxPending), tasks: newRecent[task](config.MaxPending),
		tools: newRecent[*tool](config.MaxPending), toolSchemas: newRecent[toolSchema](maxToolSchemas),
		connections: newRecent[*connection](config.MaxPending),
	}
	if v.Type != "" {
		return v, v.resolveType()
	}
	if v.Fixed != nil && v.Fixed.Envelope == nil {
		return nil, fmt.Errorf("revision %s defines no JSON-RPC message, so a type must be named", v.Fixed.Name)
	}
	return v, nil
}

// resolveType also takes a name as Go spells it: RequestID for RequestId.
func (v *Validator) resolveType() error {
	if v.revision.Schema.Def(v.Type) != nil {
		return nil
	}
	var names []string
	for _, def := range v.revision.Schema.Defs {
		if strings.EqualFold(def.Name, v.Type) {
			v.Type = def.Name
			return nil
		}
		names = append(names, def.Name)
	}
	hint := suggest(v.Type, names)
	if in := v.othersWith(func(r *Revision) bool { return r.Schema.Def(v.Type) != nil }); in != "" {
		hint = "; it belongs to " + in
	}
	return fmt.Errorf("revision %s has no type %q%s", v.revision.Name, v.Type, hint)
}

// Check reads a capture to its end. It reports each message's findings before it
// reads on, unless it must wait for the traffic to name a revision.
func (v *Validator) Check(source string, in io.Reader, report func(Finding)) (Counts, error) {
	var counts Counts
	skipped := false
	v.source = source
	check := func(item capture.Item) {
		if item.Note != "" {
			skipped = true
			report(Finding{Line: item.Line, Cause: item.Note, Warning: true})
			return
		}
		v.line, v.findings, v.members = item.Line, v.findings[:0], v.members[:0]
		v.checkItem(item)
		counts.Messages++
		if slices.ContainsFunc(v.findings, func(f Finding) bool { return !f.Warning }) {
			counts.Invalid++
		}
		for _, f := range v.findings {
			report(f)
		}
	}
	var early backlog
	err := capture.Read(in, capture.Options{MaxBytes: v.MaxBytes, AnyValue: v.Type != ""}, func(item capture.Item) bool {
		if v.Fixed == nil && v.latest == nil {
			if v.latest = v.firstNamed(item); v.latest == nil && (item.Note == "" || early.items != nil) {
				return early.hold(item, v.MaxBytes)
			}
			for _, held := range early.items {
				check(held)
			}
			early = backlog{}
		}
		check(item)
		return v.err == nil
	})
	unchecked := false
	for _, held := range early.items {
		if needsRevision(held) || early.bytes > v.MaxBytes {
			unchecked = true
		} else {
			check(held)
		}
	}
	switch err = errors.Join(err, v.err); {
	case err == nil && unchecked:
		return counts, ErrNoRevision
	case err != nil || counts.Messages > 0:
		return counts, err
	case skipped:
		return counts, errors.New("it holds no JSON-RPC message; to check a bare value, name its type")
	}
	return counts, errors.New("it is empty: there is no message to check")
}

// view returns bytes as JSON without copying them.
func view(text []byte) raw { return raw(unsafe.String(unsafe.SliceData(text), len(text))) }

func (v *Validator) checkItem(item capture.Item) {
	v.enter(item)
	if item.TooLarge {
		v.fail(subject{}, "", "not checked: the message is larger than the limit of %d bytes", v.MaxBytes)
		return
	}
	if !item.WellFormed && !v.checkText(item) {
		return
	}
	message := view(item.Data)
	v.index.Reset(string(message))
	switch value := message[jsontext.Space(string(message), 0):]; {
	case v.Type != "":
		v.checkAsType(value)
	case value.kind() == wire.KindArray:
		v.checkBatch(value)
	default:
		v.checkMessage(subject{}, value)
	}
	if len(v.findings) > 0 && !item.Quoted && strings.Contains(string(message), "\n") {
		placeOnLines(message, v.findings)
	}
}

func (v *Validator) checkAsType(value raw) {
	s := subject{about: v.Type}
	n := v.revision.Schema.Def(v.Type)
	// A result is most often at hand inside its response.
	if result := value.get("result"); result != "" && value.get("jsonrpc") != "" && strings.HasSuffix(v.Type, "Result") {
		v.checkEnvelope(s, v.membersOf(value), "result")
		s.pointer, value = "/result", result
	}
	v.checkValue(s, value, v.Type, n, func(r *Revision) *shape.Node { return r.Schema.Def(v.Type) })
}

// A subject is a value under check: where it is in the message, and what it was taken for.
type subject struct {
	pointer string
	about   string
	answers *request // if not nil, it says more than about
	guessed bool     // so that its faults are only warnings
	// extension is the one whose schema describes the value, or nil for the revision's.
	extension *Extension
}

func (s subject) inside(pointer string) subject {
	s.pointer += pointer
	return s
}

// maxFindings bounds what is said of one message, which may be a large batch.
const maxFindings = 100

func (v *Validator) add(s subject, pointer string, warning bool, cause string) {
	f := Finding{Line: v.line, Pointer: s.pointer + pointer, Cause: cause, About: s.about, Warning: warning || s.guessed}
	if r := s.answers; r != nil {
		f.About = "response to " + r.name + " " + v.where(*r)
	}
	switch {
	case len(v.findings) < maxFindings:
		v.findings = append(v.findings, f)
	case len(v.findings) == maxFindings:
		v.findings = append(v.findings, Finding{Line: v.line, Cause: "further findings in this message are left out", Warning: true})
		fallthrough
	default:
		if !f.Warning && !slices.ContainsFunc(v.findings, func(f Finding) bool { return !f.Warning }) {
			v.findings = append(v.findings, f)
		}
	}
}

func (v *Validator) fail(s subject, pointer, format string, args ...any) {
	v.add(s, pointer, false, fmt.Sprintf(format, args...))
}

func (v *Validator) warn(s subject, pointer, format string, args ...any) {
	v.add(s, pointer, true, fmt.Sprintf(format, args...))
}

// checkValue checks a value against a definition, whose shape is n. elsewhere
// gives the shape that another revision has in its place, or nil.
func (v *Validator) checkValue(s subject, value raw, name string, n *shape.Node, elsewhere func(*Revision) *shape.Node) (valid bool) {
	schema := v.revision
	if s.extension != nil {
		schema, elsewhere = s.extension.schema, nowhere
	}
	w := walker{Validator: v, subject: s, fault: v.against(schema, n, name, value)}
	at := len(v.findings)
	if w.fault != nil {
		v.fail(s, w.fault.Pointer, "%s", w.fault.Cause())
	} else if w.walk(value, n, nil); w.undeclared {
		v.findings = v.findings[:at]
	} else {
		return true
	}
	others := make([]*shape.Node, len(v.allRevisions()))
	for i, r := range v.allRevisions() {
		if r != v.revision {
			others[i] = elsewhere(r)
		}
	}
	if w.walk(value, n, others); w.hint != "" && at < maxFindings {
		v.findings[at].Cause += w.hint
	}
	return w.fault == nil
}
