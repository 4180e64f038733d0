// Package diff compares two schemas, or two catalogues of tools, by wire position.
//
// It walks both at once from each method, error and envelope, so a name only
// says where a change is, and is never a change itself. The walk makes a graph
// of pairs of shapes. A pair is compared once, however many positions lead to
// it, and who sends it is then carried along the graph's edges.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/exchange"
	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// maxSteps bounds the walk: two recursive schemas can pair every shape of one
// with every shape of the other.
const maxSteps = 2_000_000

var errTooManySteps = errors.New("the schemas pair up in too many ways to compare: the limit is 2,000,000 steps")

// Change is one difference on the wire.
type Change struct {
	Rule *Rule
	// Location is a method, or a type and the members that lead from it.
	Location string
	Detail   string
	// Breaks holds "clients" and "servers", or "writers" and "readers" where no method tells the sides apart.
	Breaks []string
	// Position is a shortest way to the change from a message.
	Position string
	// Methods are all those whose messages hold the position.
	Methods []string
}

// Schema is one side of a comparison.
type Schema struct {
	*shape.Schema
	// Root is the schema's own value. Its Node is nil if the schema only holds definitions.
	Root shape.Def
}

// Options says how to read the schemas.
type Options struct {
	Protocol shape.Protocol
	// Abstract reports whether a definition of a protocol's schema is only a base or a grouping of others.
	Abstract func(name string) bool
}

// A pair is the shapes that the two schemas have at a position, or the root
// from which a walk starts.
type pair struct {
	from, to *shape.Node
	at       place // where the walk first came to it
	inner    []*pair
	sentBy   wire.Direction // 0 when no message leads here
	methods  []string
}

// A place is a position within a pair.
type place struct {
	owner    *pair
	steps    string // from owner
	location string
}

func (p place) step(step string) place {
	return place{p.owner, p.steps + step, p.location + step}
}

func (p place) position() string {
	var steps []string
	for ; p.owner != nil; p = p.owner.at {
		steps = append(steps, p.steps)
	}
	steps = append(steps, p.steps)
	slices.Reverse(steps)
	return strings.Replace(strings.Join(steps, ""), " .", " ", 1) // a method, and then a member of its message
}

type finding struct {
	rule   *Rule
	at     place
	detail string
}

type differ struct {
	from, to *exchange.Table
	options  Options
	pairs    map[[2]*shape.Node]*pair
	paired   map[*shape.Node]bool
	queue    []*pair
	roots    []*pair
	labels   map[*shape.Node]string // for variants that have no name of their own
	findings []finding
	steps    int
	prover   *prover // only for the schemas of a tool
}

func newDiffer() *differ {
	return &differ{pairs: map[[2]*shape.Node]*pair{}, paired: map[*shape.Node]bool{}, labels: map[*shape.Node]string{}}
}

// Compare returns the changes from one schema to another: the breaking ones
// first, and then by location.
func Compare(from, to Schema, options Options) ([]Change, error) {
	d := newDiffer()
	d.from, d.to, d.options = exchange.Read(from.Schema, options.Protocol), exchange.Read(to.Schema, options.Protocol), options
	d.compareMethods()
	d.compareEnvelopes()
	d.compareErrors()
	d.drain()
	d.compareDefinitions(from.Root, to.Root)
	for _, root := range d.roots {
		d.spread(root)
	}
	if d.steps > maxSteps {
		return nil, errTooManySteps
	}
	return d.changes(), nil
}

// root starts a walk.
func (d *differ) root(position, location string, sentBy wire.Direction, methods ...string) place {
	root := &pair{at: place{steps: position}, sentBy: sentBy, methods: methods}
	d.roots = append(d.roots, root)
	return place{owner: root, location: location}
}

func (d *differ) report(rule *Rule, at place, format string, args ...any) {
	d.findings = append(d.findings, finding{rule, at, fmt.Sprintf(format, args...)})
}

// visit compares the shapes at a position, now or later.
func (d *differ) visit(at place, from, to *shape.Node) {
	d.steps++
	d.paired[from], d.paired[to] = true, true
	sameName := from.Name != "" && from.Name == to.Name
	if !sameName && (!isContainer(from) || !isContainer(to) || from.Kinds&to.Kinds == 0) {
		// Here the position has changed, not a type that others may share.
		d.compare(at, from, to)
		return
	}
	p := d.pairs[[2]*shape.Node{from, to}]
	if p == nil {
		p = &pair{from: from, to: to, at: at}
		p.at.location = cmp.Or(to.Name, from.Name, at.location)
		d.pairs[[2]*shape.Node{from, to}] = p
		d.queue = append(d.queue, p)
	}
	at.owner.inner = append(at.owner.inner, p)
}

func isContainer(n *shape.Node) bool { return n.Kind >= shape.Array }

// drain goes breadth first, so that each pair is found by a shortest way.
func (d *differ) drain() {
	for len(d.queue) > 0 && d.steps <= maxSteps {
		p := d.queue[0]
		d.queue = d.queue[1:]
		d.compare(place{owner: p, location: p.at.location}, p.from, p.to)
	}
}

// spread gives a root's senders and method to every pair below it.
func (d *differ) spread(root *pair) {
	seen := map[*pair]bool{}
	for stack := slices.Clone(root.inner); root.sentBy != 0 && len(stack) > 0 && d.steps <= maxSteps; d.steps++ {
		p := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[p] {
			seen[p] = true
			p.sentBy |= root.sentBy
			p.methods = append(p.methods, root.methods...)
			stack = append(stack, p.inner...)
		}
	}
}

// changes merges the findings that say the same about one location, as those
// do whose shapes were spelled out several times and now have a name.
func (d *differ) changes() []Change {
	type key struct {
		rule             *Rule
		location, detail string
	}
	groups := map[key][]finding{}
	for _, f := range d.findings {
		k := key{f.rule, f.at.location, f.detail}
		groups[k] = append(groups[k], f)
	}
	pairsAt := map[*shape.Node]int{}
	for _, p := range d.pairs {
		if p.to.Name != "" {
			pairsAt[p.to]++
		}
	}
	var all []Change
	for k, group := range groups {
		var sentBy wire.Direction
		methods := map[string]bool{}
		for _, f := range group {
			sentBy |= f.at.owner.sentBy
			for _, m := range f.at.owner.methods {
				methods[m] = true
			}
		}
		c := Change{
			Rule: k.rule, Location: k.location, Detail: k.detail, Breaks: parties(k.rule.breaks, sentBy),
			Position: group[0].at.position(), Methods: slices.Sorted(maps.Keys(methods)),
		}
		// One type may stand where several did, of which only some had this difference.
		if len(group) < pairsAt[group[0].at.owner.to] {
			c.Detail += ", at " + c.Position
			if len(group) > 1 {
				c.Detail += fmt.Sprintf(" and %d more", len(group)-1)
			}
		}
		all = append(all, c)
	}
	slices.SortFunc(all, order)
	return all
}

func order(a, b Change) int {
	return cmp.Or(min(len(b.Breaks), 1)-min(len(a.Breaks), 1), strings.Compare(a.Location, b.Location),
		strings.Compare(a.Rule.Name, b.Rule.Name), strings.Compare(a.Detail, b.Detail))
}

// parties names the sides that have a role at a position.
func parties(broken role, sentBy wire.Direction) []string {
	first, second := "clients", "servers"
	if sentBy == 0 {
		first, second, sentBy = "writers", "readers", wire.ClientToServer
	}
	var sides wire.Direction
	if broken&senders != 0 {
		sides |= sentBy
	}
	if broken&receivers != 0 {
		sides |= reverse(sentBy)
	}
	var names []string
	if sides&wire.ClientToServer != 0 {
		names = append(names, first)
	}
	if sides&wire.ServerToClient != 0 {
		names = append(names, second)
	}
	return names
}

const eitherWay = wire.ClientToServer | wire.ServerToClient

func reverse(d wire.Direction) wire.Direction {
	if d == eitherWay {
		return d
	}
	return d ^ eitherWay
}
