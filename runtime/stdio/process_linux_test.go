package stdio_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The host runs on a terminal that the test makes for it, and its child asks
// there for a password, as ssh and sudo do.
func TestChildThatReadsTheTerminalFailsAndSaysSo(t *testing.T) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer master.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	defer terminal.Close()

	host := exec.Command(os.Args[0])
	host.Env, host.Stdin = childProcess("host").Env, terminal
	host.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	failure, err := host.Output()
	require.NoError(t, err)
	require.Contains(t, string(failure), "cannot ask for the password: open /dev/tty")
}
