package workers

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// A bubble fails if one of its goroutines is left waiting.
func TestTasksRunTogetherAndLeaveNoGoroutine(t *testing.T) {
	for name, end := range map[string]func(*Pool){"closed": (*Pool).Close, "left alone": func(*Pool) { time.Sleep(2 * linger) }} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p Pool
				for range 2 {
					var started sync.WaitGroup
					started.Add(3 * maxIdle)
					for range 3 * maxIdle {
						p.Go(Func(func() { started.Done(); started.Wait() }))
					}
					synctest.Wait()
					p.mu.Lock()
					assert.Len(t, p.idle, maxIdle)
					p.mu.Unlock()
				}
				end(&p)
			})
		})
	}
}
