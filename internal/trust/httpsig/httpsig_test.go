package httpsig

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
	"crosswire/internal/trust/keys"
)

// The keys of RFC 9421, appendices B.1.4 and B.1.5.
const (
	rfcEd25519 = `{"kty":"OKP","crv":"Ed25519","kid":"test-key-ed25519",
		"d":"n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU","x":"JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs"}`
	rfcSecret = `{"kty":"oct","kid":"test-shared-secret",
		"k":"uzvJfB4u3N0Jy4T7NZ75MDVcr8zSTInedJtkgcu46YW4XByzNJjxBdtjUkdJPBtbmHhIDi6pcl8jsasjlTMtDQ"}`
	rfcBody = `{"hello": "world"}`
)

var created = time.Unix(1618884473, 0)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parseKey(jwk string) keys.Key { return must(keys.Parse([]byte(jwk)))[0] }

// rfcRequest is that of appendix B.2.
func rfcRequest() Message {
	return Message{http.MethodPost, must(url.Parse("https://example.com/foo?param=Value&Pet=dog")), http.Header{
		"Date": {"Tue, 20 Apr 2021 02:07:55 GMT"}, "Content-Type": {"application/json"}, "Content-Length": {"18"},
		"Content-Digest": {"sha-512=:WZDPaVn/7XgHaAy8pmojAkGWoRx2UFChF41A2svX+TaPm+AbwAgBWnrIiYllu7BNNyealdVLvRwEmTHWXvJwew==:"},
	}}
}

func cover(http.Header) []string { return []string{Method, Authority, Path, Query, "content-type"} }

// check is all that a verifier does, but for the nonce.
func check(m Message, body []byte, key keys.Key, now time.Time) error {
	signatures, err := Parse(m.Header)
	if err != nil {
		return err
	}
	s := signatures[0]
	return cmp.Or(s.Verify(m, key), s.CheckCoverage(cover(nil)), s.CheckTime(now, time.Minute), s.CheckBody(m.Header, body))
}

func TestRFC9421Vectors(t *testing.T) {
	for _, v := range []struct{ key, label, components, input, signature string }{
		{
			rfcSecret, "sig-b25", "date @authority content-type",
			`=("date" "@authority" "content-type");created=1618884473;keyid="test-shared-secret"`,
			"=:pxcQw6G3AjtMBQjwo8XzkZf/bws5LelbaMk5rGIGtE8=:",
		}, {
			rfcEd25519, "sig-b26", "date @method @path @authority content-type content-length",
			`=("date" "@method" "@path" "@authority" "content-type" "content-length");created=1618884473;keyid="test-key-ed25519"`,
			"=:wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==:",
		},
	} {
		m, key := rfcRequest(), parseKey(v.key)
		err := Sign(m, Params{Components: strings.Fields(v.components), Created: created, KeyID: key.KeyID}, key)
		if err != nil || m.Header.Get(inputHeader) != "sig1"+v.input || m.Header.Get(signatureHeader) != "sig1"+v.signature {
			t.Errorf("%s: signing gave %v, %v", v.label, m.Header, err)
		}
		m.Header.Set(inputHeader, v.label+v.input)
		m.Header.Set(signatureHeader, v.label+v.signature)
		if err := must(Parse(m.Header))[0].Verify(m, key); err != nil {
			t.Errorf("%s: %v", v.label, err)
		}
	}
	if err := checkDigest(rfcRequest().Header, []byte(rfcBody)); err != nil {
		t.Error(err)
	}
}

func TestChangingAnySignedByteIsRefused(t *testing.T) {
	all := []keys.Key{parseKey(rfcEd25519), parseKey(rfcSecret), must(keys.Generate(keys.P256))}
	proptest.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[a-z0-9]{1,8}`)
		key := rapid.SampledFrom(all).Draw(t, "key")
		body := rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "body")
		target := &url.URL{Scheme: "https", Host: word.Draw(t, "host"), Path: "/" + word.Draw(t, "path"), RawQuery: word.Draw(t, "query")}
		m := Message{http.MethodPost, target, http.Header{"Content-Type": {word.Draw(t, "type")}}}
		if err := cmp.Or(Signer{key, cover, time.Minute}.Sign(m, body, created), check(m, body, key, created)); err != nil {
			t.Fatalf("unchanged: %v", err)
		}
		content, flip := string(body), rapid.ByteRange(1, 255).Draw(t, "flip")
		for _, part := range []*string{
			&m.Method, &target.Host, &target.Path, &target.RawQuery, &content,
			&m.Header["Content-Type"][0], &m.Header["Content-Digest"][0], &m.Header[inputHeader][0],
		} {
			original := *part
			for i := range len(original) {
				changed := []byte(original)
				changed[i] ^= flip
				*part = string(changed)
				sameHost := part == &target.Host && strings.EqualFold(*part, original)
				if err := check(m, []byte(content), key, created); (err == nil) != sameHost {
					t.Fatalf("%q changed to %q: %v", original, *part, err)
				}
			}
			*part = original
		}
		s := must(Parse(m.Header))[0]
		s.value[rapid.IntRange(0, len(s.value)-1).Draw(t, "byte")] ^= flip
		if !errors.Is(s.Verify(m, key), ErrMismatch) {
			t.Fatal("a changed signature verifies")
		}
	})
}

func TestASignatureLastsAsLongAsBothSidesAllow(t *testing.T) {
	for _, c := range []struct {
		lifetime, elapsed time.Duration
		cause             string
	}{
		{time.Second, 1999 * time.Millisecond, ""}, {time.Second, 2 * time.Second, "expired"},
		{24 * time.Hour, time.Minute, ""}, {24 * time.Hour, 61 * time.Second, "older than 1m"},
		{time.Second, -time.Minute, ""}, {time.Second, -61 * time.Second, "future"},
	} {
		s, now := Signature{Params: Params{Created: created, Expires: created.Add(c.lifetime)}}, created.Add(c.elapsed)
		err := s.CheckTime(now, time.Minute)
		if (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: %v", c, err)
		}
		if last := s.KeepUntil(); s.CheckTime(last, 24*time.Hour) == nil || s.CheckTime(last.Add(-1), 24*time.Hour) != nil {
			t.Errorf("%+v: its nonce is kept until %v", c, last)
		}
	}
}

func TestMalformedSignaturesNameTheirCause(t *testing.T) {
	for input, cause := range map[string]string{
		``: "malformed", `a=(`: "malformed", `a=1`: "malformed", `b=()`: "malformed", `a=(date)`: "malformed",
		`a=("date" "date")`: "malformed", `a=();created="1"`: "malformed", `a=("date";sf)`: "parameters",
		`a=("@status")`: "not supported", `a=("absent")`: "lacks", `a,b,c,d,e`: "more than 4", strings.Repeat("a", 9000): "longer than",
	} {
		m := rfcRequest()
		m.Header.Set(inputHeader, input)
		m.Header.Set(signatureHeader, "a=:AAAA:")
		if err := check(m, nil, parseKey(rfcSecret), created); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40s: %v", input, err)
		}
	}
}

func TestARedirectedRequestIsSignedAnew(t *testing.T) {
	key := parseKey(rfcEd25519)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		err := check(Message{r.Method, must(url.Parse("http://" + r.Host + r.RequestURI)), r.Header}, body, key, time.Now())
		if err != nil || string(body) != rfcBody {
			t.Errorf("%s got %q: %v", r.URL, body, err)
		}
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/a%2Fb?c=%20", http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	client := &http.Client{Transport: Transport{Signer{key, cover, time.Minute}, server.Client().Transport}}
	resp, err := client.Post(server.URL+"/old", "application/json", bytes.NewReader([]byte(rfcBody)))
	if err != nil || resp.Body.Close() != nil || resp.Request.URL.Path != "/a/b" {
		t.Errorf("%v, %v", resp, err)
	}
}

func FuzzNoSignatureVerifiesWithoutItsKey(f *testing.F) {
	f.Add(`a=("@method" "date");created=1;nonce="n";alg="ed25519";x=?1;y=@1;z=%"a"`, "a=:AAAA:", "sha-256=:AAAA:, md5=1")
	key := must(keys.Generate(keys.HMAC))
	f.Fuzz(func(t *testing.T, input, signature, digest string) {
		m := rfcRequest()
		m.Header.Set(inputHeader, input)
		m.Header.Set(signatureHeader, signature)
		m.Header.Set(ContentDigest, digest)
		signatures, _ := Parse(m.Header)
		for _, s := range signatures {
			if s.Verify(m, key) == nil {
				t.Error("it verifies")
			}
		}
		if checkDigest(m.Header, []byte(key.KeyID)) == nil {
			t.Error("the digest matches")
		}
	})
}

func TestNoShortValueBreaksTheParser(t *testing.T) {
	var try func(value string)
	try = func(value string) {
		if _, err := Parse(http.Header{inputHeader: {"a=" + value}, signatureHeader: {"b=:AAAA:"}}); err == nil {
			t.Errorf("%q has no signature, and parses", value)
		}
		if len(value) < 4 {
			for _, c := range []byte("\"%@:?-.(); =,\\a1\xff") {
				try(value + string([]byte{c}))
			}
		}
	}
	try("")
}
