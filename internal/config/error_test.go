package config

import (
	"errors"
	"strings"
	"testing"
)

// mistakesIn returns each mistake in text as "file:line: problem | hint".
func mistakesIn(t *testing.T, text string) []string {
	t.Helper()
	_, err := Parse([]byte(text), "c.yaml", env("EMPTY="))
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		t.Fatalf("got %v, want mistakes", err)
	}
	var lines []string
	for _, err := range joined.Unwrap() {
		e, _ := errors.AsType[*Error](err)
		lines = append(lines, e.Error()+" | "+e.Remedy())
	}
	return lines
}

func TestAMistakeIsReportedOnceWithoutItsSecret(t *testing.T) {
	for _, c := range [][3]string{
		{"# a\r\n# b\r\nlistne: 1\r\n", `3: unknown key "listne"`, `did you mean "listen"?`},
		{"mode: obsrve", `1: mode cannot be "obsrve"`, `did you mean "observe"?`},
		{"mode: [observe]", "1: mode must be a single value", "quotes"},
		{"mode: observe\nmode: enforce", `2: key "mode" appears twice`, "line 1"},
		{"mode: observe\n---\nprofile: strict", "3: a second YAML document", "---"},
		{"- mode: observe", "1: the file must hold keys", "dash"},
		{"limits:\n\tin_flight: 3", "2: this line is indented with a tab", "spaces"},
		{"limits:\n  in_flight: 3\n  \tjson_depth: 3", "3: this line is indented with a tab", "spaces"},
		{"listen: ':7420'", "1: listen reaches beyond loopback", "add callers"},
		{"listen: 0.0.0.0:7420\ncallers:", "1: listen reaches beyond loopback", "add callers"},
		{"listen: 70000", "1: listen must be a host and a port", "7420"},
		{"state: postgres://u:1/SECRET@h/d", "1: state is not a valid PostgreSQL URL", "percent-encoded"},
		{"state: host=h password=SECRET", "1: state must be a folder or a PostgreSQL URL", "postgres://"},
		{"state: postgres://h/d\nstate_key: SECRET", "2: state_key is shorter than 32", "openssl"},
		{"state_key: SECRET-0123456789-0123456789-0123456789", "1: state_key is for a state on PostgreSQL", "secret.key"},
		{`state: "C:\data\SECRET"`, "1: not valid YAML", "single quotes"},
		{"retention: 0", "1: retention must be a duration", "forever"},
		{"flow_idle: 365000d", "1: flow_idle is too long", "292 years"},
		{"flow_idle: 9000000h", "1: flow_idle is too long", "292 years"},
		{"flow_idle: -9000000h", "1: flow_idle must be a duration above zero", "24h"},
		{"retention: 6M", "1: retention could be minutes or months", "90d"},
		{"limits: {message_size: 2GiB}", "1: limits.message_size is out of range", "1GiB"},
		{"limits: {flow_size: 1.024}", "1: limits.flow_size must be a size", "32MiB"},
		{"limits: {in_flight: 0}", "1: limits.in_flight must be a whole number", "digits"},
		{"tls: {cert: c.pem}", "1: tls needs both", "PEM"},
		{"public_url: https://h.example/SECRET", "1: public_url must be an origin", "scheme"},
		{"allow_addresses: [10.0.0.0/33]", "1: allow_addresses[0] must be a host", "10.0.0.0/8"},
		{"callers:\n  a:", "2: callers.a has no token, oidc, certificate, keys or did", "secret"},
		{"callers: {a: {keys: []}}", "1: callers.a.keys is empty", "files"},
		{"callers: {a: {keys: k}, b: {keys: k}}", `1: callers.b has the same credentials as "a"`, "its own"},
		{"callers: {a: {certificate: a}}", "1: callers.a.certificate needs tls.client_ca", "authority"},
		{"tls: {client_ca: ca.pem}", "1: tls.client_ca needs tls.cert", "HTTPS"},
		{"callers: {a: {oidc: {issuer: 'https://i'}}}", "1: callers.a.oidc.audience is missing", "knows"},
		{"callers: {a: {oidc: {issuer: 'http://i', audience: g}}}", "1: callers.a.oidc.issuer must use https", "replaced"},
		{"callers: {a: {oidc: {issuer: 'https://i', audience: g, subject: '${EMPTY}'}}}", "1: callers.a.oidc.subject is empty", "value"},
		{"callers: {a: {token: t, oidc: {issuer: 'https://i', audience: g}}}", "1: callers.a has both token and oidc", "one"},
		{"callers: {a: {token: t, rate_limit: 100}}", "1: callers.a.rate_limit must be a number of requests and a period", "100/min"},
		{"callers: {a: {token: t, rate_limit: 0/s}}", "1: callers.a.rate_limit must be", "100/min"},
		{"limits: {signature_age: 2h}", "1: limits.signature_age is out of range", "1h"},
		{"servers: {a: {command: x, sign_requests: k}}", "1: servers.a.sign_requests has no effect", "remove"},
		{"agents: {a: {url: 'http://h', tls: {ca: c}}}", "1: agents.a.tls has no effect", "url"},
		{"agents: {a: {url: 'https://h', tls: {cert: c}}}", "1: agents.a.tls needs both", "PEM"},
		{"callers: {a: {token: '${EMPTY}'}}", "1: callers.a.token is empty", "secret"},
		{"callers:\n  a:\n    token: ${NOPE}", "3: callers.a.token needs the variable NOPE", "set it"},
		{"callers: {a: {token: '${SECRET'}}", "1: callers.a.token has a malformed variable", "$${"},
		{"callers:\n  a: {token: ${T}}", "2: not valid YAML", "quotes"},
		{"callers: {a: {token: Bearer SECRET}}", "1: callers.a.token holds a space", "Bearer"},
		{"callers: {a: {token=SECRET}}", `1: unknown key "token=…"`, "space after"},
		{"callers: {a: {token: x,SECRET}}", "1: unknown key without a value", "comma"},
		{"callers:\n  b: {token: SECRET}\n  a: {token: SECRET}", `3: callers.a.token is also the token of "b"`, "its own"},
		{"callers: {a: SECRET}", "1: callers.a must hold keys", "key: value"},
		{"callers:\n  a:\n    token: *SECRET", "3: this alias has no anchor", "quotes"},
		{"servers: {a__b: {command: x}}", `1: servers has the name "a__b"`, "separates"},
		{"servers: {a/b: {command: x}}", `1: servers has the name "a/b"`, "letters"},
		{"servers:\n  a:", "2: servers.a has neither", "command"},
		{"servers: {a: {command: x, url: 'http://SECRET'}}", "1: servers.a has both", "command"},
		{"servers: {a: {comand: x}}", `1: unknown key "comand" in servers.a`, `"command"?`},
		{"servers: {a: {command: x, args: [y]}}", `1: unknown key "args"`, "belong in command"},
		{"servers: {a: {command: x --key SECRET}}", "1: servers.a.command is one string", "[npx"},
		{"servers: {a: {command: [x, a:SECRET]}}", "1: servers.a.command[1] must be a single value", "quotes"},
		{"servers: {a: {command: []}}", "1: servers.a.command names no program", "[npx"},
		{"servers: {a: {command: x, env: {KEY=SECRET}}}", `1: servers.a.env has the name "KEY=…"`, "NAME: value"},
		{"servers: {a: {command: x, headers: {A: b}}}", "1: servers.a.headers has no effect", "env"},
		{"servers: {a: {command: x, labels: privat}}", `1: servers.a.labels[0] has the unknown label "privat"`, `"private"?`},
		{"known: ['a*b.example']", `1: known[0] is not a target that can be known`, "*.host"},
		{"servers: {a: {url: 'h.example/SECRET'}}", "1: servers.a.url must be an http", "https://"},
		{`servers: {a: {url: 'http://h', headers: {A: "SECRET\nB: c"}}}`, "1: servers.a.headers.A holds a line break", "one line"},
		{"servers: {a: {command: x}}\nagents: {a: {url: 'http://h'}}", "2: agents.a has the name of the server on line 1", "rename"},
		{"agents: {a: {url: 'http://h', protocol: smtp}}", `1: agents.a.protocol cannot be "smtp"`, "are a2a"},
		{"agents: {a: {url: 'http://h', protocol: acp, card_keys: [k]}}", "1: agents.a.card_keys has no effect on an agent that speaks acp", "remove it"},
		{"agents: {a: {url: 'http://h', protocol: anp, did: 'did:wba:h#k'}}", "1: agents.a.did needs sign_requests", "private key"},
		{"agents: {a: {url: 'http://h', protocol: anp, sign_requests: k, did: 'did:wba:h'}}", "1: agents.a.did names no key", "#key-1"},
		{"callers: {a: {did: 'did:wba:192.0.2.1'}}", "1: callers.a.did is not usable: its host is an IP address, which did:wba forbids", "id of"},
		{"servers: {a: {command: x, oauth: {client_id: c}}}", "1: servers.a.oauth has no effect on a command", "env"},
		{"agents: {a: {url: 'http://h', headers: {authorization: SECRET}, oauth: {client_id: c}}}", "1: agents.a.oauth has no effect beside", "remove"},
		{"agents: {a: {url: 'http://h', oauth: {grant: client_credentials, client_id: c}}}", "1: agents.a.oauth needs client_id and client_secret", "add"},
		{"agents: {a: {url: 'http://h', oauth: {grant: client-credentials, token_url: 'https://h'}}}", "1: agents.a.oauth.grant cannot be", `"client_credentials"?`},
		{"agents: {a: {url: 'http://h', oauth: {client_id: c, client_secret: SECRET}}}", "1: agents.a.oauth has a client_secret but no issuer", "who gets"},
		{"agents: {a: {url: 'http://h', oauth: {token_url: 'https://h'}}}", "1: agents.a.oauth.token_url is only for", "grant"},
		{"agents: {a: {url: 'http://h', oauth: {issuer: 'http://h/SECRET'}}}", "1: agents.a.oauth.issuer must be https", "tokens"},
		{"agents: {a: }", "1: agents.a has no url", "card"},
		{"callers: {bot: {token: t}}\nagents: {a: {url: 'http://h', caller: bto}}", `2: agents.a.caller names the unknown caller "bto"`, `"bot"?`},
		{"callers: {bot: {token: t, subflows: yes}}\nservers: {a: {command: x, caller: bot}}", `2: servers.a.caller names "bot", which has subflows`, "without"},
		{"rules:\n- {name: r, when: x, then: deny}\n- {name: r, when: y, then: deny}", `3: rules[1].name repeats "r" from line 2`, "own name"},
		{"rules:\n- name: r\n  when: x", "2: rules[0].then is missing", "deny"},
		{"rules: [{name: r, when: x, then: block}]", `1: rules[0].then cannot be "block"`, "deny"},
		{"rules:\n- name: r\n  when: !a b\n  then: deny", "3: YAML takes a value that starts with !", "quotes"},
	} {
		t.Run(c[1], func(t *testing.T) {
			got := mistakesIn(t, c[0])
			problem, hint, _ := strings.Cut(got[0], " | ")
			if len(got) != 1 || !strings.HasPrefix(problem, "c.yaml:"+c[1]) || !strings.Contains(hint, c[2]) || strings.Contains(got[0], "SECRET") {
				t.Errorf("%q gives %q", c[0], got)
			}
		})
	}
}

func TestAllMistakesAreReportedInLineOrder(t *testing.T) {
	var lines []string
	for _, m := range mistakesIn(t, "listen: 0.0.0.0:1\nagents: {a: }\nmode: x\nprofil: strict") {
		lines = append(lines, strings.Split(m, ":")[1])
	}
	equal(t, lines, []string{"1", "2", "3", "4"})
}

func TestCorrectedFilesLoad(t *testing.T) {
	equal(t, mustParse(t, "listen: 0.0.0.0:1\ncallers: {a: {token: t}}").Listen, "0.0.0.0:1")
	equal(t, mustParse(t, "listen: '[::1]:0'").Listen, "[::1]:0")
	equal(t, mustParse(t, "servers: {a: {command: x, caller: local}}").Servers["a"].Caller, LocalCaller)
	equal(t, []bool{CheckName("a_b.c-d") == nil, CheckName("..") == nil, CheckName("a_") == nil}, []bool{true, false, false})
}

func FuzzParse(f *testing.F) {
	f.Add("x-a: &a {pin: no}\nservers:\n  a:\n    <<: [*a]\n    command: ['${A:-b}', !!str 1]\nrules:\n- when: |\n    x\n")
	f.Add("? listen\n: 7420\nlimits: {flow_size: 1MiB}\nretention: 3d")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text), "c.yaml", env())
		if err == nil && (c.State == "" || c.Limits.InFlight < 1 || len(c.Callers) == 0 && !isLoopback(c.Listen)) {
			t.Errorf("accepted as %+v", c)
		}
	})
}
