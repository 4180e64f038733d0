//go:build !unix

package host

import (
	"errors"
	"os"
	"time"
)

func cpuTime() (time.Duration, error) {
	return 0, errors.New("processor time is measured on Unix only")
}

// PeakMemory returns 0, since memory is measured on Unix only.
func PeakMemory(*os.ProcessState) int64 { return 0 }
