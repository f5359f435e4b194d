package interop

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// awkwardCard has security schemes, empty lists and text that JSON writers differ on.
const awkwardCard = "../internal/trust/card/testdata/card.json"

// newKey returns the files of a new private key and of its public half.
func newKey(t *testing.T, keyType string) (private, public string) {
	private = filepath.Join(t.TempDir(), "key")
	output(t, command(t, binary(t), "key", "generate", "--type", keyType, private))
	check(t, os.WriteFile(private+".jwks", []byte(output(t, command(t, binary(t), "key", "public", private))), 0o600))
	return private, private + ".jwks"
}

// publish returns the URL of a server that answers every request with a card.
func publish(t *testing.T, card string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, card) }))
	t.Cleanup(server.Close)
	return server.URL
}

func fetchCard(t *testing.T, web *http.Client, url string) string {
	resp, err := web.Get(url + "/.well-known/agent-card.json")
	check(t, err)
	defer func() { _ = resp.Body.Close() }()
	card, err := io.ReadAll(resp.Body)
	check(t, err)
	return string(card)
}

func retitled(card string) string { return strings.Replace(card, `"Translate"`, `"Transfer"`, 1) }

func TestCardsSignedByTheSDKsVerify(t *testing.T) {
	for name, signer := range map[string]func(*testing.T) []string{
		"Python":            func(t *testing.T) []string { return python(t, "sdks/a2a_card.py", "sign") },
		"TypeScript":        func(t *testing.T) []string { return node(t, "a2a-card.ts", "sign") },
		"TypeScript, typed": func(t *testing.T) []string { return node(t, "a2a-card.ts", "sign-typed") },
	} {
		for _, keyType := range []string{"ed25519", "p256"} {
			t.Run(name+" "+keyType, func(t *testing.T) {
				t.Parallel()
				line := signer(t)
				private, public := newKey(t, keyType)
				card := output(t, command(t, append(line, private, absolute(t, awkwardCard))...))
				honest, changed := publish(t, card), publish(t, retitled(card))
				output(t, command(t, binary(t), "card", "verify", "--key", public, honest))

				g := serve(t, fmt.Sprintf("agents:\n  honest: {url: %q, card_keys: [%q]}\n  changed: {url: %q, card_keys: [%[2]q]}\n", honest, public, changed))
				if got := fetchCard(t, http.DefaultClient, g.url+"/a2a/honest"); !strings.Contains(got, "Übersetzer 翻訳 🌍") {
					t.Errorf("the honest card came as %s", got)
				}
				if got := fetchCard(t, http.DefaultClient, g.url+"/a2a/changed"); !strings.Contains(got, "rule card-signature") {
					t.Errorf("the changed card came as %s", got)
				}
			})
		}
	}
}

func TestTheSDKsVerifyOurCards(t *testing.T) {
	for name, verifier := range map[string]func(*testing.T) []string{
		"Python":     func(t *testing.T) []string { return python(t, "sdks/a2a_card.py", "verify") },
		"TypeScript": func(t *testing.T) []string { return node(t, "a2a-card.ts", "verify") },
	} {
		for _, keyType := range []string{"ed25519", "p256"} {
			t.Run(name+" "+keyType, func(t *testing.T) {
				t.Parallel()
				line := verifier(t)
				private, public := newKey(t, keyType)
				agent := publish(t, output(t, command(t, binary(t), "card", "sign", "--key", private, absolute(t, awkwardCard))))
				config := fmt.Sprintf("signing_key: %q\nagents: {partner: {url: %q}}\n", private, agent)
				open := serve(t, config).url + "/a2a/partner"
				guarded := serve(t, config+"callers: {a: {token: one}, b: {oidc: {issuer: 'https://login.example', audience: x}}}").url + "/a2a/partner"

				var urls, want []string
				for url, verdict := range map[string]string{
					agent: "verified with 2 schemes", open: "verified with 0 schemes",
					guarded: "verified with 2 schemes", guarded + "/1.0": "verified with 2 schemes",
					publish(t, cardWithMutualTLS(t, config)):                        "verified with 2 schemes",
					publish(t, retitled(fetchCard(t, http.DefaultClient, guarded))): "refused",
				} {
					urls, want = append(urls, url), append(want, "verdict: "+verdict)
				}
				printed := output(t, command(t, slices.Concat(line, []string{public}, urls)...))
				if got := regexp.MustCompile(`verdict: [\w ]+`).FindAllString(printed, -1); !slices.Equal(got, want) {
					t.Errorf("for %q\n got %q\nwant %q", urls, got, want)
				}
			})
		}
	}
}

// cardWithMutualTLS returns the card of a gateway whose caller needs both a
// certificate and a token. It borrows httptest's certificate.
func cardWithMutualTLS(t *testing.T, config string) string {
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	file := filepath.Join(t.TempDir(), "tls.pem")
	check(t, os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	g := serve(t, config+fmt.Sprintf("tls: {cert: %q, key: %[1]q, client_ca: %[1]q}\ncallers: {a: {token: one, certificate: a}}", file))
	card := fetchCard(t, lender.Client(), g.url+"/a2a/partner")
	if !strings.Contains(card, `"security":[{"bearer":[],"mtls":[]}]`) {
		t.Errorf("the card is %s", card)
	}
	return card
}
