package model

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
)

// Checks is the one schema document that holds all the rules which a package
// leaves to the checker.
type Checks struct {
	// Used lists the definitions that types refer to.
	Used []*Check
	// Backtracks says that a pattern needs more than Go's regexp.
	Backtracks bool

	definitions []string          // the members of its "$defs", each named by its index
	fragments   []*shape.Fragment // one for each of definitions
	index       map[*shape.Fragment]int
	uses        map[*shape.Fragment]int
	byKey       map[checkKey]*Check
}

// Check is one of a package's [Checks].
type Check struct {
	// Name is unique in the package, and starts with a small letter.
	Name string
	// Whole says that it covers the checks of the types inside its own.
	Whole bool

	definition int
}

type checkKey struct {
	text     string // for a fragment that has no others in it
	fragment *shape.Fragment
	whole    bool
}

// JSON returns the document.
func (c *Checks) JSON() string {
	var text strings.Builder
	text.WriteString(`{"$defs":{`)
	for i, definition := range c.definitions {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString("\n\"" + strconv.Itoa(i) + `":` + definition)
	}
	return text.String() + "\n}}"
}

// Location returns where the check's schema is in the document.
func (c *Check) Location() string { return "#/$defs/" + strconv.Itoa(c.definition) }

// add returns the check of a node.
func (c *Checks) add(n *shape.Node) *Check {
	if c.byKey == nil {
		c.index, c.uses, c.byKey = map[*shape.Fragment]int{}, map[*shape.Fragment]int{}, map[checkKey]*Check{}
	}
	f := cmp.Or(n.Whole, n.Check)
	key := checkKey{fragment: f, whole: n.Whole != nil}
	if len(f.Inner) == 0 {
		key.text, key.fragment = f.Text, nil
	}
	if c.byKey[key] == nil {
		c.byKey[key] = &Check{Name: "check" + strconv.Itoa(len(c.Used)+1), definition: c.define(f), Whole: key.whole}
		c.Used = append(c.Used, c.byKey[key])
		c.count(f)
	}
	return c.byKey[key]
}

func (c *Checks) define(f *shape.Fragment) int {
	i, ok := c.index[f]
	if !ok {
		i = len(c.fragments)
		c.index[f], c.fragments = i, append(c.fragments, f)
	}
	return i
}

func (c *Checks) count(f *shape.Fragment) {
	if c.uses[f]++; c.uses[f] > 1 {
		return
	}
	c.Backtracks = c.Backtracks || f.Backtracks
	for _, inner := range f.Inner {
		c.count(inner)
	}
}

// write fills in the definitions, once every check has been added.
func (c *Checks) write() {
	for i := 0; i < len(c.fragments); i++ { // writing one may define more
		var text strings.Builder
		c.spell(&text, c.fragments[i], 0)
		c.definitions = append(c.definitions, text.String())
	}
}

// spell writes a fragment. Those in it are written in place, unless they are used again.
func (c *Checks) spell(text *strings.Builder, f *shape.Fragment, depth int) {
	const short, maxDepth = 40, 16
	for i, piece := range strings.Split(f.Text, shape.Hole) {
		if text.WriteString(piece); i == len(f.Inner) {
			break
		}
		if inner := f.Inner[i]; c.uses[inner] == 1 && depth < maxDepth || len(inner.Inner) == 0 && len(inner.Text) <= short {
			c.spell(text, inner, depth+1)
		} else {
			text.WriteString(`{"$ref":"#/$defs/` + strconv.Itoa(c.define(inner)) + `"}`)
		}
	}
}
