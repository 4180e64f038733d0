package tasktest

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/ext/tasks"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var benchmarkParams = wire.MustRaw(`{"name":"job","arguments":{"text":"hello"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}}`)

// BenchmarkAgainstBareStream passes the same requests from 32 producers through a bare
// stream and through tasks, in turns, each time until the last one is acknowledged.
func BenchmarkAgainstBareStream(b *testing.B) {
	const turns = 5
	n, server := max(1, b.N/turns), startRedis(b)
	r := newReplica(b, tasks.Policy{}, echo, tasks.WithStore(server.store()), tasks.WithLimits(roomy))
	require.NoError(b, server.XGroupCreateMkStream(b.Context(), "bare", "group", "0").Err())
	info := func(name string) float64 {
		value, err := strconv.ParseFloat(regexp.MustCompile(`\b` + name + `:(\d+)`).FindStringSubmatch(server.Info(b.Context(), "everything").Val())[1], 64)
		require.NoError(b, err)
		return value
	}
	var byEntry, byBatch, ours time.Duration
	var commands, memory float64
	for range turns {
		byEntry += throughBareStream(b, server.Client, n, false)
		byBatch += throughBareStream(b, server.Client, n, true)
		commands, memory = commands-info("total_commands_processed"), memory-info("used_memory")
		ours += throughTasks(b, server.Client, r.Server, n)
		commands, memory = commands+info("total_commands_processed"), memory+info("used_memory")
	}
	count := float64(n * turns)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(count/ours.Seconds(), "tasks/s")
	b.ReportMetric(byEntry.Seconds()/ours.Seconds(), "of-bare-by-entry")
	b.ReportMetric(byBatch.Seconds()/ours.Seconds(), "of-bare-by-batch")
	b.ReportMetric(commands/count, "commands/task")
	b.ReportMetric(memory/count, "redis-B/task")
}

// throughBareStream has a consumer that does nothing but read entries and acknowledge
// them: a whole batch at once, or each by itself from a pool of 32 workers.
func throughBareStream(b *testing.B, client *redis.Client, n int, byBatch bool) time.Duration {
	ctx, began, consumed := b.Context(), time.Now(), make(chan struct{})
	jobs := make(chan string, 256)
	go func() {
		defer close(consumed)
		concurrently(32, func(int) {
			for id := range jobs {
				assert.NoError(b, client.XAck(ctx, "bare", "group", id).Err())
			}
		})
	}()
	go func() {
		defer close(jobs)
		for left := n; left > 0; {
			streams, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "group", Consumer: "c", Streams: []string{"bare", ">"}, Count: 256, Block: time.Second}).Result()
			if errors.Is(err, redis.Nil) {
				continue
			}
			if !assert.NoError(b, err) {
				return
			}
			var ids []string
			for _, entry := range streams[0].Messages {
				ids = append(ids, entry.ID)
			}
			if left -= len(ids); byBatch {
				assert.NoError(b, client.XAck(ctx, "bare", "group", ids...).Err())
				continue
			}
			for _, id := range ids {
				jobs <- id
			}
		}
	}()
	concurrently(n, func(int) {
		assert.NoError(b, client.XAdd(ctx, &redis.XAddArgs{Stream: "bare", Values: []string{"request", benchmarkParams.String()}}).Err())
	})
	<-consumed
	return time.Since(began)
}

// throughTasks serves tool calls, and waits until every result is stored.
func throughTasks(b *testing.B, client *redis.Client, s *mcpserver.Server, n int) time.Duration {
	began := time.Now()
	concurrently(n, func(i int) {
		if response, code := s.Serve(b.Context(), nil, mcpserver.Exchange{ID: wire.IntID(int64(i)), Method: "tools/call", Params: benchmarkParams, Peer: silentPeer{}}); code != 0 {
			b.Errorf("%s", response)
		}
	})
	eventually(b, "the queue is empty", func() bool { return must(client.XLen(context.Background(), "mcp:tasks:queue").Result()) == 0 })
	return time.Since(began)
}

// silentPeer is for requests that cause no message but their response.
type silentPeer struct{ mcpserver.Peer }
