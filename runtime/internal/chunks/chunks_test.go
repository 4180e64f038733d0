package chunks

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestBufferKeepsItsBytesInOrder(t *testing.T) {
	var b Buffer
	for range 2 {
		var want []byte
		for i, size := range []int{0, 1, smallest - 1, 1, 3 * largest, largest - 1, 7} {
			piece := bytes.Repeat([]byte{byte('a' + i)}, size)
			want = append(want, piece...)
			b.Append(piece)
			require.Equal(t, len(want), b.Len())
			require.Equal(t, string(want), string(b.Bytes()))
		}
		b.Reset()
	}
}

func TestReadAtMost(t *testing.T) {
	for _, size := range []int{1, smallest, smallest + 1, 3*largest + 5} {
		text := strings.Repeat("0123456", size)[:size]
		for _, limit := range []int{size, math.MaxInt} {
			got, err := ReadAtMost(iotest.DataErrReader(strings.NewReader(text)), limit)
			require.NoError(t, err)
			require.Equal(t, text, string(got))
		}
		head, err := ReadAtMost(iotest.DataErrReader(strings.NewReader(text)), size-1)
		require.ErrorIs(t, err, ErrOverLimit)
		require.Equal(t, text[:min(size, smallest)], string(head))
	}
	_, err := ReadAtMost(iotest.ErrReader(io.ErrUnexpectedEOF), 10)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
