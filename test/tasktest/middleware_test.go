package tasktest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/ratelimit"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

func eachOrder(t *testing.T, test func(t *testing.T, tasksFirst bool)) {
	for _, first := range []bool{true, false} {
		t.Run(fmt.Sprint("tasks first: ", first), func(t *testing.T) { test(t, first) })
	}
}

func TestARateLimitCountsEachTaskOnceAndNoPoll(t *testing.T) {
	eachOrder(t, func(t *testing.T, tasksFirst bool) {
		eachWire(t, func(t *testing.T, revision mcp.Revision) {
			runner, allowed := tasks.NewRunner(), 3
			if revision == session {
				allowed++ // The client lists the tools.
			}
			opts := []mcpserver.Option{mcpserver.WithMiddleware(ratelimit.PerPrincipal(rate.Every(time.Hour), allowed)), mcpserver.WithExtension(runner.Extension())}
			if tasksFirst {
				slices.Reverse(opts)
			}
			r := replica{mcpserver.New(mcp.Implementation{Name: "s", Version: "1"}, opts...), runner}
			mcpserver.AddTool(r.Server, job, func(ctx context.Context, call *mcpserver.Call, in input) (string, error) {
				return ask(ctx, call, in.Text)
			})
			runner.Allow("job", tasks.Policy{PollInterval: 10 * time.Millisecond})
			c := r.connect(t, revision, "ada")
			for range 3 {
				assert.Equal(t, "HI", wait(t, c, start(t, c, "hi")))
			}
			_, err := tasks.Start(t.Context(), c, job, input{})
			require.ErrorIs(t, err, &jsonrpc.Error{Code: jsonrpc.CodeTryLater})
			require.NoError(t, runner.Shutdown(t.Context()))
		})
	})
}

func TestClientMiddlewareSeesTheWholeCall(t *testing.T) {
	r := newReplica(t, tasks.Policy{}, echo)
	eachOrder(t, func(t *testing.T, tasksFirst bool) {
		var seen wire.Raw
		opts := []mcpclient.Option{mcpclient.WithMiddleware(func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (wire.Raw, error) {
				result, err := next(ctx, r, params)
				if r.Method() == "tools/call" {
					seen = result
				}
				return result, err
			}
		}), mcpclient.WithExtension(tasks.ClientExtension())}
		if tasksFirst {
			slices.Reverse(opts)
		}
		_, err := mcpclient.CallTool(t.Context(), mcptest.Connect(t, r.Server, stateless, opts...), job, input{"the end"})
		require.NoError(t, err)
		assert.Contains(t, seen.String(), "the end")
	})
}

func TestAWaitOutlastsWhatMayPassAndNeverDestroysItsTask(t *testing.T) {
	t.Parallel()
	eachWire(t, func(t *testing.T, revision mcp.Revision) {
		t.Parallel()
		proceed := make(chan struct{}, 1)
		r := newReplica(t, tasks.Policy{}, func(context.Context, *mcpserver.Call, input) (string, error) {
			<-proceed
			return "intact", nil
		})
		var failures []error
		c := mcptest.Connect(t, r.Server, revision, mcpclient.WithExtension(tasks.ClientExtension()), mcpclient.WithMiddleware(func(next mcpclient.Handler) mcpclient.Handler {
			return func(ctx context.Context, r *mcpclient.Request, params wire.Raw) (_ wire.Raw, err error) {
				if r.Method() != "tasks/get" || len(failures) == 0 {
					return next(ctx, r, params)
				}
				err, failures = failures[0], failures[1:]
				return wire.Raw{}, err
			}
		}))
		tryLater := func(d time.Duration) error { return &jsonrpc.PeerError{Err: jsonrpc.TryLater(d)} }
		failures = []error{mcpclient.ErrUnavailable, mcpclient.ErrConnectionLost, tryLater(time.Millisecond)}
		proceed <- struct{}{}
		_, err := mcpclient.CallTool(t.Context(), c, job, input{})
		require.NoError(t, err)

		for _, lasting := range [][]error{
			{jsonrpc.ErrTooLarge}, {errors.Join(mcpclient.ErrUnavailable, mcpclient.ErrUnauthorized)}, {tryLater(time.Hour)},
			{mcpclient.ErrTimeout, mcpclient.ErrTimeout, mcpclient.ErrTimeout},
		} {
			failures = lasting
			_, err := mcpclient.CallTool(t.Context(), c, job, input{})
			require.ErrorIs(t, err, lasting[0])
			var interrupted *tasks.WaitError
			require.ErrorAs(t, err, &interrupted)
			proceed <- struct{}{}
			assert.Equal(t, "intact", wait(t, c, interrupted.Handle))
		}
	})
}

func TestAWaitOutlastsAnOutageOfTheIssuerButNotItsRefusal(t *testing.T) {
	t.Parallel()
	for status, outlasts := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusBadRequest: false} {
		handler := mcphttp.NewHandler(newReplica(t, tasks.Policy{}, echo).Server)
		var tokenRequests atomic.Int32
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			origin := "http://" + r.Host
			w.Header().Set("Content-Type", "application/json")
			switch {
			case strings.HasPrefix(r.URL.Path, "/.well-known/oauth-protected-resource"):
				fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q]}`, origin+"/mcp", origin)
			case strings.HasPrefix(r.URL.Path, "/.well-known/"):
				fmt.Fprintf(w, `{"issuer":%q,"token_endpoint":%q,"response_types_supported":[]}`, origin, origin+"/token")
			case r.URL.Path == "/token" && tokenRequests.Add(1) == 1:
				w.WriteHeader(status)
			case r.URL.Path == "/token":
				fmt.Fprint(w, `{"access_token":"t","token_type":"Bearer"}`)
			case r.Header.Get("Mcp-Method") == "tasks/get" && r.Header.Get("Authorization") == "":
				w.Header().Set("Www-Authenticate", "Bearer")
				w.WriteHeader(http.StatusUnauthorized)
			default:
				handler.ServeHTTP(w, r)
			}
		}))
		login, err := oauth.NewTransport(web.URL+"/mcp", oauth.ClientConfig{
			Issuer: web.URL, ClientID: "c", WorkloadToken: func(context.Context, string) (string, error) { return "jwt", nil },
		})
		require.NoError(t, err)
		c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL+"/mcp", mcphttp.WithHTTPClient(&http.Client{Transport: login})),
			mcp.Implementation{Name: "c", Version: "1"}, mcpclient.WithExtension(tasks.ClientExtension()))
		require.NoError(t, err)
		if _, err = mcpclient.CallTool(t.Context(), c, job, input{}); outlasts {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, mcpclient.ErrUnauthorized)
		}
		require.NoError(t, errors.Join(c.Close(), login.Close(), handler.Shutdown(t.Context())))
		web.Close()
	}
}

func TestATaskSaysThatItsServerKeepsNoSessions(t *testing.T) {
	handler := mcphttp.NewHandler(newReplica(t, tasks.Policy{Required: true}, func(ctx context.Context, call *mcpserver.Call, _ input) (string, error) {
		return ask(ctx, call, "anyone?")
	}).Server, mcphttp.WithoutSessions())
	web := httptest.NewServer(handler)
	defer web.Close()
	c, err := mcpclient.Connect(t.Context(), mcphttp.NewTransport(web.URL), mcp.Implementation{Name: "c", Version: "1"},
		mcpclient.WithRevision(session), mcpclient.WithExtension(tasks.ClientExtension()), shout)
	require.NoError(t, err)
	_, err = mcpclient.CallTool(t.Context(), c, job, input{})
	require.ErrorContains(t, err, "the server keeps no sessions")
	require.NoError(t, errors.Join(c.Close(), handler.Shutdown(t.Context())))
}
