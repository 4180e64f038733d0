package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcpgen/mcpgen/runtime/internal/weburl"
)

const (
	// refreshMargin is how long before its expiry a token is replaced.
	refreshMargin = 30 * time.Second
	// probation is how long the refusal of a token that never worked is taken to
	// mean that another from the same grant would not work either.
	probation = time.Minute
	// respite is how long a user is left alone after a login that failed. Streams
	// reconnect by themselves, and each attempt would show another login page.
	respite = time.Minute
)

// A login is the tokens in hand, if any. Its record never changes.
type login struct {
	record
	authority *authority // nil if the record was read from the store
	granted   bool       // the token is from a full authorization, not from a refresh
	obtained  time.Time

	accepted        atomic.Bool // the server has let the token in
	distrustClient  atomic.Bool // a login with this registration has failed
	refreshFailedAt atomic.Int64
	failure         atomic.Pointer[failedLogin]
}

// A failedLogin is the last attempt at a successor that involved the user.
type failedLogin struct {
	scopes []string
	at     time.Time
	err    error
}

func (l *login) neverWorked() bool {
	return !l.accepted.Load() && time.Since(l.obtained) < probation
}

// due reports whether to refresh before the server asks. While refreshing
// fails it is tried only now and then, since requests wait for it.
func (l *login) due() bool {
	return l.authority != nil && l.RefreshToken != "" && !l.RefreshAt.IsZero() && !time.Now().Before(l.RefreshAt) &&
		time.Since(time.Unix(l.refreshFailedAt.Load(), 0)) > refreshMargin
}

// current returns the login with which to send a request.
func (t *Transport) current(ctx context.Context) (*login, error) {
	held := t.login.Load()
	if held == nil {
		return t.replace(ctx, nil, func(ctx context.Context, _ *login) error {
			stored, err := t.load(ctx)
			if err == nil {
				t.login.Store(&login{record: stored})
			}
			return err
		})
	}
	if !held.due() {
		return held, nil
	}
	next, err := t.replace(ctx, held, func(ctx context.Context, old *login) error {
		if done, _ := t.refresh(ctx, old, old.authority); !done {
			// The token may still be good. If not, the server's refusal brings the cause out.
			old.refreshFailedAt.Store(time.Now().Unix())
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	return next, nil
}

// overcome gets a token that the server will not refuse as it did old.
func (t *Transport) overcome(ctx context.Context, old *login, r refusal) error {
	if err := checkSecure(t.server); err != nil {
		return err
	}
	if old.granted && covers(old.Scopes, r.scopes) && (r.wantsScope() || old.neverWorked()) {
		return r.asError(old)
	}

	// Discovery is repeated each time, since the server may have changed its issuer.
	from := trail{&t.guard, t.guard.serverZone(ctx, t.server, r.remote)}
	a, err := discover(ctx, t.server, r.challenge, from, cmp.Or(t.config.Issuer, old.Issuer))
	if err != nil {
		return err
	}
	bound := t.config.Issuer
	if bound == "" && t.config.ClientID != "" {
		bound = old.Issuer
	}
	if bound != "" && bound != a.Issuer {
		return untrusted("the client belongs to the issuer %.200q, but the server uses %.200q", bound, a.Issuer)
	}

	if !r.wantsScope() && !old.neverWorked() {
		if done, err := t.refresh(ctx, old, a); done || err != nil {
			return err
		}
	}
	return t.authorize(ctx, old, a, r.scopes)
}

// refresh replaces the login without the user. It reports false, and no error,
// when only a new authorization will do.
func (t *Transport) refresh(ctx context.Context, old *login, a *authority) (done bool, err error) {
	// Another process may have spent the refresh token and stored its successor.
	stored, err := t.load(ctx)
	if err != nil {
		return false, err
	}
	from := old.record
	if stored.isFrom(a) && stored.AccessToken != old.AccessToken && !stored.SavedAt.Before(old.SavedAt) {
		if from = stored; from.RefreshAt.IsZero() || time.Now().Before(from.RefreshAt) {
			t.login.Store(&login{record: from, authority: a})
			return true, nil
		}
	}
	if !from.isFrom(a) || from.RefreshToken == "" {
		return false, nil
	}
	token, err := t.config.requestToken(ctx, a, from.Client, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {from.RefreshToken}})
	if e, ok := errors.AsType[*Error](err); ok && !isOutage(e.StatusCode) {
		if e.Code == "invalid_client" {
			old.distrustClient.Store(true)
		}
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, t.keep(ctx, newLogin(a, from.Client, from.Scopes, token))
}

func (r *record) isFrom(a *authority) bool { return r.Issuer == a.Issuer && r.Resource == a.resource }

// authorize replaces the login by a full grant.
func (t *Transport) authorize(ctx context.Context, old *login, a *authority, challenged []string) error {
	scopes := union(t.config.Scopes, challenged)
	if len(scopes) == 0 {
		scopes = a.resourceScopes
	}
	var client registration
	if old.Issuer == a.Issuer {
		scopes = union(old.Scopes, scopes)
		if !old.distrustClient.Load() {
			client = old.Client
		}
	}

	var token *oauth2.Token
	var err error
	if t.config.ClientCredentials {
		form := url.Values{}
		if len(scopes) > 0 {
			form.Set("scope", strings.Join(scopes, " "))
		}
		client = registration{ID: t.config.ClientID}
		token, err = t.config.requestToken(ctx, a, client, form)
	} else {
		// On its own, offline_access would displace the issuer's default scopes.
		if len(scopes) > 0 && slices.Contains(a.Scopes, offlineAccess) {
			scopes = union(scopes, []string{offlineAccess})
		}
		client, token, err = t.askUser(ctx, old, a, client, scopes)
	}
	if err != nil {
		// An issuer that has forgotten the client says so only to the browser.
		old.distrustClient.Store(true)
		return err
	}
	next := newLogin(a, client, scopes, token)
	next.granted = true
	return t.keep(ctx, next)
}

// askUser runs a login, unless one for these scopes has just failed.
func (t *Transport) askUser(ctx context.Context, old *login, a *authority, earlier registration, scopes []string) (registration, *oauth2.Token, error) {
	if f := old.failure.Load(); f != nil && time.Since(f.at) < respite && covers(f.scopes, scopes) {
		return registration{}, nil, f.err
	}
	config, asked := t.config, false
	config.Authorize = func(ctx context.Context, loginURL string) (url.Values, error) {
		asked = true
		return t.config.Authorize(ctx, loginURL)
	}
	client, token, err := config.logIn(ctx, a, earlier, scopes)
	if err != nil && asked {
		old.failure.Store(&failedLogin{scopes, time.Now(), err})
	}
	return client, token, err
}

func newLogin(a *authority, client registration, scopes []string, token *oauth2.Token) *login {
	now := time.Now()
	l := &login{authority: a, obtained: now, record: record{
		Version:      recordVersion,
		Issuer:       a.Issuer,
		Resource:     a.resource,
		Client:       client,
		Scopes:       scopes,
		AccessToken:  token.AccessToken,
		RefreshToken: token.RefreshToken,
		SavedAt:      now,
	}}
	if !token.Expiry.IsZero() {
		// Without its monotonic reading the time also passes while the machine sleeps.
		l.RefreshAt = token.Expiry.Add(-min(refreshMargin, token.Expiry.Sub(now)/2)).Round(0)
	}
	return l
}

// keep makes l the login, even if it cannot be stored.
func (t *Transport) keep(ctx context.Context, l *login) error {
	t.login.Store(l)
	if t.config.Store == nil {
		return nil
	}
	data, err := json.Marshal(l.record)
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
	if t.config.ClientID != "" && t.config.ClientID != r.Client.ID || t.config.Issuer != "" && t.config.Issuer != r.Issuer {
		return record{}, nil
	}
	return r, nil
}
