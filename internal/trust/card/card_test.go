package card

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/go-jose/go-jose/v4"
	"pgregory.net/rapid"

	"crosswire/internal/jsondoc"
	"crosswire/internal/proptest"
	"crosswire/internal/trust/keys"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) jsondoc.Value { return jsondoc.MustParse([]byte(text)) }

func sample() jsondoc.Value { return jsondoc.MustParse(must(os.ReadFile("testdata/card.json"))) }

func newKey(keyType string) []keys.Key { return []keys.Key{must(keys.Generate(keyType))} }

func with(v jsondoc.Value, key, raw string) jsondoc.Value {
	return must(v.With(jsondoc.Set(v, key, []byte(raw))))
}

// signedAs gives card the one signature that another signer makes of a payload.
func signedAs(card jsondoc.Value, payload string, key keys.Key) jsondoc.Value {
	s := must(sign(form{payload: []byte(payload)}, key, ""))
	return with(card, "signatures", string(must(json.Marshal([]signature{s}))))
}

func TestSignaturesVerifyBothWaysWithTheGoSDK(t *testing.T) {
	rsaKey := keys.Key{JSONWebKey: jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 2048)), KeyID: "r", Algorithm: "RS256"}}
	for _, key := range slices.Concat(newKey(keys.Ed25519), newKey(keys.P256), []keys.Key{rsaKey}) {
		card := with(sample(), "url", `"https://agent.example/old"`)
		signer := must(a2acrypto.NewSigner(a2acrypto.SignerConfig{PrivateKey: key.Key.(crypto.Signer), KeyID: "their own name"}))
		theirs := with(card, "signatures", "["+string(must(json.Marshal(must(signer.Sign(t.Context(), card.Raw())))))+"]")
		if v, err := Verify(theirs, []keys.Key{key}); err != nil || !v.Card.Get("url").Exists() || v.KeyID != key.KeyID {
			t.Errorf("%s: the SDK's signature gave %s, %v", key.Algorithm, v.Card.Raw(), err)
		}

		ours := must(Sign(card, []keys.Key{key}, ""))
		var signatures []*a2a.AgentCardSignature
		must(0, json.Unmarshal(ours.Get("signatures").Raw(), &signatures))
		verifier := a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: a2acrypto.KeyResolverFunc(
			func(context.Context, string) (crypto.PublicKey, error) { return key.Verifier(), nil })})
		if !slices.ContainsFunc(signatures, func(s *a2a.AgentCardSignature) bool { return verifier.Verify(t.Context(), ours.Raw(), s) == nil }) {
			t.Errorf("%s: the SDK accepts none of our signatures", key.Algorithm)
		}
	}
}

func TestEachFormYieldsOnlyWhatItCovers(t *testing.T) {
	key := newKey(keys.Ed25519)
	card := parse(`{"name":"a","description":"","url":"https://other.example","Name":"b","icon_url":"i","default_input_modes":["x"],
		"defaultInputModes":["y"],"capabilities":{"streaming":false,"extensions":[]},"skills":[{"id":"s","tags":[],"note":"n"}],
		"securitySchemes":{"m":{"mtlsSecurityScheme":{"description":"d"}}}}`)
	const (
		schemes = `"securitySchemes":{"m":{"mtlsSecurityScheme":{"description":"d"}}},`
		start   = `{"capabilities":{"streaming":false},"defaultInputModes":["y"],`
	)
	for payload, unsigned := range map[string]string{
		start + `"description":"","iconUrl":"i","name":"a",` + schemes + `"skills":[{"id":"s","tags":[]}]}`: "[Name default_input_modes skills.note url]",
		start + `"iconUrl":"i","name":"a",` + schemes + `"skills":[{"id":"s"}]}`:                            "[Name default_input_modes skills.note url]",
		start + `"iconUrl":"i","name":"a","skills":[{"id":"s"}]}`:                                           "[Name default_input_modes securitySchemes skills.note url]",
	} {
		v, err := Verify(signedAs(card, payload, key[0]), key)
		if err != nil || string(v.Card.Raw()) != payload || fmt.Sprint(v.Unsigned) != unsigned {
			t.Errorf("%s: got %s without %v, %v", payload, v.Card.Raw(), v.Unsigned, err)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	key, secret := newKey(keys.Ed25519), newKey(keys.HMAC)
	const plain = `{"name":"a"}`
	signed := must(Sign(parse(plain), key, ""))
	none := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
	publicAsSecret := keys.Key{JSONWebKey: jose.JSONWebKey{Key: fmt.Appendf(nil, "%s", key[0].Verifier()), Algorithm: "HS256"}}
	for name, c := range map[string]struct {
		card jsondoc.Value
		want error
	}{
		"honest":               {signed, nil},
		"signed by two":        {must(Sign(parse(plain), append(newKey(keys.P256), key...), "")), nil},
		"unsigned":             {parse(plain), ErrUnsigned},
		"another key":          {must(Sign(parse(plain), newKey(keys.Ed25519), "")), ErrStranger},
		"changed":              {with(signed, "name", `"b"`), ErrChanged},
		"a field added":        {with(signed, "iconUrl", `"b"`), ErrChanged},
		"none":                 {with(signed, "signatures", `[{"protected":"`+none+`","signature":""}]`), ErrAlgorithm},
		"HMAC":                 {signedAs(parse(plain), plain, secret[0]), ErrAlgorithm},
		"public key as secret": {signedAs(parse(plain), plain, publicAsSecret), ErrAlgorithm},
	} {
		if _, err := Verify(c.card, slices.Concat(key, secret)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	for want, card := range map[string]jsondoc.Value{
		"larger than":       with(signed, "x", `"`+strings.Repeat("x", MaxBytes)+`"`),
		"more than 64":      with(signed, "signatures", "["+strings.Repeat("{},", maxSignatures)+"{}]"),
		"not a JSON object": parse("[]"),
		"RFC 8785":          with(signed, "x", "1e999"),
	} {
		if _, err := Verify(card, key); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNumberThatTheSignatureRoundsComesBackAsSigned(t *testing.T) {
	key := newKey(keys.Ed25519)
	signed := must(Sign(parse(`{"n":9007199254740992}`), key, ""))
	if got := must(Verify(with(signed, "n", "9007199254740993"), key)).Card.Raw(); string(got) != `{"n":9007199254740992}` {
		t.Errorf("got %s", got)
	}
}

// The card has all four forms, so no narrower signature may stand in for the full one.
func TestChangingAnySignedValueIsRefused(t *testing.T) {
	key := newKey(keys.Ed25519)
	signed := must(Sign(with(with(sample(), "url", `"https://agent.example/old"`), "x-price", `{"eur":[42,true]}`), key, ""))
	must(Verify(signed, key))
	var values []jsondoc.Value
	var collect func(jsondoc.Value)
	collect = func(v jsondoc.Value) {
		for key, member := range v.Members() {
			if !key.Is("signatures") {
				values = append(values, key, member)
				collect(member)
			}
		}
		for elem := range v.Elems() {
			values = append(values, elem)
			collect(elem)
		}
	}
	collect(signed)
	proptest.Check(t, func(t *rapid.T) {
		v := values[rapid.IntRange(0, len(values)-1).Draw(t, "value")]
		edit := jsondoc.Replace(v, jsondoc.Quote(v.Str()+rapid.StringN(1, 3, -1).Draw(t, "suffix")))
		if !v.IsKey() {
			other := []byte(rapid.SampledFrom([]string{"7", "true", `""`, "[]", "null"}).Draw(t, "other"))
			edit = rapid.SampledFrom([]jsondoc.Edit{edit, jsondoc.Remove(v), jsondoc.Replace(v, other)}).Draw(t, "edit")
		}
		changed, err := signed.With(edit)
		if err != nil || slices.Equal(changed.Raw(), signed.Raw()) {
			t.Skip("no change")
		}
		if _, err := Verify(changed, key); !errors.Is(err, ErrChanged) {
			t.Fatalf("got %v for %s", err, changed.Raw())
		}
	})
}

func TestChangingAnyByteOfASignedCardIsRefused(t *testing.T) {
	key := newKey(keys.Ed25519)
	signed := must(Sign(parse(`{"name":"é","version":"1"}`), key, "https://agent.example/keys")).Raw()
	for i := range signed {
		for bit := range 7 {
			text := slices.Clone(signed)
			text[i] ^= 1 << bit
			if changed, err := jsondoc.Parse(text, 9); err == nil {
				if _, err := Verify(changed, key); err == nil {
					t.Errorf("accepted %s", text)
				}
			}
		}
	}
}

func FuzzWhatIsSignedVerifies(f *testing.F) {
	f.Add(sample().Raw())
	f.Add([]byte(`{"skills":{"id":[{}]},"securitySchemes":[[{"a":1}]],"name":"\ud800","signatures":[{"protected":"e30"},1]}`))
	key := newKey(keys.Ed25519)
	f.Fuzz(func(t *testing.T, raw []byte) {
		card, _ := jsondoc.Parse(raw, 20)
		if _, err := Verify(card, key); err == nil {
			t.Fatal("it verifies before it is signed")
		}
		if signed, err := Sign(card, key, ""); err == nil {
			if v, err := Verify(signed, key); err != nil || len(v.Unsigned) > 0 {
				t.Fatalf("got %v without %v", err, v.Unsigned)
			}
		}
	})
}
