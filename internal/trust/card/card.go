// Package card signs and verifies A2A Agent Cards with JWS (A2A 1.0 section 8.4).
//
// It distrusts the card and its signatures: keys come from the caller alone, and
// no header (jku, jwk, x5u) is followed. A signature has no lifetime, so it cannot
// tell a card from an older one that the same key signed.
package card

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/keys"
)

// Each signature is tried on each form with each key, so the card and their
// number are bounded.
const (
	MaxBytes      = 1 << 20
	maxSignatures = 64
)

// partialHeader marks a signature over only part of the card, made for an SDK that
// drops the rest before it verifies. Verify ignores such a signature, since it would
// let someone change that rest unnoticed.
const partialHeader = "crosswire_partial"

// edwards is RFC 9864's name for EdDSA on Ed25519, which go-jose does not know.
const edwards jose.SignatureAlgorithm = "Ed25519"

// The causes for which Verify refuses. Each is worded to follow the words "the card".
var (
	ErrUnsigned  = errors.New("is not signed")
	ErrAlgorithm = errors.New("has no well-formed signature by a public-key algorithm")
	ErrChanged   = errors.New("names a trusted key, but was changed after signing or is forged")
	ErrStranger  = errors.New("is signed by no trusted key, or was changed after signing")
)

type signature struct {
	Protected string `json:"protected"`
	Signature string `json:"signature"`
}

// CheckSigners returns an error unless every key can sign a card.
func CheckSigners(signers []keys.Key) error {
	if slices.ContainsFunc(signers, func(k keys.Key) bool { return !k.CanSign() }) {
		return errors.New("a public key cannot sign: name the file with the private key")
	}
	return CheckVerifiers(signers)
}

// CheckVerifiers returns an error unless every key can verify a card.
func CheckVerifiers(trusted []keys.Key) error {
	if len(keys.Public(trusted)) < len(trusted) {
		return errors.New("a shared secret is no use for cards: whoever can verify with it can forge")
	}
	return nil
}

// Sign returns the card with new signatures in the place of any that it had: one
// by each key for each distinct canonical form. Its other bytes are unchanged.
// The jku, if any, tells verifiers where the public keys are.
func Sign(card jsondoc.Value, signers []keys.Key, jku string) (jsondoc.Value, error) {
	if err := CheckSigners(signers); err != nil {
		return jsondoc.Value{}, err
	}
	forms, err := formsOf(card)
	if err != nil {
		return jsondoc.Value{}, fmt.Errorf("the card %w", err)
	}
	var signatures []signature
	for _, key := range signers {
		// The JS SDK logs every signature that fails before its own, the narrowest.
		for _, f := range slices.Backward(forms) {
			s, err := sign(f, key, jku)
			if err != nil {
				return jsondoc.Value{}, fmt.Errorf("sign with key %q: %w", key.KeyID, err)
			}
			signatures = append(signatures, s)
		}
	}
	text, err := json.Marshal(signatures)
	if err != nil {
		return jsondoc.Value{}, err
	}
	return card.With(jsondoc.Set(card, "signatures", text))
}

func sign(f form, key keys.Key, jku string) (signature, error) {
	options := new(jose.SignerOptions).WithType("JOSE").WithHeader("kid", key.KeyID)
	if jku != "" {
		options.WithHeader("jku", jku)
	}
	if len(f.unsigned) > 0 {
		options.WithHeader(partialHeader, true)
	}
	algorithm := jose.SignatureAlgorithm(key.Algorithm)
	if algorithm == edwards {
		algorithm = jose.EdDSA
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key.Key}, options)
	if err != nil {
		return signature{}, err
	}
	signed, err := signer.Sign(f.payload)
	if err != nil {
		return signature{}, err
	}
	compact, err := signed.DetachedCompactSerialize()
	protected, value, _ := strings.Cut(compact, "..")
	return signature{protected, value}, err
}

// Verified is what a signature vouches for.
type Verified struct {
	// Card is the signed payload itself, so it holds nothing that was not signed.
	Card  jsondoc.Value
	KeyID string
	// Unsigned names the members that Card lacks, leaving out the empty ones.
	Unsigned []string
}

// Verify returns the most of the card that one trusted key has signed. An error
// reads on from "the card", and quotes nothing from it.
func Verify(card jsondoc.Value, trusted []keys.Key) (Verified, error) {
	if len(card.Raw()) > MaxBytes {
		return Verified{}, fmt.Errorf("is larger than the %d bytes that are verified", MaxBytes)
	}
	forms, err := formsOf(card)
	if err != nil {
		return Verified{}, err
	}
	signatures, err := signaturesOf(card)
	if err != nil {
		return Verified{}, err
	}
	cause := ErrStranger
	trusted = keys.Public(trusted)
	for _, f := range forms {
		for _, s := range signatures {
			header := s.Signatures[0].Protected
			for _, key := range trusted {
				if header.KeyID == key.KeyID {
					cause = ErrChanged
				}
				if header.ExtraHeaders[partialHeader] == nil && s.DetachedVerify(f.payload, verifier(key)) == nil {
					return Verified{jsondoc.MustParse(f.payload), key.KeyID, f.unsigned}, nil
				}
			}
		}
	}
	return Verified{}, cause
}

// signaturesOf returns the signatures that are worth trying.
func signaturesOf(card jsondoc.Value) (usable []*jose.JSONWebSignature, err error) {
	entries := slices.Collect(card.Get("signatures").Elems())
	switch {
	case len(entries) == 0:
		return nil, ErrUnsigned
	case len(entries) > maxSignatures:
		return nil, fmt.Errorf("has more than %d signatures", maxSignatures)
	}
	algorithms := []jose.SignatureAlgorithm{
		jose.EdDSA, edwards, jose.ES256, jose.ES384, jose.ES512, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	}
	for _, entry := range entries {
		protected, value := entry.Get("protected").Str(), entry.Get("signature").Str()
		if s, err := jose.ParseSignedCompact(protected+".."+value, algorithms); err == nil && isBase64(protected) && isBase64(value) {
			usable = append(usable, s)
		}
	}
	if len(usable) == 0 {
		return nil, ErrAlgorithm
	}
	return usable, nil
}

// isBase64 refuses the other spellings of the same bytes, which go-jose accepts.
func isBase64(text string) bool {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	return err == nil && base64.RawURLEncoding.EncodeToString(raw) == text
}

func verifier(key keys.Key) any {
	if public, ok := key.Key.(ed25519.PublicKey); ok {
		return edwardsKey(public)
	}
	return key.Key
}

// An edwardsKey verifies under either name of its algorithm.
type edwardsKey ed25519.PublicKey

func (k edwardsKey) VerifyPayload(payload, signature []byte, algorithm jose.SignatureAlgorithm) error {
	if algorithm != jose.EdDSA && algorithm != edwards || !ed25519.Verify(ed25519.PublicKey(k), payload, signature) {
		return jose.ErrCryptoFailure
	}
	return nil
}
