//go:build unix

package stdio

import (
	"os/exec"
	"syscall"
	"time"
)

// processGroup is a child and its descendants.
type processGroup struct{ id int }

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	// A new session is a new group that also has no terminal. In our session, the
	// group would be stopped, without a word, as soon as it read the terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &processGroup{id: cmd.Process.Pid}, nil
}

// signal reports whether the group had a member to take it.
func (g *processGroup) signal(s syscall.Signal) bool { return syscall.Kill(-g.id, s) == nil }

func (g *processGroup) terminate() { g.signal(syscall.SIGTERM) }
func (g *processGroup) kill()      { g.signal(syscall.SIGKILL) }

// sweep ends what is left once the child has exited. It polls, because only
// their parents can wait for those processes.
func (g *processGroup) sweep(grace time.Duration) {
	deadline := time.Now().Add(grace)
	for alive := g.signal(syscall.SIGTERM); alive; alive = g.signal(0) {
		if time.Now().After(deadline) {
			g.kill()
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
