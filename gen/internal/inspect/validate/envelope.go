package validate

import (
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/internal/scan"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An envelope is a message as [Validator.hollow] leaves it, and the variant that it was taken for.
type envelope struct {
	variant *shape.Node
	text    raw
}

// A capture has only a few different envelopes, so the sound ones are remembered, within these limits.
const (
	maxSoundEnvelopes = 256
	maxEnvelopeBytes  = 256
)

// checkEnvelope checks a message against the variant of the envelope that
// requires just these of the members that tell messages apart. What is inside
// params and a result is left to the method's own definition.
func (v *Validator) checkEnvelope(s subject, members []member, marks ...string) (valid bool) {
	if v.revision.Envelope == nil {
		return true
	}
	variant := v.revision.Envelope
	for _, n := range variant.Variants {
		requires := func(name string) bool { p := n.Prop(name); return p != nil && p.Required }
		if requires(marks[0]) && (!requires("method") || requires("id") == slices.Contains(marks, "id")) {
			variant = n
			break
		}
	}
	text := v.hollow(variant, members)
	if v.sound[envelope{variant, text}] {
		return true
	}
	fault := v.against(v.revision, variant, "", text)
	if fault != nil && !strings.HasPrefix(fault.Pointer, "/result/") && !strings.HasPrefix(fault.Pointer, "/params/") {
		v.fail(s, fault.Pointer, "%s", fault.Cause())
		return false
	}
	if len(v.sound) < maxSoundEnvelopes && len(text) <= maxEnvelopeBytes {
		v.sound[envelope{variant, raw(strings.Clone(string(text)))}] = true
	}
	return true
}

// hollow returns a message without the members that a variant ignores, with its params or
// result empty, and with 1 for an id that is as good as that.
func (v *Validator) hollow(variant *shape.Node, members []member) raw {
	text := append(v.scratch[:0], '{')
	for _, m := range members {
		if variant.Kind == shape.Object && variant.Prop(m.name) == nil && !variant.Closed {
			continue
		}
		switch kind := m.value.kind(); {
		case (m.name == "params" || m.name == "result") && kind == wire.KindObject:
			m.value = "{}"
		case m.name == "id" && (kind == wire.KindString || isShortInteger(m.value)) && takesAnyID(variant):
			m.value = "1"
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(append(scan.AppendQuoted(text, m.name), ':'), m.value...)
	}
	v.scratch = append(text, '}')
	return view(v.scratch)
}

// takesAnyID reports whether a message may have any string and any integer for its id.
func takesAnyID(message *shape.Node) bool {
	id := message.Prop("id")
	if id == nil || message.HasRules() || !id.Node.Plain() || id.Node.Exclusive {
		return false
	}
	takes := func(kind shape.Kind) bool {
		return slices.ContainsFunc(id.Node.Alternatives(), func(n *shape.Node) bool { return n.Kind == kind && n.Plain() })
	}
	return takes(shape.String) && (takes(shape.Integer) || takes(shape.Number))
}

func isShortInteger(value raw) bool {
	return len(value) <= 15 && scan.DigitsEnd(string(value), 0) == len(value)
}
