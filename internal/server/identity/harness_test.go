package identity

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/transport"
	"crosswire/internal/trust/keys"
)

const origin = "https://gw.example"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A door is the callers of a config, with a clock and nonces of its own.
type door struct {
	t       *testing.T
	dir     string
	elapsed atomic.Int64
	nonces  map[string]bool
	broken  error // what storing a nonce gives
	callers *Callers
}

func newDoor(t *testing.T) *door { return &door{t: t, dir: t.TempDir(), nonces: map[string]bool{}} }

func (d *door) now() time.Time { return time.Unix(1_800_000_000, d.elapsed.Load()) }

func (d *door) wait(time time.Duration) { d.elapsed.Add(int64(time)) }

func (d *door) load(callers string) {
	c := must(config.Parse([]byte("state: s\ncallers:\n"+callers), filepath.Join(d.dir, "c.yaml"), func(string) (string, bool) { return "", false }))
	d.callers = must(New(c, d.callers, Options{Now: d.now, Client: transport.NewClient(), Guarded: must(transport.NewGuardedClient(transport.Guard{})),
		UseNonce: func(_ context.Context, caller, nonce string, _ time.Time) (bool, error) {
			defer func() { d.nonces[caller+nonce] = true }()
			return !d.nonces[caller+nonce], d.broken
		}}))
}

func (d *door) key(file, keyType string) keys.Key {
	key := must(keys.Generate(keyType))
	must(0, os.WriteFile(filepath.Join(d.dir, file), must(keys.Marshal([]keys.Key{key})), 0o600))
	return key
}

func request(token string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, origin+"/mcp/crm?x=1", strings.NewReader("body"))
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

// expect wants a caller's name, or a status and words of the cause.
func (d *door) expect(r *http.Request, want string) {
	d.t.Helper()
	got, refusal := d.callers.Identify(r, origin)
	if refusal == nil {
		if got != want {
			d.t.Errorf("admitted as %q, want %q", got, want)
		}
		return
	}
	status, cause, _ := strings.Cut(want, " ")
	if fmt.Sprint(refusal.Status) != status || !strings.Contains(refusal.Cause, cause) || strings.Contains(fmt.Sprint(refusal), "SECRET") {
		d.t.Errorf("got %+v, want %q", refusal, want)
	}
}
