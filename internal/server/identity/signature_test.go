package identity

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"crosswire/internal/trust/httpsig"
	"crosswire/internal/trust/keys"
)

func message(r *http.Request) httpsig.Message {
	return httpsig.Message{Method: r.Method, URL: r.URL, Header: r.Header}
}

func (d *door) signed(r *http.Request, key keys.Key) *http.Request {
	must(0, httpsig.Signer{Key: key, Cover: Covered, Lifetime: time.Hour}.Sign(message(r), []byte("body"), d.now()))
	return r
}

func again(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(strings.NewReader("body"))
	return r
}

func TestEveryCredentialOfACallerMustHold(t *testing.T) {
	d := newDoor(t)
	old, ann, bob, eve := d.key("old", keys.P256), d.key("ann", keys.Ed25519), d.key("bob", keys.HMAC), d.key("eve", keys.Ed25519)
	d.load("  ann: {keys: [ann, old]}\n  bob: {token: SECRET-b, keys: bob}\n  cat: {token: SECRET-c}")
	eve.KeyID = ann.KeyID
	d.expect(d.signed(request(""), ann), "ann")
	d.expect(d.signed(request(""), old), "ann")
	d.expect(d.signed(request("SECRET-b"), bob), "bob")
	d.expect(d.signed(request("SECRET-c"), eve), "cat")
	d.expect(request(""), "401 Authorization: Bearer")
	d.expect(request("SECRET-b"), "401 not signed")
	d.expect(d.signed(request(""), bob), "401 does not verify")
	d.expect(d.signed(request(""), eve), "401 does not verify")
	d.expect(d.signed(request("SECRET-b"), ann), "401 does not verify")
	d.expect(d.signed(request("SECRET-x"), ann), "401 not that of any caller")
}

func TestAChangedRequestIsRefusedAndTheRealOneStillPassesOnce(t *testing.T) {
	d := newDoor(t)
	key := d.key("ann", keys.Ed25519)
	d.load("  ann: {keys: ann}")
	genuine := request("")
	genuine.Header.Set("Mcp-Method", "tools/list")
	d.signed(genuine, key)
	set := func(name string) func(*http.Request) { return func(r *http.Request) { r.Header.Set(name, "SECRET") } }
	for _, c := range []struct {
		change func(*http.Request)
		want   string
	}{
		{func(r *http.Request) { r.Method = http.MethodDelete }, "401 does not verify"},
		{func(r *http.Request) { r.URL.Path = "/mcp/bank" }, "401 does not verify"},
		{func(r *http.Request) { r.URL.RawQuery = "" }, "401 does not verify"},
		{func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("Body")) }, "401 Content-Digest"},
		{func(r *http.Request) { r.Body = http.NoBody }, "401 Content-Digest"},
		{func(r *http.Request) { r.ContentLength = 1 << 30 }, "413 limits.message_size"},
		{func(r *http.Request) { r.Header.Del("Mcp-Method") }, "401 lacks"},
		{func(r *http.Request) { r.Header.Add("Mcp-Method", "tools/call") }, "401 does not verify"},
		{set("Content-Type"), "401 does not verify"},
		{set("Signature"), "401 malformed"},
		{set("A2A-Version"), `401 does not cover "a2a-version"`},
		{set("A2A-Extensions"), "401 does not cover"},
		{set("Mcp-Param-Region"), "401 does not cover"},
		{set("Crosswire-Flow"), "401 does not cover"},
		{set("Content-Encoding"), "401 does not cover"},
		{set("Authorization"), "401 does not cover"},
	} {
		forged := again(genuine)
		c.change(forged)
		d.expect(forged, c.want)
	}
	replayed := again(genuine)
	genuine.Header.Set("X-Forwarded-For", "a proxy")
	d.expect(genuine, "ann")
	if body := must(io.ReadAll(genuine.Body)); string(body) != "body" {
		t.Errorf("the body is now %q", body)
	}
	d.expect(again(replayed), "401 replay")
	d.wait(301 * time.Second)
	d.expect(replayed, "401 expired")

	elsewhere := request("")
	elsewhere.URL, elsewhere.Host = must(url.Parse("https://other.example/mcp/crm?x=1")), "other.example"
	d.expect(d.signed(elsewhere, key), "401 does not verify")
	d.broken = errors.New("disk full")
	d.expect(d.signed(request(""), key), "503 ledger")
}

func TestASignatureThatLeavesSomethingOutIsRefused(t *testing.T) {
	d := newDoor(t)
	key := d.key("ann", keys.HMAC)
	d.load("  ann: {keys: ann}")
	try := func(want string, change func(*httpsig.Params)) {
		t.Helper()
		r := d.signed(request(""), key)
		p := must(httpsig.Parse(r.Header))[0].Params
		change(&p)
		must(0, httpsig.Sign(message(r), p, key))
		d.expect(r, want)
	}
	for name := range strings.FieldsSeq("@method @authority @path @query content-type content-digest") {
		try(`401 does not cover "`+name, func(p *httpsig.Params) {
			p.Components = slices.DeleteFunc(p.Components, func(c string) bool { return c == name })
		})
	}
	try("401 nonce", func(p *httpsig.Params) { p.Nonce = "" })
	try("401 expires", func(p *httpsig.Params) { p.Expires = time.Time{} })
	try("401 created", func(p *httpsig.Params) { p.Created = time.Time{} })
	try("ann", func(p *httpsig.Params) {
		p.Components = strings.Fields("content-digest @target-uri content-type @method")
	})
}
