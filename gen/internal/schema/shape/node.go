// Package shape reduces one JSON Schema to a graph of plain shapes: references
// are followed, allOf is merged, and nested unions and type lists are
// flattened. What a shape cannot say goes into its Check, so that each node
// stands for exactly the values of its schema. The package knows nothing of Go
// source, or of other revisions.
package shape

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Schema is the shapes of one schema file.
type Schema struct {
	Defs []Def
}

// Def is a named shape. Several names may share one node.
type Def struct {
	Name        string
	Description string
	Node        *Node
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
	Array                // Node.Props if it is a tuple, then items of Node.Elem
	Object               // Node.Props, Node.Patterns, and other members of Node.Elem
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
	Width          Width
	// Format is the "format" annotation, if it is one of Options.Formats.
	Format string
	Rules  []Rule
	// Check is what a value must meet that the rest of the node does not say.
	Check *Fragment
	// Whole, if not nil, is run in place of Check, and covers the checks of all the nodes below too.
	Whole *Fragment

	// Elem is nil for an Object whose other members may be anything.
	Elem   *Node
	Props  []*Prop
	Closed bool
	// Patterns types the undeclared members of an Object: the first that matches applies.
	Patterns []*Pattern
	// Keys constrains an Object's member names.
	Keys *Node
	// Choices are an Object's anyOf and oneOf that only require members.
	Choices []Choice

	Variants []*Node
	// Exclusive marks a oneOf in which one value could fit two variants.
	Exclusive bool
}

// Pattern is an entry of "patternProperties".
type Pattern struct {
	// Source is the regular expression as the schema has it, and InGo as package regexp does.
	Source, InGo string
	Node         *Node
}

// Prop is a declared member of an Object, or an item of a tuple, which is named by its index.
type Prop struct {
	// Title is set for an item.
	Title       string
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

// IsMap reports whether n is an object with no declared members and values of one type.
func (n *Node) IsMap() bool { return n.Kind == Object && !n.HasParts() && n.Elem != nil }

// IsTuple reports whether n is an array whose first items have types of their own.
func (n *Node) IsTuple() bool { return n.Kind == Array && len(n.Props) > 0 }

// HasParts reports whether n tells some of its members or items from others.
func (n *Node) HasParts() bool { return len(n.Props)+len(n.Patterns) > 0 }

// IsOpen reports whether n is an object about which nothing else is known.
func (n *Node) IsOpen() bool {
	return n.Kind == Object && !n.HasParts() && n.Elem == nil && !n.Closed && n.Plain()
}

// Plain reports whether n has no constraint beyond its structure.
func (n *Node) Plain() bool {
	return len(n.Values) == 0 && !n.HasRules() && !n.Base64 && n.Keys == nil && len(n.Choices) == 0
}

// HasRules reports whether n has Rules or a Check.
func (n *Node) HasRules() bool { return len(n.Rules) > 0 || n.Check != nil }

// Children returns the places in n that hold the nodes of its members, items and variants.
func (n *Node) Children() []**Node {
	var slots []**Node
	for _, p := range n.Props {
		slots = append(slots, &p.Node)
	}
	for _, p := range n.Patterns {
		slots = append(slots, &p.Node)
	}
	for i := range n.Variants {
		slots = append(slots, &n.Variants[i])
	}
	if n.Elem != nil {
		slots = append(slots, &n.Elem)
	}
	return slots
}

// Alternatives returns a union's variants, or else n alone.
func (n *Node) Alternatives() []*Node {
	if n.Kind == Union {
		return n.Variants
	}
	return []*Node{n}
}

// Walk visits each node below root once, parents first. visit may replace a node's children.
func Walk(root *Node, visit func(*Node)) { walk([]*Node{root}, visit) }

// Walk is the function [Walk], for all the definitions together.
func (s *Schema) Walk(visit func(*Node)) {
	var roots []*Node
	for _, def := range s.Defs {
		roots = append(roots, def.Node)
	}
	walk(roots, visit)
}

func walk(queue []*Node, visit func(*Node)) {
	for seen := map[*Node]bool{}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n == nil || seen[n] {
			continue
		}
		seen[n] = true
		visit(n)
		for _, slot := range n.Children() {
			queue = append(queue, *slot)
		}
	}
}
