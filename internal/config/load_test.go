package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"crosswire/internal/message"
)

// env returns an environment of NAME=value pairs, with a home folder.
func env(pairs ...string) func(string) (string, bool) {
	vars := map[string]string{"HOME": abs("/home/u"), "USERPROFILE": abs("/home/u"), "LOCALAPPDATA": abs("/local")}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	return func(name string) (string, bool) { value, ok := vars[name]; return value, ok }
}

func abs(path string) string {
	path, _ = filepath.Abs(path)
	return path
}

func mustParse(t *testing.T, text string, vars ...string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), "/etc/cw/crosswire.yaml", env(vars...))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

const example = "../../examples/crosswire.yaml"

func TestExampleLoads(t *testing.T) {
	c, err := Load(example, env("SUPPORT_TOKEN=s", "ACME_TOKEN=a", "WEB_TOKEN=w"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, c.Path, abs(example))
	equal(t, c.Callers, map[string]Caller{"support-bot": {Token: "s"}, "acme": {Token: "a", Labels: message.Outside}})
	equal(t, c.Servers["crm"], Server{
		Peer:    Peer{Labels: message.Private, Pin: true, Ownership: true, OAuth: OAuth{Grant: AuthorizationCode}},
		Command: []string{"crm-server", "--stdio"}, Env: map[string]string{"CRM_REGION": "eu"}, Dir: abs("../../examples"),
		Tools: map[string]Tool{"close_account": {Labels: message.Mutating}},
	})
	equal(t, c.Servers["web"].Headers, map[string]string{"Authorization": "Bearer w"})
	equal(t, c.Agents["support"], Agent{Peer{URL: "http://127.0.0.1:9000", Pin: true, Ownership: true, OAuth: OAuth{Grant: AuthorizationCode}, Caller: "support-bot"}, "a2a", "", nil})
	equal(t, []any{c.Rules[0].Then, c.Rules[0].Line}, []any{message.Allow, 41})
}

func TestDefaults(t *testing.T) {
	c, err := Default(env("CROSSWIRE_STATE=here"))
	equal(t, err, nil)
	equal(t, c, &Config{
		Listen: "127.0.0.1:7420", State: abs("here"), Mode: Enforce, Profile: Balanced, Tracking: Values, FlowIdle: 24 * time.Hour, Retention: 720 * time.Hour,
		Telemetry: Telemetry{LogFormat: "text"},
		Limits:    Limits{message.DefaultLimits(), 4, 256 << 20, 10000, 1024, 10 * time.Second, 30 * time.Second, 5 * time.Minute, 64 << 10, 256 << 20, 30 * time.Second},
	})
}

func TestDefaultStateFollowsThePlatform(t *testing.T) {
	for _, c := range []struct{ goos, variable, want string }{
		{"linux", "", "/home/u/.local/state/crosswire"},
		{"linux", "XDG_STATE_HOME=" + abs("/x"), "/x/crosswire"},
		{"linux", "XDG_STATE_HOME=relative", "/home/u/.local/state/crosswire"},
		{"linux", "CROSSWIRE_STATE=~/s", "/home/u/s"},
		{"darwin", "", "/home/u/Library/Application Support/crosswire"},
		{"windows", "", "/local/crosswire"},
	} {
		equal(t, (&reader{getenv: env(c.variable)}).defaultState(c.goos), abs(c.want))
	}
	if _, err := Default(env("HOME=", "LOCALAPPDATA=")); err == nil || !strings.Contains(err.Error(), "no home folder") {
		t.Errorf("without a home: %v", err)
	}
}

func TestLocalFilesOfAPostgreSQLStateGoInTheNamedFolder(t *testing.T) {
	home, named := t.TempDir(), t.TempDir()
	folder := func(state string) string {
		c, err := Parse([]byte("state: postgres://db/crosswire"), "", env("XDG_STATE_HOME="+home, "CROSSWIRE_STATE="+state))
		equal(t, err, nil)
		return c.Folder()
	}
	equal(t, folder(named), named)
	equal(t, folder("postgres://db/other"), filepath.Join(home, "crosswire"))
	equal(t, os.MkdirAll(filepath.Join(home, "crosswire", "logins"), 0o700), nil)
	equal(t, folder(named), filepath.Join(home, "crosswire"))
}

func TestValuesAreRead(t *testing.T) {
	c := mustParse(t, `
state: ~/s
tls: {cert: c.pem, key: ../k.pem}
public_url: HTTPS://Gate.example:443/
allow_origins: http://localhost:6274
allow_addresses: [Hooks.internal, "[::1]:80", 10.1.2.3/8]
retention: forever
flow_idle: 1d12h
limits: {message_size: 10MB, flow_size: 1.5 GiB, in_flight: 8, header_timeout: 90s}
servers:
  a:
    command: [bin/a, 010, 1.10, true, null, ~/docs, ./kept, "$${A} $A", "${EMPTY:-d}", "${EMPTY}", "${A}"]
    env: {PORT: 8080, DEBUG: no, NONE: }
    dir: work
rules: [{name: r, when: 'args.x == "${UNSET}"', then: hold}]
`, "A=x: ${B}", "EMPTY=")
	equal(t, []string{c.State, c.TLS.Cert, c.TLS.Key, c.Servers["a"].Dir}, []string{abs("/home/u/s"), abs("/etc/cw/c.pem"), abs("/etc/k.pem"), abs("/etc/cw/work")})
	equal(t, append(c.AllowOrigins, c.PublicURL), []string{"http://localhost:6274", "https://gate.example"})
	equal(t, c.AllowAddresses, []string{"hooks.internal", "[::1]:80", "10.0.0.0/8"})
	equal(t, []time.Duration{c.Retention, c.FlowIdle}, []time.Duration{0, 36 * time.Hour})
	equal(t, c.Limits, Limits{message.Limits{MessageBytes: 1e7, JSONDepth: 256}, 4, 3 << 29, 10000, 8, 90 * time.Second, 30 * time.Second, 5 * time.Minute, 64 << 10, 256 << 20, 30 * time.Second})
	equal(t, c.Servers["a"].Command, []string{abs("/etc/cw/bin/a"), "010", "1.10", "true", "null", abs("/home/u") + "/docs", "./kept", "${A} $A", "d", "", "x: ${B}"})
	equal(t, c.Servers["a"].Env, map[string]string{"PORT": "8080", "DEBUG": "no", "NONE": ""})
	equal(t, c.Rules[0].When, `args.x == "${UNSET}"`)
}

func TestSpellingsGiveTheSameConfig(t *testing.T) {
	for clean, spellings := range map[string][]string{
		"":                                     {"# nothing\n", "---\n", "{}", "servers:\nlimits:\nrules:\ntls:\nmode:\n", "listen: 7420", "limits: {message_size: 33554432}", "\ufeff"},
		"servers: {a: {url: 'http://h:80/m'}}": {"servers: {a: {url: http://h:80/m}}"},
		"servers: {a: {command: [x, 'http://h:1']}}": {"servers:\n  a:\n    command: [x, http://h:1]"},
		"mode: observe": {
			"\ufeffmode: observe\r\n", "mode: Observe", "mode:\u00a0observe", "mode: ${M:-observe}", "---\nmode: 'observe'\n...\n", "%YAML 1.2\n---\nmode: observe",
			`{"mode": "observe"}`, "mode:\tobserve\t# why", "# a\n---\nmode: observe\n---\n",
		},
		"servers: {a: {command: [x], labels: [private, outside], pin: false}}": {
			"servers:\n  a:\n    command: x\n    labels: Private, OUTSIDE\n    pin: Off",
			"servers:\n  a:\n    command:\n    - x\n    labels:\n    - outside\n    - private\n    pin: no",
			"x-base: &base {labels: [private, outside], pin: true}\nservers:\n  a:\n    pin: false\n    <<: *base\n    command: x",
			"x-a: &a {pin: false}\nx-b: &b {pin: true, command: x}\nx-l: &l [private, outside]\nservers:\n  a:\n    <<: [*a, *b]\n    labels: *l",
		},
	} {
		for _, text := range spellings {
			t.Run(text, func(t *testing.T) { equal(t, mustParse(t, text), mustParse(t, clean)) })
		}
	}
}

func TestLoadStateNeedsNoSecrets(t *testing.T) {
	c, err := LoadState(example, env())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, c.State, abs("../../examples/state"))

	file := filepath.Join(t.TempDir(), "c.yaml")
	equal(t, os.WriteFile(file, []byte("listen: ${L}\nstate: ${S}\nservers: {a: {url: '${U}'}, b: {command: '${C}'}}"), 0o600), nil)
	_, err = LoadState(file, env())
	equal(t, err.Error(), file+":2: state needs the variable S, which is not set")
}

func TestDaysReachAsFarAsHours(t *testing.T) {
	if d, err := ParseDuration("36500d"); err != nil || d != 876000*time.Hour {
		t.Errorf("got %v, %v", d, err)
	}
}
