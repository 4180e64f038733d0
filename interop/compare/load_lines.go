package main

import (
	"bufio"
	"fmt"
	"slices"
	"time"
)

// lineLoad returns a load for a server on stdio. One goroutine reads the replies
// that have arrived and replaces them with as many calls, in one write. The bare
// server speaks no protocol, so it has no handshake and its ids mean nothing.
func lineLoad(p *process, m mode, protocol bool) (load, error) {
	replies := bufio.NewReader(p.out)
	if protocol && !m.stateless() {
		if err := initializeLines(p, replies, m); err != nil {
			return nil, err
		}
	}
	call, sent := newTemplate(m.callMessage()+"\n"), 0
	var batch []byte
	var pending []int
	return func(d time.Duration) (int, error) {
		defer p.watch(d)()
		start, before := time.Now(), sent
		for sent == before || len(pending) > 0 {
			reading := len(pending) > 0
			for ; reading; reading = replies.Buffered() > 0 {
				reply, err := replies.ReadSlice('\n')
				if err != nil {
					return 0, err
				}
				n, err := checkReply(reply)
				i := 0
				if protocol {
					i = slices.Index(pending, n)
				}
				if err != nil || i < 0 || len(pending) == 0 {
					return 0, wrongReply(reply)
				}
				pending = slices.Delete(pending, i, i+1)
			}
			if sent > before && time.Since(start) >= d {
				continue
			}
			for batch = batch[:0]; len(pending) < inFlight; sent++ {
				batch, pending = append(batch, call.with(sent)...), append(pending, sent)
			}
			if _, err := p.in.Write(batch); err != nil {
				return 0, err
			}
		}
		return sent - before, nil
	}, nil
}

func initializeLines(p *process, replies *bufio.Reader, m mode) error {
	defer p.watch(0)()
	if _, err := fmt.Fprintln(p.in, m.initializeMessage()); err != nil {
		return err
	}
	reply, err := replies.ReadSlice('\n')
	if err != nil {
		return err
	}
	if err := m.checkInitialized(reply); err != nil {
		return err
	}
	_, err = fmt.Fprintln(p.in, initializedMessage)
	return err
}
