package replica

import "time"

// A legacy stream is the only way back for its session's calls, so it stays open
// for those that are running when its token expires.

// CarryResponses makes this the session's legacy stream. It comes before the
// client learns the session's id.
func (l *Listener) CarryResponses(out Sink) {
	l.r.mu.Lock()
	defer l.r.mu.Unlock()
	l.legacy = out
}

// UseLegacyStream returns a session's legacy stream for one call, which calls done
// after its response. The stream is nil if it is not on this replica, or is ending.
func (r *Replica) UseLegacyStream(session string) (out Sink, done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.listeners[session]
	if l == nil || l.legacy == nil || l.ctx.Err() != nil {
		return nil, nil
	}
	l.calls++
	return l.legacy, l.callDone
}

func (l *Listener) callDone() {
	l.r.mu.Lock()
	defer l.r.mu.Unlock()
	if l.calls--; l.calls == 0 {
		wake(l.wake)
	}
}

// endIfIdle ends the stream unless it owes a call its response.
func (l *Listener) endIfIdle() {
	l.r.mu.Lock()
	defer l.r.mu.Unlock()
	if l.calls == 0 {
		l.end()
	}
}

// tokenExpired reports whether the newest token that a legacy client has posted with
// has expired. While the store is down, it goes by the last one that it knows of.
func (l *Listener) tokenExpired() bool {
	expired := func() bool { return !l.record.TokenExpiry.IsZero() && !time.Now().Before(l.record.TokenExpiry) }
	return expired() && (l.load() != nil || expired())
}

// carryLocked passes on a response that another replica writes. If it cannot, it
// ends the stream, which is how a legacy client learns that its calls have failed.
func (l *Listener) carryLocked(stream string) {
	l.followers.Add(1)
	l.calls++
	l.r.spawnLocked(func() {
		defer l.followers.Done()
		defer l.callDone()
		f, err := l.r.newFollower(l.ctx, l.session, stream, 1)
		done := false
		if err == nil {
			done, err = f.catchUp(l.ctx, l.legacy) // A short call is over, and needs no probe.
		}
		if err == nil && !done {
			err = f.Run(l.ctx, l.legacy)
		}
		if err != nil {
			l.end()
		}
	})
}
