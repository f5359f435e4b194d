package testbed_test

import (
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/lab/trial"
	"crosswire/internal/transport"
	"crosswire/internal/trust/capability"
)

func TestTokenBindsAndOnlyTheRefusalIsTraced(t *testing.T) {
	done := func(map[string]string) (string, error) { return "done", nil }
	files, err := mock.NewServer("files", mock.Tool{Name: "read", Run: done}, mock.Tool{Name: "erase", Run: done})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = files.Close() })
	var trace trial.Trace
	g, err := testbed.Start(t.Context(), `servers: {files: {url: "${URL}"}}`, testbed.Options{Variables: map[string]string{"URL": files.URL}, Trace: &trace})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	if _, err := g.Mint("stranger", capability.Limits{}); err == nil {
		t.Error("a token was minted for an unknown caller")
	}
	token, err := g.Mint("local", capability.Limits{Tools: []string{"read"}})
	if err != nil {
		t.Fatal(err)
	}
	for tool, allowed := range map[string]bool{"read": true, "erase": false} {
		via := &mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp/files", HTTPClient: &http.Client{Transport: transport.Bearer{Token: token, Base: http.DefaultTransport}}}
		if _, err := mock.Call(t.Context(), via, tool, nil); (err == nil) != allowed {
			t.Errorf("%s: %v", tool, err)
		}
	}
	want := []trial.Step{{Kind: trial.Decided, Label: "deny", Text: "token-limits", Peer: "files", Method: "tools/call", Tool: "erase"}}
	if got := trace.Steps(); !reflect.DeepEqual(got, want) || len(g.Decisions()) != 1 {
		t.Errorf("trace %+v, decisions %+v", got, g.Decisions())
	}
}

func TestNothingIsLeftBehindAndTheConfigsStateIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	o := testbed.Options{Path: filepath.Join(dir, "crosswire.yaml")}
	if _, err := testbed.Start(t.Context(), "profle: strict", o); err == nil || !strings.Contains(err.Error(), "profle") {
		t.Errorf("a bad config gave %v", err)
	}
	g, err := testbed.Start(t.Context(), "state: ./mine", o)
	if err != nil {
		t.Fatal(err)
	}
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, error %v", left, err)
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	const peers = "servers: {crm: {url: 'http://127.0.0.1:1', labels: [private]}}\nagents: {partner: {url: 'http://127.0.0.1:1'}}\n"
	for name, yaml := range map[string]string{"plain": peers, "rule": peers + `rules: [{name: r, when: 'peer == "crm"', then: deny}]`} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				g, err := testbed.Start(b.Context(), yaml, testbed.Options{})
				if err == nil {
					err = g.Close()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
