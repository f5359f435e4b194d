package keys

import (
	"crypto/x509"
	"encoding/pem"
	"reflect"
	"strings"
	"testing"
)

func TestAKeyIsTheSameInEveryForm(t *testing.T) {
	for _, keyType := range []string{Ed25519, P256, HMAC} {
		k, err := Generate(keyType)
		if err != nil {
			t.Fatal(err)
		}
		set, _ := Marshal([]Key{k})
		one, _ := k.MarshalJSON()
		forms := map[string][]byte{"set": set, "one": one, "saved on Windows": []byte("\ufeff" + strings.ReplaceAll(string(set), "\n", "\r\n"))}
		if keyType != HMAC {
			der, _ := x509.MarshalPKIXPublicKey(k.Verifier())
			forms["public PEM"] = pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
			forms["public set"], _ = Marshal(Public([]Key{k}))
		}
		for form, text := range forms {
			got, err := Parse(text)
			if err != nil || got[0].KeyID != k.KeyID || !reflect.DeepEqual(got[0].Verifier(), k.Verifier()) || got[0].CanSign() == strings.HasPrefix(form, "public") {
				t.Errorf("%s as %s: %v", keyType, form, err)
			}
		}
		if n := len(Public([]Key{k})); (n == 0) != (keyType == HMAC) {
			t.Errorf("%s has %d public halves", keyType, n)
		}
	}
}

func TestUnusableFilesAreRefusedUnquoted(t *testing.T) {
	for text, want := range map[string]string{
		`hunter2`:                      "not a JWK",
		`{"keys":[]}`:                  "not a JWK",
		`null`:                         "not a JWK",
		`{"kty":"oct","k":"hunter2x"}`: "at least 32 bytes",
		`{"crosswire_keys":2,"keys":[{"kty":"oct","k":"hunter2x"}]}`:       "later version",
		"-----BEGIN PUBLIC KEY-----\nhunter2x\n-----END PUBLIC KEY-----\n": "damaged",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzAKeyThatIsReadCanBeStored(f *testing.F) {
	k, _ := FromSeed([32]byte{1})
	set, _ := Marshal([]Key{k})
	der, _ := x509.MarshalPKIXPublicKey(k.Verifier())
	f.Add(set)
	f.Add(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	f.Add([]byte(`{"kty":"oct","k":"` + strings.Repeat("A", 43) + `"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		read, err := Parse(text)
		if err != nil {
			return
		}
		stored, err := Marshal(read)
		again, againErr := Parse(stored)
		if err != nil || againErr != nil || len(again) != len(read) {
			t.Fatalf("%d keys came back as %d: %v, %v", len(read), len(again), err, againErr)
		}
		for i, k := range read {
			if again[i].KeyID != k.KeyID || !reflect.DeepEqual(again[i].Verifier(), k.Verifier()) {
				t.Errorf("key %d changed", i)
			}
		}
	})
}
