// Package option has the one rule for a limit that is given to a constructor.
package option

import (
	"fmt"
	"time"
)

// Check returns an error that names the option, unless its limit is positive.
func Check[N int | time.Duration](name string, limit N) error {
	if limit <= 0 {
		return fmt.Errorf("%s needs a positive limit, and has %v", name, limit)
	}
	return nil
}

// Positive is [Check] for a constructor that returns no error. It returns the limit, or panics.
func Positive[N int | time.Duration](name string, limit N) N {
	if err := Check(name, limit); err != nil {
		panic(err.Error())
	}
	return limit
}
