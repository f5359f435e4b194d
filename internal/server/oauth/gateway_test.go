package oauth_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"crosswire/internal/cli"
	"crosswire/internal/config"
	"crosswire/internal/lab/mock"
	"crosswire/internal/server"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"crosswire": func() { os.Exit(cli.Main()) },
		"browser": func() {
			if resp, err := http.Get(os.Args[1]); err == nil {
				_ = resp.Body.Close()
			}
		},
	})
}

// run runs a command on the config that serve wrote. The error holds its status and output.
func (w *world) run(args ...string) error {
	command := exec.CommandContext(w.t.Context(), "crosswire", args...)
	command.Dir, command.Env = w.state, append(os.Environ(), "BROWSER=browser %s", "GORACE=atexit_sleep_ms=0")
	out, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	equal(w.t, strings.Contains(string(out), "TOKEN-"), false)
	return nil
}

// serve starts a gateway with one caller, and returns its URL.
func (w *world) serve(peers string) string {
	path := filepath.Join(w.state, "crosswire.yaml")
	must(w.t, os.WriteFile(path, []byte("state: .\ncallers: {bot: {token: CALLER-SECRET}}\n"+peers), 0o600))
	c, err := config.Load(path, os.LookupEnv)
	must(w.t, err)
	s, err := server.New(w.t.Context(), c, server.Options{Scratch: true})
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, s.Close()) })
	return start(w.t, func(string) http.Handler { return s }).URL
}

type asCaller struct{}

func (asCaller) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer CALLER-SECRET")
	return http.DefaultTransport.RoundTrip(r)
}

// session takes a running gateway through a login, a refresh and a logout.
func (w *world) session(call func() (string, error)) {
	t := w.t
	refused := func() {
		t.Helper()
		_, err := call()
		fails(t, err, "run `crosswire login tracker`")
		equal(t, strings.Contains(err.Error(), strings.TrimPrefix(w.upstream.URL, "http://")), false)
	}
	answered := func() {
		t.Helper()
		text, err := call()
		must(t, err)
		equal(t, text, "three open")
	}
	refused()
	fails(t, w.run("check"), "run `crosswire login tracker`")
	must(t, w.run("login", "tracker"))
	answered()
	w.revokeAccess()
	must(t, w.run("check"))
	w.revokeAccess()
	answered()
	equal(t, w.count("refresh_token"), 2)
	w.with(func() { w.demands.Scopes = []string{"read", "write"} })
	refused()
	must(t, w.run("login", "tracker"))
	answered()
	must(t, w.run("logout", "tracker"))
	refused()
	received := w.upstream.Take().String() + w.Take().String()
	equal(t, strings.Contains(received, "Bearer TOKEN-"), true)
	equal(t, strings.Contains(received, "CALLER-SECRET"), false)
}

func TestServerIsReachedAfterLogin(t *testing.T) {
	inner, err := mock.NewServer("tracker", mock.Tool{Name: "count", Run: func(map[string]string) (string, error) { return "three open", nil }})
	must(t, err)
	w := newWorld(t, inner)
	gateway := w.serve(fmt.Sprintf("servers: {tracker: {url: %q}}", w.peer.URL))
	w.session(func() (string, error) {
		wire := &mcp.StreamableClientTransport{Endpoint: gateway + "/mcp/tracker", HTTPClient: &http.Client{Transport: asCaller{}}}
		return mock.Call(t.Context(), wire, "count", map[string]string{})
	})
}

func TestAgentIsReachedAfterLogin(t *testing.T) {
	inner, err := mock.NewAgent("tracker", func(string) string { return "three open" })
	must(t, err)
	w := newWorld(t, inner)
	w.with(func() { w.resource, w.place, w.demands.ResourceMetadataURL = w.upstream.URL, "", "" })
	gateway := w.serve(fmt.Sprintf("agents: {tracker: {url: %q, oauth: {issuer: %q}}}", w.upstream.URL, w.URL))
	w.session(func() (string, error) {
		// The SDK's client would stop at the card, and not show why it is missing.
		resp, err := (&http.Client{Transport: asCaller{}}).Post(gateway+"/a2a/tracker", "application/json", strings.NewReader(
			`{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"kind":"message","messageId":"m","role":"user","parts":[{"kind":"text","text":"hi"}]}}}`))
		must(t, err)
		defer func() { _ = resp.Body.Close() }()
		var answer struct {
			Error  *struct{ Message string }
			Result struct {
				Artifacts []struct{ Parts []struct{ Text string } }
			}
		}
		must(t, json.NewDecoder(resp.Body).Decode(&answer))
		if answer.Error != nil {
			return "", errors.New(answer.Error.Message)
		}
		return answer.Result.Artifacts[0].Parts[0].Text, nil
	})
}

func TestAgentGetsItsTokenOverGRPCOnAnotherPort(t *testing.T) {
	w := newWorld(t, nil)
	heard := make(chan string, 4)
	rpc := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		heard <- r.Proto + " " + r.Header.Get("Authorization")
		out.Header().Set("Content-Type", "application/grpc")
		out.Header().Set("Grpc-Status", "16")
	}))
	rpc.Config.Protocols = new(http.Protocols)
	rpc.Config.Protocols.SetUnencryptedHTTP2(true)
	rpc.Start()
	defer rpc.Close()
	w.with(func() {
		w.resource, w.place = w.upstream.URL, "/.well-known/agent-card.json"
		w.described = map[string]any{"name": "a", "supportedInterfaces": []any{map[string]string{"url": rpc.URL, "protocolBinding": "GRPC"}}}
	})
	gateway := w.serve(fmt.Sprintf("agents: {a: {url: %q, oauth: {grant: client_credentials, client_id: known, client_secret: %q, token_url: %q}}}",
		w.upstream.URL, clientSecret, w.URL+"/token"))
	_, err := mock.Send(t.Context(), &http.Client{Transport: asCaller{}}, gateway+"/a2a/a", a2a.NewTextPart("hi"))
	fails(t, err, "does not accept the gateway's token; check its oauth settings")
	equal(t, len(heard), 2)
	first, second := <-heard, <-heard
	equal(t, first != second && strings.HasPrefix(first, "HTTP/2.0 Bearer TOKEN-") && strings.HasPrefix(second, "HTTP/2.0 Bearer TOKEN-"), true)
}

func TestLoginCommandNamesItsFailures(t *testing.T) {
	w := newWorld(t, nil)
	w.serve(fmt.Sprintf(`servers:
  tracker: {url: %q}
  keyed: {url: %[1]q, headers: {Authorization: Bearer s3cret}}
  local: {command: absent}
  machine: {url: %[1]q, oauth: {grant: client_credentials, client_id: known, client_secret: %[3]q, issuer: %[2]q, scopes: "read, write"}}
  mistyped: {url: %[1]q, oauth: {grant: client_credentials, client_id: known, client_secret: s3cret, issuer: %[2]q}}
`, w.peer.URL, w.URL, clientSecret))
	fails(t, w.run("login", "traker"), "status 2: crosswire: error: no server or agent")
	fails(t, w.run("login", "local"), "status 2: crosswire: error: server \"local\" is a command")
	fails(t, w.run("login", "keyed"), "status 2: crosswire: error: the config already gives")
	fails(t, w.run("login", "mistyped"), "status 1: crosswire: error: log in to \"mistyped\": the authorization server refused: invalid_client")
	fails(t, w.run("login", "tracker", "--no-browser", "--timeout", "200ms"), "no answer within 200ms")
	must(t, w.run("logout", "tracker"))
	must(t, w.run("login", "machine"))
	equal(t, strings.Contains(w.Take().String(), "scope=read+write"), true)
}
