// Package validate checks the messages of a capture against one revision.
//
// The revision's corrected JSON Schema decides whether a message is valid. Its
// shapes add what a schema validator cannot say: which definition was meant,
// whether base64 decodes, and which revision an unknown member belongs to.
package validate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/load"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/schemacheck"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Revision is one corrected schema.
type Revision struct {
	Name string
	Doc  *load.Document
	*exchange.Table
}

// Config says what to check against.
type Config struct {
	Revision *Revision
	// Others are the revisions that stray methods, members and variants are looked up in.
	Others []*Revision
	// Type, if not empty, is the definition of every message.
	Type     string
	MaxBytes int
	// MaxPending is how many unanswered requests, and how many tasks, are remembered.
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
	compiled map[string]*schemacheck.Schema
	pending  *recent[*waiting]
	tasks    *recent[*exchange.Method]
	forgot   bool

	// The message at hand.
	source   string
	line     int
	findings []Finding
	err      error // a fault of the schema, which ends the run
}

// New returns a validator.
func New(config Config) (*Validator, error) {
	v := &Validator{
		Config: config, compiled: map[string]*schemacheck.Schema{},
		pending: newRecent[*waiting](config.MaxPending), tasks: newRecent[*exchange.Method](config.MaxPending),
	}
	if v.Type != "" {
		return v, v.resolveType()
	}
	if v.Revision.Envelope == nil {
		return nil, fmt.Errorf("revision %s defines no JSON-RPC message, so a type must be named", v.Revision.Name)
	}
	return v, nil
}

// resolveType also takes a name as Go spells it: RequestID for RequestId.
func (v *Validator) resolveType() error {
	if v.Revision.Schema.Def(v.Type) != nil {
		return nil
	}
	var names []string
	for _, def := range v.Revision.Schema.Defs {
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
	return fmt.Errorf("revision %s has no type %q%s", v.Revision.Name, v.Type, hint)
}

// Check reads a capture to its end, and reports each message's findings before it reads on.
func (v *Validator) Check(source string, in io.Reader, report func(Finding)) (Counts, error) {
	var counts Counts
	skipped := false
	v.source = source
	err := capture.Read(in, capture.Options{MaxBytes: v.MaxBytes, AnyValue: v.Type != ""}, func(item capture.Item) bool {
		if item.Note != "" {
			skipped = true
			report(Finding{Line: item.Line, Cause: item.Note, Warning: true})
			return true
		}
		v.line, v.findings = item.Line, v.findings[:0]
		v.checkItem(item)
		counts.Messages++
		if slices.ContainsFunc(v.findings, func(f Finding) bool { return !f.Warning }) {
			counts.Invalid++
		}
		for _, f := range v.findings {
			report(f)
		}
		return v.err == nil
	})
	switch err = errors.Join(err, v.err); {
	case err != nil || counts.Messages > 0:
		return counts, err
	case skipped:
		return counts, errors.New("it holds no JSON message; expected one message, JSON Lines or server-sent events")
	}
	return counts, errors.New("it is empty: there is no message to check")
}

func (v *Validator) checkItem(item capture.Item) {
	if item.TooLarge {
		v.fail(subject{}, "", "not checked: the message is larger than the limit of %d bytes", v.MaxBytes)
		return
	}
	message, fault := parse(item)
	switch {
	case fault != nil:
		v.findings = append(v.findings, *fault)
		return
	case v.Type != "":
		v.checkAsType(message)
	case message.Kind() == wire.KindArray:
		v.checkBatch(message)
	default:
		v.checkMessage(subject{}, message)
	}
	if len(v.findings) > 0 && bytes.IndexByte(item.Data, '\n') >= 0 {
		placeOnLines(item, v.findings)
	}
}

func (v *Validator) checkAsType(value wire.Raw) {
	s := subject{about: v.Type}
	n := v.Revision.Schema.Def(v.Type)
	// A result is most often at hand inside its response.
	if result := value.Get("result"); !result.IsZero() && !value.Get("jsonrpc").IsZero() && strings.HasSuffix(v.Type, "Result") {
		v.checkEnvelope(s, value, "result")
		s.pointer, value = "/result", result
	}
	v.checkValue(s, value, v.Type, n, func(r *Revision) *shape.Node { return r.Schema.Def(v.Type) })
}

// A subject is a value under check: where it is in the message, and what it was taken for.
type subject struct {
	pointer string
	about   string
	guessed bool // so that its faults are only warnings
}

func (s subject) inside(pointer string) subject {
	s.pointer += pointer
	return s
}

// maxFindings bounds what is said of one message, which may be a large batch.
const maxFindings = 100

func (v *Validator) add(s subject, pointer string, warning bool, cause string) {
	f := Finding{Line: v.line, Pointer: s.pointer + pointer, Cause: cause, About: s.about, Warning: warning || s.guessed}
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

// against validates a value with the subschema at a pointer, and returns its fault or nil.
func (v *Validator) against(pointer string, value wire.Raw) *schemacheck.Error {
	schema := v.compiled[pointer]
	if schema == nil {
		var err error
		if schema, err = schemacheck.Compile(excerpt(v.Revision.Doc, pointer), pointer); err != nil {
			v.err = fmt.Errorf("the schema of revision %s: %w", v.Revision.Name, err)
			return nil
		}
		v.compiled[pointer] = schema
	}
	fault, _ := errors.AsType[*schemacheck.Error](schema.Validate(value.Bytes()))
	return fault
}

// definition returns the JSON pointer of a definition.
func (v *Validator) definition(name string) string {
	root := v.Revision.Doc.Root
	for _, keyword := range []string{"$defs", "definitions"} {
		if def := root.Get(keyword).Get(name); def != nil {
			return def.Pointer()
		}
	}
	return "" // the schema's own value
}

// checkValue checks a value against a definition, whose shape is n. elsewhere
// gives the shape that another revision has in its place, or nil.
func (v *Validator) checkValue(s subject, value wire.Raw, name string, n *shape.Node, elsewhere func(*Revision) *shape.Node) {
	w := walker{Validator: v, subject: s}
	others := make([]*shape.Node, len(v.Others))
	for i, r := range v.Others {
		others[i] = elsewhere(r)
	}
	if w.fault = v.against(v.definition(name), value); w.fault == nil {
		w.walk(value, n, others)
		return
	}
	at := len(v.findings)
	v.fail(s, w.fault.Pointer, "%s", w.fault.Cause)
	if w.walk(value, n, others); at < maxFindings {
		v.findings[at].Cause += w.hint
	}
}

// othersWith lists the other revisions that pass a test.
func (v *Validator) othersWith(test func(*Revision) bool) string {
	var names []string
	for _, r := range v.Others {
		if test(r) {
			names = append(names, r.Name)
		}
	}
	return and(names)
}
