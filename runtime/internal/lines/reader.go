// Package lines frames messages as lines, for both ends of the stdio transport.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/mcpgen/mcpgen/runtime/internal/outline"
)

const bufferSize = 32 << 10

var byteOrderMark = []byte("\xef\xbb\xbf")

// TooLongError reports a line that was skipped. The reader remains usable.
type TooLongError struct {
	Limit int
	Head  []byte // for jsonrpc.TooLarge; has the id wherever in the line it was
}

func (e *TooLongError) Error() string {
	return fmt.Sprintf("a line is over the size limit of %d bytes", e.Limit)
}

// Reader splits a stream into lines.
type Reader struct {
	in    *bufio.Reader
	limit int
	err   error
}

// NewReader returns a reader of lines of at most limit bytes, not counting
// their LF or CRLF.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(yielding{r}, bufferSize), limit: limit}
}

// Next returns the next line that is not blank, without its ending or a byte
// order mark. It is valid until the next call. The last line needs no ending.
// Every error but a [TooLongError] is final.
func (r *Reader) Next() ([]byte, error) {
	for r.err == nil {
		line, err := r.line()
		if err != nil {
			return nil, err
		}
		if line = bytes.TrimPrefix(line, byteOrderMark); len(bytes.TrimLeft(line, " \t\r")) > 0 {
			return line, nil
		}
	}
	return nil, r.err
}

// Buffered reports whether input has been read that Next has not yet returned.
func (r *Reader) Buffered() bool { return r.in.Buffered() > 0 }

func (r *Reader) line() ([]byte, error) {
	line, more := r.piece()
	if more {
		// Pieces are joined once, so that a refused line costs no more than the limit.
		var pieces [][]byte
		for size := 0; more; line, more = r.piece() {
			if size += len(line); size-1 > r.limit {
				return nil, r.skip(append(pieces, line), true)
			}
			pieces = append(pieces, bytes.Clone(line))
		}
		line = bytes.Join(append(pieces, line), nil)
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > r.limit {
		return nil, r.skip([][]byte{line}, false)
	}
	return line, nil
}

func (r *Reader) piece() (piece []byte, more bool) {
	piece, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return piece, true
	}
	r.err = err
	return piece, false
}

func (r *Reader) skip(pieces [][]byte, more bool) error {
	var o outline.Outline
	for _, piece := range pieces {
		o.Scan(piece)
	}
	for more {
		var piece []byte
		piece, more = r.piece()
		o.Scan(piece)
	}
	return &TooLongError{Limit: r.limit, Head: o.Head()}
}

// yielding lets the goroutines that the last lines woke run before it reads on.
// A blocking read would keep their processor until the runtime took it back.
type yielding struct{ io.Reader }

func (y yielding) Read(p []byte) (int, error) {
	runtime.Gosched()
	return y.Reader.Read(p)
}
