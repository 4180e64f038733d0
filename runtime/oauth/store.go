package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Store keeps one user's logins between runs. The key is an MCP server's URL.
// The data is opaque, carries its own format version, and is secret.
type Store interface {
	// Load returns what was saved under the key, or nil if there is nothing.
	Load(ctx context.Context, key string) ([]byte, error)
	// Save replaces what is under the key. Nil data removes it.
	Save(ctx context.Context, key string, data []byte) error
}

// A LockingStore is a Store that several programs can share. A refresh token may
// work only once, so a [Transport] holds the lock from reading one until it has
// saved the next. It never holds the lock while it waits for a user.
type LockingStore interface {
	Store
	// Lock waits until nobody else holds the key's lock, or ctx ends. The lock
	// must also be released when its holder dies.
	Lock(ctx context.Context, key string) (unlock func(), err error)
}

// Version 2 of a record adds DPoP and Assertion. A login that has neither is still
// written as version 1, so that older programs can share the store.
const (
	plainRecordVersion = 1
	recordVersion      = 2
)

var errDamaged = errors.New("it is damaged; log out to remove it")

// A record is a login as it is stored. It holds no endpoint: those are found,
// and checked, again.
type record struct {
	Version      int          `json:"version"`
	Issuer       string       `json:"issuer"`
	Resource     string       `json:"resource"`
	Client       registration `json:"client"`
	Scopes       []string     `json:"scopes,omitempty"` // asked for, not granted
	AccessToken  string       `json:"accessToken"`
	RefreshToken string       `json:"refreshToken,omitempty"`
	RefreshAt    time.Time    `json:"refreshAt,omitzero"`
	SavedAt      time.Time    `json:"savedAt"`
	Assertion    string       `json:"assertion,omitempty"` // see ClientConfig.assertionKind
	DPoP         *binding     `json:"dpop,omitempty"`

	key *proofKey // the key that DPoP describes
}

func decodeRecord(data []byte) (record, error) {
	var r record
	err := json.Unmarshal(trimJSON(data), &r)
	switch {
	case r.Version > recordVersion:
		return r, fmt.Errorf("it has format version %d, and this program reads up to version %d", r.Version, recordVersion)
	case err != nil || r.Version < plainRecordVersion || !isVisibleASCII(r.AccessToken):
		return r, errDamaged
	case r.DPoP != nil && r.DPoP.Key != nil:
		r.key, err = openProofKey(r.DPoP.Key)
	}
	return r, err
}

// FileStore returns a [LockingStore] that keeps a file and a lock file for each
// server in dir, which it makes when needed. The files are not encrypted; on Unix
// only their owner can read them.
func FileStore(dir string) Store { return fileStore(dir) }

type fileStore string

func (dir fileStore) path(key string) string {
	return filepath.Join(string(dir), fmt.Sprintf("%x.json", sha256.Sum256([]byte(key))))
}

// Lock uses a file of its own, since Save replaces the login's file. The file
// stays: removing it would let two programs lock different files of one name.
func (dir fileStore) Lock(ctx context.Context, key string) (unlock func(), err error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir.path(key) + ".lock")
	// A file system that has no locks can still serve one program.
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (dir fileStore) Load(_ context.Context, key string) ([]byte, error) {
	data, err := os.ReadFile(dir.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (dir fileStore) Save(_ context.Context, key string, data []byte) error {
	if data == nil {
		if err := os.Remove(dir.path(key)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Clean(string(dir)), ".saving-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), dir.path(key))
}
