// Package model decides what a generated package holds: it merges the shapes of
// one or more revisions by wire position, and gives everything its Go name and
// type. It knows nothing of Go source, and no MCP type by name.
package model

import (
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// Package is everything that one generated package declares.
type Package struct {
	// Revisions is in order of age; bit i of a wireimpl.Set is Revisions[i].
	Revisions []string
	All       wireimpl.Set
	// Merged says that the codecs take the peer's revision.
	Merged bool
	// Types holds the named types, sorted by name.
	Types   []*Type
	Aliases []*Alias
	Methods []*Method
	// Roots gives the type of each definition of an exact package.
	Roots map[string]*Type
	// Checks is the rules that the types leave to package checker.
	Checks Checks
	// Imports lists the packages of the user's own types, in order.
	Imports []string
	// UnusedFormats lists the formats in Input.GoTypes that no type has.
	UnusedFormats []string
	// Former lists the names that an earlier run gave to what now has another.
	Former []Former
	// Undocumented lists the keys that Input.Docs lacks.
	Undocumented []string

	// definitions holds each revision's definitions by name, for a later package to share.
	definitions map[string][]definition
}

// definition is a named shape of one revision, and its type if it has one.
type definition struct {
	form
	goType *Type
}

// Former is a name that stays as a synonym of another.
type Former struct {
	// Keyword is "type", "const" or "var".
	Keyword       string
	Name, Current string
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
	Uint                 // uint64
	Float                // float64
	Number               // wire.Number
	String               // string
	Base64               // wire.Base64
	Custom               // the user's own Go type, whose JSON must be a value of Elem
	ID                   // the type of package wire that Type.Wire names
	Slice                // []Elem
	List                 // []Elem, for a member that is one value or an array of them
	Map                  // map[string]Elem
	Ordered              // wire.Map[Elem]
	Nullable             // wire.Nullable[Elem]
	Struct               // Fields, Patterns and Extra; or, for a tuple, Fields and the rest of the items
	Union                // a sealed interface over Variants
)

func (k Kind) String() string {
	return [...]string{
		"a forbidden member", "a constant", "raw JSON", "a boolean", "an integer", "an integer", "a number", "a number", "a string", "base64",
		"a type of your own", "an id",
		"an array", "one value or several", "a map", "a map", "a nullable value", "an object", "a union",
	}[k]
}

// Type is a Go type with the checks that go with it.
type Type struct {
	Kind Kind
	// Name is empty for a type that is spelled out where it is used.
	Name string
	// Import is the path of the package that declares the type, if another does.
	Import string
	// Only lists the revisions that have an imported type, if not all of its package's do.
	Only []string
	// GoName is the name of a Custom in the package Import, or among Go's own types.
	GoName string
	Doc    string
	In     wireimpl.Set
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
	ArrayIn wireimpl.Set
	// KeyRules applies to the member names of a Struct or a map.
	KeyRules []Rule
	Fields   []*Field
	Closed   wireimpl.Set
	Choices  []shape.Choice
	Patterns []*Pattern
	// Tuple marks a Struct that is an array on the wire. Rest names its field for
	// the items after Fields, which are of type Elem, and is empty if there can be none.
	Tuple bool
	Rest  string
	// FreeForm marks a Struct in which no member counts as unknown.
	FreeForm bool

	Variants  []*Variant
	Exclusive bool
	// Unknown, Unmarshal and Codec name what is declared along with a Union.
	Unknown, Unmarshal, Codec string
	// Unions lists the unions that have this type as a variant.
	Unions []*Type
	// Shared lists the getters that all of a Union's variants have.
	Shared []Getter
	// Fixed lists the getters that this type has for its unions' sake, with no field behind them.
	Fixed []Getter

	// key is the name before any renaming, by which docs and options know the type.
	key    string
	scope  scope // of its fields and methods
	site   site
	forms  []form
	fields map[string]*Field
}

// form is a type's shape in one revision.
type form struct {
	in   wireimpl.Set
	node *shape.Node
}

// Rule is a constraint and the revisions that have it.
type Rule struct {
	// Keyword is one of shape.Rule's, or one of the three below.
	Keyword string
	Args    []string
	Kinds   wire.Kind
	In      wireimpl.Set
	// Check is set for a CheckRule.
	Check *Check
}

// Pattern is the undeclared members of a Struct whose names match a regular expression.
type Pattern struct {
	// Name is the field, a map. It is empty if the members are forbidden, or may be anything and so stay in Extra.
	Name, Doc string
	// InGo is the expression for package regexp.
	InGo      string
	Forbidden bool
	Elem      *Type

	source string
}

// Getter is a method that returns a member of a union's variants.
type Getter struct {
	Name, Member string
	// Result is returned as unions hold it, a struct by pointer.
	Result *Type
	// Literal is the JSON text of what a fixed getter returns, and empty for the zero value.
	Literal string
}

// The rules that stand for more than one keyword's argument.
const (
	EnumRule  = "enum"  // Args are the JSON texts allowed
	KindRule  = "type"  // Kinds are the JSON kinds that a Raw may have
	CheckRule = "check" // package checker runs Check on the value's text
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
	In, Required, Written wireimpl.Set
	// Default is JSON text.
	Default string
	// Optional says that the field can be unset; Pointer, that it is a pointer to Type.
	Optional, Pointer bool
	// Refuse says that a revision which lacks the member is refused, not sent the rest.
	Refuse       bool
	NullIsAbsent bool
	// Descriptive says that lenient decoding may set a malformed value aside.
	Descriptive bool
	// Tag is the JSON text to write when the field is unset, unless it was decoded so.
	// It is set for an optional constant that tells a union's variants apart.
	Tag string
	// SupersededBy is the field that holds the same member in later revisions, if it was split.
	SupersededBy *Field
	// Setter is empty for most fields.
	Setter string

	position string
}

// Variant is one member of a Union.
type Variant struct {
	Type  *Type
	In    wireimpl.Set
	Kinds wire.Kind
	// Members is what a reader recognises an imported Type by.
	Members []Member
	node    *shape.Node // the latest to be merged, for matching the next
}

// Member is a declared member of an imported struct.
type Member struct {
	Name     string
	Required bool
	Values   []string
}

// Alias is a second name for a type.
type Alias struct {
	Name, Doc string
	Type      *Type
	// Codec names the variable that checks values, if Type has no name of its own.
	Codec string
	// Unmarshal names a second function for a union.
	Unmarshal string

	key string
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

// Key returns the name that the type had before any renaming.
func (t *Type) Key() string { return t.key }

// Key returns the name that the alias had before any renaming.
func (a *Alias) Key() string { return a.key }

// IsUsers reports whether the alias stands for the user's type of that very name,
// which the package has already.
func (a *Alias) IsUsers() bool {
	return a.Type.Kind == Custom && a.Type.Import == "" && a.Type.GoName == a.Name
}

// Kinds returns the JSON kinds that the type's values have in some revision.
func (t *Type) Kinds() (kinds wire.Kind) {
	for _, f := range t.forms {
		kinds |= f.node.Kinds
	}
	return kinds
}

// Sealed reports whether only its variants can implement a Union, which takes
// them all to be of its own package.
func (t *Type) Sealed() bool {
	return !slices.ContainsFunc(t.Variants, func(v *Variant) bool { return v.Type.Import != "" })
}

// NullIn returns the revisions in which null is one of the type's values.
func (t *Type) NullIn() (in wireimpl.Set) {
	for _, f := range t.forms {
		if f.node.Kinds&wire.KindNull != 0 {
			in |= f.in
		}
	}
	return in
}
