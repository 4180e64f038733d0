package checker

import (
	"math"

	"github.com/mcpgen/mcpgen/internal/ecma"
)

// A kind is one of the six kinds of JSON value, which its first byte shows.
type kind uint8

const (
	kindNone kind = iota // no value starts with this byte
	kindObject
	kindArray
	kindString
	kindNumber
	kindBoolean
	kindNull
	kindCount
)

var kindOf = [256]kind{
	'{': kindObject, '[': kindArray, '"': kindString, 't': kindBoolean, 'f': kindBoolean, 'n': kindNull, '-': kindNumber,
	'0': kindNumber, '1': kindNumber, '2': kindNumber, '3': kindNumber, '4': kindNumber,
	'5': kindNumber, '6': kindNumber, '7': kindNumber, '8': kindNumber, '9': kindNumber,
}

var kindNames = [kindCount]string{"nothing", "an object", "an array", "a string", "a number", "a boolean", "null"}

// kinds is a set of kinds.
type kinds uint8

const allKinds = kinds(1<<kindCount - 2)

func (s kinds) has(k kind) bool { return s&(1<<k) != 0 }

// A node is a compiled subschema. It does not change once it is compiled.
type node struct {
	// as gives the node that does the work for each kind of value. It is nil if
	// the kind is refused, anything if all its values pass, and another node if
	// this one merely leads there, as a reference or a nullable union does.
	as [kindCount + 1]*node // one more than needed, so that the index can be masked

	// combined has the kinds for which [run.combine] has anything to do.
	combined kinds
	// types has the kinds that "type" admits, and typeNames is how to say them.
	types     kinds
	typeNames []string

	object *objectRules
	array  *arrayRules
	text   *stringRules
	number *numberRules
	values []*valueSet // "const" and "enum"

	// The subschemas that apply to the same value. References are among allOf.
	allOf     []*node
	unions    []*union
	not       *node
	condition *condition
	// unevaluated has "unevaluatedProperties" and "unevaluatedItems", by kind.
	unevaluated [kindArray + 1]*node

	// onlyUnion is set if choosing among its variants is all there is to do for an object.
	onlyUnion *union
}

// These nodes stand for the schemas true and false. The last is false for the
// members that no keyword declares, and differs only in its error.
var (
	anything      = newAnything()
	nothing       = new(node)
	unknownMember = new(node)
)

func newAnything() *node {
	n := &node{types: allKinds}
	for k := kindObject; k < kindCount; k++ {
		n.as[k] = n
	}
	return n
}

// A size is the range that a pair of keywords such as minItems and maxItems allows.
type size struct{ min, max int }

var anySize = size{0, math.MaxInt}

func (s size) allows(n int) bool { return s.min <= n && n <= s.max }

type objectRules struct {
	// names finds a member in members, which has those declared or required.
	names      table
	members    []memberRule
	required   []string
	patterns   []patternRule
	additional *node
	nameSchema *node
	size       size
	dependents []dependent
}

type memberRule struct {
	schema   *node // nil if the member is not among "properties"
	required int   // 1 or 0, to be added up
}

type patternRule struct {
	pattern *ecma.Pattern
	schema  *node
}

// A dependent is what an object must meet once it has some member.
type dependent struct {
	name     string
	required []string
	schema   *node
}

type arrayRules struct {
	prefix []*node
	rest   *node
	size   size
	unique bool

	contains      *node
	matches       size
	containsMarks bool // since 2020-12 an item that "contains" accepts counts as evaluated
}

type stringRules struct {
	size    size
	pattern *ecma.Pattern
}

type numberRules struct {
	integer  bool
	bounds   []bound
	multiple *divisor
	// low and high are the bounds as far as they concern integers of up to 18 digits.
	low, high int64
}

type condition struct{ test, then, otherwise *node }

// A union is an "anyOf" or a "oneOf".
type union struct {
	variants  []*node
	exclusive bool
	// candidates has the variants that take each kind of value.
	candidates [kindCount][]*node
	// byTag narrows the candidates for an object by the value of its member tag,
	// and byString those for a string by the string itself. Either may be nil.
	tag      string
	byTag    *dispatch
	byString *dispatch
}

// A dispatch finds the variants that can take a string.
type dispatch struct {
	strings table
	listing [][]*node // for each of the strings, the variants that list it
	open    []*node   // the variants that have no list
}

func (d *dispatch) variantsListing(s string) []*node {
	if i := d.strings.find(s, hashName(s)); i >= 0 {
		return d.listing[i]
	}
	return nil
}
