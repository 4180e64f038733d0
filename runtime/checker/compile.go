package checker

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/mcpgen/mcpgen/internal/ecma"
	"github.com/mcpgen/mcpgen/internal/schemadoc"
)

// maxSubschemas bounds a schema. One that dynamic references reach in several
// ways counts once for each.
const maxSubschemas = 250_000

// maxRanges bounds the character classes of all patterns: \p{L} alone has 660 ranges.
const maxRanges = 1_000_000

// A compiler makes the nodes of one [Set].
type compiler struct {
	index    *schemadoc.Index
	outer    *scope // in which every compiled location starts
	nodes    map[place]*node
	scopes   map[entrance]*scope
	patterns map[string]*ecma.Pattern
	plans    map[*node]*plan
	scoped   int // the size of what is compiled for inner scopes, counted in subschemas
	ranges   int

	// The state of one call of compile.
	queue []place
	err   *Error
}

// A scope says where dynamic references lead: to the outermost anchor of each
// name on the way to a subschema. A subschema is compiled once for each scope
// in which it is reached, so a check need not know about dynamic references.
type scope struct{ anchors map[string]*schemadoc.Node }

type place struct {
	source *schemadoc.Node
	scope  *scope
}

type entrance struct {
	from *scope
	into *schemadoc.Resource
}

func newCompiler(index *schemadoc.Index, root *schemadoc.Node) *compiler {
	return &compiler{
		index: index, outer: &scope{root.Resource().DynamicAnchors},
		nodes: map[place]*node{}, scopes: map[entrance]*scope{}, patterns: map[string]*ecma.Pattern{}, plans: map[*node]*plan{},
	}
}

func (c *compiler) compile(location string) (*node, error) {
	source, err := c.index.At(location)
	if err != nil {
		return nil, &Error{Expected: "a subschema", Found: "nothing", cause: err.Error()}
	}
	c.queue, c.err = nil, nil
	root := c.node(source, c.outer)
	// Filling a node adds its subschemas to the queue, so long chains of references need no stack.
	for i := 0; i < len(c.queue) && c.err == nil; i++ {
		at := c.queue[i]
		(&keywords{c, at, at.source.Dialect()}).fill(c.nodes[at])
	}
	for i := 0; i < len(c.queue) && c.err == nil; i++ {
		c.route(c.nodes[c.queue[i]], 0)
	}
	if c.err != nil {
		for _, at := range c.queue {
			delete(c.plans, c.nodes[at])
			delete(c.nodes, at)
		}
		return nil, c.err
	}
	for _, at := range c.queue {
		c.discriminate(c.nodes[at])
	}
	return root, nil
}

// node returns the node for a subschema, which may be filled only later.
func (c *compiler) node(source *schemadoc.Node, outer *scope) *node {
	switch {
	case source.Text == "true":
		return anything
	case source.Text == "false":
		return nothing
	case !source.IsObject():
		c.mismatch(source, "an object or a boolean")
		return nothing
	}
	at := place{source, c.enter(outer, source.Resource())}
	if n := c.nodes[at]; n != nil {
		return n
	}
	if at.scope != c.outer {
		const bytesPerSubschema = 256
		c.scoped += len(source.Text) / bytesPerSubschema
	}
	if len(c.nodes)+c.scoped >= maxSubschemas {
		c.fail(source, &Error{Expected: fmt.Sprintf("at most %d subschemas", maxSubschemas), Found: "more", kind: ErrLimit})
		return nothing
	}
	n := &node{types: allKinds}
	c.nodes[at], c.plans[n] = n, &plan{source: source}
	c.queue = append(c.queue, at)
	return n
}

func (c *compiler) enter(outer *scope, r *schemadoc.Resource) *scope {
	if len(r.DynamicAnchors) == 0 || c.err != nil {
		return outer
	}
	inner := c.scopes[entrance{outer, r}]
	if inner == nil {
		anchors := maps.Clone(r.DynamicAnchors)
		maps.Copy(anchors, outer.anchors)
		c.scoped += len(anchors)
		if inner = outer; len(anchors) > len(outer.anchors) {
			inner = &scope{anchors}
		}
		c.scopes[entrance{outer, r}] = inner
	}
	return inner
}

// fail records the first fault of the schema.
func (c *compiler) fail(at *schemadoc.Node, err *Error) {
	if c.err != nil {
		return
	}
	c.err, err.Pointer, err.Offset = err, at.Pointer(), 0
	if document := at.Document(); document != "" {
		err.cause = err.Cause() + " (in " + document + ")"
	}
}

func (c *compiler) mismatch(at *schemadoc.Node, expected string) {
	c.fail(at, &Error{Expected: expected, Found: describe(at.Text)})
}

// follow returns the node to which a reference of any sort leads.
func (c *compiler) follow(from place, keyword *schemadoc.Node) *node {
	ref, ok := keyword.AsString()
	if !ok {
		c.mismatch(keyword, "a string")
		return nothing
	}
	target, err := c.index.Resolve(from.source, ref)
	if err != nil {
		c.fail(keyword, &Error{Expected: "a reference within the schema", Found: describe(keyword.Text), cause: err.Error()})
		return nothing
	}
	// A dynamic reference is an ordinary one unless its first target is a dynamic anchor.
	_, anchor, _ := strings.Cut(ref, "#")
	if keyword.Name != "$ref" && target.Resource().DynamicAnchors[anchor] == target && from.scope.anchors[anchor] != nil {
		target = from.scope.anchors[anchor]
	}
	return c.node(target, from.scope)
}

func (c *compiler) pattern(source string, at *schemadoc.Node) *ecma.Pattern {
	if p := c.patterns[source]; p != nil || c.err != nil {
		return p
	}
	p, err := ecma.Compile(source)
	shown := printable(source, 200)
	switch {
	case errors.Is(err, ecma.ErrBacktracking):
		c.fail(at, &Error{
			Expected: "a pattern that needs no backtracking", Found: shown, kind: ErrNeedsBacktracking,
			cause: "the pattern " + shown + " needs a backtracking engine, which this program does not link: " +
				"give the tool the option toolschema.Enforce(), or import github.com/mcpgen/mcpgen/runtime/checker/backtrack",
		})
	case err != nil:
		c.fail(at, &Error{Expected: "a regular expression", Found: shown + ": " + printable(err.Error(), 200)})
	case c.ranges+p.Ranges > maxRanges:
		c.fail(at, &Error{Expected: fmt.Sprintf("patterns with at most %d ranges of characters in all", maxRanges), Found: "more", kind: ErrLimit})
	default:
		c.patterns[source], c.ranges = p, c.ranges+p.Ranges
	}
	return p
}
