package model

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// document writes every doc comment: the text from Input.Docs or the schema,
// followed by the facts that the model knows.
func (b *builder) document() {
	for _, t := range b.pkg.Types {
		b.documentType(t)
	}
	for _, a := range b.pkg.Aliases {
		a.Doc = b.text(a.Name, paragraphs(a.Name+" is a definition of the schema.", a.Doc), a.key)
	}
	for _, m := range b.pkg.Methods {
		var in wireimpl.Set
		for i, r := range b.pkg.Revisions {
			if _, ok := (wire.MethodInfo{Uses: m.Uses}).In(wire.Revision(r)); ok {
				in |= 1 << i
			}
		}
		m.Doc = paragraphs(fmt.Sprintf("%s is the method %q: see [%s].", m.Name, m.Method, m.Message.Name), b.presence(in, b.pkg.All))
	}
}

// text returns name followed by the entry of Input.Docs for the first key that has one.
func (b *builder) text(name, otherwise string, keys ...string) string {
	for _, key := range keys {
		if text, ok := b.Docs[key]; ok {
			return name + " " + text
		}
	}
	last := keys[len(keys)-1]
	if text, ok := lookup(b.Docs, last); ok {
		return name + " " + text
	}
	if b.Docs != nil {
		b.pkg.Undocumented = append(b.pkg.Undocumented, last)
	}
	return otherwise
}

func (b *builder) documentType(t *Type) {
	origin := "a definition of the schema"
	switch {
	case GoName(t.forms[0].node.Name) == t.key || t.site.position == t.key && t.site.union == nil:
	case t.site.union != nil:
		origin = "a variant of [" + t.site.union.Name + "]"
	default:
		origin = "the value at " + strconv.Quote(t.site.position)
	}
	otherwise := paragraphs(t.Name+" is "+origin+".", t.forms[0].node.Description)
	var facts []string
	switch t.Kind {
	case Union:
		t.Doc = b.text(t.Name, otherwise, t.key+":union", t.key)
		facts = append(facts, b.variantList(t))
	case Struct:
		t.Doc = b.text(t.Name, otherwise, t.key)
		if t.Tuple {
			facts = append(facts, "In JSON it is an array, with the fields as its items.")
		}
		for _, p := range t.Patterns {
			p.Doc = p.Name + " holds the undeclared members whose names match " + strconv.Quote(p.source) + "."
		}
		var constants []string
		for _, f := range t.Fields {
			if f.HasField() {
				f.Doc = withFacts(b.text(f.Name, f.Doc, t.key+"."+f.Member), b.fieldFacts(t, f))
			} else if f.Type.Kind == Const {
				constants = append(constants, strconv.Quote(f.Member)+": "+f.Type.Literal)
			}
		}
		if len(constants) > 0 {
			facts = append(facts, "The encoder adds "+strings.Join(constants, ", ")+".")
		}
	default:
		t.Doc = b.text(t.Name, otherwise, t.key)
	}
	t.Doc = paragraphs(t.Doc, sentences(append(facts, b.presence(t.In, b.pkg.All))...))
	for i, c := range t.Constants {
		if text, ok := b.Docs[t.key+"="+jsondoc.Unquote(c.JSON)]; ok {
			t.Constants[i].Doc = c.Name + " " + text
		}
	}
}

func (b *builder) variantList(t *Type) string {
	var names []string
	for _, v := range t.Variants {
		name := v.Type.Name
		if v.Type.Import != "" {
			name = path.Base(v.Type.Import) + "." + name
		}
		if v.Type.Kind == Struct {
			name = "*" + name
		}
		name = "[" + name + "]"
		if v.In != t.In {
			name += " (" + b.pkg.Span(v.In) + ")"
		}
		names = append(names, name)
	}
	return "It holds " + strings.Join(names, ", ") + " or, after lenient decoding, [*" + t.Unknown + "]."
}

func (b *builder) fieldFacts(t *Type, f *Field) string {
	facts := []string{b.presence(f.In, t.In)}
	if f.Refuse {
		facts = append(facts, "Encoding it for another is refused.")
	}
	switch {
	case f.Tag != "":
		facts = append(facts, "When it is unset, "+f.Tag+" is written.")
	case f.Written != 0:
		facts = append(facts, "When it is unset, "+f.Default+" is written.")
	case f.Optional && f.Required != 0:
		facts = append(facts, "Required in "+b.pkg.Span(f.Required)+".")
	case f.Optional && f.Default != "" && len(f.Default) < 80:
		facts = append(facts, "Unset means "+f.Default+".")
	}
	return sentences(facts...)
}

func (b *builder) presence(in, all wireimpl.Set) string {
	if in == all {
		return ""
	}
	return "Revisions: " + b.pkg.Span(in) + "."
}

// withFacts adds sentences to a description, on a line of their own unless it ends with one too.
func withFacts(description, facts string) string {
	if strings.HasSuffix(description, ".") {
		return sentences(description, facts)
	}
	return joinNonEmpty([]string{description, facts}, "\n")
}

func paragraphs(parts ...string) string { return joinNonEmpty(parts, "\n\n") }
func sentences(parts ...string) string  { return joinNonEmpty(parts, " ") }

func joinNonEmpty(parts []string, separator string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}
