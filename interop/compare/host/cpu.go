package host

import "time"

// CPUTime returns the processor time that this process has used. Unlike [OwnUsage] it does not stop the world.
func CPUTime() (time.Duration, error) { return cpuTime() }
