//go:build unix

package stdio_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

const (
	noisyInitialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}` + "\n"
	noisyRequest    = `{"jsonrpc":"2.0","id":1,"method":"x/print"}` + "\n"
	// orderlyExit is the status of a noisy server that has got past Serve.
	orderlyExit = 7
)

// noisyServer returns a command that runs the calling test again, as a server
// whose handler prints in every way. In that process it does not return.
func noisyServer(t *testing.T) *exec.Cmd {
	const variable = "MCPGEN_TEST_NOISY_SERVER"
	if os.Getenv(variable) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"=1")
		return cmd
	}
	kept := os.Stdout
	s := mcpserver.New(mcp.Implementation{Name: "noisy", Version: "1"})
	s.HandleUnknown(func(ctx context.Context, _ *mcpserver.Call, _ wire.Raw) (wire.Raw, error) {
		fmt.Print("print ")
		_, _ = kept.WriteString("kept ")
		_, _ = syscall.Write(1, []byte("descriptor "))
		child := exec.CommandContext(ctx, "sh", "-c", "printf child")
		child.Stdout = os.Stdout
		return wire.MustRaw("{}"), child.Run()
	})
	_ = stdio.Serve(t.Context(), s)
	fmt.Print("afterwards")
	os.Exit(orderlyExit)
	return nil
}

func TestServeKeepsStandardOutputToItself(t *testing.T) {
	cmd := noisyServer(t)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(noisyInitialize+noisyRequest), &stdout, &stderr
	require.EqualError(t, cmd.Run(), fmt.Sprint("exit status ", orderlyExit))
	_, rest, _ := strings.Cut(stdout.String(), "\n")
	require.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{}}`+"\nafterwards", rest)
	require.Contains(t, stderr.String(), "print kept descriptor child")
}

func TestServeShutsDownWhenItsPipesAreClosed(t *testing.T) {
	cmd := noisyServer(t)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = io.WriteString(stdin, noisyInitialize)
	require.NoError(t, err)
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	require.NoError(t, stdout.Close())
	require.NoError(t, stderr.Close())
	_, err = io.WriteString(stdin, noisyRequest)
	require.NoError(t, err)
	require.EqualError(t, cmd.Wait(), fmt.Sprint("exit status ", orderlyExit))
}
