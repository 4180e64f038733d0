package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

const (
	defaultRedirect = "127.0.0.1:0"
	defaultTimeout  = 30 * time.Second
)

// A liveServer is a server that a command connects to.
type liveServer struct {
	url      string
	command  []string
	dir      string   // where the command runs
	env      []string // what it gets beside this program's environment
	entry    string   // the name of a server in an mcpServers file
	file     string   // that file, or empty for the default
	headers  []string
	login    bool
	clientID string
	redirect string
	timeout  time.Duration
}

func serverFlags(flags *pflag.FlagSet) *liveServer {
	s := new(liveServer)
	flags.StringVar(&s.url, "url", "", "ask the server at `URL`, over Streamable HTTP or legacy SSE")
	flags.StringVar(&s.entry, "server", "", "ask the server that an mcpServers file has as `NAME`")
	flags.StringVar(&s.file, "config", "", "take --server from the mcpServers `FILE` (default "+defaultServersFile+")")
	flags.StringArrayVarP(&s.headers, "header", "H", nil, "send the `HEADER` \"Name: value\" to --url; may be repeated")
	flags.BoolVar(&s.login, "login", false, "log in with OAuth in a browser, if the server asks for it")
	flags.StringVar(&s.clientID, "client-id", "", "log in as the client `ID` that was registered beforehand")
	flags.StringVar(&s.redirect, "redirect-address", defaultRedirect, "receive the login's redirect at http://`ADDRESS`/callback")
	flags.DurationVar(&s.timeout, "timeout", defaultTimeout, "give up on a live server after `DURATION`, not counting a login")
	return s
}

// takeCommand keeps the arguments after "--" as the server's command, and returns the others.
func (s *liveServer) takeCommand(flags *pflag.FlagSet, args []string) []string {
	if dash := flags.ArgsLenAtDash(); dash >= 0 {
		args, s.command = args[:dash], args[dash:]
	}
	return args
}

// count returns how many servers the command line names.
func (s *liveServer) count() int {
	return min(len(s.command), 1) + min(len(s.url), 1) + min(len(s.entry), 1)
}

func (s *liveServer) checkUsage(files []string) error {
	switch {
	case len(files)+s.count() != 1:
		return usagef("give one source of tools: a FILE, --url URL, --server NAME, or a COMMAND after --")
	case len(files) == 1 && (strings.HasPrefix(files[0], "http://") || strings.HasPrefix(files[0], "https://")):
		return usagef("put --url before a server's address")
	case s.file != "" && s.entry == "":
		return usagef("--config needs --server")
	case s.url == "" && s.entry == "" && (len(s.headers) > 0 || s.login):
		return usagef("--header and --login need --url")
	case s.clientID != "" && !s.login:
		return usagef("--client-id needs --login")
	case s.timeout <= 0:
		return usagef("--timeout must be positive")
	case s.url != "" && !isWebAddress(s.url):
		return usagef("--url must start with http:// or https:// and a host")
	}
	return nil
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// name identifies the server in messages, without what may hold a secret.
func (s *liveServer) name() string {
	if u, err := url.Parse(s.url); err == nil && s.url != "" {
		return u.Scheme + "://" + u.Host + u.Path
	}
	if s.entry != "" {
		return s.entry
	}
	return s.command[0]
}

// A visit is what a command does with a live server.
type visit struct {
	options []mcpclient.Option
	// clock, if not nil, limits the whole visit. It is stopped while a person logs in or types.
	clock *time.Timer
	// listens says that the server may ask questions, which some do on a stream of their own.
	listens bool
	work    func(context.Context, *mcpclient.Client) error
}

// use connects to the server, does the visit's work and disconnects. An error names the server.
func (s *liveServer) use(ctx context.Context, e *env, v visit) error {
	e = e.shared()
	connect := s.connect
	if s.entry != "" {
		server, err := s.resolve(ctx, e, v)
		if err != nil {
			return err
		}
		connect = func(ctx context.Context, e *env, v visit) error { return s.connectEntry(ctx, e, v, server) }
	}
	// An interrupt must not leave a child process behind.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := connect(ctx, e, v)
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	} else if cause != nil {
		err = fmt.Errorf("%w (%w)", cause, err)
	}
	if status, ok := errors.AsType[*mcphttp.StatusError](err); ok && status.StatusCode == http.StatusUnauthorized && !s.login {
		err = fmt.Errorf("%w; use --login, or give a token with --header", err)
	}
	return fmt.Errorf("%s: %w", s.name(), err)
}

func (s *liveServer) connect(ctx context.Context, e *env, v visit) error {
	logger := slog.New(&clientWarnings{env: e})
	if s.url == "" {
		process := stdio.Command(s.command[0], s.command[1:]...)
		process.Dir, process.Env, process.Stderr = s.dir, append(os.Environ(), s.env...), &printableWriter{w: e.stderr}
		return v.run(ctx, process, logger)
	}
	opts, release, err := s.httpOptions(e, s.url, v)
	if err != nil {
		return err
	}
	defer release()
	return v.run(ctx, mcphttp.NewTransport(s.url, opts...), logger)
}

// pause stops the visit's clock, and returns a function that starts it afresh.
func (v visit) pause(timeout time.Duration) (resume func()) {
	if v.clock == nil {
		return func() {}
	}
	v.clock.Stop()
	return func() { v.clock.Reset(timeout) }
}

func (v visit) run(ctx context.Context, transport mcpclient.Transport, logger *slog.Logger) error {
	options := append([]mcpclient.Option{mcpclient.WithLogger(logger)}, v.options...)
	c, err := mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "mcpgen", Version: version()}, options...)
	if err != nil {
		return err
	}
	defer c.Close()
	return v.work(ctx, c)
}

// httpOptions returns the options for the server at an address, and a function
// that releases what a login holds.
func (s *liveServer) httpOptions(e *env, address string, v visit) (opts []mcphttp.TransportOption, release func(), err error) {
	if !v.listens {
		opts = append(opts, mcphttp.WithoutServerStream())
	}
	for i, header := range s.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			return nil, nil, usagef("--header number %d is not of the form \"Name: value\"", i+1)
		}
		opts = append(opts, mcphttp.WithHeader(name, strings.TrimSpace(value)))
	}
	if !s.login {
		return opts, func() {}, nil
	}
	browser, err := oauth.ListenLoopback(s.redirect, func(loginURL string) error {
		_, err := fmt.Fprintf(e.stderr, "To log in, open this address in a browser:\n\n  %s\n\n", printable(loginURL))
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	authorized, err := oauth.NewTransport(address, oauth.ClientConfig{
		Name: "mcpgen", ClientID: s.clientID, RedirectURL: browser.RedirectURL(),
		Authorize: func(ctx context.Context, loginURL string) (url.Values, error) {
			defer v.pause(s.timeout)()
			return browser.Authorize(ctx, loginURL)
		},
	})
	if err != nil {
		browser.Close()
		return nil, nil, err
	}
	release = func() {
		authorized.Close()
		browser.Close()
	}
	return append(opts, mcphttp.WithHTTPClient(&http.Client{Transport: authorized})), release, nil
}

// clientWarnings shows the client's first few warnings, which tell what a
// program that is not an MCP server said.
type clientWarnings struct {
	env   *env
	mu    sync.Mutex
	shown int
}

func (w *clientWarnings) Enabled(_ context.Context, l slog.Level) bool { return l >= slog.LevelWarn }
func (w *clientWarnings) WithAttrs([]slog.Attr) slog.Handler           { return w }
func (w *clientWarnings) WithGroup(string) slog.Handler                { return w }

func (w *clientWarnings) Handle(_ context.Context, r slog.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.shown++; w.shown <= 3 {
		text := strings.TrimPrefix(r.Message, "mcpclient: ")
		for attr := range r.Attrs {
			text += ": " + attr.Value.String()
		}
		w.env.warn("%s", text)
	}
	return nil
}
