package model

import (
	"cmp"
	"slices"

	"github.com/mcpgen/mcpgen/gen/internal/schema/shape"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// writesUnasked reports whether an optional constant has no field, so that the
// encoder always writes it. The protocol's own are all harmless. In any other
// schema one may mean something by being there, so only a union's tag is written.
func (b *builder) writesUnasked(p *shape.Prop) bool {
	return !b.Foreign && (b.revision != "" || b.tags[p])
}

// tagsIn returns the optional members of a schema that are the tag of some union.
func tagsIn(schema *shape.Schema) map[*shape.Prop]bool {
	tags := map[*shape.Prop]bool{}
	schema.Walk(func(n *shape.Node) {
		for _, p := range optionalTags(n.Variants) {
			tags[p] = true
		}
	})
	return tags
}

// optionalTags returns the optional constants that a reader needs to tell a union's
// variants apart. One is not needed if others do that already: first the required
// ones, then the strings.
func optionalTags(variants []*shape.Node) (tags []*shape.Prop) {
	constants := make([][]*shape.Prop, len(variants))
	var optional []*shape.Prop
	for i, v := range variants {
		for _, p := range v.Props {
			if len(p.Node.Values) != 1 || v.IsTuple() {
				continue
			}
			if constants[i] = append(constants[i], p); !p.Required {
				optional = append(optional, p)
			}
		}
	}
	if len(optional) == 0 {
		return nil
	}
	rank := func(p *shape.Prop) int {
		if p.Node.Kinds == wire.KindString {
			return 0
		}
		return 1
	}
	needed := map[string]bool{}
	for i := range variants {
		for j := range i {
			var differing []*shape.Prop
			settled := false
			for _, p := range constants[i] {
				k := slices.IndexFunc(constants[j], func(q *shape.Prop) bool { return q.Name == p.Name })
				if k >= 0 && constants[j][k].Node.Values[0] != p.Node.Values[0] {
					differing = append(differing, p)
					settled = settled || needed[p.Name] || p.Required && constants[j][k].Required
				}
			}
			if !settled && len(differing) > 0 {
				needed[slices.MinFunc(differing, func(p, q *shape.Prop) int { return cmp.Compare(rank(p), rank(q)) }).Name] = true
			}
		}
	}
	return slices.DeleteFunc(optional, func(p *shape.Prop) bool { return !needed[p.Name] })
}

// findTags marks the fields that are a union's optional tags, so that the encoder
// writes them for the user.
func findTags(union *Type) {
	var nodes []*shape.Node
	for _, v := range union.Variants {
		nodes = append(nodes, v.node)
	}
	isTag := map[string]bool{}
	for _, p := range optionalTags(nodes) {
		isTag[p.Name] = true
	}
	for _, v := range union.Variants {
		for _, f := range v.Type.Fields {
			if isTag[f.Member] && len(f.Type.Values()) == 1 && !v.Type.Tuple && f.Pointer && f.Required == 0 && f.Written == 0 && f.In == f.Type.In {
				f.Tag = f.Type.Values()[0]
				f.Default = f.Tag
			}
		}
	}
}
