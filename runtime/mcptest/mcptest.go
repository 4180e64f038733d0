// Package mcptest connects a client to a server in memory, for tests.
//
// Every message is encoded, framed and decoded as it is over stdio, so a test
// sees what a real client of that revision would.
package mcptest

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/stdio"
)

// Each runs test as a subtest for each revision that s speaks, oldest first, with
// a client of that revision. The options are the client's.
func Each(t *testing.T, s *mcpserver.Server, test func(*testing.T, *mcpclient.Client), opts ...mcpclient.Option) {
	t.Helper()
	for _, revision := range s.Revisions() {
		t.Run(string(revision), func(t *testing.T) { test(t, Connect(t, s, revision, opts...)) })
	}
}

// Connect returns a client of s that speaks the revision, or fails the test. The
// connection ends with the test.
func Connect(tb testing.TB, s *mcpserver.Server, revision mcp.Revision, opts ...mcpclient.Option) *mcpclient.Client {
	tb.Helper()
	c, stop, err := Dial(context.WithoutCancel(tb.Context()), s, append([]mcpclient.Option{mcpclient.WithRevision(revision)}, opts...)...)
	if err != nil {
		tb.Fatalf("connecting with revision %s: %v", revision, err)
	}
	tb.Cleanup(func() {
		if err := stop(); err != nil {
			tb.Errorf("disconnecting: %v", err)
		}
	})
	return c
}

// Dial is [Connect] for code without a [testing.TB], such as an example. Handlers'
// contexts have the values of ctx, so it can carry a [mcpserver.Principal]. Stop
// closes the client, cancels its calls and waits for their handlers.
func Dial(ctx context.Context, s *mcpserver.Server, opts ...mcpclient.Option) (c *mcpclient.Client, stop func() error, err error) {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		// In memory, it fails only because the client has gone.
		err := stdio.ServeStreams(context.WithoutCancel(ctx), s, fromClient, toClient, stdio.WithShutdownGrace(time.Nanosecond))
		fromClient.CloseWithError(err)
		toClient.CloseWithError(err)
	}()
	hangUp := func() error {
		err := errors.Join(toServer.Close(), fromServer.Close())
		<-served
		return err
	}
	c, err = mcpclient.Connect(ctx, stdio.Streams(fromServer, toServer), mcp.Implementation{Name: "mcptest", Version: "1"}, opts...)
	if err != nil {
		return nil, nil, errors.Join(err, hangUp())
	}
	return c, func() error { return errors.Join(c.Close(), hangUp()) }, nil
}
