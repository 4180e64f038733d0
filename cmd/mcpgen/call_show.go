package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// textOf returns an object's member if it is a string, and else "".
func textOf(object wire.Raw, name string) string {
	text, _ := object.Get(name).Text()
	return text
}

// display returns a string's content, and any other value as JSON.
func display(value wire.Raw) string {
	if text, ok := value.Text(); ok {
		return text
	}
	return value.String()
}

// showToolResult shows structured content once, though servers repeat it as text.
func showToolResult(b *strings.Builder, result wire.Raw) {
	structured := result.Get("structuredContent")
	hasStructure := !structured.IsZero() && structured.Kind() != wire.KindNull
	for block := range result.Get("content").Items() {
		if repeated, err := wire.ParseRaw([]byte(textOf(block, "text"))); !hasStructure || err != nil || !repeated.Equal(structured) {
			showBlock(b, block)
		}
	}
	switch {
	case hasStructure:
		b.WriteString(printableJSON(structured.Bytes()))
	case result.Get("content").Kind() != wire.KindArray: // no result as the protocol has them
		b.WriteString(printableJSON(result.Bytes()))
	}
}

func showPrompt(b *strings.Builder, result wire.Raw) {
	for message := range result.Get("messages").Items() {
		if b.Len() > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(b, "[%s]\n", textOf(message, "role"))
		showBlock(b, message.Get("content"))
	}
}

// showResource names each part if there are several.
func showResource(b *strings.Builder, result wire.Raw) {
	parts := 0
	for range result.Get("contents").Items() {
		parts++
	}
	for contents := range result.Get("contents").Items() {
		showContents(b, contents, parts > 1)
	}
}

func showBlock(b *strings.Builder, block wire.Raw) {
	switch kind := textOf(block, "type"); {
	case kind == "text":
		showText(b, textOf(block, "text"))
	case kind == "image" || kind == "audio":
		fmt.Fprintf(b, "[%s: %s]\n", kind, describeBytes(block, "data"))
	case kind == "resource_link":
		fmt.Fprintf(b, "[link to %s: %s]\n", textOf(block, "uri"), cmp.Or(textOf(block, "title"), textOf(block, "name")))
	case kind == "resource":
		showContents(b, block.Get("resource"), true)
	case !block.IsZero():
		b.WriteString(printableJSON(block.Bytes()))
	}
}

func showContents(b *strings.Builder, contents wire.Raw, named bool) {
	text, isText := contents.Get("text").Text()
	if !isText {
		fmt.Fprintf(b, "[%s: %s]\n", textOf(contents, "uri"), describeBytes(contents, "blob"))
		return
	}
	if named {
		fmt.Fprintf(b, "[%s]\n", textOf(contents, "uri"))
	}
	showText(b, text)
}

func showText(b *strings.Builder, text string) { b.WriteString(strings.TrimSuffix(text, "\n") + "\n") }

// describeBytes gives the type and the size of a member in base64.
func describeBytes(object wire.Raw, member string) string {
	size := len(strings.TrimRight(textOf(object, member), "=")) * 3 / 4
	return cmp.Or(textOf(object, "mimeType"), "binary") + ", " + phrase.Count(size, "byte")
}

// statusLines shows what a server says while it works, on one line each.
type statusLines struct {
	w           io.Writer
	lastMessage string
	lastShown   time.Time
}

// progress leaves out a step that comes too soon to be read and says nothing new.
func (s *statusLines) progress(_ context.Context, p *mcp.ProgressNotificationParams) {
	if p.GetMessage() == s.lastMessage && p.Progress != p.GetTotal() && time.Since(s.lastShown) < 200*time.Millisecond {
		return
	}
	s.lastMessage, s.lastShown = p.GetMessage(), time.Now()
	step := strconv.FormatFloat(p.Progress, 'f', -1, 64)
	if p.Total != nil {
		step += "/" + strconv.FormatFloat(*p.Total, 'f', -1, 64)
	}
	s.line("progress", step, p.GetMessage())
}

func (s *statusLines) log(_ context.Context, p *mcp.LoggingMessageNotificationParams) {
	s.line("log", strings.TrimSpace(string(p.Level)+" "+p.GetLogger()), display(p.Data))
}

func (s *statusLines) task(t tasks.Task) { s.line("task", string(t.Status), t.Message) }

func (s *statusLines) line(kind, state, message string) {
	if message != "" {
		state += ": " + message
	}
	fmt.Fprintf(s.w, "%s %s\n", kind, oneLine(state))
}
