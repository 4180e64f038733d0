package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpgen/mcpgen/gen"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/internal/phrase"
	"github.com/mcpgen/mcpgen/internal/textfile"
	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const serverUsage = "(--url URL | --server NAME | -- COMMAND…)"

func callCommand() command {
	return command{
		name:    "call",
		summary: "call a tool of a live server",
		usage:   "TOOL [--args JSON] [--json] " + serverUsage,
		about: `
Calls a tool and prints its result. Progress and logs go to standard error, a
form's questions are asked on the terminal, and a task is waited for.

The exit status is 1 if the tool failed or its arguments were refused, and 2 if it
could not be called.`,
		examples: `
mcpgen call read_graph -- npx -y @modelcontextprotocol/server-memory
mcpgen call forecast --args '{"city":"Oslo"}' --url https://example.com/mcp --login
mcpgen call search_nodes --args '{"query":"Ann"}' --server memory --config .vscode/mcp.json
mcpgen call import --args @rows.json --json -- go run ./server`,
		setup: subject{
			noun: "tool", method: mcp.MethodCallTool.Name, key: "name", takesArguments: true, names: toolNames, show: showToolResult,
		}.setup,
	}
}

func promptCommand() command {
	return command{
		name:    "prompt",
		summary: "get a prompt from a live server",
		usage:   "NAME [--args JSON] [--json] " + serverUsage,
		about: `
Gets a prompt and prints its messages. Each argument is a string. In all else it
works as "mcpgen call" does.`,
		examples: `
mcpgen prompt review --args '{"language":"Go"}' -- go run ./server`,
		setup: subject{
			noun: "prompt", method: mcp.MethodGetPrompt.Name, key: "name", takesArguments: true, onlyStrings: true, names: promptNames, show: showPrompt,
		}.setup,
	}
}

func readCommand() command {
	return command{
		name:    "read",
		summary: "read a resource of a live server",
		usage:   "URI [--json] " + serverUsage,
		about: `
Reads a resource and prints its text. In all else it works as "mcpgen call" does.`,
		examples: `
mcpgen read file:///notes/today.md --url https://example.com/mcp`,
		setup: subject{noun: "resource", method: mcp.MethodReadResource.Name, key: "uri", names: resourceNames, show: showResource}.setup,
	}
}

// A subject is a kind of thing that a server offers by name: tools, prompts or resources.
type subject struct {
	noun   string
	method string
	key    string // the member of the params that holds the name

	takesArguments, onlyStrings bool

	// names lists what the server offers. It is open if other names may exist too.
	names func(context.Context, *mcpclient.Client) (names []string, open bool, err error)
	show  func(b *strings.Builder, result wire.Raw)
}

// A request is one run of call, prompt or read.
type request struct {
	subject
	name   string
	params wire.Raw
	asJSON bool
	env    *env
	asker  *asker
}

func (s subject) setup(flags *pflag.FlagSet) runFunc {
	r, arguments := request{subject: s}, "{}"
	if s.takesArguments {
		flags.StringVarP(&arguments, "args", "a", arguments, "the arguments, as a `JSON` object; @FILE reads them from a file, and @- from standard input")
	}
	flags.BoolVar(&r.asJSON, "json", false, "print the whole result as JSON")
	server := serverFlags(flags)
	flags.Lookup("timeout").Usage = "give up after `DURATION` with no answer or progress, not counting a login or a question"

	return func(ctx context.Context, e *env, args []string) error {
		switch args = server.takeCommand(flags, args); {
		case len(args) != 1:
			return usagef("name one %s, and put a server's command after --", s.noun)
		case server.count() != 1:
			return usagef("give one server: %s", strings.Trim(serverUsage, "()"))
		}
		if err := server.checkUsage(nil); err != nil {
			return err
		}
		r.name, r.env = args[0], e.shared()
		r.params = wire.MustRaw("{}").With(s.key, wire.StringOf(r.name))
		if s.takesArguments {
			object, err := s.readArguments(e, arguments)
			if err != nil {
				return err
			}
			r.params = r.params.With("arguments", object)
		}
		r.asker = newAsker(r.env, server.name())
		return server.use(ctx, r.env, visit{listens: true, work: r.send, options: []mcpclient.Option{
			// The person at the terminal can judge whether progress is worth waiting for.
			mcpclient.WithTimeout(server.timeout), mcpclient.WithMaxTimeout(365 * 24 * time.Hour),
			mcpclient.OnElicit(r.asker.askForm), mcpclient.OnElicitURL(r.asker.askURL), mcpclient.WithExtension(tasks.ClientExtension()),
		}})
	}
}

func (s subject) readArguments(e *env, flag string) (wire.Raw, error) {
	text := []byte(flag)
	if name, ok := strings.CutPrefix(flag, "@"); ok {
		source, err := e.source(name)
		if err == nil {
			text, err = textfile.Read(bytes.NewReader(source.Data), gen.MaxSchemaSize)
		}
		if err != nil {
			return wire.Raw{}, err
		}
	}
	object, err := wire.ParseRaw(text)
	if err != nil {
		return wire.Raw{}, usagef("--args is not JSON: %w", err)
	}
	if object.Kind() != wire.KindObject {
		return wire.Raw{}, usagef("--args must be a JSON object, not %s", object.Kind())
	}
	for name, value := range object.Members() {
		if s.onlyStrings && value.Kind() != wire.KindString {
			return wire.Raw{}, usagef("--args: a %s takes only strings, and %s is %s", s.noun, phrase.Quote(name), value.Kind())
		}
	}
	return object, nil
}

func (r *request) send(ctx context.Context, c *mcpclient.Client) error {
	if c.Server().Capabilities.Logging != nil {
		if err := c.SetLevel(ctx, mcp.LoggingLevelInfo); err != nil && ctx.Err() == nil {
			r.env.warn("the server does not take a level for its log")
		}
	}
	status := &statusLines{w: r.env.stderr}
	// Raw JSON keeps every digit, and shows a result that breaks the protocol's schema.
	result, err := c.CallRaw(tasks.Observe(ctx, status.task), r.method, r.params, mcpclient.OnProgress(status.progress), mcpclient.OnLog(status.log))
	refusal := serverRefusal(err)
	failed := refusal != nil || result.Get("isError").String() == "true"
	// Servers report a wrong name in many ways, so only their list tells it from a failure.
	if failed {
		if unknown := r.checkName(ctx, c, err); unknown != nil {
			return unknown
		}
	}
	if printErr := r.print(result, refusal); printErr != nil {
		return printErr
	}
	switch {
	case r.asker.unanswered() != nil:
		return r.asker.unanswered()
	case refusal != nil, errors.Is(err, tasks.ErrCancelled):
		return failure{withData(err)}
	case failed:
		return failure{fmt.Errorf("the %s %s failed", r.noun, phrase.Quote(r.name))}
	case errors.Is(err, mcpclient.ErrTimeout):
		return fmt.Errorf("%w; --timeout allows more", err)
	}
	return withData(err)
}

func (r *request) print(result wire.Raw, refusal *jsonrpc.Error) error {
	var text string
	switch {
	case refusal != nil && r.asJSON:
		object, err := wire.RawOf((*mcp.Error)(refusal))
		if err != nil {
			return err
		}
		text = printableJSON(wire.MustRaw("{}").With("error", object).Bytes())
	case result.IsZero():
	case r.asJSON:
		text = printableJSON(result.Bytes())
	default:
		var b strings.Builder
		r.show(&b, result)
		text = printableText(b.String())
	}
	_, err := io.WriteString(r.env.stdout, text)
	return err
}

// notReachedCodes are the errors of a request that never came to its tool, prompt or resource.
var notReachedCodes = []int64{
	jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeURLElicitationRequired,
	jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability, jsonrpc.CodeUnsupportedRevision, jsonrpc.CodeTryLater,
}

// serverRefusal returns the error with which a server refused a request's params
// or failed to do it, or nil if err says that the request could not be made.
func serverRefusal(err error) *jsonrpc.Error {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || slices.Contains(notReachedCodes, refusal.Code) || errors.Is(err, tasks.ErrNotFound) ||
		errors.Is(err, mcpclient.ErrUnavailable) || errors.Is(err, mcpclient.ErrSessionLost) || errors.Is(err, mcpclient.ErrConnectionLost) {
		return nil
	}
	return refusal
}

// withData adds the data of a server's error, which often holds the cause, to its text.
func withData(err error) error {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && !e.Data.IsZero() && e.Data.Kind() != wire.KindNull {
		return fmt.Errorf("%w: %s", err, phrase.Clip(e.Data.String(), 4096))
	}
	return err
}
