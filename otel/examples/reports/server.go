package main

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/otel/mcpotel"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/mcpslog"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/ratelimit"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

// A user may make this many requests at once, and then one a second.
const burst = 30

type expense struct {
	Cents int32 `json:"cents"`
}

type report struct {
	Expenses int   `json:"expenses"`
	Cents    int64 `json:"cents"`
}

type overview struct {
	Users map[string]report `json:"users"`
}

var (
	recordTool   = tool.For[expense, report]("record", "Records one of the caller's expenses.")
	reportTool   = tool.For[struct{}, report]("report", "Sums up the caller's expenses.")
	overviewTool = tool.For[struct{}, overview]("admin_overview", "Sums up the expenses of every user.")
)

// mount serves the reports at /mcp, and returns the function that shuts them down.
func mount(mux *http.ServeMux, baseURL string, issuer authority, tracers trace.TracerProvider) (shutdown func(context.Context) error, err error) {
	guard, err := oauth.NewResourceServer(oauth.ServerConfig{
		Resource: baseURL + "/mcp",
		Issuers:  []string{issuer.url},
		Verify:   issuer.verify,
		Scopes:   []string{"reports"},
	})
	if err != nil {
		return nil, err
	}
	runner := tasks.NewRunner()
	s := mcpserver.New(mcp.Implementation{Name: "reports", Version: "1.0.0"},
		mcpotel.Server(mcpotel.WithTracerProvider(tracers)),
		mcpserver.WithMiddleware(ratelimit.PerPrincipal(rate.Every(time.Second), burst)),
		mcpserver.WithVisibility(func(ctx context.Context, offer mcpserver.Offer) bool {
			return !strings.HasPrefix(offer.Name, "admin_") || mcpserver.PrincipalFrom(ctx).HasScope("reports:admin")
		}),
		mcpserver.WithExtension(runner.Extension()))
	books := &ledger{tracer: tracers.Tracer("reports"), users: map[string]report{}}
	mcpserver.AddTool(s, recordTool, books.record)
	mcpserver.AddTool(s, reportTool, books.report)
	mcpserver.AddTool(s, overviewTool, books.overview)
	runner.Allow("report", tasks.Policy{Repeatable: true})

	handler := mcphttp.NewHandler(s, mcphttp.WithAuthentication(guard.Protect))
	mux.Handle("/mcp", handler)
	for _, path := range guard.MetadataPaths() {
		mux.Handle(path, guard.Metadata())
	}
	return func(ctx context.Context) error {
		return errors.Join(runner.Shutdown(ctx), handler.Shutdown(ctx), s.Shutdown(ctx))
	}, nil
}

// ledger keeps each user's expenses apart. There is one issuer, so a subject names a user.
type ledger struct {
	tracer trace.Tracer
	mu     sync.Mutex
	users  map[string]report
}

func (l *ledger) record(ctx context.Context, call *mcpserver.Call, e expense) (report, error) {
	if e.Cents < 0 {
		slog.New(mcpslog.NewHandler(ctx, call)).Warn("a negative expense counts as a refund", "cents", e.Cents)
	}
	user := mcpserver.PrincipalFrom(ctx).Subject
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users[user] = report{l.users[user].Expenses + 1, l.users[user].Cents + int64(e.Cents)}
	return l.users[user], nil
}

// report stands for slow work. As a task it still has its caller and its trace.
func (l *ledger) report(ctx context.Context, _ *mcpserver.Call, _ struct{}) (report, error) {
	ctx, span := l.tracer.Start(ctx, "read the ledger")
	defer span.End()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.users[mcpserver.PrincipalFrom(ctx).Subject], nil
}

func (l *ledger) overview(context.Context, *mcpserver.Call, struct{}) (overview, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return overview{maps.Clone(l.users)}, nil
}
