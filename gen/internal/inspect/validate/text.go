package validate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpgen/mcpgen/gen/internal/inspect/capture"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// parse reads a message strictly: a duplicate member or invalid UTF-8 at any
// depth is a fault, since peers differ in what they make of either.
func parse(item capture.Item) (wire.Raw, *Finding) {
	message, err := wire.Codec[wire.Raw]{Decode: func(d *wire.Decoder) wire.Raw {
		mark := d.Mark()
		skim(d)
		return d.Since(mark)
	}}.Unmarshal(item.Data)
	bad, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return message, nil
	}
	before := item.Data[:min(bad.Offset, len(item.Data))]
	f := &Finding{Line: item.Line + bytes.Count(before, newline), Pointer: bad.Pointer, Cause: "expected " + bad.Expected + ", found " + bad.Found}
	switch {
	case errors.Is(err, wire.ErrLimit):
		f.Pointer, f.Cause = "", "not checked: "+f.Cause
	case !errors.Is(err, wire.ErrSyntax):
	case len(before) == len(item.Data):
		f.Cause = "the message is cut short: " + f.Cause
	default:
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		if f.Line == item.Line {
			column += item.Column
		}
		f.Cause = fmt.Sprintf("not JSON at column %d: %s", column, f.Cause)
	}
	return wire.Raw{}, f
}

var newline = []byte("\n")

func skim(d *wire.Decoder) {
	switch d.Peek() {
	case wire.KindObject:
		var o wire.Object
		for d.Member(&o) && d.Key(&o) {
			skim(d)
		}
	case wire.KindArray:
		for i := 0; d.Item(i); i++ {
			skim(d)
		}
	default:
		d.Raw()
	}
}

// placeOnLines moves each finding in a message of several lines to the line of
// its value or, for a missing member, of the object that lacks it.
func placeOnLines(item capture.Item, findings []Finding) {
	offsets := map[string]int{} // of each pointer that leads to a finding
	for _, f := range findings {
		for p := f.Pointer; p != ""; p = parent(p) {
			offsets[p] = -1
		}
	}
	var visit func(d *wire.Decoder, pointer string)
	visit = func(d *wire.Decoder, pointer string) {
		if _, wanted := offsets[pointer]; !wanted && pointer != "" {
			d.Raw()
			return
		}
		offsets[pointer] = d.Mark()
		switch d.Peek() {
		case wire.KindObject:
			var o wire.Object
			for d.Member(&o) {
				visit(d, pointer+segment(o.Key))
			}
		case wire.KindArray:
			for i := 0; d.Item(i); i++ {
				visit(d, pointer+"/"+strconv.Itoa(i))
			}
		default:
			d.Raw()
		}
	}
	_, _ = wire.Codec[bool]{Decode: func(d *wire.Decoder) bool { visit(d, ""); return true }}.Unmarshal(item.Data) // it parsed before
	for i, f := range findings {
		p := f.Pointer
		for offsets[p] < 0 {
			p = parent(p)
		}
		findings[i].Line += bytes.Count(item.Data[:offsets[p]], newline)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
}

func parent(pointer string) string { return pointer[:max(strings.LastIndexByte(pointer, '/'), 0)] }

var escapeToken = strings.NewReplacer("~", "~0", "/", "~1")

func segment(name string) string { return "/" + escapeToken.Replace(name) }

// brief returns a copy of outside text that is short enough to quote and to keep.
func brief(text string) string {
	const longest = 80
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strings.Clone(text)
}

// and lists names, as in "a, b and c".
func and(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// suggest returns a question about the name that is closest to a wrong one, or "" if none is close.
func suggest(wrong string, names []string) string {
	best, least := "", 3
	for _, name := range names {
		if len(wrong) > len(name)+least {
			continue
		}
		d := distance(strings.ToLower(wrong), strings.ToLower(name))
		if strings.HasSuffix(name, "/"+wrong) {
			d = 0
		}
		if d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
