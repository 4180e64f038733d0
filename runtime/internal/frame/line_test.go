package frame

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const tooLong = "\ntoo long"

func readLines(t *testing.T, in io.Reader, limit int) (all []string) {
	for r := NewLineReader(in, limit); ; {
		line, err := r.Next()
		if _, ok := errors.AsType[*TooLargeError](err); ok {
			line = []byte(tooLong)
		} else if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return all
		}
		all = append(all, string(line))
	}
}

func TestFraming(t *testing.T) {
	got := readLines(t, strings.NewReader("\ufeffa\r\n\n \t\r\n12345\r\n123456\nlast"), 5)
	require.Equal(t, []string{"a", "12345", tooLong, "last"}, got)
}

func TestLimitIsExactAcrossBuffers(t *testing.T) {
	for limit := 2*lineBufferSize - 3; limit < 2*lineBufferSize+3; limit++ {
		line := strings.Repeat("x", limit)
		got := readLines(t, strings.NewReader(line+"\r\n"+line+"y\n"+line+"\n"), limit)
		require.Equal(t, []string{line, tooLong, line}, got)
	}
}

type letters struct{}

func (letters) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestLongLineKeepsItsIDAndIsNotHeld(t *testing.T) {
	r := NewLineReader(io.MultiReader(strings.NewReader(`{"result":{"id":1,"text":"`), io.LimitReader(letters{}, 20<<20), strings.NewReader("\"},\"id\":\"b\"}\nnext\n")), 1<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := r.Next()
	runtime.ReadMemStats(&after)
	var tooLarge *TooLargeError
	require.ErrorAs(t, err, &tooLarge)
	require.Equal(t, `{"id":"b","result":`, string(tooLarge.Head()))
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20))
	line, err := r.Next()
	require.NoError(t, err)
	require.Equal(t, "next", string(line))
}

func FuzzLineReader(f *testing.F) {
	f.Add("\ufeffa\r\n\n \n{\"id\":1,\"method\":\"x\"}\nlast", uint16(5), uint8(1))
	f.Add("0123456789", uint16(40000), uint8(60))
	f.Fuzz(func(t *testing.T, in string, limit uint16, stretch uint8) {
		in = strings.Replace(in, "0", strings.Repeat("0", int(stretch)*512), 1)
		var want []string
		for line := range strings.SplitSeq(in, "\n") {
			if line = strings.TrimSuffix(line, "\r"); len(line) > int(limit) {
				want = append(want, tooLong)
			} else if line = strings.TrimPrefix(line, "\ufeff"); strings.Trim(line, " \t\r") != "" {
				want = append(want, line)
			}
		}
		require.Equal(t, want, readLines(t, strings.NewReader(in), int(limit)))
		require.Equal(t, want, readLines(t, iotest.HalfReader(strings.NewReader(in)), int(limit)))
	})
}

func TestWriterKeepsLinesWholeAndInOrder(t *testing.T) {
	var out bytes.Buffer
	w := NewLineWriter(&out, nil)
	var wg sync.WaitGroup
	for g := range 8 {
		wg.Go(func() {
			for i := range 200 {
				if err := w.Write(t.Context(), fmt.Appendf(nil, "%d %d", g, i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	require.NoError(t, w.Flush(t.Context()))
	var next [8]int
	for line := range strings.Lines(out.String()) {
		g := line[0] - '0'
		require.Equal(t, fmt.Sprintf("%d %d\n", g, next[g]), line)
		next[g]++
	}
	require.Equal(t, [8]int{200, 200, 200, 200, 200, 200, 200, 200}, next)
}

func TestWriterToAPeerThatStopsReading(t *testing.T) {
	r, out := io.Pipe()
	failed := make(chan error, 1)
	w := NewLineWriter(out, func(err error) { failed <- err })
	for range 2 { // one being written, one waiting
		require.NoError(t, w.Write(t.Context(), make([]byte, backlog)))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, w.Write(ctx, []byte("x")), context.Canceled)
	require.ErrorIs(t, w.Flush(ctx), context.Canceled)

	r.Close()
	require.ErrorIs(t, <-failed, io.ErrClosedPipe)
	require.ErrorIs(t, w.Write(t.Context(), []byte("x")), io.ErrClosedPipe)
}

func TestWriterTakesOnlyTheMemoryThatItIsOffered(t *testing.T) {
	filled := func(c byte) *Buffer {
		b := NewBuffer(2 * largestPiece)
		b.Bytes = append(b.Bytes, bytes.Repeat([]byte{c}, largestPiece)...)
		return b
	}
	var out bytes.Buffer
	w := NewLineWriter(&out, nil)
	offered, other := filled('a'), filled('b')
	ctx := Offer(t.Context(), offered)

	require.NoError(t, w.WriteOrTake(ctx, other.Bytes))
	clear(other.Bytes)
	require.NoError(t, w.Flush(ctx))

	// A transport of the user's may pass its context on to such a writer, and still read the line.
	elsewhere := NewLineWriter(io.Discard, nil)
	require.NoError(t, elsewhere.Write(ctx, offered.Bytes))
	require.NoError(t, elsewhere.Flush(ctx))
	require.Len(t, offered.Bytes, largestPiece)

	require.NoError(t, w.WriteOrTake(ctx, offered.Bytes))
	require.Zero(t, cap(offered.Bytes), "releasing the buffer would let another message overwrite the line")
	require.NoError(t, w.Flush(ctx))
	require.Equal(t, strings.Repeat("b", largestPiece)+"\n"+strings.Repeat("a", largestPiece)+"\n", out.String())
}
