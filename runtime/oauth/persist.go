package oauth

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

// withStoreLock calls do while no other program can change the stored login.
func (t *Transport) withStoreLock(ctx context.Context, do func() error) error {
	if store, ok := t.config.Store.(LockingStore); ok {
		unlock, err := store.Lock(ctx, t.storeKey)
		if err != nil {
			return fmt.Errorf("locking the stored login for %s: %w", weburl.Display(t.server), err)
		}
		defer unlock()
	}
	return do()
}

// keep makes l the login, even if it cannot be stored. The caller holds the store's lock.
func (t *Transport) keep(ctx context.Context, l *login) error {
	t.login.Store(l)
	err := t.save(ctx, l.record)
	l.unsaved = err != nil
	return err
}

func (t *Transport) save(ctx context.Context, r record) error {
	if t.config.Store == nil {
		return nil
	}
	data, err := json.Marshal(r)
	if err == nil {
		err = t.config.Store.Save(ctx, t.storeKey, data)
	}
	if err != nil {
		return fmt.Errorf("storing the login for %s: %w", weburl.Display(t.server), err)
	}
	return nil
}

// load returns the stored login, or the zero record if there is none for this client.
func (t *Transport) load(ctx context.Context) (record, error) {
	if t.config.Store == nil || checkSecure(t.server) != nil {
		return record{}, nil
	}
	var r record
	data, err := t.config.Store.Load(ctx, t.storeKey)
	if err == nil && data != nil {
		r, err = decodeRecord(data)
	}
	if err != nil {
		return record{}, fmt.Errorf("reading the stored login for %s: %w", weburl.Display(t.server), err)
	}
	if r.DPoP != nil && t.ownKey != nil && t.ownKey.stored.Thumbprint == r.DPoP.Thumbprint {
		r.key = t.ownKey
	}
	switch c := &t.config; {
	case c.ClientID != "" && c.ClientID != r.Client.ID,
		c.Issuer != "" && !sameIssuer(c.Issuer, r.Issuer),
		c.assertionKind() != r.Assertion,
		c.RequireDPoP && !r.sendsProofs(),
		r.DPoP != nil && r.key == nil:
		return record{}, nil
	}
	return r, nil
}

// storeDoubt records client.InDoubt in the stored login, if that is the client's.
// A failure is no reason to stop a login, and shows when the login is saved.
func (t *Transport) storeDoubt(ctx context.Context, client registration) {
	if !client.isDynamic() {
		return
	}
	_ = t.withStoreLock(ctx, func() error {
		stored, err := t.load(ctx)
		if err != nil || stored.Client.ID != client.ID {
			return err
		}
		stored.Client.InDoubt = client.InDoubt
		return t.save(ctx, stored)
	})
}
