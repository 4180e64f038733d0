package textfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/internal/textfile"
)

func encode(order binary.AppendByteOrder, text string) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	for _, text := range []string{"", "1", "{}", "{\"é\":\"😀\"}\r\n", "[" + strings.Repeat("😀a", 5000)} {
		for name, data := range map[string][]byte{
			"UTF-8":            []byte(text),
			"UTF-8, marked":    []byte("\ufeff" + text),
			"UTF-16LE, marked": encode(binary.LittleEndian, "\ufeff"+text),
			"UTF-16BE, marked": encode(binary.BigEndian, "\ufeff"+text),
		} {
			require.NoError(t, iotest.TestReader(textfile.NewReader(bytes.NewReader(data)), []byte(text)), name)
			got, err := textfile.Read(iotest.OneByteReader(bytes.NewReader(data)), len(text))
			require.NoError(t, err, name)
			require.Equal(t, text, string(got), name)
		}
	}
}

func TestInvalidUTF8IsLeftForTheParserToRefuse(t *testing.T) {
	for _, mark := range []string{"", "\ufeff"} {
		got, err := textfile.Read(strings.NewReader(mark+"a\xffb"), 100)
		require.NoError(t, err)
		require.Equal(t, "a\xffb", string(got))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadStopsAtTheLimit(t *testing.T) {
	_, err := textfile.Read(endless{}, 1<<20)
	require.ErrorIs(t, err, textfile.ErrTooLarge)
	require.EqualError(t, err, "larger than the limit of 1 MiB")
}

func TestReadErrorsArePassedOn(t *testing.T) {
	broken := errors.New("broken")
	for _, start := range []string{"", "abc", "\xff\xfea\x00"} {
		_, err := textfile.Read(io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken)), 100)
		require.ErrorIs(t, err, broken)
	}
}

func TestTextArrivesBeforeThePipeCloses(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	go func() { _, _ = w.Write(encode(binary.LittleEndian, "\ufeff{}\n")) }()
	line := make([]byte, 3)
	_, err := io.ReadFull(textfile.NewReader(r), line)
	require.NoError(t, err)
	require.Equal(t, "{}\n", string(line))
}
