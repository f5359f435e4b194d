package interop

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"crosswire/internal/lab/mock"
)

// The two packages' clients call the two packages' agents, directly and over a bridge.
func TestACPAndANPPackages(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	anpClient, acpClient := python(t, "acpanp/anp_client.py", folder), python(t, "acpanp/acp_client.py")
	did, document := strings.TrimSpace(runClient(t, anpClient)), filepath.Join(folder, "did.json")
	printer := recorded(t, python(t, "acpanp/acp_agent.py"))
	prices := start(t, command(t, python(t, "acpanp/anp_agent.py", "", answer, document)...))
	crm := started(t)(mock.NewAgent("crm", func(string) string { return record }))
	agents := fmt.Sprintf(`agents:
  crm: {url: %q, labels: [private], serve_as: [acp, anp]}
  printer: {protocol: acp, url: %q, labels: [outside], serve_as: [anp]}
  prices: {protocol: anp, url: %q, labels: [outside], serve_as: [acp], sign_requests: %q, did: %q}
`, crm.URL, printer.URL, prices, filepath.Join(folder, "key.pem"), did+"#key-1")
	done, refused := "done: "+answer, "error: .*"+refusal.String()

	t.Run("ACP client", func(t *testing.T) {
		url := serve(t, agents).url + "/acp"
		wantLines(t, append(acpClient, url, "crm", "stream:who"), "done: .*"+email)
		wantLines(t, append(acpClient, url, "printer", "sync:hello", "async:ask", "stream:ask", "sync:fail", "cancel:hang", "stream:"+email),
			done, done, done, "failed: out of paper", "cancelled:", refused)
		wantLines(t, append(acpClient, url, "prices", "async:hello", "stream:hello", "sync:fail", "sync:"+email), done, done, "error: out of paper", refused)
	})
	t.Run("ANP client", func(t *testing.T) {
		url := serve(t, agents+fmt.Sprintf("callers: {buyer: {did: %q, did_document: %q}}\n", did, document)).url + "/anp/"
		wantLines(t, append(anpClient, url+"crm/ad.json", "who"), "done: .*"+email)
		wantLines(t, append(anpClient, url+"prices/ad.json", "hello", "fail", email), done, "error: .*out of paper", refused)
		wantLines(t, append(anpClient, url+"printer/ad.json", "hello", "fail", "ask", email), done, "error: .*out of paper", "error: .*not ended.*How many", refused)
	})
	if got := printer.Take().String(); strings.Contains(got, email) || !strings.Contains(got, "hello") {
		t.Errorf("want the harmless text and nothing of the record, got:\n%s", got)
	}
}

func wantLines(t *testing.T, client []string, patterns ...string) {
	t.Helper()
	if out := runClient(t, client); !regexp.MustCompile(`^` + strings.Join(patterns, `.*\n`) + `.*\n$`).MatchString(out) {
		t.Errorf("want %q, got:\n%s", patterns, out)
	}
}
