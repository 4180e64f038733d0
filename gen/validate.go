package gen

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/inspect/validate"
	"github.com/mcpgen/mcpgen/schemas"
)

// ValidateConfig says what to check messages against.
type ValidateConfig struct {
	// Revision, if empty, is taken from the traffic: from the handshake, from a
	// request's "_meta" or from an MCP-Protocol-Version header.
	Revision string
	// Type, if not empty, names the definition of every message. Otherwise each
	// message's method decides, and a response's request.
	Type string
	// NoErrata and Schemas are as in [Config].
	NoErrata bool
	Schemas  fs.FS
	// MaxMessageBytes is the size past which a message is invalid. Zero means 32 MiB.
	MaxMessageBytes int
	// MaxPending is how many unanswered requests are remembered. Zero means 100,000.
	MaxPending int
}

// Finding is a fault in a capture or, as a warning, something that may be one.
type Finding struct {
	// Source is the name of the capture.
	Source string
	// Line counts from 1. In a message of several lines it is that of the value at Pointer.
	Line int
	// Pointer is the JSON pointer within the message.
	Pointer string
	Cause   string
	// About says what the message was taken for, such as "tools/call request". It may be empty.
	About string
	// Warning marks a finding that leaves its message valid.
	Warning bool
}

// String returns the finding as one line, in the form that compilers use.
func (f Finding) String() string {
	text := fmt.Sprintf("%s:%d: ", f.Source, f.Line)
	if f.Warning {
		text += "warning: "
	}
	if f.Pointer != "" {
		text += f.Pointer + ": "
	}
	if f.About != "" {
		return text + f.Cause + " (" + f.About + ")"
	}
	return text + f.Cause
}

// Tally counts what a capture held. A batch is one message.
type Tally struct {
	Messages, Invalid, Warnings int
}

// ErrNoRevision is the error of [Validator.Check] if no revision was given and
// the capture names none.
var ErrNoRevision = validate.ErrNoRevision

// A Validator checks captured messages against the protocol. It remembers the
// revision, the declared extensions, the listed tools and the unanswered requests
// from one capture to the next, so the two directions of a
// connection may be in two files. It is not safe for concurrent use.
type Validator struct{ inner *validate.Validator }

// NewValidator returns a validator that has seen no request.
func NewValidator(config ValidateConfig) (*Validator, error) {
	if config.MaxMessageBytes < 0 || config.MaxPending < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	lib, err := openLibrary(config.Schemas, config.NoErrata)
	if err != nil {
		return nil, err
	}
	if config.Revision != "" {
		err = lib.checkKnown(config.Revision)
	} else if config.Type != "" {
		err = errors.New("a type can be checked only in a given revision")
	}
	if err != nil {
		return nil, err
	}
	inner := validate.Config{
		Type: config.Type, MaxBytes: cmp.Or(config.MaxMessageBytes, 32<<20), MaxPending: cmp.Or(config.MaxPending, 100_000),
	}
	for _, name := range lib.revisions() {
		read := sync.OnceValues(func() (*validate.Revision, error) {
			s, err := lib.readRevision(name)
			if err != nil {
				return nil, err
			}
			return lib.toValidate(name, s), nil
		})
		inner.Revisions = append(inner.Revisions, validate.Known{Name: name, Read: read})
		if name == config.Revision {
			inner.Fixed, err = read()
		} else if config.Schemas != nil {
			_, err = read() // A fault in the user's files is told at once.
		}
		if err != nil {
			return nil, err
		}
	}
	if inner.Extensions, err = lib.extensionsToValidate(config.Schemas); err != nil {
		return nil, err
	}
	v, err := validate.New(inner)
	if err != nil {
		return nil, err
	}
	return &Validator{v}, nil
}

func (l *library) toValidate(name string, s *schema) *validate.Revision {
	return &validate.Revision{Name: name, Doc: s.doc, Table: exchange.Read(s.shapes, l.policy.Protocol)}
}

// extensionsToValidate returns the user's extensions, and then the built-in ones that they do not replace.
func (l *library) extensionsToValidate(user fs.FS) (extensions []*validate.Extension, err error) {
	l.layers = append(l.layers, schemas.Extensions())
	names := slices.Concat(Extensions(user), Extensions(schemas.Extensions()))
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		folder := "ext/" + name
		var stored struct {
			Format int `json:"format"`
			validate.ExtensionFacts
		}
		if err := l.decode(folder+"/extension.json", &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		read := func() (*validate.Revision, error) {
			data, err := l.read(folder + "/schema.json")
			if err != nil {
				return nil, err
			}
			s, err := l.readFile(Source{Name: folder + "/schema.json", Data: data})
			if err != nil {
				return nil, err
			}
			return l.toValidate(folder, s), nil
		}
		extensions = append(extensions, &validate.Extension{ExtensionFacts: stored.ExtensionFacts, Name: name, Read: read})
	}
	return extensions, nil
}

// Check reads a capture to its end: one message, JSON Lines, server-sent events,
// the output of curl, or a log or a JSON document with any of those in it. It
// calls report with each finding as it comes to it; report may be nil.
//
// An invalid message is a finding. The error is for a capture that cannot be
// read or that holds no message, and does not repeat its name.
func (v *Validator) Check(name string, capture io.Reader, report func(Finding)) (Tally, error) {
	warnings := 0
	counts, err := v.inner.Check(name, capture, func(f validate.Finding) {
		if f.Warning {
			warnings++
		}
		if report != nil {
			report(Finding{Source: name, Line: f.Line, Pointer: f.Pointer, Cause: f.Cause, About: f.About, Warning: f.Warning})
		}
	})
	return Tally{Messages: counts.Messages, Invalid: counts.Invalid, Warnings: warnings}, err
}
