package frame

import (
	"fmt"
	"io"

	"github.com/mcpgen/mcpgen/runtime/internal/outline"
)

// TooLargeError reports a message that is over the size limit.
type TooLargeError struct {
	Limit   int
	outline outline.Outline
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is over the size limit of %d bytes", e.Limit)
}

// Head returns a short text for jsonrpc.TooLarge. It has the message's id, if
// that was anywhere in the part that has been read.
func (e *TooLargeError) Head() []byte { return e.outline.Head() }

// Skip reads the rest of a body in search of its id, and keeps nothing else.
func (e *TooLargeError) Skip(rest io.Reader) error {
	_, err := io.Copy(outlineWriter{&e.outline}, rest)
	return err
}

type outlineWriter struct{ *outline.Outline }

func (o outlineWriter) Write(p []byte) (int, error) {
	o.Scan(p)
	return len(p), nil
}

// ReadBody reads r to its end, or until it has passed the limit. The buffer is
// never nil, and the caller releases it. It is empty after a [*TooLargeError],
// and has what was read after any other error. Length is what the peer has
// announced, or negative.
func ReadBody(r io.Reader, length int64, limit int) (*Buffer, error) {
	var body collector
	body.expect(int(min(length, int64(limit))))
	for {
		n, err := r.Read(body.room())
		switch body.filled(n); {
		case body.size > limit:
			tooLarge := &TooLargeError{Limit: limit}
			body.giveUp(&tooLarge.outline)
			return new(Buffer), tooLarge
		case err == io.EOF:
			return body.join(), nil
		case err != nil:
			return body.join(), err
		}
	}
}
