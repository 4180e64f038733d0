package wirelog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

var (
	// mu is one for all outputs, since a program may give one writer to several
	// servers and clients. It guards files too.
	mu    sync.Mutex
	files = map[string]*output{} // by path; they stay open for as long as the process runs
)

type output struct {
	w       io.Writer
	failing bool // the last write failed
	torn    bool // the last line is unfinished
}

// sharedFile opens a file that only its owner can read. The system puts each write
// at its end as a whole, so processes that share it do not tear each other's lines.
func sharedFile(path string) (*output, error) {
	mu.Lock()
	defer mu.Unlock()
	if o := files[path]; o != nil {
		return o, nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm() != 0o600 {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	files[path] = &output{w: f}
	return files[path], nil
}

// write writes a line in one piece. Of a run of failures it returns only the first.
func (o *output) write(line []byte) (err error) {
	mu.Lock()
	defer mu.Unlock()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("its writer panicked: %v", p)
		}
		known := o.failing
		if o.failing = err != nil; known {
			err = nil
		}
	}()
	if o.torn {
		line = append([]byte{'\n'}, line...)
	}
	n, err := o.w.Write(line)
	if n > 0 {
		o.torn = line[n-1] != '\n'
	}
	return err
}
