package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// MaxRevisions is how many revisions one package can serve: the bits of a wireimpl.Set.
const MaxRevisions = 32

// Input is what a package is made from.
type Input struct {
	// Revisions are merged in this order. The first to have a position decides
	// its Go name and type, and the others must fit.
	Revisions []Revision
	Merged    bool
	Policy    Policy
	// Docs holds doc text by key. Where it is nil, the schema's descriptions serve.
	Docs map[string]string
	// Foreign marks schemas that a peer supplied. They have no method table, even
	// a union's optional tag is a field, and an inline shape never
	// borrows the name of a definition that happens to equal it.
	Foreign bool
	// Claim, if not nil, hands out the package's identifiers. The key says what
	// is being named: a definition by its Go name, anything else by its place.
	// It returns the first of wanted that is free, or else adds a number to the last.
	Claim func(key string, wanted ...string) string
	// Constants gives the names that enum values had before, by "Type=value".
	Constants map[string]string
	// Promised is the API that the package must keep, as [Package.API] describes it.
	Promised map[string]string

	// Only, if not empty, names the definitions and methods to declare, with what they need.
	Only []string
	// GoTypes puts the user's own types at positions, and in place of formats.
	GoTypes map[string]GoType
	// Renames may be nil.
	Renames *Renames
	// Core, if not nil, is a package whose types are used where the schema repeats them.
	Core *Core
}

// Revision is one schema. Name is empty if it is no revision of MCP.
type Revision struct {
	Name   string
	Schema *shape.Schema
}

// Problem is a position at which revisions cannot be merged without a decision.
type Problem struct {
	Position string
	Cause    string
	Remedy   string
}

// Problems is the error of a merge that needs decisions.
type Problems []Problem

func (ps Problems) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "the revisions cannot be merged until these positions are decided in the schemas folder, as in schemas/policy.json (see mcpgen's docs/spec-bump.md):")
	for _, p := range ps {
		fmt.Fprintf(&text, "\n  %s: %s\n      %s", p.Position, p.Cause, p.Remedy)
	}
	return text.String()
}

type builder struct {
	Input
	pkg      *Package
	scope    scope
	named    map[string]*Type // by the name that was asked for
	all      []*Type
	roots    map[string]*Type
	aliases  map[string]*Alias
	methods  map[string]*Method
	given    map[string]string // names that the merge itself imposes, by position
	problems Problems
	core     *coreMatcher
	used     map[string]bool     // the entries of Only and GoTypes that have matched
	synonyms map[string][]string // the aliases of each type

	// The revision being merged.
	revision string
	bit      wireimpl.Set
	defNames map[string]bool
	byNode   map[*shape.Node]*Type
	twins    map[string][]*shape.Node
	tags     map[*shape.Prop]bool
}

// Build makes the model. If decisions are missing, the error is Problems and
// the package is good only for finding further ones.
func Build(in Input) (*Package, error) {
	if len(in.Revisions) > MaxRevisions {
		return nil, fmt.Errorf("one package serves at most %d revisions", MaxRevisions)
	}
	if !in.Merged {
		in.Policy.Merge = Merge{}
	}
	b := &builder{
		Input: in, pkg: &Package{Merged: in.Merged, Roots: map[string]*Type{}, definitions: map[string][]definition{}},
		named: map[string]*Type{}, roots: map[string]*Type{}, aliases: map[string]*Alias{},
		methods: map[string]*Method{}, given: map[string]string{}, used: map[string]bool{}, synonyms: map[string][]string{},
	}
	for _, r := range in.Revisions {
		b.pkg.Revisions = append(b.pkg.Revisions, r.Name)
	}
	slices.Sort(b.pkg.Revisions)
	b.pkg.All = wireimpl.Every >> (MaxRevisions - len(in.Revisions))
	b.scope = newScope(b.fixedNames()...)
	for _, r := range in.Revisions {
		b.merge(r)
	}
	b.finish()
	if len(b.problems) > 0 {
		return b.pkg, b.problems
	}
	err := b.checkUsed()
	if in.Foreign {
		b.dropScaffolding()
	}
	return b.pkg, err
}

// dropScaffolding lets go of what only building needs, for a package that no
// other is built on. With thousands of tools that is half of the model's memory.
func (b *builder) dropScaffolding() {
	b.pkg.definitions = nil
	bare := map[wire.Kind]*shape.Node{} // A finished type looks only at its forms' kinds.
	for _, t := range b.all {
		t.scope, t.site, t.fields = nil, site{}, nil
		for i, f := range t.forms {
			if bare[f.node.Kinds] == nil {
				bare[f.node.Kinds] = &shape.Node{Kinds: f.node.Kinds}
			}
			t.forms[i].node = bare[f.node.Kinds]
		}
		for _, v := range t.Variants {
			v.node = nil
		}
	}
	// Most members are plain scalars, for which one Type of each sort will do.
	type sort struct {
		kind  Kind
		kinds wire.Kind
		in    wireimpl.Set
	}
	plain := map[sort]*Type{}
	for _, t := range b.all {
		for _, f := range t.Fields {
			if s := f.Type; s.Kind >= Bool && s.Kind <= Base64 && s.Kind != Number && s.Name == "" && len(s.Rules) == 0 {
				key := sort{s.Kind, s.Kinds(), s.In}
				plain[key] = cmp.Or(plain[key], s)
				f.Type = plain[key]
			}
		}
	}
}

// claim takes an identifier of the package.
func (b *builder) claim(key string, wanted ...string) string {
	if b.Claim != nil {
		return b.Claim(key, wanted...)
	}
	return b.scope.claim(wanted...)
}

// fixedNames returns what the emitter declares under names of its own.
func (b *builder) fixedNames() []string {
	if !b.Merged {
		if b.Foreign || len(b.Revisions[0].Schema.Methods(b.Policy.Protocol)) == 0 {
			return nil
		}
		return []string{"Revision", "Methods"}
	}
	names := []string{"Revision", "Revisions", "Methods", "Marshal", "Append", "Unmarshal"}
	for _, r := range b.pkg.Revisions {
		names = append(names, "Revision"+RevisionSuffix(r))
	}
	return names
}

// RevisionSuffix spells a revision for the end of an identifier.
func RevisionSuffix(revision string) string { return camel(revision) }

// merge adds one revision: its messages first, then the definitions that they do not use.
func (b *builder) merge(r Revision) {
	b.revision, b.bit = r.Name, 1<<slices.Index(b.pkg.Revisions, r.Name)
	b.defNames, b.byNode, b.twins = map[string]bool{}, map[*shape.Node]*Type{}, map[string][]*shape.Node{}
	if !b.Foreign && r.Name == "" {
		b.tags = tagsIn(r.Schema)
	}
	for _, def := range r.Schema.Defs {
		if name := def.Node.Name; name != "" && name != def.Name {
			b.synonyms[GoName(name)] = append(b.synonyms[GoName(name)], GoName(def.Name))
		}
	}
	if b.Core != nil {
		b.core = newCoreMatcher(b.Core, r.Schema)
	}
	defs := slices.DeleteFunc(slices.Clone(r.Schema.Defs), b.core.repeats)
	for _, def := range defs {
		b.defNames[GoName(def.Name)] = b.Claim == nil
		if !b.Foreign && def.Node.Name == def.Name {
			b.twins[outline(def.Node)] = append(b.twins[outline(def.Node)], def.Node)
		}
	}
	if !b.Foreign {
		for _, m := range r.Schema.Methods(b.Policy.Protocol) {
			if !b.core.repeats(m.Message) && b.wants(m.Name, m.Message.Name) {
				b.mergeMethod(m)
			}
		}
	}
	if envelope := b.Policy.Protocol.Envelope; b.Merged && r.Schema.Def(envelope) != nil && b.wants(envelope) {
		b.root(envelope, shape.Def{Name: envelope, Node: r.Schema.Def(envelope)})
	}
	for _, def := range defs {
		used := b.byNode[def.Node] != nil && def.Node.Name == def.Name
		if !b.wants(def.Name) || b.Merged && (used || len(b.Only) == 0 && listed(b.Policy.Merge.Omit, def.Name)) {
			continue
		}
		t := b.root(def.Name, def)
		b.pkg.Roots[def.Name] = t
		if (t.Name == "" || t.Import != "" || def.Node.Name != def.Name) && b.aliases[def.Name] == nil {
			b.aliases[def.Name] = &Alias{Name: def.Name, Doc: def.Description, Type: t}
			b.pkg.Aliases = append(b.pkg.Aliases, b.aliases[def.Name])
		}
	}
	for _, def := range r.Schema.Defs {
		b.pkg.definitions[def.Name] = append(b.pkg.definitions[def.Name], definition{form{b.bit, def.Node}, b.byNode[def.Node]})
	}
}

// root merges a definition into the type that stands at key.
func (b *builder) root(key string, def shape.Def) *Type {
	t := b.roots[key]
	b.place(&t, site{position: GoName(def.Name), derived: GoName(def.Name) + "Value"}, def.Node)
	b.roots[key] = t
	return t
}

func (b *builder) mergeMethod(m shape.Method) {
	method := b.methods[m.Name]
	if method == nil {
		method = &Method{Method: m.Name, Notification: m.Notification, base: m.Base}
		b.methods[m.Name] = method
		b.pkg.Methods = append(b.pkg.Methods, method)
		if name := GoName(m.Message.Name); b.Merged {
			b.given[name+".params"] = name + "Params" // so that no two methods must change in step
		}
	}
	method.Message = b.root("message "+m.Name, m.Message)
	if m.Result.Node != nil {
		method.Result = b.root("result "+m.Name, m.Result)
	}
	method.Uses = append(method.Uses, wire.MethodUse{
		Revision: wire.Revision(b.revision), Direction: m.Direction, Embedded: m.Embedded,
		ParamsRequired: m.Params != nil && m.Params.Required,
	})
}

func (b *builder) problem(position, cause, remedy string) {
	if !slices.ContainsFunc(b.problems, func(p Problem) bool { return p.Position == position }) {
		b.problems = append(b.problems, Problem{position, cause, remedy})
	}
}

// Span describes a set of revisions: "2025-03-26 to 2025-11-25".
func (p *Package) Span(set wireimpl.Set) string {
	var runs []string
	for i := 0; i < len(p.Revisions); i++ {
		if set>>i&1 == 0 {
			continue
		}
		first := i
		for i+1 < len(p.Revisions) && set>>(i+1)&1 == 1 {
			i++
		}
		if run := p.Revisions[first]; i == first {
			runs = append(runs, run)
		} else {
			runs = append(runs, run+" to "+p.Revisions[i])
		}
	}
	return strings.Join(runs, " and ")
}
