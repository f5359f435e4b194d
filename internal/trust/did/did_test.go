package did

import (
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/mr-tron/base58"
)

type object = map[string]any

func TestURL(t *testing.T) {
	for did, want := range map[string]string{
		"did:wba:print.example":                 "https://print.example/.well-known/did.json",
		"did:wba:print.example%3A8443:bots:b-1": "https://print.example:8443/bots/b-1/did.json",
		"did:wba:192.0.2.1":                     "", "did:wba:print.example:..:x": "", "did:wba:a@b": "", "did:wba:a%2Fb": "", "did:key:z6": "",
	} {
		if u, err := URL(did); (err != nil) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%s gave %v, %v", did, u, err)
		}
	}
}

func seeded(seed string) ed25519.PrivateKey {
	sum := sha256.Sum256([]byte(seed))
	return ed25519.NewKeyFromSeed(sum[:])
}

func boundTo(key ed25519.PrivateKey) string {
	sum, _ := (&jose.JSONWebKey{Key: key.Public()}).Thumbprint(crypto.SHA256)
	return "did:wba:print.example:bots:e1_" + base64.RawURLEncoding.EncodeToString(sum)
}

// proved relies on encoding/json's sorted keys being JCS for plain ASCII.
func proved(did string, key ed25519.PrivateKey, w3c bool) string {
	hash := func(v object) []byte {
		text, _ := json.Marshal(v)
		sum := sha256.Sum256(text)
		return sum[:]
	}
	document := object{
		"@context": []string{"https://www.w3.org/ns/did/v1"}, "id": did, "authentication": []string{"#k"}, "assertionMethod": []string{did + "#k"}, "note": "original",
		"verificationMethod": []any{object{"id": did + "#k", "publicKeyMultibase": "z" + base58.Encode(append([]byte{0xed, 1}, key[32:]...))}},
	}
	proof := object{"type": "DataIntegrityProof", "cryptosuite": "eddsa-jcs-2022", "verificationMethod": did + "#k"}
	options, spell := maps.Clone(proof), base64.RawURLEncoding.EncodeToString
	if w3c {
		options["@context"], spell = document["@context"], func(b []byte) string { return "z" + base58.Encode(b) }
	}
	proof["proofValue"] = spell(ed25519.Sign(key, slices.Concat(hash(options), hash(document))))
	document["proof"] = proof
	text, _ := json.Marshal(document)
	return string(text)
}

func TestKeys(t *testing.T) {
	key, plain := seeded("owner"), "did:wba:print.example"
	did := boundTo(key)
	good := proved(did, key, true)
	for _, c := range []struct{ did, document, problem string }{
		{did, good, ""}, {did, "\ufeff" + proved(did, key, false), ""}, {plain, proved(plain, key, true), ""},
		{did, strings.Replace(good, "original", "changed", 1), "does not verify"},
		{did, strings.Replace(good, `"proof"`, `"none"`, 1), "no eddsa-jcs-2022 proof"},
		{did, proved(did, seeded("host"), true), "not by the key"},
		{plain, good, "another id"},
		{plain, strings.Replace(proved(plain, key, true), `"authentication"`, `"keyAgreement"`, 1), "no Ed25519"},
		{plain, `{"id":"` + plain + `","authentication":[{"id":"#k","publicKeyJwk":{"kty":"oct","k":"c2VjcmV0"}}]}`, "no Ed25519"},
		{plain, strings.Repeat(" ", maxDocument+1), "larger than"},
	} {
		found, err := Keys(c.did, []byte(c.document))
		if c.problem == "" && (err != nil || found[0].KeyID != c.did+"#k") || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("want %q, got %v for %.300s", c.problem, err, c.document)
		}
	}
}

func FuzzKeys(f *testing.F) {
	key := seeded("owner")
	did := boundTo(key)
	f.Add(proved(did, key, true))
	f.Add(proved(did, seeded("host"), false))
	f.Fuzz(func(t *testing.T, document string) {
		found, _ := Keys(did, []byte(document))
		if len(found) > 0 && !key.Public().(ed25519.PublicKey).Equal(found[0].Key) {
			t.Errorf("another key was accepted: %s", document)
		}
	})
}
