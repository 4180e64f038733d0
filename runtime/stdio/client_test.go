package stdio_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/jsonrpc"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// The test binary is its own child. These say which part it plays, and the
// loopback address to which it holds a connection for as long as it lives.
const (
	childRole     = "MCPGEN_TEST_CHILD"
	childLifeline = "MCPGEN_TEST_LIFELINE"
	childWrapper  = "MCPGEN_TEST_WRAPPER" // the process id of the test's own wrapper
)

func init() {
	role := os.Getenv(childRole)
	if role == "" {
		return
	}
	switch role {
	case "wrapper":
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), childRole+"=stubborn", fmt.Sprint(childWrapper, "=", os.Getpid()))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		_ = cmd.Run()
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		lifeline, err := net.Dial("tcp", os.Getenv(childLifeline))
		if err != nil {
			os.Exit(1)
		}
		playServer(os.Stdin, os.Stdout, false)
		_, _ = io.Copy(io.Discard, lifeline) // a failed test still ends it
	case "environment":
		fmt.Fprint(os.Stderr, strings.Join(os.Environ(), "\n"))
	case "host":
		_, err := mcpclient.Connect(context.Background(), childProcess("prompt"), mcp.Implementation{}, mcpclient.WithTimeout(10*time.Second), mcpclient.WithRevision(mcp.Revision20250618))
		fmt.Print(err)
	case "prompt":
		_, err := os.ReadFile("/dev/tty")
		fmt.Fprint(os.Stderr, "cannot ask for the password: ", err)
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise ", 20_000)+"no API key")
		os.Exit(3)
	case "panic":
		var dive func(depth int)
		dive = func(depth int) {
			if depth == 0 {
				panic("boom")
			}
			dive(depth - 1)
		}
		dive(30)
	default:
		playServer(os.Stdin, os.Stdout, role == "fragile")
		fmt.Fprint(os.Stderr, "goodbye")
	}
	os.Exit(0)
}

// playServer is an untidy server of 2025-06-18, written on the raw wire.
func playServer(in io.Reader, out io.Writer, fragile bool) {
	fmt.Fprint(out, "cache warmed, ready\n")
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadString('\n')
		if err != nil || strings.Contains(line, "\r") {
			return
		}
		request := wire.MustRaw(line)
		result := "{}"
		switch method, _ := request.Get("method").Text(); method {
		case "server/discover":
			if fragile {
				os.Exit(1)
			}
		case "initialize":
			result = `{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"raw","version":"1"}}`
		case "tools/call":
			result = `{"content":[{"type":"text","text":"` + strings.Repeat("x", 5_000_000) + `"}]}`
		case "exit-midway":
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":{"a":"cut`, request.Get("id"))
			fallthrough
		case "exit":
			fmt.Fprint(os.Stderr, "out of luck")
			os.Exit(7)
		case "exit-unterminated":
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":{}}`, request.Get("id"))
			return
		case "end-wrapper":
			if parent, err := os.FindProcess(os.Getppid()); err == nil && os.Getenv(childWrapper) == fmt.Sprint(parent.Pid) {
				_ = parent.Kill()
			}
			continue
		case "deaf":
			time.Sleep(time.Minute)
		}
		if id := request.Get("id"); !id.IsZero() {
			fmt.Fprintf(out, `{"result":%s,"jsonrpc":"2.0","id":%s}`+"\r\n", result, id)
		}
	}
}

func childProcess(role string, env ...string) *stdio.Process {
	p := stdio.Command(os.Args[0])
	p.Env = append(append(os.Environ(), childRole+"="+role, "GORACE=atexit_sleep_ms=0"), env...)
	return p
}

func dialClient(t *testing.T, transport mcpclient.Transport, opts ...mcpclient.Option) (*mcpclient.Client, error) {
	c, err := mcpclient.Connect(t.Context(), transport, mcp.Implementation{Name: "test", Version: "1"},
		append(opts, mcpclient.WithLogger(slog.New(slog.DiscardHandler)))...)
	if err == nil {
		t.Cleanup(func() { require.NoError(t, c.Close()) })
	}
	return c, err
}

func mustDialClient(t *testing.T, transport mcpclient.Transport, opts ...mcpclient.Option) *mcpclient.Client {
	c, err := dialClient(t, transport, opts...)
	require.NoError(t, err)
	return c
}

func TestClientTakesUntidyAndLongLines(t *testing.T) {
	var stderr bytes.Buffer
	p := childProcess("plain")
	p.Stderr, p.Grace = &stderr, time.Minute
	c := mustDialClient(t, p)
	result, err := c.CallTool(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, result.Content[0].(*mcp.TextContent).Text, 5_000_000)
	require.NoError(t, c.Ping(t.Context()))
	require.NoError(t, c.Close())
	require.Equal(t, "goodbye", stderr.String(), "the end of its input should be what ends it")
}

func TestClientWritesOneLineOfUTF8(t *testing.T) {
	ours, theirs := net.Pipe()
	var written bytes.Buffer
	served := make(chan struct{})
	go func() {
		defer close(served)
		playServer(io.TeeReader(theirs, &written), theirs, false)
	}()
	c := mustDialClient(t, stdio.Streams(ours, ours), mcpclient.WithRevision(mcp.Revision20250618))
	_, err := c.CallRaw(t.Context(), "a\n\xff", wire.MustRaw("{\r\n\"a\": [\n1]\n}"))
	require.NoError(t, err)
	require.NoError(t, c.Close())
	<-served
	require.True(t, utf8.Valid(written.Bytes()))
	var kinds []jsonrpc.Kind
	for line := range bytes.Lines(written.Bytes()) {
		kinds = append(kinds, jsonrpc.Parse(line, 0).Kind)
	}
	require.Equal(t, []jsonrpc.Kind{jsonrpc.Request, jsonrpc.Notification, jsonrpc.Request}, kinds)
}

func TestClientSizeLimitFailsOnlyThatCall(t *testing.T) {
	c := mustDialClient(t, childProcess("plain"), mcpclient.WithMaxMessageBytes(1<<20))
	_, err := c.CallTool(t.Context(), nil)
	require.ErrorIs(t, err, jsonrpc.ErrTooLarge)
	require.ErrorContains(t, err, "1048576 bytes")
	require.NoError(t, c.Ping(t.Context()))
}

func TestChildThatExitsIsExplainedAndRestarted(t *testing.T) {
	c := mustDialClient(t, childProcess("fragile"))
	for _, method := range []string{"exit", "exit-midway"} {
		_, err := c.CallRaw(t.Context(), method, wire.Raw{})
		require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
		require.ErrorContains(t, err, "out of luck")
		var exit *exec.ExitError
		require.ErrorAs(t, err, &exit)
		require.Equal(t, 7, exit.ExitCode())
		require.NoError(t, c.Ping(t.Context()))
	}
	_, err := c.CallRaw(t.Context(), "exit-unterminated", wire.Raw{})
	require.NoError(t, err, "a whole message needs no line ending")
}

func TestChildThatCannotStart(t *testing.T) {
	_, err := dialClient(t, stdio.Command("mcpgen-no-such-program"))
	require.ErrorIs(t, err, mcpclient.ErrUnavailable)
	require.ErrorIs(t, err, exec.ErrNotFound)

	_, err = dialClient(t, childProcess("crash"))
	require.ErrorContains(t, err, "exit status 3")
	require.ErrorContains(t, err, "no API key")
	require.Less(t, len(err.Error()), 2000)

	_, err = dialClient(t, childProcess("panic"))
	require.ErrorContains(t, err, "panic: boom")
}

func TestChildGetsNoSecretsUnlessItIsGivenThem(t *testing.T) {
	t.Setenv("HOST_SECRET", "1")
	t.Setenv("HOME", "/host")
	environment := func(env ...string) []string {
		var stderr bytes.Buffer
		p := stdio.Command(os.Args[0])
		p.Env, p.Stderr = append(env, childRole+"=environment", "GORACE=atexit_sleep_ms=0"), &stderr
		_, err := dialClient(t, p, mcpclient.WithRevision(mcp.Revision20250618))
		require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
		return strings.Split(stderr.String(), "\n")
	}
	got := environment("HOME=/child")
	require.Subset(t, got, []string{"PATH=" + os.Getenv("PATH"), "HOME=/child"})
	require.NotContains(t, got, "HOME=/host")
	require.NotContains(t, got, "HOST_SECRET=1")
	require.Contains(t, environment(os.Environ()...), "HOST_SECRET=1")
}

func TestChildWithNoEnvGetsNoSecrets(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	t.Setenv("HOST_SECRET", "1")
	_, err := dialClient(t, stdio.Command("sh", "-c", `echo "secret=$HOST_SECRET." >&2`))
	require.ErrorContains(t, err, "secret=.")
}

func TestNegativeGraceIsRefused(t *testing.T) {
	p := childProcess("plain")
	p.Grace = -1
	_, err := dialClient(t, p)
	require.ErrorContains(t, err, "Grace")
}

func TestDescendantsEndWithTheChild(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *mcpclient.Client){
		"when the client closes": func(t *testing.T, c *mcpclient.Client) { require.NoError(t, c.Close()) },
		"when the child dies": func(t *testing.T, c *mcpclient.Client) {
			_, err := c.CallRaw(t.Context(), "end-wrapper", wire.Raw{})
			require.ErrorIs(t, err, mcpclient.ErrConnectionLost)
		},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer listener.Close()
			p := childProcess("wrapper", childLifeline+"="+listener.Addr().String())
			p.Grace = 50 * time.Millisecond
			c := mustDialClient(t, p)
			lifeline, err := listener.Accept()
			require.NoError(t, err)
			defer lifeline.Close()

			end(t, c)
			require.NoError(t, lifeline.SetDeadline(time.Now().Add(30*time.Second)))
			_, err = lifeline.Read(make([]byte, 1))
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the grandchild is still running")
		})
	}
}

func TestChildThatStopsReading(t *testing.T) {
	p := childProcess("plain")
	p.Grace = 50 * time.Millisecond
	c := mustDialClient(t, p)
	require.NoError(t, c.NotifyRaw(t.Context(), "deaf", wire.Raw{}))
	large := wire.MustRaw(`{"a":"` + strings.Repeat("x", 2<<20) + `"}`)
	for range 3 { // enough to fill the pipe and the backlog
		_, err := c.CallRaw(t.Context(), "ping", large, mcpclient.WithTimeout(50*time.Millisecond))
		require.ErrorIs(t, err, mcpclient.ErrTimeout)
	}
}

func TestStreamsOpenOnce(t *testing.T) {
	ours, theirs := net.Pipe()
	go playServer(theirs, theirs, false)
	c := mustDialClient(t, stdio.Streams(ours, ours))
	require.NoError(t, c.Ping(t.Context()))
	require.NoError(t, theirs.Close())
	require.ErrorIs(t, c.Ping(t.Context()), mcpclient.ErrConnectionLost)
	require.ErrorIs(t, c.Ping(context.Background()), mcpclient.ErrClosed)
}
