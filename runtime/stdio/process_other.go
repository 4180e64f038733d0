//go:build !unix && !windows

package stdio

import (
	"os"
	"os/exec"
	"time"
)

// processGroup is the child alone, on a system with no way to hold its descendants.
type processGroup struct{ process *os.Process }

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &processGroup{cmd.Process}, nil
}

func (g *processGroup) terminate()          { _ = g.process.Signal(os.Interrupt) }
func (g *processGroup) kill()               { _ = g.process.Kill() }
func (g *processGroup) sweep(time.Duration) {}
