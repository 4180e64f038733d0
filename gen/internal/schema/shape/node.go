// Package shape reduces one JSON Schema to a graph of plain shapes: references
// are followed, allOf is merged, and nested unions and type lists are
// flattened. It knows nothing of Go, or of other revisions.
package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Schema is the shapes of one schema file.
type Schema struct {
	Defs     []Def
	Warnings []Warning
}

// Def is a named shape. Several names may share one node.
type Def struct {
	Name        string
	Description string
	Node        *Node
}

// Warning is a part of the schema that the shapes do not capture.
type Warning struct {
	Pointer string
	Message string
	// Raw is set where a value was left untyped, and not where only a keyword goes unchecked.
	Raw bool
}

// Def returns the node with a name, or nil.
func (s *Schema) Def(name string) *Node {
	if i := slices.IndexFunc(s.Defs, func(d Def) bool { return d.Name == name }); i >= 0 {
		return s.Defs[i].Node
	}
	return nil
}

// Kind tells the shapes apart.
type Kind int

// The kinds of shape.
const (
	Never    Kind = iota // no value fits
	Raw                  // any value of the JSON kinds in Node.Kinds
	Bool                 // true or false
	Integer              // a whole number
	Number               // any number
	String               // text
	Array                // items of Node.Elem
	Object               // Node.Props, and other members of Node.Elem
	Union                // one of Node.Variants, none of which is a Union or Nullable
	Nullable             // null, or Node.Elem
)

func (k Kind) String() string {
	return [...]string{"nothing", "any JSON", "a boolean", "an integer", "a number", "a string", "an array", "an object", "a union", "a nullable value"}[k]
}

// Node is one shape. The graph may have cycles.
type Node struct {
	Kind Kind
	// Kinds is the JSON kinds that a value may have.
	Kinds wire.Kind
	// Name is the definition that this node is; Hint is one that it narrows, or its title.
	Name, Hint  string
	Description string
	Source      *jsondoc.Value

	// Values lists what a const or enum allows, as canonical JSON texts.
	Values []string
	// Const says that Values came from "const"; Ordered, that their order is a ranking.
	Const, Ordered bool
	Base64         bool
	Rules          []Rule

	// Elem is nil for an Object whose other members may be anything.
	Elem   *Node
	Props  []*Prop
	Closed bool
	// Keys constrains an Object's member names.
	Keys *Node
	// Choices are an Object's anyOf and oneOf that only require members.
	Choices []Choice

	Variants []*Node
	// Exclusive marks a oneOf in which one value could fit two variants.
	Exclusive bool
}

// Prop is a declared member of an Object.
type Prop struct {
	Name        string
	Node        *Node
	Required    bool
	Description string
	// Default is the JSON text of the "default" annotation.
	Default string
	// Written says that Default must be sent in place of an unset value.
	Written bool
	// NullIsAbsent says that null is read as if the member were not there.
	NullIsAbsent bool
}

// Choice demands all the members of at least one set, or of exactly one.
type Choice struct {
	Exclusive bool
	Sets      [][]string
}

// Rule is a constraint: a JSON Schema keyword and its argument.
type Rule struct {
	Keyword string
	Arg     string
}

// MemberRule is the keyword of a Rule, on a Raw object, whose argument is a
// JSON object of the constant members that the value must have.
const MemberRule = "members"

// Prop returns a declared member, or nil.
func (n *Node) Prop(name string) *Prop {
	if i := slices.IndexFunc(n.Props, func(p *Prop) bool { return p.Name == name }); i >= 0 {
		return n.Props[i]
	}
	return nil
}

// IsAny reports whether every JSON value fits.
func (n *Node) IsAny() bool { return n.Kind == Raw && n.Kinds == wire.KindAny && n.Plain() }

// IsMap reports whether n is an object with no declared members and typed values.
func (n *Node) IsMap() bool { return n.Kind == Object && len(n.Props) == 0 && n.Elem != nil }

// IsOpen reports whether n is an object about which nothing else is known.
func (n *Node) IsOpen() bool {
	return n.Kind == Object && len(n.Props) == 0 && n.Elem == nil && !n.Closed && n.Plain()
}

// Plain reports whether n has no constraint beyond its structure.
func (n *Node) Plain() bool {
	return len(n.Values) == 0 && len(n.Rules) == 0 && !n.Base64 && n.Keys == nil && len(n.Choices) == 0
}

// Alternatives returns a union's variants, or else n alone.
func (n *Node) Alternatives() []*Node {
	if n.Kind == Union {
		return n.Variants
	}
	return []*Node{n}
}
