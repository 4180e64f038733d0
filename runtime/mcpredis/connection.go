package mcpredis

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

var errCluster = errors.New("the address is that of a Redis Cluster, which is not supported: use a single server or Sentinel")

// refuseCluster returns a hook for new connections, which runs next too if there is one.
func refuseCluster(next func(context.Context, *redis.Conn) error) func(context.Context, *redis.Conn) error {
	return func(ctx context.Context, conn *redis.Conn) error {
		// Every ACL allows HELLO. Its answer is a list of names and values.
		about, _ := conn.Do(ctx, "HELLO").Slice()
		if i := slices.IndexFunc(about, func(item any) bool { return item == "mode" }); i >= 0 && i+1 < len(about) && about[i+1] == "cluster" {
			return errCluster
		}
		if next == nil {
			return nil
		}
		return next(ctx, conn)
	}
}

// paced is a go-redis hook that makes every connection a [pacedConn] with this timeout.
type paced time.Duration

func (paced) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (paced) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (timeout paced) DialHook(dial redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		patient := &pacedConn{Conn: conn, timeout: time.Duration(timeout)}
		if encrypted, ok := conn.(*tls.Conn); ok {
			conn = encrypted.NetConn()
		}
		if socket, ok := conn.(syscall.Conn); ok {
			return checkedConn{patient, socket}, nil
		}
		return patient, nil
	}
}

// checkedConn shows go-redis the socket, by which it tells that the server has
// closed an idle connection. Left alone, it does not look beneath TLS.
type checkedConn struct {
	*pacedConn
	socket syscall.Conn
}

func (c checkedConn) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }

// pacedConn times each step of a transfer and not the whole, so that one timeout
// fits records of every size.
type pacedConn struct {
	net.Conn
	timeout    time.Duration
	unanswered int // the bytes written since the last read
}

func (c *pacedConn) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, 64<<10) {
		_ = c.SetWriteDeadline(time.Now().Add(c.timeout))
		n, err := c.Conn.Write(piece)
		if written, c.unanswered = written+n, c.unanswered+n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *pacedConn) Read(p []byte) (int, error) {
	// Buffers may still hold much of a large command, and Redis has to copy all of it.
	_ = c.SetReadDeadline(time.Now().Add(c.timeout + time.Duration(c.unanswered>>20)*time.Second))
	c.unanswered = 0
	return c.Conn.Read(p)
}
