//go:build !unix

package host

import (
	"errors"
	"time"
)

func cpuTime() (time.Duration, error) {
	return 0, errors.New("processor time is measured on Unix only")
}
