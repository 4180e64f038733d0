package mcpserver_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

// interview parks work that asks twice under one key, and reports how it ended.
func interview(starts *atomic.Int32, ended chan<- error) func(context.Context, call) (result, error) {
	return func(ctx context.Context, c call) (result, error) {
		return mcpserver.Park(ctx, c, "work", func(ctx context.Context, c call) (_ result, err error) {
			starts.Add(1)
			defer func() { ended <- err }()
			var all []string
			for i := range 2 {
				if err := c.Progress(ctx, &mcp.ProgressNotificationParams{Progress: float64(i)}); err != nil {
					return nil, err
				}
				name, err := askName(ctx, c, "who")
				if err != nil {
					return nil, err
				}
				all = append(all, name)
			}
			return mcpserver.Text(strings.Join(all, " ")), nil
		})
	}
}

func TestParkedWorkRunsOnce(t *testing.T) {
	linepeer.Each(t, revC, func(t *testing.T, rev mcp.Revision) {
		var starts atomic.Int32
		parked := interview(&starts, make(chan error, 2))
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			r, err := parked(ctx, c)
			if err == nil {
				_, err = askName(ctx, c, "after the work is done")
			}
			return r, err
		}), rev)
		got := p.Converse("tools/call", `{"name":"t","_meta":{"progressToken":1}}`, names("Ada", "Bo", "Cy"))
		assert.Equal(t, "Ada Bo", text(got.Response, "result/content/0/text"))
		assert.Len(t, got.Notifications, 2)
		assert.EqualValues(t, 1, starts.Load())
	})
}

func TestParkedWorkIsNeverStartedAgain(t *testing.T) {
	var starts atomic.Int32
	handler := interview(&starts, make(chan error, 2))
	here, there := withTool(t, handler, mcpserver.WithStateKeys(key(1))), withTool(t, handler, mcpserver.WithStateKeys(key(1)))
	p := as(t, here, "")
	params := linepeer.With(callT, `"requestState":`+p.Result("tools/call", callT).Get("requestState").String())
	failed(t, as(t, there, "").Call("tools/call", params), -32602, "another replica")

	again := p.Result("tools/call", params)
	assert.Equal(t, "input_required", text(again, "resultType"), "without an answer, the question is repeated")
	first := `"inputResponses":{"work.1.who":` + accept("Ada") + `}`
	state := p.Result("tools/call", linepeer.With(params, first)).Get("requestState")
	last := linepeer.With(callT, `"requestState":`+state.String()+`,"inputResponses":{"work.2.who":`+accept("Bo")+`}`)
	assert.Equal(t, "Ada Bo", text(p.Result("tools/call", last), "content/0/text"))
	failed(t, p.Call("tools/call", last), -32602, "has ended")
	assert.EqualValues(t, 1, starts.Load())
}

func TestAbandonedWorkExpiresAndFreesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan error, 2)
		s := withTool(t, interview(new(atomic.Int32), ended), mcpserver.WithMaxParked(1), mcpserver.WithAnswerTimeout(time.Second))
		p := as(t, s, "")
		p.Result("tools/call", callT)
		failed(t, p.Call("tools/call", callT), -32603, "limit of 1 parked")
		require.ErrorContains(t, linepeer.Wait(t, ended), "in time")

		p.Result("tools/call", callT)
		require.NoError(t, s.Shutdown(t.Context()))
		require.ErrorContains(t, <-ended, "shut down")
		failed(t, p.Call("tools/call", callT), -32603, "shut down")
	})
}

func TestCancellingACallCancelsItsWork(t *testing.T) {
	linepeer.Each(t, revD, func(t *testing.T, rev mcp.Revision) {
		started, stopped := make(chan struct{}), make(chan struct{})
		p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			return mcpserver.Park(ctx, c, "work", func(ctx context.Context, _ call) (result, error) {
				close(started)
				<-ctx.Done()
				close(stopped)
				return nil, ctx.Err()
			})
		}), rev)
		id := p.Request("tools/call", callT)
		linepeer.Wait(t, started)
		p.Cancel(id)
		linepeer.Wait(t, stopped)
		p.Quiet()
	})
}

func TestParkedWorkMayAskFromSeveralGoroutines(t *testing.T) {
	linepeer.Each(t, revD, func(t *testing.T, rev mcp.Revision) {
		got := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
			return mcpserver.Park(ctx, c, "work", func(ctx context.Context, c call) (result, error) {
				var group sync.WaitGroup
				all, errs := make([]string, 5), make([]error, 5)
				for i := range all {
					group.Go(func() { all[i], errs[i] = askName(ctx, c, "who") })
				}
				group.Wait()
				slices.Sort(all)
				return mcpserver.Text(strings.Join(all, "")), errors.Join(errs...)
			})
		}), rev).Converse("tools/call", callT, names("a", "b", "c", "d", "e"))
		assert.Equal(t, "abcde", text(got.Response, "result/content/0/text"))
	})
}
