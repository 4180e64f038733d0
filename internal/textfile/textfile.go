// Package textfile reads text files as UTF-8, however an editor or a shell
// saved them: with a byte order mark, or as UTF-16 of either byte order.
//
// Line endings and invalid UTF-8 are left as they are, for the parser that
// reads the text to judge.
package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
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

// NewReader returns a reader of r's text as UTF-8, with no byte order mark.
//
// UTF-16 without a mark is recognised when its first character is in Latin-1,
// as that of any JSON text is. An unpaired surrogate or a dangling byte reads
// as U+FFFD. The reader passes on what has arrived without waiting for more,
// so it suits a pipe.
func NewReader(r io.Reader) io.Reader {
	return &reader{in: bufio.NewReader(r)}
}

type reader struct {
	in      *bufio.Reader
	sniffed bool
	order   binary.ByteOrder // nil for UTF-8
	pending bytes.Buffer     // converted, and not yet read
	err     error
}

func (r *reader) Read(p []byte) (int, error) {
	if !r.sniffed {
		r.sniffed = true
		r.err = r.sniff()
	}
	if r.order != nil && r.pending.Len() == 0 && r.err == nil {
		r.err = r.convert()
	}
	switch {
	case r.pending.Len() > 0:
		return r.pending.Read(p)
	case r.err != nil:
		return 0, r.err
	}
	return r.in.Read(p)
}

// sniff finds the encoding and skips its mark.
func (r *reader) sniff() error {
	head, err := r.in.Peek(2)
	if err == nil && string(head) == "\xef\xbb" {
		head, err = r.in.Peek(3)
	}
	if err != nil {
		r.pending.Write(head)
		return err
	}
	mark := 0
	switch {
	case string(head) == "\xef\xbb\xbf":
		mark = 3
	case string(head) == "\xff\xfe":
		r.order, mark = binary.LittleEndian, 2
	case string(head) == "\xfe\xff":
		r.order, mark = binary.BigEndian, 2
	case head[0] != 0 && head[1] == 0:
		r.order = binary.LittleEndian
	case head[0] == 0 && head[1] != 0:
		r.order = binary.BigEndian
	}
	_, err = r.in.Discard(mark)
	return err
}

// convert converts one character, and then all that is already buffered.
func (r *reader) convert() error {
	for {
		units, err := r.in.Peek(2)
		if err == nil && isHighSurrogate(r.order.Uint16(units)) {
			units, err = r.in.Peek(4)
		}
		if err != nil {
			if len(units) > 0 {
				r.pending.WriteRune(utf8.RuneError)
			}
			return err
		}
		c, size := rune(r.order.Uint16(units)), 2
		if len(units) == 4 {
			if c = utf16.DecodeRune(c, rune(r.order.Uint16(units[2:]))); c != utf8.RuneError {
				size = 4
			}
		}
		r.pending.WriteRune(c) // a lone surrogate is written as U+FFFD
		if _, err := r.in.Discard(size); err != nil || r.in.Buffered() < 2 {
			return err
		}
	}
}

func isHighSurrogate(unit uint16) bool { return unit&0xfc00 == 0xd800 }
