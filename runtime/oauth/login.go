package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
)

const (
	// refreshMargin is how long before its expiry a token is replaced.
	refreshMargin = 30 * time.Second
	// refreshGrace is how long a refresh may go on after the Transport is closed.
	refreshGrace = 5 * time.Second
	// newTokenPeriod is how long a token counts as new. If the server refuses a new
	// token that it never accepted, another from the same grant would not help.
	newTokenPeriod = time.Minute
)

// A login is the tokens in hand, if any. Its record never changes.
type login struct {
	record
	authority *authority // nil if the record was read from the store
	granted   bool       // the token is from a full authorization, not from a refresh
	obtained  time.Time

	accepted        atomic.Bool // the server has let the token in
	refreshFailedAt atomic.Int64
	failure         atomic.Pointer[failedLogin]

	// Only updates use these, and they run one at a time.
	unsaved    bool          // the store could not take the record
	nextClient *issuerClient // what failed attempts have taught about the registration
}

func (l *login) neverWorked() bool {
	return !l.accepted.Load() && time.Since(l.obtained) < newTokenPeriod
}

// due reports whether to refresh before the server asks. While refreshing
// fails it is tried only now and then, since requests wait for it.
func (l *login) due() bool {
	return l.authority != nil && l.RefreshToken != "" && l.expiring() &&
		time.Since(time.Unix(l.refreshFailedAt.Load(), 0)) > refreshMargin
}

func (r *record) expiring() bool { return !r.RefreshAt.IsZero() && !time.Now().Before(r.RefreshAt) }

func (r *record) isFrom(a *authority) bool {
	return sameIssuer(r.Issuer, a.Issuer) && r.Resource == a.resource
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

// renew gets a token that the server will not refuse as it did old.
func (t *Transport) renew(ctx context.Context, old *login, r refusal) error {
	if err := checkSecure(t.server); err != nil {
		return err
	}
	if old.granted && covers(old.Scopes, r.scopes) && (r.wantsScope() || old.neverWorked()) {
		return r.asError(old)
	}

	// Discovery is repeated each time, since the server may have changed its issuer.
	from := requestChain{&t.policy, t.policy.serverZone(ctx, t.server, r.remote)}
	a, err := discover(ctx, t.server, r.challenge, from, cmp.Or(t.config.Issuer, old.Issuer))
	if err != nil {
		return err
	}
	a.resourceTakesDPoP = a.resourceTakesDPoP || r.offersDPoP
	a.resourceNeedsDPoP = a.resourceNeedsDPoP || r.offersDPoP && !r.offersBearer
	bound := t.config.Issuer
	if bound == "" && t.config.ClientID != "" {
		bound = old.Issuer
	}
	if bound != "" && !sameIssuer(bound, a.Issuer) {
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
	// The first look takes no lock, since there may be nothing to refresh.
	from, done, err := t.newest(ctx, old, a)
	if done || err != nil || from.RefreshToken == "" {
		return done, err
	}
	err = t.withStoreLock(ctx, func() error {
		if from, done, err = t.newest(ctx, old, a); done || err != nil || from.RefreshToken == "" {
			return err
		}
		r := tokenRequest{a, from.Client, from.key, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {from.RefreshToken}}}
		if r.key == nil {
			if r.key, err = t.proofKeyFor(a); err != nil {
				return err
			}
		}
		// Once the refresh token is sent, giving up would lose the login.
		finishing, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(refreshGrace, cancel) })()

		token, err := t.requestToken(finishing, r)
		if e, ok := errors.AsType[*Error](err); ok && !e.temporary() {
			if e.rejectsClient() {
				old.nextClient = &issuerClient{issuer: a.Issuer}
			}
			return nil
		}
		if err != nil {
			return err
		}
		done, r.client.InDoubt = true, false
		return t.keep(finishing, t.newLogin(r, from.Scopes, token))
	})
	return done, err
}

// newest returns the latest record for the authority, or the zero record. Another
// program may have spent old's refresh token and stored its successor; if that
// has an access token to try, newest makes it the login and reports adopted.
func (t *Transport) newest(ctx context.Context, old *login, a *authority) (r record, adopted bool, err error) {
	stored, err := t.load(ctx)
	switch {
	case err != nil:
		return record{}, false, err
	case stored.isFrom(a) && (!old.unsaved || stored.SavedAt.After(old.SavedAt)):
		if adopted = stored.AccessToken != old.AccessToken && !stored.expiring(); adopted {
			t.login.Store(&login{record: stored, authority: a})
		}
		return stored, adopted, nil
	case old.isFrom(a):
		return old.record, false, nil
	}
	return record{}, false, nil
}

// authorize replaces the login by a full grant.
func (t *Transport) authorize(ctx context.Context, old *login, a *authority, challenged []string) error {
	scopes := union(t.config.Scopes, challenged)
	if len(scopes) == 0 {
		scopes = a.resourceScopes
	}
	if sameIssuer(old.Issuer, a.Issuer) {
		scopes = union(old.Scopes, scopes)
	}

	key, err := t.proofKeyFor(a)
	if err != nil {
		return err
	}
	r := tokenRequest{authority: a, key: key}
	var token *oauth2.Token
	if t.config.Authorize == nil {
		r.client.ID = cmp.Or(t.config.ClientID, t.config.MetadataURL)
		token, err = t.grantWithoutUser(ctx, old, r, scopes)
	} else {
		// On its own, offline_access would displace the issuer's default scopes.
		if len(scopes) > 0 && slices.Contains(a.Scopes, offlineAccess) {
			scopes = union(scopes, []string{offlineAccess})
		}
		r.client, token, err = t.askUser(ctx, old, a, key, scopes)
	}
	if err != nil {
		return err
	}
	next := t.newLogin(r, scopes, token)
	next.granted, next.unsaved = true, true
	t.login.Store(next) // even if the store cannot be locked
	return t.withStoreLock(ctx, func() error { return t.keep(ctx, next) })
}

func (t *Transport) newLogin(r tokenRequest, scopes []string, token *oauth2.Token) *login {
	a, now := r.authority, time.Now()
	l := &login{authority: a, obtained: now, record: record{
		Version:      plainRecordVersion,
		Assertion:    t.config.assertionKind(),
		Issuer:       a.Issuer,
		Resource:     a.resource,
		Client:       r.client,
		Scopes:       scopes,
		AccessToken:  token.AccessToken,
		RefreshToken: token.RefreshToken,
		SavedAt:      now,
	}}
	if r.key != nil {
		stored := r.key.stored
		stored.Bearer = !isBound(token)
		l.DPoP, l.key = &stored, r.key
	}
	if l.DPoP != nil || l.Assertion != "" {
		l.Version = recordVersion
	}
	if !token.Expiry.IsZero() {
		// Without its monotonic reading the time also passes while the machine sleeps.
		l.RefreshAt = token.Expiry.Add(-min(refreshMargin, token.Expiry.Sub(now)/2)).Round(0)
	}
	return l
}
