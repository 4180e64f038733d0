package mcphttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	raw "github.com/mcpgen/mcpgen/test/httppeer"
)

func TestShutdownWaitsForAResumedStream(t *testing.T) {
	for range 10 {
		s, p := startFixture(t)
		p = p.Open("2025-11-25")
		call := p.Post(raw.Call(1, "steps", `{"count":300,"close":true}`))
		call.Logs(1, 300)
		resumed := p.Get(call.LastID)
		done := make(chan error)
		go func() { done <- s.Handler.Shutdown(t.Context()) }()
		require.Eventually(t, func() bool { return p.Post(rawPing).StatusCode == http.StatusServiceUnavailable }, time.Minute, time.Millisecond)
		s.Proceed <- struct{}{}
		assert.Contains(t, resumed.Rest(), `"done"`)
		require.NoError(t, <-done)
	}
}

func TestNotificationsReachHandlersUntilShutdown(t *testing.T) {
	s, p := startFixture(t)
	var ran atomic.Int32
	mcpserver.HandleNotification(s.Server.Server, mcp.NotificationCancelled, func(context.Context, *mcpserver.Call, *mcp.CancelledNotificationParams) error {
		ran.Add(1)
		return nil
	})
	p.Open("2025-11-25").Post(raw.Cancel(1)).Accepted()
	require.NoError(t, s.Handler.Shutdown(t.Context()))
	p.Post(raw.Cancel(1), "MCP-Protocol-Version", "2026-07-28").Refused(503, -32603)
	assert.EqualValues(t, 1, ran.Load())
}

func TestACallOutlastsTheServersWriteTimeout(t *testing.T) {
	for name, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := raw.NewServer()
			h := mcphttp.NewHandler(s.Server)
			web := httptest.NewUnstartedServer(h)
			web.EnableHTTP2, web.Config.WriteTimeout = http2, time.Second
			web.StartTLS()
			defer web.Close()
			p := raw.New(t, web.URL)
			p.Client = web.Client()
			time.AfterFunc(web.Config.WriteTimeout*3/2, func() { s.Proceed <- struct{}{} })
			assert.Equal(t, "done", raw.Text(p.Stateless("tools/call", "steps", `"name":"steps"`).Message()))
			require.NoError(t, h.Shutdown(t.Context()))
		})
	}
}

func TestShutdownCancelsANotificationsHandler(t *testing.T) {
	s, p := startFixture(t)
	ctx, giveUp := context.WithCancel(t.Context())
	mcpserver.HandleNotification(s.Server.Server, mcp.NotificationCancelled, func(own context.Context, _ *mcpserver.Call, _ *mcp.CancelledNotificationParams) error {
		go func() { assert.ErrorIs(t, s.Handler.Shutdown(ctx), context.Canceled) }()
		giveUp()
		<-own.Done()
		return nil
	})
	p.Open("2025-11-25").Post(raw.Cancel(1)).Accepted()
}

func TestAStreamOutlastsAMiddlewaresDeadline(t *testing.T) {
	s, _ := startFixture(t)
	late := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 0)
		defer cancel()
		s.Handler.ServeHTTP(w, r.WithContext(ctx))
	})
	s.Proceed <- struct{}{}
	assert.Contains(t, recordPost(late, recordInitialize(s.Handler), raw.Call(1, "steps", `{"count":1}`)).Body.String(), `"done"`)
}
