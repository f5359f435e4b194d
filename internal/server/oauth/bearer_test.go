package oauth_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/server/oauth"
)

func loggedIn(t *testing.T) *world {
	w := newWorld(t, nil)
	must(t, w.login())
	w.upstream.Take()
	return w
}

func (w *world) file() string {
	files, _ := filepath.Glob(filepath.Join(w.state, "logins", "*.json"))
	equal(w.t, len(files), 1)
	return files[0]
}

func (w *world) stored() string {
	text, err := os.ReadFile(w.file())
	must(w.t, err)
	return string(text)
}

func (w *world) store(text string) { must(w.t, os.WriteFile(w.file(), []byte(text), 0o600)) }

// age moves the stored times that match keys into the past.
func (w *world) age(keys string) {
	w.store(regexp.MustCompile(`("(?:`+keys+`)": ")\d{4}`).ReplaceAllString(w.stored(), "${1}2001"))
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	w := loggedIn(t)
	must(t, w.call())
	equal(t, w.count("refresh_token"), 0)
	w.age("renew_at")
	must(t, w.call())
	must(t, w.call())
	equal(t, w.count("refresh_token"), 1)
	equal(t, len(w.upstream.Take()), 3)
}

func TestProviderOutageLosesNothing(t *testing.T) {
	w := loggedIn(t)
	w.with(func() { w.down = true })
	w.age("renew_at")
	must(t, w.call())
	w.age("expiry")
	fails(t, w.call(), "HTTP status 503; try again later")
	fails(t, w.login(), "503")
	w.with(func() { w.down = false })
	must(t, w.call())
}

func TestSharedFolderSpendsEachRefreshTokenOnce(t *testing.T) {
	w := loggedIn(t)
	clients := []*http.Client{w.client(), w.client(), w.client()}
	for round := range 5 {
		w.revokeAccess()
		var calls sync.WaitGroup
		for i := range 24 {
			calls.Go(func() {
				if err := post(t.Context(), clients[i%len(clients)], w.peer.URL); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		equal(t, w.count("refresh_token"), round+1)
	}
}

func TestRefreshOutlastsItsCallerAndCloseWaits(t *testing.T) {
	w := loggedIn(t)
	store := oauth.NewStore(w.state)
	client, err := store.Client(w.peer)
	must(t, err)
	ctx, leave := context.WithCancel(t.Context())
	left, before := make(chan struct{}), w.stored()
	w.revokeAccess()
	w.with(func() { w.onToken = func() { leave(); <-left } })
	fails(t, post(ctx, client, w.peer.URL), "canceled")
	close(left)
	store.Close()
	equal(t, w.stored() != before, true)
	must(t, w.call())
	equal(t, w.count("refresh_token"), 1)
}

func TestRevokedLoginIsTriedOnce(t *testing.T) {
	w := loggedIn(t)
	w.with(func() { clear(w.access); clear(w.grants) })
	w.Take()
	for range 3 {
		fails(t, w.call(), "run `crosswire login tracker`")
	}
	equal(t, len(w.Take()), 1)
}

func TestTokenGoesOnlyToItsPeer(t *testing.T) {
	w := loggedIn(t)
	other := start(t, func(string) http.Handler { return http.NotFoundHandler() })
	fails(t, post(t.Context(), w.client(), other.URL), "status 404")
	home := w.peer.URL
	for _, w.peer.URL = range []string{other.URL + "/mcp", home + "2"} {
		fails(t, w.call(), "status 40")
	}
	w.peer.URL, w.peer.OAuth.Issuer = home, other.URL
	fails(t, w.call(), "status 401")
	equal(t, strings.Contains(other.Take().String()+w.upstream.Take().String(), "TOKEN-"), false)
	w.peer.OAuth.Issuer = ""
	must(t, w.call())
}

func TestStoredLoginIsPrivate(t *testing.T) {
	w := newWorld(t, nil)
	w.peer.URL += "?key=s3cret"
	w.peer.OAuth = config.OAuth{ClientID: "known", ClientSecret: clientSecret, Issuer: w.URL}
	must(t, w.login())
	equal(t, strings.Contains(w.stored(), "s3cret"), false)
	for _, path := range []string{w.file(), filepath.Dir(w.file())} {
		info, err := os.Stat(path)
		must(t, err)
		equal(t, runtime.GOOS == "windows" || info.Mode()&0o077 == 0, true)
	}
}

func TestLoginReplacesADamagedFileButNotANewerOne(t *testing.T) {
	w := loggedIn(t)
	w.store(w.stored()[:200])
	fails(t, w.call(), "damaged; run `crosswire login tracker`")
	must(t, w.login())
	must(t, w.call())
	w.store(`{"version": 2, "grant": []}`)
	fails(t, w.call(), "later version")
	fails(t, w.login(), "later version")
	equal(t, w.stored(), `{"version": 2, "grant": []}`)
}

func TestClientCredentialsNeedNoLogin(t *testing.T) {
	for _, discovered := range []bool{true, false} {
		w := newWorld(t, nil)
		w.peer.OAuth = config.OAuth{Grant: config.ClientCredentials, ClientID: "known", ClientSecret: clientSecret, Issuer: w.URL}
		if !discovered {
			w.peer.OAuth.Issuer, w.peer.OAuth.TokenURL, w.peer.OAuth.Scopes = "", w.URL+"/token", []string{"read"}
		}
		client := w.client()
		for round := range 2 {
			must(t, post(t.Context(), client, w.peer.URL))
			must(t, post(t.Context(), client, w.peer.URL))
			equal(t, w.count("client_credentials"), round+1)
			w.revokeAccess()
		}
		w.peer.OAuth.ClientSecret += "x"
		fails(t, w.call(), "invalid_client; check its oauth settings")
		entries, _ := os.ReadDir(w.state)
		equal(t, len(entries), 0)
	}
}
