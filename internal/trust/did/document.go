package did

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mr-tron/base58"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/keys"
)

// longestBase58 is more than a signature needs. Decoding takes quadratic time.
const longestBase58 = 128

// Keys checks that a document is the DID's, and returns its Ed25519 and P-256
// authentication keys, each under its DID URL.
func Keys(did string, raw []byte) ([]keys.Key, error) {
	if len(raw) > maxDocument {
		return nil, fmt.Errorf("its document is larger than %d bytes", maxDocument)
	}
	document, err := jsondoc.Parse(bytes.TrimPrefix(raw, []byte("\ufeff")), jsondoc.DefaultDepth)
	switch last := did[strings.LastIndex(did, ":")+1:]; {
	case err != nil:
		return nil, fmt.Errorf("its document is invalid: %w", err)
	case !document.Get("id").Is(did):
		return nil, errors.New("its document has another id")
	case document.Get("deactivated").Kind() == jsondoc.True:
		return nil, errors.New("its document says that it is deactivated")
	case strings.HasPrefix(last, "k1_"):
		return nil, errors.New("it is bound to a secp256k1 key, which is not supported; use an e1_ DID")
	case strings.HasPrefix(last, "e1_"):
		if err := checkBinding(document, strings.TrimPrefix(last, "e1_")); err != nil {
			return nil, err
		}
	}
	found := related(document, "authentication")
	if len(found) == 0 {
		return nil, errors.New("its document lists no Ed25519 or P-256 key under authentication")
	}
	return found, nil
}

// related returns the usable keys that a document lists for a purpose.
func related(document jsondoc.Value, purpose string) (found []keys.Key) {
	methods := map[string]jsondoc.Value{}
	for method := range document.Get("verificationMethod").Elems() {
		methods[absolute(document, method.Get("id"))] = method
	}
	for method := range document.Get(purpose).Elems() {
		if method.Kind() == jsondoc.String {
			method = methods[absolute(document, method)]
		}
		if key := keyOf(method); key.Valid() && key.IsPublic() {
			key.KeyID = absolute(document, method.Get("id"))
			found = append(found, keys.Key{JSONWebKey: key, Named: true})
		}
	}
	return found
}

func absolute(document, id jsondoc.Value) string {
	if strings.HasPrefix(id.Str(), "#") {
		return document.Get("id").Str() + id.Str()
	}
	return id.Str()
}

// keyOf returns a key that is not valid for a type that it does not know.
func keyOf(method jsondoc.Value) (key jose.JSONWebKey) {
	raw, isEd25519 := bytes.CutPrefix(multibase(method.Get("publicKeyMultibase").Str()), []byte{0xed, 0x01})
	if isEd25519 {
		return jose.JSONWebKey{Key: ed25519.PublicKey(raw)}
	}
	if key.UnmarshalJSON(method.Get("publicKeyJwk").Raw()) != nil {
		return jose.JSONWebKey{}
	}
	return key
}

func multibase(text string) []byte {
	if digits, ok := strings.CutPrefix(text, "z"); ok && len(digits) <= longestBase58 {
		raw, _ := base58.Decode(digits) // nil is no key and no signature
		return raw
	}
	return nil
}

// checkBinding demands a proof by the key whose fingerprint ends the DID, so
// that not even the host can change the document.
func checkBinding(document jsondoc.Value, fingerprint string) error {
	proof := document.Get("proof")
	if !proof.Get("type").Is("DataIntegrityProof") || !proof.Get("cryptosuite").Is("eddsa-jcs-2022") {
		return errors.New("its document has no eddsa-jcs-2022 proof, which an e1_ DID needs")
	}
	for _, key := range related(document, "assertionMethod") {
		public, ok := key.Key.(ed25519.PublicKey)
		sum, err := key.Thumbprint(crypto.SHA256)
		if ok && err == nil && base64.RawURLEncoding.EncodeToString(sum) == fingerprint && key.KeyID == absolute(document, proof.Get("verificationMethod")) {
			return checkProof(document, public)
		}
	}
	return errors.New("its document's proof is not by the key that the DID is bound to")
}

// checkProof accepts the W3C's form, in base58 with the document's context among
// the signed options, and the older one of ANP's SDKs, in base64url without it.
func checkProof(document jsondoc.Value, key ed25519.PublicKey) error {
	proof := document.Get("proof")
	value := proof.Get("proofValue")
	options := []jsondoc.Edit{jsondoc.Remove(value)}
	signature := multibase(value.Str())
	if len(signature) != ed25519.SignatureSize {
		signature, _ = base64.RawURLEncoding.DecodeString(value.Str()) // a part of one does not verify
	} else if context := document.Get("@context"); context.Exists() {
		options = append(options, jsondoc.Set(proof, "@context", context.Raw()))
	}
	first, err := digest(proof, options...)
	second, other := digest(document, jsondoc.Remove(proof))
	if err != nil || other != nil || !ed25519.Verify(key, slices.Concat(first, second), signature) {
		return errors.New("its document's proof does not verify")
	}
	return nil
}

func digest(v jsondoc.Value, edits ...jsondoc.Edit) ([]byte, error) {
	v, err := v.With(edits...)
	if err != nil {
		return nil, err
	}
	text := jsontext.Value(slices.Clone(v.Raw()))
	err = text.Canonicalize()
	sum := sha256.Sum256(text)
	return sum[:], err
}
