package ratelimit

import (
	"container/list"
	"context"
	"crypto/sha256"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

func TestEachCallerHasAnAllowanceThatRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ran := 0
		s := mcpserver.New(mcp.Implementation{Name: "s", Version: "1"}, mcpserver.WithMiddleware(PerPrincipal(rate.Every(10*time.Second), 1)))
		mcpserver.AddTool(s, tool.For[struct{}, string]("t", ""), func(context.Context, *mcpserver.Call, struct{}) (string, error) {
			ran++
			return "", nil
		})
		h := mcphttp.NewHandler(s)
		defer func() { require.NoError(t, h.Shutdown(context.Background())) }()
		post := func(p *mcpserver.Principal, address, session, body string) *httptest.ResponseRecorder {
			r := httptest.NewRequestWithContext(mcpserver.ContextWithPrincipal(t.Context(), p), "POST", "http://localhost/", strings.NewReader(body))
			r.RemoteAddr = address
			r.Header.Set("Content-Type", "application/json")
			r.Header.Set("Accept", "application/json, text/event-stream")
			if session != "" {
				r.Header.Set("Mcp-Session-Id", session)
			}
			w := httptest.NewRecorder()
			h.ServeHTTP(w, r)
			return w
		}
		// call opens a new session each time, which must not renew the allowance.
		call := func(p *mcpserver.Principal, address string) string {
			session := post(p, address, "", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
				`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`).Header().Get("Mcp-Session-Id")
			w := post(p, address, session, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}`)
			return strings.TrimSpace(strconv.Itoa(w.Code) + " " + w.Header().Get("Retry-After"))
		}
		ann := &mcpserver.Principal{Subject: "ann", ClientID: "one"}
		assert.Equal(t, "200", call(ann, "127.0.0.1:1"))
		assert.Equal(t, "429 10", call(&mcpserver.Principal{Subject: "ann", ClientID: "two"}, "127.0.0.2:1"))
		assert.Equal(t, "200", call(&mcpserver.Principal{Subject: "bob"}, "127.0.0.1:1"))
		assert.Equal(t, "200", call(nil, "127.0.0.1:1"))
		assert.Equal(t, "429 10", call(nil, "127.0.0.1:2"))
		assert.Equal(t, "200", call(nil, "127.0.0.2:1"))
		assert.Equal(t, "200", call(nil, "[::1]:1"))
		assert.Equal(t, "429 10", call(nil, "[::2]:1"))

		time.Sleep(8500 * time.Millisecond)
		assert.Equal(t, "429 2", call(ann, "127.0.0.1:1"))
		time.Sleep(1501 * time.Millisecond)
		assert.Equal(t, "200", call(ann, "127.0.0.1:1"))
		assert.Equal(t, 6, ran)
	})
}

func TestAFloodOfCallersTakesBoundedMemoryAndFreesNobodyWhoIsActive(t *testing.T) {
	a := &allowances{limit: rate.Every(time.Hour), burst: 1, byKey: map[digest]*list.Element{}}
	busy := sha256.Sum256([]byte("busy"))
	a.spend(busy)
	for i := range 2 * maxCallers {
		_, ok := a.spend(sha256.Sum256(strconv.AppendInt(nil, int64(i), 10)))
		require.True(t, ok)
		if i%1000 == 0 {
			_, ok = a.spend(busy)
			require.False(t, ok)
		}
	}
	assert.Len(t, a.byKey, maxCallers)
}

func TestABadLimitPanics(t *testing.T) {
	assert.Panics(t, func() { PerPrincipal(0, 1) })
	assert.Panics(t, func() { PerPrincipal(1, 0) })
}
