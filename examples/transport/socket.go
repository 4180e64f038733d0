package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

// socket carries each message behind its length, as four big-endian bytes.
type socket struct {
	net.Conn
	writing chan struct{} // full during a write
}

func newSocket(c net.Conn) *socket { return &socket{c, make(chan struct{}, 1)} }

// send writes one message. If ctx ends first, it returns and lets the write go
// on, since half a message would garble all that follow.
func (s *socket) send(ctx context.Context, message []byte) error {
	select {
	case s.writing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)
	written := make(chan error, 1)
	go func() {
		defer func() { <-s.writing }()
		_ = s.SetWriteDeadline(time.Now().Add(30 * time.Second))
		_, err := s.Write(frame)
		if err != nil {
			_ = s.Close() // The reader then reports the loss.
		}
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// read passes on each message until the socket fails. Of one that has more than
// limit bytes it keeps only the beginning.
func (s *socket) read(limit int, deliver, tooLarge func([]byte)) error {
	for {
		var size uint32
		if err := binary.Read(s, binary.BigEndian, &size); err != nil {
			return err
		}
		message := &io.LimitedReader{R: s, N: int64(size)}
		head, err := io.ReadAll(io.LimitReader(message, int64(limit)))
		if err == nil {
			_, err = io.CopyN(io.Discard, message, message.N)
		}
		switch {
		case err != nil:
			return fmt.Errorf("a message was cut short: %w", err)
		case len(head) < int(size):
			tooLarge(head)
		default:
			deliver(head)
		}
	}
}

// serve serves one client until it leaves or ctx ends.
func serve(ctx context.Context, server *mcpserver.Server, c net.Conn, maxBytes int, limits mcpserver.Limits) {
	s := newSocket(c)
	defer s.Close()
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	conn := server.NewConn(life, s.send, limits)

	ctx, inputEnded := context.WithCancel(ctx)
	go func() {
		defer inputEnded()
		err := s.read(maxBytes, conn.Receive, func(head []byte) { conn.ReceiveTooLarge(head, maxBytes) })
		if conn.EndInput(); !errors.Is(err, io.EOF) {
			abort()
		}
	}()
	<-ctx.Done()
	grace, cancel := context.WithTimeout(life, 5*time.Second)
	defer cancel()
	conn.Shutdown(grace)
}

// address is the client's transport to the server that listens there.
type address string

// Open implements [mcpclient.Transport].
func (a address) Open(ctx context.Context, in *mcpclient.Inbox) (mcpclient.Conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, "tcp", string(a))
	if err != nil {
		return mcpclient.Conn{}, fmt.Errorf("%w: %w", mcpclient.ErrUnavailable, err)
	}
	s := newSocket(c)
	go func() { in.Lost(s.read(in.MaxMessageBytes(), in.Deliver, in.TooLarge)) }()
	return mcpclient.Conn{Close: s.Close, Send: func(ctx context.Context, m *mcpclient.Message) error {
		if err := s.send(ctx, m.Data); err != nil {
			return fmt.Errorf("%w: %w", mcpclient.ErrConnectionLost, err)
		}
		return nil
	}}, nil
}
