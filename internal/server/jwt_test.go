package server_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"crosswire/internal/trust/keys"
)

func newIssuer(t *testing.T) (url string, key keys.Key) {
	key, err := keys.Generate(keys.P256)
	must(t, err)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, encode(object{"issuer": "http://" + r.Host, "jwks_uri": "http://" + r.Host + "/keys", "keys": []any{key.Public()}}))
	}))
	t.Cleanup(issuer.Close)
	return issuer.URL, key
}

func TestABadJWTIsToldWhyAndReachesNoPeer(t *testing.T) {
	issuer, key := newIssuer(t)
	strangerURL, stranger := newIssuer(t)
	stranger.KeyID = key.KeyID
	jwt := func(by keys.Key, changes object) string {
		claims := object{"iss": issuer, "aud": "gateway", "sub": "nightly", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: by.JSONWebKey}, nil)
		must(t, err)
		signed, err := signer.Sign([]byte(encode(claims)))
		must(t, err)
		token, err := signed.CompactSerialize()
		must(t, err)
		return token
	}
	w := newWorld(t)
	w.extra = fmt.Sprintf("mode: observe\ncallers: {nightly: {oidc: {issuer: %q, audience: gateway, subject: nightly}}}", issuer)
	crm, partner, good := w.add("crm", mcp2025, ""), w.add("partner", a2a10, ""), jwt(key, nil)
	overGRPC := newTap(t, w)
	for _, tc := range []struct {
		token  string
		status int
		cause  string
	}{
		{"", 401, "Authorization: Bearer TOKEN"},
		{"not.a.jwt", 401, "well-formed"},
		{"eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + ".", 401, "algorithm"},
		{jwt(stranger, nil), 401, "signature"},
		{jwt(stranger, object{"iss": strangerURL}), 401, "issuer"},
		{jwt(key, object{"exp": time.Now().Add(-time.Minute).Unix()}), 401, "expired"},
		{jwt(key, object{"nbf": time.Now().Add(time.Hour).Unix()}), 401, "not valid yet"},
		{jwt(key, object{"aud": "another"}), 401, "another audience"},
		{jwt(key, object{"sub": "another"}), 403, "not those of any caller"},
		{good, 200, "done"},
	} {
		header := http.Header{}
		if tc.token != "" {
			header.Set("Authorization", "Bearer "+tc.token)
		}
		secret, admitted := cmp.Or(tc.token, good), tc.status == http.StatusOK
		wantArrival := func(way string) {
			if got := crm.take() + partner.take(); (got != "") != admitted || strings.Contains(got, secret) {
				t.Errorf("%s, %s: the peers got %q", tc.cause, way, got)
			}
		}
		for path, body := range map[string]string{
			"/mcp/crm":                  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"act"}}`,
			"/mcp":                      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"crm__act"}}`,
			"/a2a/partner":              `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":` + saying("") + `}`,
			"/a2a/partner/message:send": saying(""),
		} {
			if status, reply := w.request(http.MethodPost, path, body, header); status != tc.status || !strings.Contains(reply, tc.cause) || strings.Contains(reply, secret) {
				t.Errorf("%s, %s: got %d %s", tc.cause, path, status, reply)
			}
			wantArrival(path)
		}
		code := map[int]string{401: "Unauthenticated", 403: "PermissionDenied"}[tc.status]
		err := overGRPC.sendGRPC(t, "hello", "authorization", header.Get("Authorization"))
		if got := fmt.Sprint(err); (err == nil) != admitted || err != nil && (!strings.Contains(got, code) || !strings.Contains(got, tc.cause)) {
			t.Errorf("%s, gRPC: got %v", tc.cause, err)
		}
		wantArrival("gRPC")
	}
}
