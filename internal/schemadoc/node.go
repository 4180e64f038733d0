package schemadoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsontext"
)

// Node is a JSON value in a schema's document.
type Node struct {
	// Text is the value's JSON.
	Text string
	// Name is the member's name, or the item's index.
	Name string
	// Children are the members or the items, in the document's order.
	Children []*Node

	parent   *Node
	byName   map[string]*Node // only for many children
	resource *Resource        // only on a resource's root
}

// IsObject reports whether n is an object. It is false for nil, like the next two.
func (n *Node) IsObject() bool { return n != nil && n.Text[0] == '{' }

// IsArray reports whether n is an array.
func (n *Node) IsArray() bool { return n != nil && n.Text[0] == '[' }

// IsTrue reports whether n is the value true.
func (n *Node) IsTrue() bool { return n != nil && n.Text == "true" }

// AsString returns the content of n, if it is a string.
func (n *Node) AsString() (string, bool) {
	if n == nil || n.Text[0] != '"' {
		return "", false
	}
	return jsontext.Unquote(n.Text), true
}

// Get returns a member or an item, or nil.
func (n *Node) Get(name string) *Node {
	if n.byName != nil {
		return n.byName[name]
	}
	for _, child := range n.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// Resource returns the innermost resource in which n lies.
func (n *Node) Resource() *Resource {
	for n.resource == nil {
		n = n.parent
	}
	return n.resource
}

// Dialect returns the dialect in which n is written.
func (n *Node) Dialect() Dialect { return n.Resource().dialect }

// IgnoresSiblings reports whether n has a "$ref" that hides its other keywords,
// as it does up to draft-07.
func (n *Node) IgnoresSiblings() bool { return n.Get("$ref") != nil && n.Dialect() <= Draft7 }

// Document returns the URI under which n's document was added or loaded.
func (n *Node) Document() string { return n.Resource().document }

// Pointer returns the JSON pointer of n in its document.
func (n *Node) Pointer() string {
	var segments []string
	for ; n.parent != nil; n = n.parent {
		segments = append(segments, jsontext.Segment(n.Name))
	}
	slices.Reverse(segments)
	return strings.Join(segments, "")
}

// Location returns the text with which [Index.At] finds n.
func (n *Node) Location() string { return n.Document() + "#" + n.Pointer() }

// follow returns the node at a JSON pointer, or nil.
func (n *Node) follow(pointer string) *Node {
	if pointer != "" && pointer[0] != '/' {
		return nil
	}
	for _, token := range jsontext.Tokens(pointer) {
		if n = n.Get(token); n == nil {
			break
		}
	}
	return n
}

// ErrSyntax matches the error about a document that is not JSON.
var ErrSyntax = errors.New("malformed JSON")

const maxDepth = 1000

func parse(text string) (*Node, error) {
	if data := []byte(text); !json.Valid(data) {
		return nil, fmt.Errorf("%w: %w", ErrSyntax, json.Unmarshal(data, new(json.RawMessage)))
	}
	root := new(Node)
	_, err := root.read(text, jsontext.Space(text, 0), 0)
	return root, err
}

// read fills n from the well-formed value at start, and returns its end.
func (n *Node) read(text string, start, depth int) (end int, err error) {
	if depth > maxDepth {
		return 0, fmt.Errorf("it is nested more than %d levels deep", maxDepth)
	}
	if c := text[start]; c != '{' && c != '[' {
		end = jsontext.End(text, start)
		n.Text = text[start:end]
		return end, nil
	}
	i := jsontext.Space(text, start+1)
	for text[i] != '}' && text[i] != ']' {
		child := &Node{parent: n}
		if text[start] == '[' {
			child.Name = strconv.Itoa(len(n.Children))
		} else {
			end = jsontext.QuoteEnd(text, i)
			child.Name = jsontext.Unquote(text[i:end])
			i = jsontext.Space(text, jsontext.Space(text, end)+1)
		}
		if n.Get(child.Name) != nil {
			return 0, fmt.Errorf("the member %q occurs twice", child.Pointer())
		}
		n.adopt(child)
		if end, err = child.read(text, i, depth+1); err != nil {
			return 0, err
		}
		if i = jsontext.Space(text, end); text[i] == ',' {
			i = jsontext.Space(text, i+1)
		}
	}
	n.Text = text[start : i+1]
	return i + 1, nil
}

func (n *Node) adopt(child *Node) {
	const many = 16
	n.Children = append(n.Children, child)
	if len(n.Children) == many {
		n.byName = map[string]*Node{}
		for _, earlier := range n.Children {
			n.byName[earlier.Name] = earlier
		}
	} else if n.byName != nil {
		n.byName[child.Name] = child
	}
}
