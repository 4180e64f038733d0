// Package benchdata makes the messages that the benchmarks use, in revision
// 2025-11-25. The text is seeded, so every run sees the same bytes.
package benchdata

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

//go:generate go run ../../cmd/mcpgen generate --schema tree.json --out tree

// Message is one JSON text, and the definition that it is an instance of.
type Message struct {
	Name, Type string
	Data       []byte
}

// Messages returns the six standard messages: the files in the bench folder of
// MCPGEN_TESTDATA if that is set, and otherwise [Made].
func Messages() ([]Message, error) {
	messages, dir := Made(), os.Getenv("MCPGEN_TESTDATA")
	if dir == "" {
		return messages, nil
	}
	for i, m := range messages {
		data, err := os.ReadFile(filepath.Join(dir, "bench", m.Name+"."+m.Type+".json"))
		if err != nil {
			return nil, err
		}
		messages[i].Data = data
	}
	return messages, nil
}

// Made returns the six standard messages, made here.
func Made() []Message {
	const (
		call  = `{"name":"search_files","arguments":{"query":"quarterly report","limit":25,"paths":["docs","notes"]},"_meta":{"progressToken":"p-17"}}`
		small = `{"content":[{"type":"text","text":"It is 18 °C and cloudy in Lisbon."}],"structuredContent":{"celsius":18,"sky":"cloudy"}}`
	)
	return []Message{
		{"call", "CallToolRequestParams", []byte(call + "\n")},
		{"small", "CallToolResult", []byte(small + "\n")},
		{"text64k", "CallToolResult", Text(64 << 10)},
		{"image1m", "CallToolResult", Image(1 << 20)},
		{"tools100", "ListToolsResult", Tools(100)},
		{"resources500", "ListResourcesResult", Resources(500)},
	}
}

var vocabulary = strings.Fields(`body branch commit draft file filter index issue label limit merge order owner
	page path project query result review search sort state table title token`)

type source struct{ *rand.Rand }

func newSource() source { return source{rand.New(rand.NewPCG(1, 4))} }

func (s source) between(low, high int) int { return low + s.IntN(high-low+1) }

func (s source) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s source) word() string { return s.pick(vocabulary...) }

func (s source) words(low, high int) string {
	return join(s.between(low, high), " ", func(int) string { return s.word() })
}

func join(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

// code returns about size bytes of text like source code: short, indented lines
// with some quotes and some characters outside ASCII.
func (s source) code(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(strings.Repeat("\t", s.IntN(4)) + s.words(3, 10) + s.pick("", " {}", ` "quoted"`, " → done") + "\n")
	}
	return text.String()
}

// Text returns a tool's result with about size bytes of text like source code.
func Text(size int) []byte {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`+"\n", newSource().code(size))
}

// Image returns a tool's result with an image of size bytes as base64.
func Image(size int) []byte {
	s, image := newSource(), make([]byte, size/4*3)
	for i := range image {
		image[i] = byte(s.Uint32())
	}
	return fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":"image/png","data":"%s"}]}`+"\n", base64.StdEncoding.EncodeToString(image))
}

// Tools returns a list of n tools, each with two to eight described arguments.
func Tools(n int) []byte {
	s := newSource()
	tools := join(n, ",", func(i int) string {
		var names []string
		properties := join(s.between(2, 8), ",", func(j int) string {
			names = append(names, fmt.Sprintf("%s_%d", s.word(), j))
			return fmt.Sprintf(`%q:{"type":%q,"description":%q}`, names[j], s.pick("string", "integer", "boolean"), s.words(5, 14))
		})
		title := join(3, " ", func(int) string {
			word := s.word()
			return strings.ToUpper(word[:1]) + word[1:]
		})
		return fmt.Sprintf(`{"name":"%s_%s_%d","title":%q,"description":%q,`+
			`"inputSchema":{"type":"object","properties":{%s},"required":[%q,%q]},"annotations":{"readOnlyHint":%t,"openWorldHint":false}}`,
			s.word(), s.word(), i, title, s.words(15, 45), properties, names[0], names[1], s.IntN(2) == 0)
	})
	return []byte(`{"tools":[` + tools + "]}\n")
}

// Resources returns a page of n resources.
func Resources(n int) []byte {
	s := newSource()
	resources := join(n, ",", func(i int) string {
		return fmt.Sprintf(`{"uri":"file:///srv/%s/%s-%d.md","name":"%s-%d.md","mimeType":"text/markdown","size":%d,"description":%q}`,
			s.word(), s.word(), i, s.word(), i, s.between(100, 99_999), s.words(6, 6))
	})
	return []byte(`{"resources":[` + resources + `],"nextCursor":"page-2"}` + "\n")
}
