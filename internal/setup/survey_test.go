package setup

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/config"
	"crosswire/internal/proptest"
	"crosswire/internal/setup/client"
	"crosswire/internal/setup/preset"
)

// Each case plays the client: it expands the rewritten entry's env, and then
// compares what the gateway would start with what the client would have.
func TestServerGetsWhatTheClientWouldHaveGivenIt(t *testing.T) {
	expand := strings.NewReplacer("${env:T}", "tok", "${T}", "tok", "${U:-eu}", "us", "${input:api-key}", "typed", "${workspaceFolder}", "/ws", "${/}", "/")
	for _, c := range []struct{ file, text, want string }{
		{code, servers(`"s": {"command": "x", "args": ["--region=${U:-eu}", 8080], "env": {"KEY": "${T}"}}`), `[x --region=us 8080] map[KEY:tok]  map[]`},
		{code, servers(`"s": {"command": "x", "args": ["${T}", "$${T}"], "env": {"T": "own"}}`), `[x tok $tok] map[T:own]  map[]`},
		{code, servers(`"s": {"type": "sse", "url": "https://h.example/${U:-eu}", "headers": {"Authorization": "Bearer ${T}"}}`), `[] map[] https://h.example/us map[Authorization:Bearer tok]`},
		{cursor, servers(`"s": {"command": "x", "args": ["${workspaceFolder}${/}a", "${env:T}"]}`), `[x /ws/a tok] map[]  map[]`},
		{cursor, servers(`"s": {"command": "x", "args": ["H:${AUTH}"], "env": {"AUTH": "b"}}`), `[x H:${AUTH}] map[AUTH:b]  map[]`},
		{desktop, servers(`"s": {"command": "x", "args": ["${OWN}"], "env": {"J": "{\"a\": 1}", "E": ""}}`), `[x ${OWN}] map[E: J:{"a": 1}]  map[]`},
		{vscode, `{"servers": {"s": {"command": "./x", "cwd": "${workspaceFolder}", "env": {"K": "k=${input:api-key}", "N": 1, "Z": null}}}}`, `[/ws/x] map[K:k=typed N:1]  map[]`},
		{".config/Code/User/settings.json", `{"mcp": {"servers": {"s": {"type": "http", "url": "https://h.example", "headers": {"X-Key": "${input:api-key}"}}}}}`, `[] map[] https://h.example map[X-Key:typed]`},
		{".claude.json", `{"projects": {"/p": {"mcpServers": {"s": {"command": "bin/x"}}}}}`, `[/p/bin/x] map[]  map[]`},
	} {
		h := newHome(t, map[string]string{c.file: c.text})
		h.apply(Keep)
		env := h.survey().Guarded[0].Env
		for name, value := range env {
			env[name] = expand.Replace(value)
		}
		loaded, err := config.LoadServer(h.Config, "s", lookup(env))
		h.must(err)
		s := loaded.Servers["s"]
		if got := fmt.Sprintf("%v %v %v %v", s.Command, s.Env, s.URL, s.Headers); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestAnyArgumentSurvivesTheConfig(t *testing.T) {
	h := newHome(t, nil)
	tricky := rapid.StringOfN(rapid.RuneFrom([]rune("${}:-#'\"\\ \n\r\t\u00a0\u2028,[]&*!0n.é")), 0, 8, -1)
	proptest.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(rapid.OneOf(rapid.String(), tricky).Filter(func(s string) bool { return !strings.HasPrefix(s, "~") }), 1, 4).Draw(t, "args")
		e := client.Entry{Client: client.ClaudeDesktop, At: args[:1], Command: append([]string{"x"}, args...)}
		c, err := config.Parse(h.render([]*Server{{Name: "s", uses: []*translation{translate(e, "")}}}), h.Config, h.Getenv)
		if err != nil || !slices.Equal(c.Servers["s"].Command, e.Command) {
			t.Fatalf("got %+v, %v", c, err)
		}
	})
}

func TestEntriesBecomeServers(t *testing.T) {
	for _, c := range []struct{ name, first, second, want string }{
		{"the same", `"a": {"command": "x"}`, `"b": {"command": "x"}`, "a"},
		{"each client's syntax", `"a": {"command": "x", "env": {"T": "${T}"}}`, `"a": {"command": "x", "env": {"T": "${env:T}"}}`, "a"},
		{"one name", `"a": {"command": "x"}`, `"a": {"command": "y"}`, "a a-2"},
		{"two accounts", `"a": {"command": "x", "env": {"TOKEN": "1"}}`, `"a": {"command": "x", "env": {"TOKEN": "2"}}`, "a a-2"},
		{"names not allowed", `"io.x/a__b": {"command": "x"}, "null": {"command": "z"}`, `"文件": {"command": "y"}`, "io-x-a-b null server"},
		{"repeated key", `"a": {"disabled": true}, "a": {"command": "x"}`, ``, "a"},
	} {
		var names []string
		for _, s := range newHome(t, map[string]string{code: servers(c.first), cursor: servers(c.second)}).apply(Keep).New {
			names = append(names, s.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEntriesThatWouldBreakAreLeftAlone(t *testing.T) {
	for entry, reason := range map[string]string{
		`{"command": "x", "enabled": false}`:                        "disabled",
		`{"url": "https://h.example", "oauth": {}}`:                 "OAuth",
		`{"url": "https://api.githubcopilot.com/mcp/"}`:             "OAuth",
		`{"url": "https://h.example", "headersHelper": "h"}`:        "helper",
		`{"command": "x", "sandboxEnabled": true}`:                  "sandbox",
		`{"type": "ws", "url": "wss://h.example"}`:                  "type",
		`{"url": "unix:///a.sock"}`:                                 "url must be an http",
		`{"command": "x", "args": "a b"}`:                           "args",
		`{"command": "./x"}`:                                        "relative",
		`{"url": "https://h.example", "headers": {"two words": 1}}`: "header",
		`7`: "lacks",
	} {
		h := newHome(t, map[string]string{cursor: servers(`"s": ` + entry)})
		if s := h.survey(); len(s.Servers) != 0 || len(s.Left) != 1 || !strings.Contains(s.Left[0].Obstacle, reason) {
			t.Errorf("%s: got %+v", entry, s.Left)
		}
	}
}

func TestServerRejectedInClaudeCodeIsLeftAlone(t *testing.T) {
	h := newHome(t, map[string]string{code: servers(`"no": {"command": "x"}, "yes": {"command": "y"}`)})
	project, _ := json.Marshal(h.Dir)
	h.write(".claude.json", fmt.Sprintf(`{"projects": {%s: {"disabledMcpjsonServers": ["no"]}}}`, project))
	if s := h.survey(); len(s.Servers) != 1 || s.Servers[0].Name != "yes" {
		t.Errorf("got %+v", s)
	}
}

func TestConfigsAreFoundOnEachSystem(t *testing.T) {
	for system, files := range map[string][]string{
		"linux":   {desktop, ".config/Code/User/profiles/1/mcp.json"},
		"darwin":  {"Library/Application Support/Claude/claude_desktop_config.json", "Library/Application Support/Code/User/mcp.json"},
		"windows": {".claude.json", "Local/Packages/Claude_1/LocalCache/Roaming/Claude/claude_desktop_config.json", "Roaming/Code - Insiders/User/settings.json"},
	} {
		h := newHome(t, nil)
		var want []string
		for _, name := range files {
			h.write(name, "")
			want = append(want, h.path(name))
		}
		m := client.Machine{OS: system, Getenv: lookup(map[string]string{"HOME": h.Home(), "USERPROFILE": h.Home(), "APPDATA": h.path("Roaming"), "LOCALAPPDATA": h.path("Local")})}
		if got := m.Locate(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", system, got)
		}
	}
}

func TestPresetsGoByTheProgram(t *testing.T) {
	presets, err := preset.Load()
	h := newHome(t, nil)
	h.must(err)
	for line, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@1 /src/mcp-server-git": "filesystem",
		"python -m mcp_server_git":                         "git",
		"docker run -i mcp/github":                         "GitHub",
		"docker run -i ghcr.io/github/github-mcp-server:1": "GitHub",
		"cmd /c npx @playwright/mcp@latest":                "Playwright",
		"uvx mcp-server-gitlab":                            "",
		"node /src/mcp/git/index.js":                       "",
	} {
		if got := presets.Find(strings.Fields(line)...).Title; got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
	for _, p := range presets {
		use := translate(client.Entry{At: []string{"s"}, Command: []string{"x"}}, "")
		if mistake := h.mistakeIn(&Server{Name: "s", Preset: p, uses: []*translation{use}}); mistake != "" || len(Labels(p)) != len(p.Labels) {
			t.Errorf("%s: %s, labels %v", p.Title, mistake, p.Labels)
		}
	}
}

func TestSecretsAreToldFromOtherArguments(t *testing.T) {
	for line, want := range map[string]bool{
		"x --api-key abc": true,
		"x --token=abc":   true,
		"x postgres://app:swordfish@db.example/app": true,
		"x postgres://app:swordfish@localhost/app":  true,
		"x redis://:ab@127.0.0.1:6379":              true,
		"x Host=db;Password=ab":                     true,
		"x http://localhost:3000/@scope":            false,
		"x --token ${T}":                            false,
		"x postgres://db.example/app":               false,
		"x @modelcontextprotocol/server-git":        false,
	} {
		if got := translate(client.Entry{Command: strings.Fields(line)}, "").holds; got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestPasswordOfALocalDatabaseStaysInTheClient(t *testing.T) {
	use := translate(client.Entry{Command: []string{"x"}, Env: map[string]string{"DATABASE_URI": "postgres://app:swordfish@localhost/app"}}, "")
	if got := use.env["DATABASE_URI"]; got != "${DATABASE_URI}" {
		t.Errorf("the config would hold %q", got)
	}
}

func TestOwnSQLServerIsGuardedLikeAnyOther(t *testing.T) {
	h := newHome(t, map[string]string{cursor: servers(`
		"shop": {"command": "crosswire", "args": ["sql", "/srv/shop.db"]},
		"done": {"command": "crosswire", "args": ["wrap", "--", "crosswire", "sql", "/srv/shop.db"]}`)})
	s := h.survey()
	if len(s.Servers) != 1 || s.Servers[0].Name != "shop" || len(s.Guarded) != 1 || s.Servers[0].Preset.Labels["private"] == "" {
		t.Errorf("got %+v", s)
	}
}
