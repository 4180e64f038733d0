package capture

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/mcpgen/mcpgen/internal/jsontext"
)

// embedded matches the start of an object or a batch inside a line of a log.
var embedded = regexp.MustCompile(`(\[ ?)?\{ ?"`)

// readLog takes the message out of a line such as "12:00:01 <- {…}".
func (r *reader) readLog(line []byte) {
	start := -1
	if r.readVersion(line); r.readStrings(line) {
		return
	}
	if at := embedded.FindIndex(line); at != nil && bytes.Contains(line[at[0]:], looseMarker) {
		start = at[0]
	} else if bytes.HasSuffix(line, []byte("{")) {
		start = len(line) - 1 // perhaps a message of several lines
	}
	if start < 0 {
		r.skip(r.line, excerpt(line), 1)
		return
	}
	r.begin(start)
	r.prefix = excerpt(line[:start])
	r.readValues(line, start)
}

// readStrings takes messages out of the quoted strings in a line such as
// `level=INFO body="{\"jsonrpc\":…}"`, unless the line has JSON around them.
func (r *reader) readStrings(line []byte) (found bool) {
	first := bytes.Index(line, []byte(`\"jsonrpc\"`))
	if first < 0 || embedded.Match(line[:first]) {
		return false
	}
	for text := view(line); strings.Contains(text, `"`); {
		start := strings.IndexByte(text, '"')
		end := jsontext.QuoteEnd(text, start)
		if quoted := text[start:end]; strings.Contains(quoted, "jsonrpc") {
			found = r.readQuoted(jsontext.Unquote(quoted), r.line, r.levels) || found
		}
		text = text[end:]
	}
	return found
}

func (r *reader) skip(line int, text string, count int) {
	if r.quiet {
		return
	}
	if r.noiseLines == 0 {
		r.noise = Item{Line: line, Note: text}
	}
	r.noiseLines += count
}

func (r *reader) note(text string) {
	r.flushNoise()
	r.emit(Item{Line: r.line, Note: text})
}

func (r *reader) flushNoise() {
	switch {
	case r.noiseLines == 1:
		r.emit(Item{Line: r.noise.Line, Note: "skipped a line that holds no message: " + r.noise.Note})
	case r.noiseLines > 1:
		r.emit(Item{Line: r.noise.Line, Note: fmt.Sprintf("skipped %d lines that hold no message, from %s", r.noiseLines, r.noise.Note)})
	}
	r.noiseLines = 0
}

func excerpt(text []byte) string {
	const longest = 60
	if text = bytes.TrimSpace(text); len(text) > longest {
		return fmt.Sprintf("%q…", bytes.ToValidUTF8(text[:longest], nil))
	}
	return fmt.Sprintf("%q", text)
}
