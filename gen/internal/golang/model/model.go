// Package model decides what a generated package holds: it merges the shapes of
// one or more revisions by wire position, and gives everything its Go name and
// type. It knows nothing of Go source, and no MCP type by name.
package model

import (
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Package is everything that one generated package declares.
type Package struct {
	// Revisions is in order of age; bit i of a wire.Set is Revisions[i].
	Revisions []string
	All       wire.Set
	// Merged says that the codecs take the peer's revision.
	Merged bool
	// Types holds the named types, sorted by name.
	Types   []*Type
	Aliases []*Alias
	Methods []*Method
	// Roots gives the type of each definition of an exact package.
	Roots map[string]*Type
	// Undocumented lists the keys that Input.Docs lacks.
	Undocumented []string
}

// Kind tells the Go representations apart.
type Kind int

// The kinds of type.
const (
	Never    Kind = iota // a member that must not appear
	Const                // a member with one value, which has no field
	Raw                  // wire.Raw
	Bool                 // bool
	Int                  // int64
	Float                // float64
	Number               // wire.Number
	String               // string
	Base64               // wire.Base64
	ID                   // the type of package wire that Type.Wire names
	Slice                // []Elem
	List                 // []Elem, for a member that is one value or an array of them
	Map                  // map[string]Elem
	Ordered              // wire.Map[Elem]
	Nullable             // wire.Nullable[Elem]
	Struct               // Fields and Extra
	Union                // a sealed interface over Variants
)

func (k Kind) String() string {
	return [...]string{
		"a forbidden member", "a constant", "raw JSON", "a boolean", "an integer", "a number", "a number", "a string", "base64", "an id",
		"an array", "one value or several", "a map", "a map", "a nullable value", "an object", "a union",
	}[k]
}

// Type is a Go type with the checks that go with it.
type Type struct {
	Kind Kind
	// Name is empty for a type that is spelled out where it is used.
	Name string
	Doc  string
	In   wire.Set
	// Rules is what a value must meet beyond its type.
	Rules []Rule

	// Literal is the JSON text of a Const.
	Literal string
	Wire    string
	// Whole marks a Number that has no fraction.
	Whole bool
	// Constants are an enum's values; Ranked says that their order is a ranking.
	Constants []Constant
	Ranked    bool

	// Elem is also the type that a Struct's undeclared members must have, if any.
	Elem *Type
	// ArrayIn is where a List may be an array.
	ArrayIn wire.Set
	// KeyRules applies to the member names of a Struct or a map.
	KeyRules []Rule
	Fields   []*Field
	Closed   wire.Set
	Choices  []shape.Choice
	// FreeForm marks a Struct in which no member counts as unknown.
	FreeForm bool

	Variants  []*Variant
	Exclusive bool
	// Unknown, Unmarshal and Codec name what is declared along with a Union.
	Unknown, Unmarshal, Codec string
	// Unions lists the unions that have this type as a variant.
	Unions []*Type

	site   site
	forms  []form
	fields map[string]*Field
}

// form is a type's shape in one revision.
type form struct {
	in   wire.Set
	node *shape.Node
}

// Rule is a constraint and the revisions that have it.
type Rule struct {
	// Keyword is one of shape.Rule's, or EnumRule or KindRule.
	Keyword string
	Args    []string
	Kinds   wire.Kind
	In      wire.Set
}

// The rules that stand for more than one keyword's argument.
const (
	EnumRule = "enum" // Args are the JSON texts allowed
	KindRule = "type" // Kinds are the JSON kinds that a Raw may have
)

// Constant is a named value of an enum.
type Constant struct {
	Name, Doc string
	JSON      string
}

// Field is a declared member of a Struct.
type Field struct {
	// Name and Getter are empty for a Never; a Const has only a Name.
	Name, Getter string
	Member       string
	Doc          string
	Type         *Type
	// In, Required and Written are the revisions that have the member, that
	// demand it on reading, and that get Default in place of an unset value.
	In, Required, Written wire.Set
	// Default is JSON text.
	Default string
	// Optional says that the field can be unset; Pointer, that it is a pointer to Type.
	Optional, Pointer bool
	// Refuse says that a revision which lacks the member is refused, not sent the rest.
	Refuse       bool
	NullIsAbsent bool
	// Descriptive says that lenient decoding may set a malformed value aside.
	Descriptive bool
	// Setter is empty for most fields.
	Setter string

	position string
}

// Variant is one member of a Union.
type Variant struct {
	Type  *Type
	In    wire.Set
	Kinds wire.Kind
	node  *shape.Node // the latest to be merged, for matching the next
}

// Alias is a second name for a type.
type Alias struct {
	Name, Doc string
	Type      *Type
	// Codec names the variable that checks values, if Type has no name of its own.
	Codec string
	// Unmarshal names a second function for a union.
	Unmarshal string
}

// Method is a row of the method table.
type Method struct {
	Name, Doc    string
	Method       string
	Notification bool
	// Params and Result are nil where the schema does not say.
	Message, Params, Result *Type
	Uses                    []wire.MethodUse

	base string
}

// HasField reports whether the member has a Go field.
func (f *Field) HasField() bool { return f.Type.Kind != Const && f.Type.Kind != Never }

// HasNil reports whether the type's zero value can stand for "absent".
func (t *Type) HasNil() bool {
	return t.Kind != Struct && (t.Kind == Raw && t.Name == "" || t.Kind >= ID)
}

// Values returns the JSON texts that every revision limits the type to, or nil.
func (t *Type) Values() []string {
	if t.Kind == Const {
		return []string{t.Literal}
	}
	for _, r := range t.Rules {
		if r.Keyword == EnumRule && r.In == t.In {
			return r.Args
		}
	}
	return nil
}

// NullIn returns the revisions in which null is one of the type's values.
func (t *Type) NullIn() (in wire.Set) {
	for _, f := range t.forms {
		if f.node.Kinds&wire.KindNull != 0 {
			in |= f.in
		}
	}
	return in
}
