//go:build unix

package stdio

import (
	"os"
	"os/signal"
	"sync"

	"golang.org/x/sys/unix"
)

// survivePipes turns SIGPIPE into an error of the write. A client that exits takes
// standard error along, and the program still has to log and clean up, also after
// Serve. The signal is caught and not ignored, since children would inherit that.
var survivePipes = sync.OnceFunc(func() { signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) })

// takeStdout moves standard output to a descriptor that no other code knows and
// no child inherits, and points the old descriptor at standard error.
func takeStdout() (out *os.File, giveBack func(), err error) {
	survivePipes()
	stdout := int(os.Stdout.Fd())
	private, err := unix.FcntlInt(uintptr(stdout), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, nil, err
	}
	out = os.NewFile(uintptr(private), os.Stdout.Name())
	if err := unix.Dup2(unix.Stderr, stdout); err != nil {
		_ = out.Close()
		return nil, nil, err
	}
	return out, func() {
		_ = unix.Dup2(private, stdout) // Both are known to be open.
		_ = out.Close()
	}, nil
}
