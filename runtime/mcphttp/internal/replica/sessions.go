package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpgen/mcpgen/runtime/mcpserver"
)

var errSessionLost = fmt.Errorf("the store has lost the session: %w", context.Canceled)

// OpenSession stores a new session for the principal in ctx, and returns its id.
// Initialize gives its state. It is nil for a legacy session, which exists from
// the moment that its stream does.
// The id is random. It is made here, unless the caller had to know it beforehand.
func (r *Replica) OpenSession(ctx context.Context, id string, initialize func(*mcpserver.Session)) (string, error) {
	if id == "" {
		id = rand.Text()
	}
	record := SessionRecord{Owner: mcpserver.PrincipalFrom(ctx).Key()}
	if initialize == nil {
		record.Legacy, record.TokenExpiry = true, TokenExpiry(ctx)
	} else {
		initialize(&record.State)
		r.mu.Lock()
		record.Told = r.changes.head
		r.mu.Unlock()
		record.Watched = r.server.ReportsSessions()
	}
	if err := r.store.Create(ctx, id, record, r.config.SessionTimeout); err != nil {
		return "", r.clientError(err)
	}
	if record.Watched {
		r.server.ReportSession(ctx, mcpserver.SessionEvent{ID: id, Session: &record.State})
	}
	return id, nil
}

// TokenExpiry returns when the credential in ctx expires, or else the zero time.
func TokenExpiry(ctx context.Context) time.Time {
	if p := mcpserver.PrincipalFrom(ctx); p != nil {
		return p.Expiry
	}
	return time.Time{}
}

// LoadSession returns a session and renews it. One that belongs to another
// principal or transport looks like one that does not exist.
func (r *Replica) LoadSession(ctx context.Context, id string, legacy bool) (*SessionRecord, error) {
	if !wellFormedID(id) {
		return nil, ErrNoSession
	}
	record, err := r.store.Load(ctx, id, r.config.SessionTimeout)
	switch {
	case errors.Is(err, ErrNoSession) && isClosed(r.Closed()):
		return nil, mcpserver.ErrShuttingDown
	case err != nil:
		return nil, r.clientError(err)
	case record.Legacy != legacy || record.Owner != mcpserver.PrincipalFrom(ctx).Key():
		return nil, ErrNoSession
	case !record.TokenExpiry.IsZero() && TokenExpiry(ctx).After(record.TokenExpiry):
		// A legacy session cannot outlive its stream, so a newer token prolongs that.
		err = r.store.Update(ctx, id, func(s *SessionRecord) { s.TokenExpiry = TokenExpiry(ctx) })
	}
	return record, r.clientError(err)
}

// wellFormedID keeps a client's text out of the store's keys, unless it could
// be the id of a session, a stream or a question.
func wellFormedID(id string) bool {
	for _, c := range []byte(id) {
		if (c < 'A' || c > 'Z') && (c < '0' || c > '9') && (c < 'a' || c > 'z') {
			return false
		}
	}
	return id != "" && len(id) <= 64
}

// UpdateSession changes a session's state, and tells the replica that has its listener.
func (r *Replica) UpdateSession(ctx context.Context, id string, update func(*mcpserver.Session)) error {
	var opened *mcpserver.Session
	err := r.store.Update(ctx, id, func(s *SessionRecord) {
		opening := s.State.Revision == "" && r.server.ReportsSessions()
		update(&s.State)
		if opened = nil; opening {
			s.Watched, opened = true, new(s.State)
		}
	})
	if err != nil {
		return r.clientError(err)
	}
	if opened != nil {
		r.server.ReportSession(ctx, mcpserver.SessionEvent{ID: id, Session: opened})
	}
	_, err = r.publish(context.WithoutCancel(ctx), notice{Kind: noticeUpdated, Session: id})
	return err
}

// RenewSession keeps a session from expiring, and ends its work here if it is too late.
func (r *Replica) RenewSession(id string) (*SessionRecord, error) {
	record, err := r.store.Load(context.Background(), id, r.config.SessionTimeout)
	if errors.Is(err, ErrNoSession) {
		r.calls.CancelSession(id, errSessionLost)
		r.endListener(id)
	}
	return record, r.clientError(err)
}

// EndSession ends a session on every replica.
func (r *Replica) EndSession(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	record, err := r.store.Load(ctx, id, r.config.SessionTimeout)
	if err == nil {
		err = r.store.Delete(ctx, id)
	}
	if err != nil {
		return r.clientError(err)
	}
	r.EndSessionHere(id)
	// A replica that misses this finds out when it next renews the session.
	_, _ = r.publish(ctx, notice{Kind: noticeEnded, Session: id})
	if record.Watched {
		r.reportEnd(ctx, id)
	}
	return nil
}

// EndSessionHere ends a session's calls and its listener on this replica.
func (r *Replica) EndSessionHere(id string) {
	r.calls.EndSession(id)
	r.endListener(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, timer := range r.awaited {
		if strings.HasPrefix(key, streamKey(id, "")) {
			timer.Reset(0) // Its client will not come back.
		}
	}
}

func (r *Replica) reportEnd(ctx context.Context, id string) {
	r.server.ReportSession(ctx, mcpserver.SessionEvent{ID: id, Ended: true})
}
