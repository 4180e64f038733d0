// Timed runs a command, and prints the seconds that passed, the seconds of
// processor time and the most bytes that were resident.
//
// It is a program of its own because Linux starts a child's peak memory at that
// of its parent.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"github.com/mcpgen/mcpgen/interop/compare/host"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: timed COMMAND [ARGUMENT]...")
	}
	cmd, start := exec.Command(os.Args[1], os.Args[2:]...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%v: %.500s", err, out)
	}
	state := cmd.ProcessState
	fmt.Println(time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), host.PeakMemory(state))
}
