package schemadoc

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

// A Resource is a document's root, or a subschema with an "$id" of its own.
type Resource struct {
	// Root is the schema with which it starts.
	Root *Node
	// DynamicAnchors are its subschemas with a "$dynamicAnchor", by that name.
	// A root with "$recursiveAnchor" is there under the empty name.
	DynamicAnchors map[string]*Node

	document string
	base     string
	dialect  Dialect
	anchors  map[string]*Node
}

// An Index holds documents, and resolves the references among them. It is not
// safe for concurrent use.
type Index struct {
	load      func(uri string) (string, error)
	dialect   Dialect // the first document's, which is the default for the others
	documents map[string]*Node
	resources map[string]*Resource
	overlong  *Node // the subschema whose identifier is past maxURI
}

// maxURI bounds a base URI, which every identifier and reference beneath it repeats.
const maxURI = 2048

// NewIndex returns an empty index. It calls load, unless that is nil, for a
// document that it does not have. The standard meta-schemas are built in.
func NewIndex(load func(uri string) (text string, err error)) *Index {
	return &Index{load: load, documents: map[string]*Node{}, resources: map[string]*Resource{}}
}

// Add reads a document, whose URI may be relative or empty, and returns its root.
func (x *Index) Add(uri, text string) (*Node, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	dialect := cmp.Or(x.dialect, Draft2020)
	if named := root.Get("$schema"); named != nil {
		name, _ := named.AsString()
		var known bool
		if dialect, known = DialectOf(name); !known {
			return nil, fmt.Errorf("/$schema: expected a standard dialect such as draft-07 or 2020-12, found %.100q", name)
		}
	}
	x.dialect, x.overlong = cmp.Or(x.dialect, dialect), nil
	root.resource = &Resource{Root: root, document: uri, base: uri, dialect: dialect}
	x.documents[uri], x.resources[uri] = root, root.resource
	if x.identify(root, root.resource); x.overlong != nil {
		return nil, fmt.Errorf("%.200s: the identifier is longer than %d bytes", x.overlong.Pointer(), maxURI)
	}
	return root, nil
}

// identify records the identifiers and anchors of a subschema and of those in it.
func (x *Index) identify(n *Node, r *Resource) {
	if !n.IsObject() || x.overlong != nil {
		return
	}
	r = x.enter(n, r)
	for _, keyword := range n.Children {
		name, isString := keyword.AsString()
		switch holds := Holds(keyword.Name); {
		case holds == NamedSchemas || holds == Schemas && keyword.IsArray():
			for _, child := range keyword.Children {
				x.identify(child, r)
			}
		case holds == Schemas:
			x.identify(keyword, r)
		case !r.dialect.Knows(keyword.Name):
		case keyword.Name == "$anchor" && isString:
			declare(&r.anchors, name, n)
		case keyword.Name == "$dynamicAnchor" && name != "":
			declare(&r.anchors, name, n)
			declare(&r.DynamicAnchors, name, n)
		case keyword.Name == "$recursiveAnchor" && keyword.IsTrue() && n == r.Root:
			declare(&r.DynamicAnchors, "", n)
		}
	}
}

// enter returns the resource that n starts, or else the outer one.
func (x *Index) enter(n *Node, outer *Resource) *Resource {
	dialect := outer.dialect
	if name, ok := n.Get("$schema").AsString(); ok {
		named, _ := DialectOf(name)
		dialect = cmp.Or(named, dialect)
	}
	id, ok := n.Get("$id").AsString()
	if old, isString := n.Get("id").AsString(); isString && dialect == Draft4 {
		id, ok = old, true
	}
	if !ok || n != outer.Root && dialect <= Draft7 && n.Get("$ref") != nil {
		return outer
	}
	r := outer
	address, anchor, _ := strings.Cut(id, "#")
	if base := join(outer.base, address); len(base) > maxURI {
		x.overlong = n
	} else if base != outer.base {
		if n != outer.Root {
			r = &Resource{Root: n, document: outer.document, dialect: dialect}
			n.resource = r
		}
		r.base = base
		declare(&x.resources, base, r)
	}
	if anchor != "" {
		declare(&r.anchors, anchor, n)
	}
	return r
}

// declare adds an entry to a map that may be nil. The first of a name stands.
func declare[T any](entries *map[string]*T, name string, value *T) {
	if *entries == nil {
		*entries = map[string]*T{}
	}
	if (*entries)[name] == nil {
		(*entries)[name] = value
	}
}

// join resolves an address against a base, which may be relative itself.
func join(base, address string) string {
	if address == "" {
		return base
	}
	from, baseErr := url.Parse(base)
	to, err := url.Parse(address)
	switch {
	case baseErr != nil || err != nil:
		return address
	case from.IsAbs() || to.IsAbs() || to.Host != "" || strings.HasPrefix(address, "/"):
		return from.ResolveReference(to).String()
	case strings.HasSuffix(address, "/"):
		return path.Join(path.Dir(base), address) + "/"
	}
	return path.Join(path.Dir(base), address)
}

// At returns the node at "uri#/pointer". The pointer is not percent-encoded, and
// the URI is one under which a document was added or loaded.
func (x *Index) At(location string) (*Node, error) {
	uri, pointer, _ := strings.Cut(location, "#")
	if root := x.documents[uri]; root != nil {
		if n := root.follow(pointer); n != nil {
			return n, nil
		}
	}
	return nil, fmt.Errorf("the schema has nothing at %.200q", location)
}

// Resolve returns the target of a reference that the subschema from makes. For
// a dynamic reference that is the target before the dynamic scope is asked.
func (x *Index) Resolve(from *Node, ref string) (*Node, error) {
	address, fragment, _ := strings.Cut(ref, "#")
	r := from.Resource()
	if address != "" {
		var err error
		if r, err = x.find(r, address); err != nil {
			return nil, fmt.Errorf("the reference to %.200q %w", ref, err)
		}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if n := cmp.Or(r.Root.follow(fragment), r.anchors[fragment]); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the reference to %.200q leads to nothing", ref)
}

// find returns the resource at an address. Many schemas have a web address for
// an "$id" and yet refer to the files beside them, so the address is also tried
// against the place where the document lies.
func (x *Index) find(from *Resource, address string) (*Resource, error) {
	uris := []string{join(from.base, address)}
	if beside := join(from.document, address); beside != uris[0] {
		uris = append(uris, beside)
	}
	failure := errOutside
	for _, uri := range uris {
		if r := x.resources[uri]; r != nil {
			return r, nil
		}
		var text string
		if dialect, standard := DialectOf(uri); standard {
			text = metaSchema(dialect)
		} else if x.load == nil {
			continue
		} else if text, failure = x.load(uri); failure != nil {
			failure = fmt.Errorf("cannot be followed: %w", failure)
			continue
		}
		root, err := x.Add(uri, text)
		if err != nil {
			return nil, fmt.Errorf("leads to a document that cannot be read: %w", err)
		}
		return root.resource, nil
	}
	return nil, failure
}

var errOutside = errors.New("leads outside the schema, and is not followed")
