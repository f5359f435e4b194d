package oauth

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/robustio"

	"crosswire/internal/config/atomicfile"
)

const fileVersion = 1

var (
	errDamaged = errors.New("the stored login is damaged")
	errNewer   = errors.New("the stored login was written by a later version of crosswire")
	errClosed  = errors.New("the gateway is stopping")
)

// A Store keeps logins in a state folder, one file each. Any number of
// goroutines and processes may share the folder.
type Store struct {
	dir string

	changing sync.RWMutex // read-locked by each change, so that Close can wait for them
	closed   bool
}

// NewStore returns the store in a state folder. It creates nothing until a login is saved.
func NewStore(state string) *Store { return &Store{dir: filepath.Join(state, "logins")} }

// Close waits for refreshes in progress, whose new tokens would otherwise be lost.
func (s *Store) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.closed = true
}

type loginFile struct {
	Version int    `json:"version"`
	BoundTo string `json:"bound_to"`
	Grant   grant  `json:"grant"`
}

// A slot is the place of one peer's login.
type slot struct {
	store   *Store
	path    string
	binding string
}

// slot depends on the URL as well as the name, as configs that share the state
// folder may give one name to different peers.
func (s *Store) slot(p Peer) slot {
	name := fmt.Sprintf("%s-%s.json", p.Name, digest(p.Name, p.URL)[:16])
	return slot{s, filepath.Join(s.dir, name), digest(p.URL, p.OAuth.Issuer, p.OAuth.ClientID)}
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// load returns the zero grant if there is no login for this URL, issuer and client.
func (s slot) load() (grant, error) {
	text, err := robustio.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return grant{}, nil
	}
	if err != nil {
		return grant{}, fmt.Errorf("read the stored login: %w", err)
	}
	var f loginFile
	switch err := json.Unmarshal(text, &f); {
	case f.Version > fileVersion:
		return grant{}, errNewer
	case err != nil || f.Version < 1:
		return grant{}, errDamaged
	case f.BoundTo != s.binding:
		return grant{}, nil
	}
	return f.Grant, nil
}

// locked runs change while no other goroutine or process changes the slot.
func (s slot) locked(change func() error) error {
	s.store.changing.RLock()
	defer s.store.changing.RUnlock()
	if s.store.closed {
		return errClosed
	}
	if err := os.MkdirAll(s.store.dir, 0o700); err != nil {
		return fmt.Errorf("create the folder for logins: %w", err)
	}
	lock, err := lockedfile.OpenFile(s.path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("lock the stored login: %w", err)
	}
	return errors.Join(change(), lock.Close())
}

// save replaces the file in one step. The slot must be locked.
func (s slot) save(g grant) error {
	text, err := json.MarshalIndent(loginFile{fileVersion, s.binding, g}, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(s.path, text, 0o600); err != nil {
		return fmt.Errorf("store the login: %w", err)
	}
	return nil
}

// Logout deletes p's login, and reports whether there was one.
func (s *Store) Logout(p Peer) (bool, error) {
	slot := s.slot(p)
	if _, err := os.Stat(slot.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, slot.locked(func() error { return os.Remove(slot.path) })
}
