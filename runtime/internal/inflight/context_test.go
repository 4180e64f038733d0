package inflight

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALazyContextActsLikeAnEagerOne(t *testing.T) {
	type key struct{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		timed, stop := context.WithTimeout(context.WithValue(t.Context(), key{}, 7), time.Hour)
		parent, endParent := context.WithCancelCause(timed)
		lazy := &lazyContext{parent: parent, detached: random.IntN(2) == 0}
		if lazy.detached {
			parent = context.WithoutCancel(parent)
		}
		eager, cancel := context.WithCancelCause(parent)
		want, got := eager, context.Context(lazy)
		for range 6 {
			switch cause := []error{nil, errors.New("a cause")}[random.IntN(2)]; random.IntN(6) {
			case 0:
				endParent(cause)
			case 1:
				cancel(cause)
				lazy.cancel(cause)
			case 2:
				require.True(t, context.Cause(want) == context.Cause(got)) //nolint:errorlint // It must be the same one.
			case 3:
				require.Equal(t, isDone(want), isDone(got))
				require.Equal(t, want.Err(), got.Err())
			case 4:
				wantDeadline, _ := want.Deadline()
				gotDeadline, _ := got.Deadline()
				require.Equal(t, wantDeadline, gotDeadline)
				require.Equal(t, 7, got.Value(key{}))
			case 5:
				want, got = childOf(want, t), childOf(got, t)
			}
		}
		cancel(nil)
		endParent(nil)
		stop()
	}
}

func childOf(parent context.Context, t *testing.T) context.Context {
	child, cancel := context.WithCancel(parent)
	t.Cleanup(cancel)
	return child
}

func isDone(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	default:
		return false
	}
}
