package frame

import (
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestBodyLimitIsExact(t *testing.T) {
	for _, size := range []int{1, smallestBuffer, smallestBuffer + 1, 3*largestPiece + 5} {
		text := strings.Repeat("0123456", size)[:size]
		for _, announced := range []int64{-1, int64(size), int64(size / 2), math.MaxInt64} {
			for _, limit := range []int{size, math.MaxInt} {
				body, err := ReadBody(iotest.DataErrReader(strings.NewReader(text)), announced, limit)
				require.NoError(t, err)
				require.Equal(t, text, string(body.Bytes))
				body.Release()
			}
			_, err := ReadBody(iotest.DataErrReader(strings.NewReader(text)), announced, size-1)
			require.ErrorAs(t, err, new(*TooLargeError))
		}
	}
}

func TestAnAnnouncedLengthAllocatesNothing(t *testing.T) {
	body, err := ReadBody(strings.NewReader("{}"), 1<<30, math.MaxInt)
	require.NoError(t, err)
	require.Less(t, cap(body.Bytes), largestPiece)
}

func TestBodyThatBreaksOffKeepsItsBeginning(t *testing.T) {
	body, err := ReadBody(io.MultiReader(strings.NewReader(`{"id":1,`), iotest.ErrReader(io.ErrUnexpectedEOF)), -1, 10)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Equal(t, `{"id":1,`, string(body.Bytes))
}

func TestSkippingABodyFindsAnIDThatComesLast(t *testing.T) {
	in := strings.NewReader(`{"method":"` + strings.Repeat("x", 1<<20) + `","id":7}`)
	_, err := ReadBody(in, -1, 2*largestPiece)
	var tooLarge *TooLargeError
	require.ErrorAs(t, err, &tooLarge)
	require.Equal(t, `{"method":`, string(tooLarge.Head()))
	require.NoError(t, tooLarge.Skip(in))
	require.Equal(t, `{"id":7,"method":`, string(tooLarge.Head()))
}

func TestBuffersAreEmptyAndOfAboutTheSizeAskedFor(t *testing.T) {
	for range 3 {
		for _, size := range []int{0, smallestBuffer + 1, 1 << 20, 3 << 20, 10} {
			b := NewBuffer(size)
			require.Empty(t, b.Bytes)
			require.GreaterOrEqual(t, cap(b.Bytes), size)
			require.Less(t, cap(b.Bytes), 4*max(size, smallestBuffer))
			b.Bytes = append(b.Bytes, make([]byte, size+size/2)...)
			b.Release()
		}
	}
}
