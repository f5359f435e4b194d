package console_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/server/console"
)

var paths = []string{"", "flows", "flow?name=local", "approvals", "peers", "losses", "observed"}

func (o operator) cookie() string {
	home, err := url.Parse(o.home)
	must(o.t, err)
	return o.client.Jar.Cookies(home)[0].String()
}

func TestOnlyASessionOpensTheConsole(t *testing.T) {
	for name, extra := range map[string]string{"with a caller": withCaller, "with no callers": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, extra)
			w.read()
			held := eventOf(t, w.mailStranger("hello"))
			o, other := w.signIn(), w.signIn()
			ticket := find(t, `ticket=(.*)`, w.link())
			for _, headers := range [][]string{
				nil,
				{"Authorization", "Bearer " + callerToken},
				{"Cookie", "crosswire-console=" + callerToken},
				{"Cookie", "crosswire-console=" + ticket},
				{"Cookie", strings.Replace(o.cookie(), ".", ".9", 1)},
				{"Cookie", other.cookie()},
			} {
				for _, path := range append(paths, "event?id="+held) {
					if got := w.do(http.DefaultClient, http.MethodGet, o.home+path, "", headers...); got.status != http.StatusForbidden || strings.Contains(got.body, "mail") {
						t.Errorf("%q with %q gave %d", path, headers, got.status)
					}
				}
				for _, action := range []string{"hold", "check"} {
					if got := w.do(http.DefaultClient, http.MethodPost, o.home+action, "decision=approve&id="+held, headers...); got.status != http.StatusForbidden {
						t.Errorf("%s with %q gave %d", action, headers, got.status)
					}
				}
			}
			wantIn(t, w.mailStranger("hello"), "held this message")
			wantIn(t, w.do(http.DefaultClient, http.MethodGet, w.url+"/ui", "").body, "crosswire console")
			for _, path := range paths {
				o.get(path)
			}
		})
	}
}

func TestLinkWorksOnceOnItsOwnStateForAWhile(t *testing.T) {
	w := newWorld(t, "")
	once := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	used := w.link()
	wantIn(t, w.do(once, http.MethodGet, used, "").header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	for link, why := range map[string]string{
		used: "has been used",
		console.Link(w.ledger.Secret, w.url, time.Now().Add(-console.LinkLifetime)): "has expired",
		console.Link(newWorld(t, "").ledger.Secret, w.url, time.Now()):              "another gateway",
	} {
		got := w.do(once, http.MethodGet, link, "")
		if wantIn(t, got.body, why); got.header.Get("Set-Cookie") != "" {
			t.Errorf("a link that %s gave a cookie", why)
		}
	}
}

func TestSessionHoldsOnAnotherProcessUntilItEnds(t *testing.T) {
	w := newWorld(t, "")
	o := w.signIn()
	for later, want := range map[time.Duration]int{11 * time.Hour: http.StatusOK, 13 * time.Hour: http.StatusForbidden} {
		replica := console.New(w.ledger, func() *config.Config { return &config.Config{} }, nil, slog.New(slog.DiscardHandler), func() time.Time { return time.Now().Add(later) })
		req, got := httptest.NewRequestWithContext(t.Context(), http.MethodGet, o.home, nil), httptest.NewRecorder()
		req.Header.Set("Cookie", o.cookie())
		if replica.ServeHTTP(got, req); got.Code != want {
			t.Errorf("after %v the status is %d", later, got.Code)
		}
	}
}

func TestSignOutEndsACopiedCookieOnEveryProcess(t *testing.T) {
	w := newWorld(t, withCaller)
	w.read()
	held, o, other := eventOf(t, w.mailStranger("hello")), w.signIn(), w.signIn()
	copied, elsewhere := o.cookie(), strings.Replace(o.home, w.url, w.replica().url, 1)
	wantIn(t, w.do(http.DefaultClient, http.MethodGet, elsewhere+"approvals", "", "Cookie", copied).body, held)
	o.post("sign-out", "", "")
	must(t, w.ledger.Tidy(t.Context(), 0))
	for _, home := range []string{o.home, elsewhere} {
		wantIn(t, w.do(http.DefaultClient, http.MethodPost, home+"hold", "decision=approve&id="+held, "Cookie", copied).body, "was signed out")
	}
	wantIn(t, w.mailStranger("hello"), "held this message")
	wantIn(t, other.get(""), "console sign-out")
}

func TestAnotherOriginCannotApprove(t *testing.T) {
	const allowed = "http://localhost:6274"
	w := newWorld(t, "allow_origins: ['"+allowed+"']")
	w.read()
	held, o := eventOf(t, w.mailStranger("hello")), w.signIn()
	for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", allowed}, {"Origin", "null"}} {
		if status := o.post("hold", held, "approve", headers...); status != http.StatusForbidden {
			t.Errorf("%q gave %d", headers, status)
		}
	}
	if got := o.do(o.client, http.MethodGet, o.home, "", "Origin", allowed); got.header.Get("Access-Control-Allow-Origin") != "" {
		t.Error("allow_origins lets a page read the console")
	}
	wantIn(t, w.mailStranger("hello"), "held this message")
	o.post("hold", held, "approve", "Sec-Fetch-Site", "same-origin", "Origin", w.url)
	wantIn(t, w.mailStranger("hello"), "sent")
}
