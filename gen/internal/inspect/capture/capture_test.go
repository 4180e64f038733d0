package capture

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func items(t *testing.T, in io.Reader, options Options) (all []string) {
	t.Helper()
	require.NoError(t, Read(in, options, func(item Item) bool {
		switch {
		case item.TooLarge:
			all = append(all, fmt.Sprint(item.Line, " too large"))
		case item.Note != "":
			all = append(all, fmt.Sprint(item.Line, " note: ", strings.Join(strings.Fields(item.Note)[:3], " ")))
		default:
			all = append(all, fmt.Sprint(item.Line, " ", string(item.Data)))
		}
		return true
	}))
	return all
}

func TestFraming(t *testing.T) {
	const m = `{"jsonrpc":"2.0"}`
	long := `{"id":"` + strings.Repeat("x", 5000) + `"}`
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"lines":               {m + "\n\n  " + m, []string{"1 " + m, "3 " + m}},
		"joined files":        {"\ufeff" + m + "\n\ufeff" + m + "\n\x1e" + m, []string{"1 " + m, "2 " + m, "3 " + m}},
		"pretty":              {"{\n  \"id\": \"}\\\"\",\n\n\"params\": [\n{}\n]\n}\n" + m, []string{"1 {\n  \"id\": \"}\\\"\",\n\n\"params\": [\n{}\n]\n}", "8 " + m}},
		"batch of lines":      {"[\n" + m + ",\n" + m + "\n]", []string{"1 [\n" + m + ",\n" + m + "\n]"}},
		"cut after a value":   {`{"a":1` + "\n{}", []string{`1 {"a":1`, "2 {}"}},
		"cut before a value":  {`{"a":[` + "\n" + m, []string{`1 {"a":[`, "2 " + m}},
		"cut inside a string": {`{"a":"b` + "\n" + m, []string{`1 {"a":"b`, "2 " + m}},
		"shared line":         {m + m + " " + m, []string{"1 " + m, "1 note: several messages share", "1 " + m, "1 " + m}},
		"text after":          {m + ",", []string{"1 " + m, "1 note: text after the"}},
		"noise":               {"[INFO] up\n[12:00] {x}\n" + m + "\n5", []string{"1 note: skipped 2 lines", "3 " + m, "4 note: skipped a line"}},
		"log":                 {"-> " + m + " {x}\n<- [" + m + "]", []string{"1 note: text around a", "1 " + m, "2 [" + m + "]"}},
		"pretty log":          {"got {\n \"jsonrpc\": 2\n} ok\nconfig {\n port: 1\n}", []string{"1 note: text around a", "1 {\n \"jsonrpc\": 2\n}", "4 note: skipped 3 lines"}},
		"events": {
			"HTTP/1.1 200 OK\nContent-Type: text/event-stream\n\n: hello\nid: 1\ndata:\n\nevent: endpoint\ndata: /post\n\nretry: 5\nevent: message\ndata: {\ndata:}\n\ndata: " + m,
			[]string{"13 {\n}", "16 " + m},
		},
		"events run together": {"data: " + m + "\ndata: " + m, []string{"1 " + m, "2 note: no blank line", "2 " + m}},
		"misnamed event":      {"data: " + m + "\nevent: result\n\ndata: {}", []string{"1 note: this event is", "1 " + m, "4 {}"}},
		"large line":          {long + "\n{}", []string{"1 too large", "2 {}"}},
		"large event":         {"data: " + long + "\n\ndata: {}", []string{"1 too large", "3 {}"}},
		"large and pretty":    {"[\n" + strings.Repeat("  1,\n", 99) + "  1\n]\n{}", []string{"1 too large", "103 {}"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				text := strings.ReplaceAll(c.text, "\n", end)
				assert.Equal(t, c.want, items(t, strings.NewReader(text), Options{MaxBytes: 100}))
				assert.Equal(t, c.want, items(t, iotest.OneByteReader(strings.NewReader(text+end)), Options{MaxBytes: 100}))
			}
		})
	}
}

func TestAnyValue(t *testing.T) {
	assert.Equal(t, []string{`1 "user"`, "2 [1]", "3 note: skipped a line"},
		items(t, strings.NewReader("\"user\"\n[1]\nuser"), Options{MaxBytes: 100, AnyValue: true}))
}

func TestAMessageIsDeliveredBeforeMoreIsRead(t *testing.T) {
	broken := errors.New("broken")
	var got string
	err := Read(io.MultiReader(strings.NewReader("{}\r"), iotest.ErrReader(broken)), Options{MaxBytes: 100}, func(item Item) bool {
		got = string(item.Data)
		return true
	})
	assert.ErrorIs(t, err, broken)
	assert.Equal(t, "{}", got)
}
