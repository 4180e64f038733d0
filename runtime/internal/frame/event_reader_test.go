package frame

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
)

type seen struct{ Type, Data, ID string }

func readEvents(t *testing.T, in io.Reader, limit int) []seen {
	r := NewEventReader(in, limit)
	defer r.Release()
	var all []seen
	for {
		event, err := r.Next()
		if _, ok := errors.AsType[*TooLargeError](err); ok {
			if _, err = r.Skip(); err == nil {
				all = append(all, seen{Type: "too large", ID: r.LastID})
				continue
			}
		}
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return all
		}
		all = append(all, seen{event.Type, string(event.Data), r.LastID})
	}
}

var streams = map[string]struct {
	in   string
	want []seen
}{
	"priming event":     {"id: p0\nretry: 500\ndata:\n\nid: p1\ndata: x\n\n", []seen{{"message", "x", "p1"}}},
	"comments":          {": still here\n\nevent: message\n: mid-event\ndata: x\n\n", []seen{{"message", "x", ""}}},
	"several lines":     {"data: a\ndata:b\ndata\ndata:  c\n\n", []seen{{"message", "a\nb\n\n c", ""}}},
	"CRLF and CR":       {"data: a\r\n\r\ndata: b\r\r", []seen{{"message", "a", ""}, {"message", "b", ""}}},
	"byte order mark":   {"\ufeffdata: a\n\n", []seen{{"message", "a", ""}}},
	"type is per event": {"event: endpoint\ndata: a\n\ndata: b\n\n", []seen{{"endpoint", "a", ""}, {"message", "b", ""}}},
	"id carries on":     {"id: 1\n\ndata: a\n\nid: \x00\ndata: b\n\nid\ndata: c\n\n", []seen{{"message", "a", "1"}, {"message", "b", "1"}, {"message", "c", ""}}},
	"unknown fields":    {"database: a\nevents: b\ndata: c\n\n", []seen{{"message", "c", ""}}},
	"cut short":         {"data: a\n\ndata: b\n", []seen{{"message", "a", ""}}},
	"at the limit":      {"data: 0123456789\n\n", []seen{{"message", "0123456789", ""}}},
	"over the limit":    {"data: 01234\ndata: 56789\nid: 7\n\ndata: a\n\n", []seen{{"too large", "", "7"}, {"message", "a", "7"}}},
}

func TestEvents(t *testing.T) {
	for name, c := range streams {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, readEvents(t, strings.NewReader(c.in), 10))
			require.Equal(t, c.want, readEvents(t, iotest.OneByteReader(strings.NewReader(c.in)), 10))
		})
	}
}

func TestResumptionStateComesFromWholeEvents(t *testing.T) {
	r := NewEventReader(strings.NewReader("id: p0\nretry: 500\nretry: -1\ndata:\n\nid: p1\ndata: cut"), 100)
	_, err := r.Next()
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, "p0", r.LastID)
	require.Equal(t, 500*time.Millisecond, r.Retry)
}

func TestSkipFindsAnIDThatComesLast(t *testing.T) {
	r := NewEventReader(strings.NewReader(`data: {"result":"`+strings.Repeat("x", 1<<20)+`","id":7}`+"\n\n"), 100)
	_, err := r.Next()
	require.EqualError(t, err, "the message is over the size limit of 100 bytes")
	head, err := r.Skip()
	require.NoError(t, err)
	require.Equal(t, `{"id":7,"result":`, string(head))
}

var lineEnding = regexp.MustCompile("\r\n|\r|\n")

// model parses a whole stream in the plainest way.
func model(in string, limit int) (all []seen) {
	lines := lineEnding.Split(strings.TrimPrefix(in, "\ufeff"), -1)
	var id, kind string
	var data []string
	for _, line := range lines[:len(lines)-1] {
		name, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if kind == "" {
				kind = "message"
			}
			if text := strings.Join(data, "\n"); len(text) > limit {
				all = append(all, seen{"too large", "", id})
			} else if text != "" {
				all = append(all, seen{kind, text, id})
			}
			kind, data = "", nil
		case name == "data":
			data = append(data, value)
		case len(value) > maxField:
		case name == "event":
			kind = value
		case name == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return all
}

func FuzzEventReader(f *testing.F) {
	for _, c := range streams {
		f.Add(c.in, uint8(10))
	}
	f.Fuzz(func(t *testing.T, in string, limit uint8) {
		want := model(in, int(limit))
		require.Equal(t, want, readEvents(t, strings.NewReader(in), int(limit)))
		require.Equal(t, want, readEvents(t, iotest.OneByteReader(strings.NewReader(in)), int(limit)))
	})
}
