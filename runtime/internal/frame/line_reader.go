package frame

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime"
)

const lineBufferSize = 32 << 10

const byteOrderMark = "\xef\xbb\xbf"

// LineReader splits a stream into lines.
type LineReader struct {
	in    *bufio.Reader
	limit int
	long  collector // a line that does not fit the buffer of in
	usual int       // the size of the last such line
	err   error
}

// NewLineReader returns a reader of lines of at most limit bytes, not counting
// their LF or CRLF.
func NewLineReader(r io.Reader, limit int) *LineReader {
	return &LineReader{in: bufio.NewReaderSize(yielding{r}, lineBufferSize), limit: limit}
}

// Next returns the next line that is not blank, without its ending or a byte
// order mark. It is valid until the next call. The last line needs no ending.
// Every error but a [TooLargeError], whose line has been skipped, is final.
func (r *LineReader) Next() ([]byte, error) {
	for r.err == nil {
		line, err := r.line()
		if err != nil {
			return nil, err
		}
		if len(line) > 0 && line[0] == '{' {
			return line, nil
		}
		if line = bytes.TrimPrefix(line, []byte(byteOrderMark)); len(bytes.TrimLeft(line, " \t\r")) > 0 {
			return line, nil
		}
	}
	return nil, r.err
}

// Buffered reports whether input has been read that Next has not yet returned.
func (r *LineReader) Buffered() bool { return r.in.Buffered() > 0 }

// Unterminated reports whether the input ended in the line that Next returned.
func (r *LineReader) Unterminated() bool { return r.err != nil }

func (r *LineReader) line() ([]byte, error) {
	r.long.reset()
	line, more := r.piece()
	if more {
		r.long.expect(r.usual)
		for r.long.add(line); more; r.long.add(line) {
			if r.long.size-len("\r") > r.limit {
				return nil, r.skip(nil, true)
			}
			line, more = r.piece()
		}
		line, r.usual = r.long.join().Bytes, r.long.size
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > r.limit {
		return nil, r.skip(line, false)
	}
	return line, nil
}

func (r *LineReader) piece() (piece []byte, more bool) {
	piece, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return piece, true
	}
	r.err = err
	return piece, false
}

// skip passes over a line that is too long: either a whole one, or the one that
// is being collected and of which there is more.
func (r *LineReader) skip(line []byte, more bool) error {
	tooLarge := &TooLargeError{Limit: r.limit}
	if more {
		r.long.giveUp(&tooLarge.outline)
	}
	for tooLarge.outline.Scan(line); more; tooLarge.outline.Scan(line) {
		line, more = r.piece()
	}
	return tooLarge
}

// yielding lets the goroutines that the last lines woke run before it reads on.
// A blocking read would keep their processor until the runtime took it back.
type yielding struct{ io.Reader }

func (y yielding) Read(p []byte) (int, error) {
	runtime.Gosched()
	return y.Reader.Read(p)
}
