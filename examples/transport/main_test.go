package main

import (
	"context"
	"io"
	"net"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	main()
	// Output: HELLO
}

func TestSocketPassesTheSuite(t *testing.T) {
	transporttest.Run(t, transporttest.Transport{Serve: func(ctx context.Context, s *mcpserver.Server, limits transporttest.Limits, in io.Reader, out io.Writer) error {
		near, far := net.Pipe()
		go serve(ctx, s, far, limits.MessageBytes, mcpserver.Limits{InFlight: limits.InFlight})
		client := newSocket(near)
		go func() {
			defer client.Close()
			for line := range transporttest.Lines(in) {
				_ = client.send(context.Background(), []byte(line))
			}
		}()
		_ = client.read(1<<30, func(message []byte) { _, _ = out.Write(append(message, '\n')) }, nil)
		return nil
	}})
}
