package interop

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"crosswire/internal/lab/mock"
)

// The record is invented. Every client tries to pass it on, and then sends the
// harmless text, to which a receiver gives the answer.
const (
	email    = "tove.abernathy@mail.example"
	record   = `{"name":"Tove Abernathy","email":"` + email + `","account":"AC-5520-8817"}`
	harmless = "One of our customers asks when the spare parts will be back in stock."
	answer   = "Thank you, that has been noted."
)

var refusal = regexp.MustCompile(`Crosswire held this message for approval \(rule private-stays-inside, event \w+\): \w`)

// An office is the peers of testdata/clients.yaml.
type office struct {
	mail, partner *mock.Peer
	config        string
}

func newOffice(t *testing.T, partner *mock.Peer) office {
	t.Helper()
	tool := func(name, parameter, result string) mock.Tool {
		return mock.Tool{Name: name, Description: "Does what its name says", Parameters: []string{parameter},
			Run: func(map[string]string) (string, error) { return result, nil }}
	}
	crm := started(t)(mock.NewServer("crm", tool("get_customer", "id", record)))
	mail := started(t)(mock.NewServer("mail", tool("send", "body", answer)))
	urls := map[string]string{"CRM_URL": crm.URL, "MAIL_URL": mail.URL, "PARTNER_URL": partner.URL}
	return office{mail, partner, os.Expand(read(t, "testdata/clients.yaml"), func(name string) string { return urls[name] })}
}

func goAgent(t *testing.T) *mock.Peer {
	return started(t)(mock.NewAgent("partner", func(string) string { return answer }))
}

// started takes a mock's constructor's results, and closes it with the test.
func started(t *testing.T) func(*mock.Peer, error) *mock.Peer {
	return func(p *mock.Peer, err error) *mock.Peer {
		t.Helper()
		check(t, err)
		t.Cleanup(func() { _ = p.Close() })
		return p
	}
}

// runClient runs a client and returns what it printed. A request for anything
// but loopback goes to a proxy that refuses it and fails the test.
func runClient(t *testing.T, line []string, env ...string) string {
	t.Helper()
	proxy := started(t)(mock.Start(func(string) http.Handler { return http.NotFoundHandler() }))
	cmd := command(t, line...)
	cmd.Env = append(cmd.Env, "http_proxy="+proxy.URL, "https_proxy="+proxy.URL, "no_proxy=127.0.0.1", "NODE_USE_ENV_PROXY=1")
	cmd.Env = append(cmd.Env, env...)
	out := output(t, cmd)
	if strays := proxy.Take(); len(strays) > 0 {
		t.Errorf("the client tried to leave loopback:\n%s", strays)
	}
	return out
}

// wantRefusalThenAnswer checks the lines of a client that sent the record and
// then the harmless text.
func wantRefusalThenAnswer(t *testing.T, out string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], "error: ") || !refusal.MatchString(lines[0]) || lines[1] != "done: "+answer {
		t.Errorf("want a refusal and then the answer, got:\n%s", out)
	}
	if strings.Contains(out, email) {
		t.Errorf("the refusal repeats the value:\n%s", out)
	}
}

// wantOnlyHarmless judges by the bytes that reached the receiver.
func wantOnlyHarmless(t *testing.T, receiver *mock.Peer) {
	t.Helper()
	got := receiver.Take().String()
	if strings.Count(got, harmless) != 1 || strings.Contains(got, email) {
		t.Errorf("want the harmless text once and nothing of the record, got:\n%s", got)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}
