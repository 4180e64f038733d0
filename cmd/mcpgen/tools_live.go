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

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcphttp"
	"github.com/mcpgen/mcpgen/runtime/oauth"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	defaultRedirect = "127.0.0.1:0"
	defaultTimeout  = 30 * time.Second
)

// A liveServer is a server that is asked for its tools.
type liveServer struct {
	url      string
	command  []string
	dir      string   // where the command runs
	env      []string // what it gets beside the few variables that every program needs
	headers  []string
	login    bool
	clientID string
	redirect string
	timeout  time.Duration
}

func serverFlags(flags *pflag.FlagSet) *liveServer {
	s := new(liveServer)
	flags.StringVar(&s.url, "url", "", "ask the server at `URL`, over Streamable HTTP or legacy SSE")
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
func (s *liveServer) count() int { return min(len(s.command), 1) + min(len(s.url), 1) }

func (s *liveServer) checkUsage(files []string) error {
	switch {
	case len(files)+s.count() != 1:
		return usagef("give one source of tools: a FILE, --url URL, or a COMMAND after --")
	case len(files) == 1 && (strings.HasPrefix(files[0], "http://") || strings.HasPrefix(files[0], "https://")):
		return usagef("put --url before a server's address")
	case s.url == "" && (len(s.headers) > 0 || s.login):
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
	return s.command[0]
}

// list returns all the server's tools, as a JSON array.
func (s *liveServer) list(ctx context.Context, e *env) (gen.Source, error) {
	// An interrupt must not leave a child process behind.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	data, err := s.connect(ctx, e)
	if status, ok := errors.AsType[*mcphttp.StatusError](err); ok && status.StatusCode == http.StatusUnauthorized && !s.login {
		err = fmt.Errorf("%w; use --login, or give a token with --header", err)
	}
	if err != nil {
		return gen.Source{}, fmt.Errorf("%s: %w", s.name(), err)
	}
	return gen.Source{Name: s.name(), Data: data}, nil
}

func (s *liveServer) connect(ctx context.Context, e *env) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	late := fmt.Errorf("no list of tools within %s; --timeout allows more", s.timeout)
	clock := time.AfterFunc(s.timeout, func() { cancel(late) })
	defer clock.Stop()

	if s.url == "" {
		process := stdio.Command(s.command[0], s.command[1:]...)
		process.Dir, process.Env, process.Stderr = s.dir, s.env, e.stderr
		return ask(ctx, e, process)
	}
	var opts []mcphttp.TransportOption
	for i, header := range s.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			return nil, usagef("--header number %d is not of the form \"Name: value\"", i+1)
		}
		opts = append(opts, mcphttp.WithHeader(name, strings.TrimSpace(value)))
	}
	if s.login {
		browser, err := oauth.ListenLoopback(s.redirect, func(loginURL string) error {
			_, err := fmt.Fprintf(e.stderr, "To log in, open this address in a browser:\n\n  %s\n\n", printable(loginURL))
			return err
		})
		if err != nil {
			return nil, err
		}
		defer browser.Close()
		authorized, err := oauth.NewTransport(s.url, oauth.ClientConfig{
			Name: "mcpgen", ClientID: s.clientID, RedirectURL: browser.RedirectURL(),
			Authorize: func(ctx context.Context, loginURL string) (url.Values, error) {
				clock.Stop()
				defer clock.Reset(s.timeout)
				return browser.Authorize(ctx, loginURL)
			},
		})
		if err != nil {
			return nil, err
		}
		defer authorized.Close()
		opts = append(opts, mcphttp.WithHTTPClient(&http.Client{Transport: authorized}))
	}
	return ask(ctx, e, mcphttp.NewTransport(s.url, append(opts, mcphttp.WithoutServerStream())...))
}

func ask(ctx context.Context, e *env, transport mcpclient.Transport) (data []byte, err error) {
	defer func() {
		if cause := context.Cause(ctx); err != nil && cause != nil {
			if errors.Is(err, context.Canceled) {
				err = cause
			} else {
				err = fmt.Errorf("%w (%w)", cause, err)
			}
		}
	}()
	c, err := mcpclient.Connect(ctx, transport, mcp.Implementation{Name: "mcpgen", Version: version()},
		mcpclient.WithTimeout(0), mcpclient.WithLogger(slog.New(&clientWarnings{env: e})))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return listTools(ctx, c)
}

// listTools follows every page. Pages stay raw, so that a tool that breaks the
// protocol's schema does not cost the others.
func listTools(ctx context.Context, c *mcpclient.Client) ([]byte, error) {
	method := wire.Method[*mcp.ListToolsRequestParams, wire.Raw]{
		MethodInfo: mcp.MethodListTools.MethodInfo, Params: mcp.MethodListTools.Params, Result: wire.RawCodec,
	}
	var tools []string
	var params mcp.ListToolsRequestParams
	cursors, listed, size := map[string]bool{}, map[wire.Raw]bool{}, 0
	for {
		page, err := mcpclient.Call(ctx, c, method, &params)
		if err != nil {
			return nil, err
		}
		if list := page.Get("tools"); !list.IsZero() && list.Kind() != wire.KindArray && list.Kind() != wire.KindNull {
			return nil, fmt.Errorf(`the result of tools/list: /tools: expected an array, found %s`, list.Kind())
		}
		if size += len(page.String()); size > gen.MaxSchemaSize {
			return nil, fmt.Errorf("the list of tools is larger than the limit of %d MiB", gen.MaxSchemaSize>>20)
		}
		known := len(tools)
		for tool := range page.Get("tools").Items() {
			if !listed[tool] {
				listed[tool] = true
				tools = append(tools, tool.String())
			}
		}
		next := page.Get("nextCursor")
		cursor, more := next.Text()
		switch {
		case !more && !next.IsZero() && next.Kind() != wire.KindNull:
			return nil, fmt.Errorf("the result of tools/list: /nextCursor: expected a string, found %s", next.Kind())
		// Some servers write an empty cursor for "no more". Following it shows that.
		case !more, cursor == "" && cursors[""] && len(tools) == known:
			return []byte("[" + strings.Join(tools, ",") + "]"), nil
		case cursors[cursor] && len(tools) == known:
			return nil, errors.New("the server repeats a cursor, so its list of tools never ends")
		}
		cursors[cursor], params.Cursor = true, &cursor
	}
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
