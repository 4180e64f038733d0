package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// hasTerminal reports whether a person can type answers on standard input.
func (e *env) hasTerminal() bool {
	f, ok := e.stdin.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// shared returns e with a standard error that several goroutines can write to.
func (e *env) shared() *env {
	if _, ok := e.stderr.(*lockedWriter); ok {
		return e
	}
	shared := *e
	shared.stderr = &lockedWriter{w: e.stderr}
	return &shared
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// printableText is printable for text whose lines may end as they do on Windows.
func printableText(text string) string { return printable(strings.ReplaceAll(text, "\r\n", "\n")) }

// A printableWriter passes a stream through printableText.
type printableWriter struct {
	w    io.Writer
	held []byte // the start of a character or of a line's end, which the next write completes
}

func (p *printableWriter) Write(data []byte) (int, error) {
	p.held = append(p.held, data...)
	end := len(bytes.TrimSuffix(p.held, []byte("\r")))
	for i := max(0, end-utf8.UTFMax+1); i < end; i++ {
		if !utf8.FullRune(p.held[i:]) {
			end = i
		}
	}
	_, err := io.WriteString(p.w, printableText(string(p.held[:end])))
	p.held = append(p.held[:0], p.held[end:]...)
	return len(data), err
}

// printableJSON indents valid JSON, and ends it with a newline. Characters that
// could control a terminal are written as escapes, which keeps every value.
func printableJSON(text []byte) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, bytes.TrimSpace(text), "", "  ")
	var b strings.Builder
	for _, r := range indented.String() {
		if unicode.IsGraphic(r) || r == '\n' {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String() + "\n"
}
