package httpsig

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"math/big"

	"crosswire/internal/trust/keys"
)

const p256Bytes = 32

var errKeyType = errors.New("requests are signed with an Ed25519 key, a P-256 key or a shared secret")

// Algorithm returns the RFC's name for how key signs. The key alone decides
// that: a request's own word for it is only compared.
func Algorithm(key keys.Key) (string, error) {
	switch k := key.Verifier().(type) {
	case []byte:
		return "hmac-sha256", nil
	case ed25519.PublicKey:
		return "ed25519", nil
	case *ecdsa.PublicKey:
		if k.Curve == elliptic.P256() {
			return "ecdsa-p256-sha256", nil
		}
	}
	return "", errKeyType
}

func sign(key keys.Key, base []byte) ([]byte, error) {
	if _, err := Algorithm(key); err != nil {
		return nil, err
	}
	switch k := key.Key.(type) {
	case []byte:
		return mac(k, base), nil
	case ed25519.PrivateKey:
		return ed25519.Sign(k, base), nil
	case *ecdsa.PrivateKey:
		digest := sha256.Sum256(base)
		r, s, err := ecdsa.Sign(rand.Reader, k, digest[:])
		if err != nil {
			return nil, err
		}
		return append(r.FillBytes(make([]byte, p256Bytes)), s.FillBytes(make([]byte, p256Bytes))...), nil
	}
	return nil, errors.New("a public key cannot sign")
}

func verify(key keys.Key, base, signature []byte) bool {
	switch k := key.Verifier().(type) {
	case []byte:
		return hmac.Equal(mac(k, base), signature)
	case ed25519.PublicKey:
		return ed25519.Verify(k, base, signature)
	case *ecdsa.PublicKey:
		digest := sha256.Sum256(base)
		return len(signature) == 2*p256Bytes &&
			ecdsa.Verify(k, digest[:], new(big.Int).SetBytes(signature[:p256Bytes]), new(big.Int).SetBytes(signature[p256Bytes:]))
	}
	return false
}

func mac(secret, base []byte) []byte {
	h := hmac.New(sha256.New, secret)
	h.Write(base)
	return h.Sum(nil)
}
