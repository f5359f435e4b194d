package credential

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"crosswire/internal/detect/byteset"
)

const (
	hexDigits = "0123456789abcdef"
	urlSafe   = byteset.Alphanumerics + "-_"
)

// A maker builds credentials at run time, so that none stands in the source.
type maker struct{ *rand.Rand }

func newMaker() maker { return maker{rand.New(rand.NewPCG(1, 2))} }

func (m maker) of(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(b)
}

func (m maker) alnum(n int) string { return m.of(byteset.Alphanumerics, n) }

func (m maker) jwt(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims)) + "." + m.of(urlSafe, 43)
}

func pem(kind, body string) string {
	return "-----BEGIN " + kind + "-----" + body + "-----END " + kind + "-----"
}

// credentials returns rows of a type, the text before, the secret and the text after.
func (m maker) credentials() [][4]string {
	return [][4]string{
		{"aws-access-key", "id ", "AKIA" + m.of("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16), "."},
		{"github-token", `line\n`, "ghp_" + m.alnum(36), ""},
		{"github-token", "GH_TOKEN=", "github_pat_" + m.alnum(22) + "_" + m.alnum(59), "\n"},
		{"gitlab-token", "", "glpat-" + m.of(urlSafe, 20), ""},
		{"slack-token", "t%3D", "xoxb-" + m.of("0123456789", 12) + "-" + m.alnum(24), "&"},
		{"slack-webhook", "https://hooks.slack.com/services/", "T" + m.alnum(8) + "/B" + m.alnum(8) + "/" + m.alnum(24), ""},
		{"stripe-key", "'", "sk_live_" + m.alnum(24), "'"},
		{"openai-key", "key-", "sk-" + m.alnum(48), ""},
		{"openai-key", "Bearer ", "sk-proj-" + m.of(urlSafe, 156), ""},
		{"anthropic-key", "密钥", "sk-ant-api03-" + m.of(urlSafe, 93) + "AA", ""},
		{"github-token", "トークンは", "ghp_" + m.alnum(36), "です。"},
		{"aws-access-key", "키는", "AKIA" + m.of("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16), "입니다"},
		{"openrouter-key", "", "sk-or-v1-" + m.of(hexDigits, 64), ""},
		{"google-api-key", "?key=", "AIza" + m.of(urlSafe, 35), "&q=1"},
		{"google-oauth", "", "ya29." + m.of(urlSafe, 120), ""},
		{"npm-token", ":_authToken=", "npm_" + m.alnum(36), ""},
		{"pypi-token", "", "pypi-" + m.of(urlSafe, 150), ""},
		{"huggingface-token", "", "hf_" + m.of(byteset.Alphanumerics[:52], 34), ""},
		{"sendgrid-key", "", "SG." + m.of(urlSafe, 22) + "." + m.of(urlSafe, 43), ""},
		{"jwt", "cookie ", m.jwt(`{"sub":"ann"}`), "."},
		{"private-key", "", pem("RSA PRIVATE"+" KEY", "\nProc-Type: 4,ENCRYPTED\n\n"+m.alnum(64)+"\n"), "\n"},
		{"private-key", `{"k":"`, pem("PRIVATE"+" KEY", `\n`+m.alnum(64)+`\n`), `"}`},
		{"url-password", "postgres://app:", "hunter" + m.of("0123456789", 2), "@db.corp.internal:5432/x"},
		{"url-password", "redis://:", m.alnum(32), "@localhost"},
		{"bearer-token", "Authorization: Bearer ", m.of(hexDigits, 40), "\r\n"},
		{"basic-auth", "Authorization: Basic ", base64.StdEncoding.EncodeToString([]byte("ann:" + m.alnum(9))), ""},
		{"secret", "aws_secret_access_key = ", m.of(byteset.Alphanumerics+"+/", 40), "\n"},
		{"secret", `{"clientSecret": "`, m.alnum(32), `"}`},
		{"secret", `apiKey := "`, m.of(hexDigits, 32), `"`},
		{"secret", "export DEPLOY_TOKEN=", m.of(byteset.Alphanumerics[26:], 32), ""},
		{"password", "DB_PASSWORD='", m.alnum(14) + "#7!", "'"},
	}
}

// Some random strings look like words by chance, so this counts.
func TestCredentialsAreFoundExactly(t *testing.T) {
	const rounds = 300
	m := newMaker()
	misses := make([]int, len(m.credentials()))
	for range rounds {
		for i, c := range m.credentials() {
			got, want := Find([]byte(c[1]+c[2]+c[3])), Match{c[0], len(c[1]), len(c[1] + c[2])}
			if len(got) != 1 || got[0] != want {
				misses[i]++
			}
		}
	}
	for i, c := range m.credentials() {
		allowed := rounds / 100
		if c[0] == "secret" || c[0] == "password" || c[0] == "url-password" {
			allowed = rounds / 10
		}
		if t.Logf("%s after %q: missed %d of %d", c[0], c[1], misses[i], rounds); misses[i] > allowed {
			t.Fail()
		}
	}
}

func TestHarmlessTextPasses(t *testing.T) {
	m := newMaker()
	for _, text := range []string{
		"commit " + m.of(hexDigits, 40), "secret: 3f2b8c1e-9a4d-4e7b-b1c6-5d8e2f7a9c03", "password: 2026-03-14T09:26:53Z",
		"data:image/png;base64," + m.of(byteset.Alphanumerics+"+/", 1<<20), m.of(urlSafe, 1<<20),
		"sk-" + strings.Repeat("x", 48), "ghp_" + strings.Repeat("0", 36), "AKIA" + "IOSFODNN7EXAMPLE", "sk-proj-put-the-key-from-the-dashboard-right-here-please",
		"api_key: ${OPENAI_API_KEY}", "password=<your key>", "Authorization: Bearer $ACCESS_TOKEN_V2", "Bearer YOUR_ACCESS_TOKEN_HERE",
		"postgres://user:password@localhost/db", "amqp://guest:guest@mq.corp.io", "mysql://root:${DB_PASS}@db.corp.io", "https://host.io:8443/a@b",
		`apiKey = os.Getenv("API_KEY")`, "secret = base64.b64decode(x)", "password: config.database.password2", "secretKey: s3AccessKeySecretV2Name",
		"secret: prod-eu-1-db-tls-v2", "private_key: /etc/ssl/k8s/id_ed25519", "password = getHTTPBasicAuthPassword",
		`"nextPageToken": "` + m.alnum(40) + `"`, "NEXT_TOKEN=" + m.alnum(40), "progressToken: " + m.alnum(32), `"cursor": "` + m.jwt(`{"at":40}`) + `"`,
		"task-" + m.alnum(48), "risk-" + m.of(hexDigits, 32), "npm_package_config_registry_settings_name", "pk_live_" + m.alnum(24),
		"Bearer " + m.jwt(`{"sub":"1234567890"}`), "?X-Amz-Credential=AKIA" + m.of("BCDFGH234567", 16) + "%2F2026",
		pem("PRIVATE"+" KEY", "\n...\n"), pem("CERTIFICATE", "\n"+m.alnum(64)+"\n"), "Basic authentication for the bearer responsibilities",
	} {
		if got := Find([]byte(text)); len(got) > 0 {
			t.Errorf("%.80q: %v", text, got)
		}
	}
}

func TestFieldJudgesAValueByItsKey(t *testing.T) {
	value := newMaker().of(hexDigits, 32)
	for key, want := range map[string]bool{"X-Api-Key": true, "password": true, "page_token": false, "sha": false, "": false} {
		if _, got := Field(key, []byte(value)); got != want {
			t.Errorf("%q: %v", key, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range newMaker().credentials() {
		f.Add([]byte(c[1] + c[2] + c[3]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		end := 0
		for _, m := range Find(text) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) {
				t.Fatalf("%v after %d", m, end)
			}
			end = m.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, unit := range map[string]string{
		"prose":    "The order was shipped on Tuesday, and the customer has been told: see https://shop.example/orders. ",
		"json":     `{"id":48213,"name":"Ann Lee","status":"open","created":"2026-03-14T09:26:53Z"},`,
		"base64":   newMaker().of(byteset.Alphanumerics+"+/", 4096),
		"prefixes": "sk-", "names": "secret=", "headers": "-----BEGIN PRIVATE" + " KEY-----",
	} {
		text := bytes.Repeat([]byte(unit), 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}
