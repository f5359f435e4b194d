// Package keys reads, makes and stores the keys that sign cards and requests.
// Key files are trusted. No error quotes one.
package keys

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/go-jose/go-jose/v4"
)

// A Key is a public key, a private key or a shared secret.
type Key struct {
	jose.JSONWebKey
	// Named is false if the file gave no id, and KeyID is the key's thumbprint.
	Named bool
}

// The types of key that Generate makes.
const (
	Ed25519 = "ed25519"
	P256    = "p256"
	HMAC    = "hmac"
)

// minSecret is the shortest shared secret, in bytes: RFC 7518 section 3.2.
const minSecret = sha256.Size

// Generate makes a key of one of the types above.
func Generate(keyType string) (Key, error) {
	var material any
	var err error
	switch keyType {
	case Ed25519:
		_, material, err = ed25519.GenerateKey(rand.Reader)
	case P256:
		material, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case HMAC:
		secret := make([]byte, minSecret)
		_, err = rand.Read(secret)
		material = secret
	default:
		return Key{}, fmt.Errorf("there is no key type %q; the types are %s, %s and %s", keyType, Ed25519, P256, HMAC)
	}
	if err != nil {
		return Key{}, err
	}
	k, err := complete(jose.JSONWebKey{Key: material, Use: "sig"})
	if err == nil && k.KeyID[0] == '-' { // a command line would take the id for a flag
		return Generate(keyType)
	}
	k.Named = true
	return k, err
}

// FromSeed returns the Ed25519 key that a seed stands for.
func FromSeed(seed [ed25519.SeedSize]byte) (Key, error) {
	return complete(jose.JSONWebKey{Key: ed25519.NewKeyFromSeed(seed[:]), Use: "sig"})
}

// Type names k's type: one of those above, or p384, p521 or rsa.
func (k Key) Type() string {
	switch key := k.Verifier().(type) {
	case ed25519.PublicKey:
		return Ed25519
	case *ecdsa.PublicKey:
		return fmt.Sprint("p", key.Params().BitSize)
	case *rsa.PublicKey:
		return "rsa"
	default:
		return HMAC
	}
}

// complete checks a key, and gives it an algorithm and an id if it has none.
func complete(jwk jose.JSONWebKey) (Key, error) {
	k := Key{jwk, jwk.KeyID != ""}
	algorithm, err := k.defaultAlgorithm()
	if err != nil {
		return Key{}, err
	}
	if k.Algorithm == "" {
		k.Algorithm = string(algorithm)
	}
	if k.Named {
		return k, nil
	}
	var thumbprint []byte
	if secret, ok := k.Secret(); ok { // RFC 7638 section 3.2; go-jose has none for secrets
		sum := sha256.Sum256(fmt.Appendf(nil, `{"k":"%s","kty":"oct"}`, base64.RawURLEncoding.EncodeToString(secret)))
		thumbprint = sum[:]
	} else if thumbprint, err = k.Thumbprint(crypto.SHA256); err != nil {
		return Key{}, err
	}
	k.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return k, nil
}

func (k Key) defaultAlgorithm() (jose.SignatureAlgorithm, error) {
	switch key := k.Verifier().(type) {
	case []byte:
		if len(key) < minSecret {
			return "", fmt.Errorf("a shared secret needs at least %d bytes", minSecret)
		}
		return jose.HS256, nil
	case ed25519.PublicKey:
		return jose.EdDSA, nil
	case *ecdsa.PublicKey:
		if algorithm, ok := map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384, 521: jose.ES512}[key.Params().BitSize]; ok {
			return algorithm, nil
		}
	case *rsa.PublicKey:
		if key.N.BitLen() >= 2048 {
			return jose.RS256, nil
		}
	}
	return "", errors.New("a key must be Ed25519, ECDSA, RSA of 2048 bits or more, or a shared secret")
}

// Secret returns the key's bytes, if it is a shared secret.
func (k Key) Secret() ([]byte, bool) {
	secret, ok := k.Key.([]byte)
	return bytes.Clone(secret), ok
}

// CanSign reports whether k is a private key or a shared secret.
func (k Key) CanSign() bool { return !k.IsPublic() }

// Verifier returns what checks k's signatures: its public key, or its secret.
func (k Key) Verifier() any {
	if secret, ok := k.Secret(); ok {
		return secret
	}
	return k.Public().Key
}
