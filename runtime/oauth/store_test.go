package oauth_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/oauth"
)

func mustJSON(t *testing.T, v object) string {
	data, err := json.Marshal(v)
	assert.NoError(t, err)
	return string(data)
}

func TestProgramsThatShareAStoreShareALogin(t *testing.T) {
	w := newWorld(t)
	w.config.Store = oauth.FileStore(t.TempDir())
	first, second := w.transport(), w.transport()
	require.NoError(t, w.call(first))
	require.NoError(t, w.call(second))
	w.expireTokens()
	require.NoError(t, w.call(second))
	require.NoError(t, w.call(first))
	assert.Equal(t, []string{"", "refresh-1"}, column(w.grants, "refresh_token"))
}

func TestStoredLoginBelongsToItsClient(t *testing.T) {
	w := newWorld(t)
	w.config.Store, w.config.ClientSecret, w.config.Issuer = oauth.FileStore(t.TempDir()), "configured-secret", issuerURL
	for _, id := range []string{"a", "a", "b"} {
		w.config.ClientID = id
		require.NoError(t, w.call(w.transport()))
	}
	assert.Equal(t, []string{"a", "b"}, column(w.logins, "client_id"))
	data, err := w.config.Store.Load(t.Context(), serverURL)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"version":1`)
	assert.NotContains(t, string(data), "configured-secret")
}

func TestVersion1RecordIsRead(t *testing.T) {
	w := newWorld(t)
	w.config.Store, w.refresh["r"] = oauth.FileStore(t.TempDir()), nil
	require.NoError(t, w.config.Store.Save(t.Context(), serverURL, []byte("\ufeff"+`{"version":1,
		"issuer":"https://as.example.com","resource":"https://mcp.example.com/mcp",
		"client":{"id":"c","secret":"s","authMethod":"client_secret_post"},
		"accessToken":"a","refreshToken":"r","refreshAt":"2020-01-01T01:00:00Z","savedAt":"2020-01-01T00:00:00Z"}`)))
	require.NoError(t, w.call(w.transport()))
	assert.Empty(t, w.logins)
	assert.Equal(t, []string{"s"}, column(w.grants, "client_secret"))
}

// The folder was written by the first release.
func TestReleasedStoreOpensAndStaysAtVersion1(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/version1")))
	w := newWorld(t)
	w.config.Store = oauth.FileStore(dir)
	w.access["access-1"], w.refresh["refresh-1"], w.token["access_token"] = nil, nil, "next"
	tr := w.transport()
	require.NoError(t, w.call(tr))
	assert.Empty(t, w.grants)

	w.with(func() { w.access = map[string][]string{"next": nil} })
	require.NoError(t, w.call(tr))
	assert.Empty(t, w.logins)
	assert.Equal(t, []string{"s"}, column(w.grants, "client_secret"))
	data, err := w.config.Store.Load(t.Context(), serverURL)
	require.NoError(t, err)
	assert.Regexp(t, `^{"version":1,.*"scopes":\["read"\],"accessToken":"next"`, string(data))
}

func TestUnreadableRecordIsReportedUntilLogout(t *testing.T) {
	for data, want := range map[string]string{
		`{"version":3,"accessToken":{}}`:                        "format version 3",
		`{"version":2,"accessToken":"a","dpop":{"key":"AA=="}}`: "damaged",
		`{"version":1,"accessT`:                                 "damaged",
		`{}`:                                                    "damaged",
	} {
		w := newWorld(t)
		w.config.Store = oauth.FileStore(t.TempDir())
		require.NoError(t, w.config.Store.Save(t.Context(), serverURL, []byte(data)))
		tr := w.transport()
		require.ErrorContains(t, w.call(tr), want)
		require.NoError(t, tr.Logout(t.Context()))
		require.NoError(t, w.call(tr))
	}
}

func TestFileStoreLocksOneKeyUntilUnlock(t *testing.T) {
	store := oauth.FileStore(t.TempDir()).(oauth.LockingStore)
	unlock, err := store.Lock(t.Context(), "a")
	require.NoError(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = store.Lock(brief, "a")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	for _, key := range []string{"b", "a"} {
		next, err := store.Lock(t.Context(), key)
		require.NoError(t, err)
		unlock()
		unlock = next
	}
	unlock()
}

func TestFileStoreIsPrivateAndStaysInItsFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "logins")
	store := oauth.FileStore(dir)
	require.NoError(t, store.Save(t.Context(), "../a", nil))
	for _, data := range []string{"one", "two"} {
		require.NoError(t, store.Save(t.Context(), "../a", []byte(data)))
	}
	data, err := store.Load(t.Context(), "../a")
	require.NoError(t, err)
	assert.Equal(t, "two", string(data))

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	if info, err := files[0].Info(); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}
