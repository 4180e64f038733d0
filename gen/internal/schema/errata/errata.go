// Package errata corrects known mistakes in a schema. The corrections are data;
// docs/errata.md describes their format.
package errata

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpgen/mcpgen/gen/internal/schema/jsondoc"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// Apply corrects root by the entries of an errata file. It returns how many
// places each entry changed, in the file's order.
func Apply(file []byte, root *jsondoc.Value) ([]int, error) {
	if root.Get("$defs") == nil {
		file = bytes.ReplaceAll(file, []byte("/$defs/"), []byte("/definitions/"))
	}
	list, err := jsondoc.Parse(file)
	if err != nil {
		return nil, err
	}
	var counts []int
	for _, entry := range list.Get("errata").Items() {
		if err := check(entry); err != nil {
			return nil, err
		}
		counts = append(counts, apply(entry, root))
	}
	return counts, nil
}

// Inherit returns an errata file with the entries of base whose id it does not use, ahead of its own.
func Inherit(file, base []byte) ([]byte, error) {
	own, err := jsondoc.Parse(file)
	if err != nil {
		return nil, err
	}
	inherited, err := jsondoc.Parse(base)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for _, entry := range own.Get("errata").Items() {
		if err := check(entry); err != nil { // while its pointer is that of the user's file
			return nil, fmt.Errorf("errata.json: %w", err)
		}
		used[entry.Get("id").Text()] = true
	}
	var all []string
	for _, entry := range inherited.Get("errata").Items() {
		if !used[entry.Get("id").Text()] {
			all = append(all, entry.JSON())
		}
	}
	for _, entry := range own.Get("errata").Items() {
		all = append(all, entry.JSON())
	}
	return []byte(`{"errata":[` + strings.Join(all, ",") + "]}"), nil
}

func check(entry *jsondoc.Value) error {
	kinds := map[string]wire.Kind{
		"id": wire.KindString, "reason": wire.KindString, "target": wire.KindString,
		"expect": wire.KindObject, "set": wire.KindObject,
	}
	for _, m := range entry.Members() {
		if kinds[m.Key()] == 0 && m.Key() != "when" {
			return fmt.Errorf("%s: unknown member", m.Pointer())
		}
	}
	for _, name := range []string{"id", "reason", "target", "expect", "set"} {
		if !entry.Get(name).Is(kinds[name]) {
			return fmt.Errorf("%s/%s: expected %s", entry.Pointer(), name, kinds[name])
		}
	}
	return nil
}

func apply(entry, root *jsondoc.Value) (count int) {
	for _, condition := range entry.Get("when").Members() {
		if !matches(condition, root.At(condition.Key())) {
			return 0
		}
	}
	for _, target := range find(root, entry.Get("target").Text()) {
		if matches(entry.Get("expect"), target) {
			patch(target, entry.Get("set"))
			count++
		}
	}
	return count
}

// find returns the values at a pointer whose tokens may hold wildcards.
func find(root *jsondoc.Value, pointer string) []*jsondoc.Value {
	found := []*jsondoc.Value{root}
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		var next []*jsondoc.Value
		for _, v := range found {
			for _, child := range slices.Concat(v.Members(), v.Items()) {
				if ok, _ := path.Match(token, child.Key()); ok {
					next = append(next, child)
				}
			}
		}
		found = next
	}
	return found
}

// matches compares a value with a pattern. An object matches by the members
// that it names, null matches absence, and "*" matches whatever is present.
func matches(pattern, v *jsondoc.Value) bool {
	switch {
	case pattern.Is(wire.KindNull) || v == nil:
		return pattern.Is(wire.KindNull) && v == nil
	case pattern.Get("$contains") != nil:
		return slices.ContainsFunc(v.Items(), func(item *jsondoc.Value) bool { return matches(pattern.Get("$contains"), item) })
	case pattern.Is(wire.KindObject):
		return v.Is(wire.KindObject) && !slices.ContainsFunc(pattern.Members(), func(m *jsondoc.Value) bool { return !matches(m, v.Get(m.Key())) })
	default:
		return pattern.Text() == "*" || pattern.Canonical() == v.Canonical()
	}
}

// patch applies a JSON merge patch (RFC 7386) in which {"$without": x} also
// removes an item from an array.
func patch(target, change *jsondoc.Value) {
	for _, m := range change.Members() {
		old := target.Get(m.Key())
		switch {
		case m.Is(wire.KindNull):
			target.Delete(m.Key())
		case m.Get("$without") != nil:
			rest := jsondoc.Array()
			for _, item := range old.Items() {
				if !matches(m.Get("$without"), item) {
					rest.Append(item)
				}
			}
			target.Set(m.Key(), rest)
		case m.Is(wire.KindObject):
			if !old.Is(wire.KindObject) {
				target.Set(m.Key(), jsondoc.Object())
			}
			patch(target.Get(m.Key()), m)
		default:
			target.Set(m.Key(), m.Clone())
		}
	}
}
