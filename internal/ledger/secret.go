package ledger

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	secretFile   = "secret.key"
	secretPrefix = "crosswire-secret-v1:"
	sealVersion  = 1
	sealOverhead = 1 + 12 + 16 // the version, nonce and tag that Seal adds
)

// A Secret is the state's root key. Each use of it names a purpose, so that
// what was made for one is worthless for another.
type Secret struct {
	root []byte
	aead cipher.AEAD

	digesters sync.Pool
}

// loadSecret reads the folder's key. It makes one only for fresh state: with a
// new key, stored fingerprints would silently stop matching.
func loadSecret(dir string, fresh, scratch bool) (*Secret, error) {
	path := filepath.Join(dir, secretFile)
	if fresh {
		if err := createSecret(path, scratch); err != nil {
			return nil, fmt.Errorf("create %s: %w", secretFile, err)
		}
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing, and %s is unusable without it: restore it, or move the folder away to start afresh", secretFile, databaseFile)
	}
	if err != nil {
		return nil, err
	}
	root := parseRoot(text)
	if root == nil {
		return nil, fmt.Errorf("%s is damaged or was written by a later version", secretFile)
	}
	return newSecret(root)
}

// parseRoot returns the key that a key file holds, or nil.
func parseRoot(text []byte) []byte {
	digits, ok := strings.CutPrefix(strings.TrimSpace(string(text)), secretPrefix)
	root, err := hex.DecodeString(digits)
	if !ok || err != nil || len(root) != 32 {
		return nil
	}
	return root
}

func newSecret(root []byte) (*Secret, error) {
	s := &Secret{root: root}
	key := s.Digest("seal")
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	s.aead, err = cipher.NewGCMWithRandomNonce(block)
	return s, err
}

func randomRoot() []byte {
	root := make([]byte, 32)
	_, _ = rand.Read(root) // never fails
	return root
}

func createSecret(path string, scratch bool) error {
	return createOnce(path, fmt.Appendf(nil, "%s%x\n", secretPrefix, randomRoot()), scratch)
}

// Digest returns a keyed hash of parts. With no parts it is a key for purpose.
func (s *Secret) Digest(purpose string, parts ...[]byte) (sum [32]byte) {
	d, ok := s.digesters.Get().(*digester)
	if !ok {
		d = &digester{mac: hmac.New(sha256.New, s.root)}
	}
	defer s.digesters.Put(d)
	d.mac.Reset()
	d.mac.Write(append(binary.BigEndian.AppendUint64(d.scratch[:0], uint64(len(purpose))), purpose...))
	for _, part := range parts {
		d.mac.Write(binary.BigEndian.AppendUint64(d.scratch[:0], uint64(len(part))))
		d.mac.Write(part)
	}
	return [32]byte(d.mac.Sum(d.scratch[:0]))
}

// A digester is kept between digests: keying an HMAC costs more than using it.
type digester struct {
	mac     hash.Hash
	scratch [64]byte
}

// Seal encrypts and authenticates plain.
func (s *Secret) Seal(purpose string, plain []byte) []byte {
	return s.aead.Seal([]byte{sealVersion}, nil, plain, []byte(purpose))
}

// Open undoes Seal. It fails if anything was changed, or the purpose differs.
func (s *Secret) Open(purpose string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 || sealed[0] != sealVersion {
		return nil, errors.New("sealed data has an unknown format")
	}
	return s.aead.Open(nil, nil, sealed[1:], []byte(purpose))
}
