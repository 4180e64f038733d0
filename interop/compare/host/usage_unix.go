//go:build unix

package host

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

func cpuTime() (time.Duration, error) {
	var r syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &r)
	return time.Duration(r.Utime.Nano() + r.Stime.Nano()), err
}

// PeakMemory returns the most bytes that an ended process had resident.
func PeakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is narrower on some systems.
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
