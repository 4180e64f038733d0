package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// An asker puts a server's questions to the person at the terminal.
type asker struct {
	server string
	in     *bufio.Reader // nil without a terminal
	out    io.Writer
	// missed is a question that was cancelled for want of a terminal.
	missed atomic.Pointer[string]

	turn    sync.Mutex     // held for a whole question
	pending chan typedLine // a read that its question has abandoned, or nil
}

type typedLine struct {
	text string
	err  error
}

// errDeclined and io.EOF end a question with the actions "decline" and "cancel".
var errDeclined = errors.New("declined")

func newAsker(e *env, server string) *asker {
	a := &asker{server: server, out: e.stderr}
	if e.hasTerminal() {
		a.in = bufio.NewReader(e.stdin)
	}
	return a
}

// unanswered returns an error if a question could not be put.
func (a *asker) unanswered() error {
	if message := a.missed.Load(); message != nil {
		return fmt.Errorf("the server asked %q, which was cancelled because standard input is not a terminal", phrase.Clip(*message, 500))
	}
	return nil
}

// ask shows who asks what, and turns the end of a dialogue into its result.
func (a *asker) ask(message string, dialogue func() (map[string]mcp.FormValue, error)) (*mcp.ElicitResult, error) {
	if a.in == nil {
		a.missed.Store(&message)
		return &mcp.ElicitResult{Action: mcp.ElicitActionCancel}, nil
	}
	a.turn.Lock()
	defer a.turn.Unlock()
	fmt.Fprintf(a.out, "\n%s asks: %s\n(Type /decline to decline, or Ctrl-D to cancel.)\n",
		oneLine(a.server), strings.ReplaceAll(printableText(message), "\n", "\n| "))
	content, err := dialogue()
	fmt.Fprintln(a.out)
	switch {
	case errors.Is(err, errDeclined):
		return &mcp.ElicitResult{Action: mcp.ElicitActionDecline}, nil
	case errors.Is(err, io.EOF):
		return &mcp.ElicitResult{Action: mcp.ElicitActionCancel}, nil
	case err != nil:
		return nil, err
	}
	return &mcp.ElicitResult{Action: mcp.ElicitActionAccept, Content: content}, nil
}

// readLine reads in a goroutine, because a read of a terminal cannot be interrupted.
func (a *asker) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.out, oneLine(prompt))
	if a.pending == nil {
		read := make(chan typedLine, 1)
		a.pending = read
		go func() {
			text, err := a.in.ReadString('\n')
			read <- typedLine{strings.TrimRight(text, "\r\n"), err}
		}()
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-a.pending:
		if a.pending = nil; line.text == "/decline" {
			return "", errDeclined
		}
		return line.text, line.err
	}
}

// choose asks until the answer is the start of one of some words. "no" declines.
func (a *asker) choose(ctx context.Context, question string, words ...string) (string, error) {
	for {
		answer, err := a.readLine(ctx, question+" ("+strings.Join(words, "/")+") ")
		if err != nil {
			return "", err
		}
		if word := complete(answer, words...); word == "no" {
			return "", errDeclined
		} else if word != "" {
			return word, nil
		}
	}
}

// complete returns the word that an answer is the start of, or "".
func complete(answer string, words ...string) string {
	answer = strings.ToLower(strings.TrimSpace(answer))
	for _, word := range words {
		if answer != "" && strings.HasPrefix(word, answer) {
			return word
		}
	}
	return ""
}

// askURL shows an address, and leaves it to the person to open it.
func (a *asker) askURL(ctx context.Context, p *mcp.ElicitRequestURLParams) (*mcp.ElicitResult, error) {
	return a.ask(p.Message, func() (map[string]mcp.FormValue, error) {
		address, err := url.Parse(p.URL)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(a.out, "\n  %s\n\n", oneLine(p.URL))
		_, err = a.choose(ctx, "Will you open this page of "+strconv.QuoteToASCII(address.Host)+"?", "yes", "no")
		return nil, err
	})
}

func (a *asker) askForm(ctx context.Context, p *mcp.ElicitRequestFormParams) (*mcp.ElicitResult, error) {
	return a.ask(p.Message, func() (map[string]mcp.FormValue, error) {
		schema, err := wire.RawOf(p.RequestedSchema)
		if err != nil {
			return nil, fmt.Errorf("the server's form: %w", err)
		}
		var fields []*field
		for name, property := range schema.Get("properties").Members() {
			fields = append(fields, &field{name, property, slices.Contains(p.RequestedSchema.Required, name), property.Get("default")})
		}
		for choice := "edit"; choice == "edit"; {
			for _, f := range fields {
				if err := a.askField(ctx, f); err != nil {
					return nil, err
				}
			}
			if choice, err = a.choose(ctx, "Send?", "yes", "no", "edit"); err != nil {
				return nil, err
			}
		}
		content := map[string]mcp.FormValue{}
		for _, f := range fields {
			if f.value.IsZero() {
				continue
			}
			if content[f.name], err = mcp.FormValueCodec.FromRaw(f.value); err != nil {
				return nil, fmt.Errorf("the field %s: %w", phrase.Quote(f.name), err)
			}
		}
		return content, nil
	})
}

// askField asks until the field has a value that its schema takes, or may stay empty.
func (a *asker) askField(ctx context.Context, f *field) error {
	fmt.Fprintln(a.out)
	if description := textOf(f.schema, "description"); description != "" {
		fmt.Fprintf(a.out, "| %s\n", oneLine(description))
	}
	for i, o := range f.options() {
		fmt.Fprintf(a.out, "  %d. %s\n", i+1, oneLine(o.title))
	}
	for {
		answer, err := a.readLine(ctx, f.prompt())
		if err != nil {
			return err
		}
		if err = f.set(answer); err == nil {
			return nil
		}
		fmt.Fprintf(a.out, "  %s\n", oneLine(err.Error()))
	}
}
