// Package textfile reads text files as UTF-8, however an editor or a shell
// saved them: as UTF-8, or as UTF-16 with a byte order mark.
//
// Line endings and invalid UTF-8 are left as they are, for the parser that
// reads the text to judge.
package textfile

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error that [Read] returns past its limit.
var ErrTooLarge = errors.New("larger than the limit")

// Read returns all of r as UTF-8. It stops reading as soon as the text is
// longer than limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(NewReader(r), int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		if limit >= 1<<20 && limit%(1<<20) == 0 {
			return nil, fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
		}
		return nil, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	return data, nil
}

// NewReader returns a reader of r's text as UTF-8, with no byte order mark. It
// passes on what has arrived without waiting for more, so it suits a pipe.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
