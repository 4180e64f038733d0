package emit

import (
	"fmt"
	"maps"
	mathbits "math/bits"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/mcpgen/mcpgen/gen/internal/golang/model"
	"github.com/mcpgen/mcpgen/runtime/wireimpl"
)

// set names a set of revisions.
func (e *emitter) set(s wireimpl.Set) *jen.Statement { return jen.Id(e.setName(s)) }

func (e *emitter) setName(s wireimpl.Set) string {
	e.sets[s] = true
	first, last := mathbits.TrailingZeros32(uint32(s)), mathbits.Len32(uint32(s))-1
	name := func(i int) string { return model.RevisionSuffix(e.Revisions[i]) }
	switch {
	case s == e.All:
		return "always"
	case mathbits.OnesCount32(uint32(s)) != last-first+1:
		return fmt.Sprintf("some%0*b", len(e.Revisions), s)
	case first == last:
		return "only" + name(first)
	case first == 0:
		return "until" + name(last)
	case last == len(e.Revisions)-1:
		return "since" + name(first)
	default:
		return "from" + name(first) + "to" + name(last)
	}
}

// widened names s for a Within test inside a type that exists in all. With no
// revision chosen, the current set also holds those that lack the type.
func (e *emitter) widened(s, all wireimpl.Set) *jen.Statement {
	if s == all {
		return implName("Every")
	}
	return e.set(s | e.All&^all)
}

// within limits statements to the revisions in s.
func (e *emitter) within(coder string, s, all wireimpl.Set, statements ...jen.Code) []jen.Code {
	if s == all {
		return statements
	}
	return []jen.Code{jen.If(call(coder, "Within", e.widened(s, all))).Block(statements...)}
}

// either runs one statement in the revisions of s, and the other elsewhere.
func (e *emitter) either(coder string, s, all wireimpl.Set, inside, outside jen.Code) []jen.Code {
	switch s {
	case 0:
		return []jen.Code{outside}
	case all:
		return []jen.Code{inside}
	default:
		return []jen.Code{jen.If(call(coder, "Within", e.widened(s, all))).Block(inside).Else().Block(outside)}
	}
}

// andIn adds to a condition that the revision be in s.
func (e *emitter) andIn(condition *jen.Statement, coder string, s, all wireimpl.Set) *jen.Statement {
	if s == all {
		return condition
	}
	return condition.Op("&&").Add(call(coder, "In", e.set(s)))
}

func (e *emitter) revisions(out *file) {
	if !e.Merged {
		return
	}
	var constants, names, sets []jen.Code
	for _, r := range e.Revisions {
		name := "Revision" + model.RevisionSuffix(r)
		constants, names = append(constants, jen.Id(name).Id("Revision").Op("=").Add(Text(r))), append(names, jen.Id(name))
	}
	for _, s := range slices.Sorted(maps.Keys(e.sets)) {
		sets = append(sets, e.set(s).Add(implName("Set")).Op("=").Id(fmt.Sprintf("0b%0*b", len(e.Revisions), s)))
	}
	revision, bytes := jen.Id("revision").Id("Revision"), func(name string) jen.Code { return jen.Id(name).Index().Byte() }
	opts := jen.Id("opts").Op("...").Add(wireName("Option"))
	// The array keeps the usual few options off the heap.
	forward := func(function string, args ...jen.Code) []jen.Code {
		all := jen.Append(jen.Append(jen.Id("room").Index(jen.Empty(), jen.Lit(0)), jen.Id("opts").Op("...")), wireName("ForRevision").Call(jen.Id("revision")))
		return []jen.Code{jen.Var().Id("room").Index(jen.Lit(4)).Add(wireName("Option")), jen.Return(wireName(function).Call(append(args, all.Op("..."))...))}
	}
	encoded := jen.Params(jen.Index().Byte(), jen.Error())
	out.add(
		Comment("Revision names a revision of MCP. Later ones compare greater.").Type().Id("Revision").Op("=").Add(wireName("Revision")),
		Comment("The revisions that this package speaks.").Const().Defs(constants...),
		Comment("Revisions returns the revisions that this package speaks, oldest first.").
			Func().Id("Revisions").Params().Index().Id("Revision").Block(jen.Return(jen.Index().Id("Revision").Add(lines(names...)))),
		Comment("Marshal checks v and returns it as JSON for a peer of the given revision. What that revision lacks is left out or, "+
			"if leaving it out would change the meaning, refused with a [*wire.RevisionError]. The empty revision writes all that is set.").
			Func().Id("Marshal").Params(revision, jen.Id("v").Add(wireName("Encodable")), opts).Add(encoded).Block(forward("Marshal", jen.Id("v"))...),
		Comment("Append is [Marshal] onto the end of dst.").
			Func().Id("Append").Params(bytes("dst"), revision, jen.Id("v").Add(wireName("Encodable")), opts).Add(encoded).Block(forward("Append", jen.Id("dst"), jen.Id("v"))...),
		Comment("Unmarshal decodes what a peer of the given revision sent. A member that the revision lacks goes into Extra.").
			Func().Id("Unmarshal").Params(revision, bytes("data"), jen.Id("v").Add(wireName("Decodable")), opts).Error().Block(forward("Unmarshal", jen.Id("data"), jen.Id("v"))...),
		jen.Var().Id("revisionNames").Op("=").Index().String().Values(texts(e.Revisions)...),
		Comment("Sets of revisions, in which the lowest bit is the oldest.").Const().Defs(sets...),
	)
}
