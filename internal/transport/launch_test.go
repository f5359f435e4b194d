package transport

import (
	"slices"
	"strings"
	"testing"
)

func TestBatchArgumentsAreEscapedForCmd(t *testing.T) {
	for arg, want := range map[string]string{
		`-y`:                 `-y`,
		`@scope/server@1.2`:  `@scope/server@1.2`,
		`C:\data\a.txt`:      `C:\data\a.txt`,
		``:                   `""`,
		`https://h/?a=1&b=2`: `"https://h/?a=1&b=2"`,
		`a|b<c>(d)^!e!,;`:    `"a|b<c>(d)^!e!,;"`,
		`C:\my files\`:       `"C:\my files\\"`,
		`C:\`:                `"C:\\"`,
		`{"a":"b&c"}`:        `"{""a"":""b&c""}"`,
		`a\"b`:               `"a\\""b"`,
		`%PATH%`:             `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		got, err := batchCommandLine(`C:\Program Files\npx.cmd`, []string{arg})
		if want = `cmd.exe /e:ON /v:OFF /d /c ""C:\Program Files\npx.cmd" ` + want + `"`; err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", arg, got, err, want)
		}
	}
	for _, arg := range []string{"key\nmore", "key\r", "key\x00"} {
		if _, err := batchCommandLine("a.bat", []string{arg}); err == nil || strings.Contains(err.Error(), "key") {
			t.Errorf("%q gives the error %v", arg, err)
		}
	}
	for program, want := range map[string]bool{`C:\n\npx.cmd`: true, `RUN.BAT`: true, `a.cmd. .`: true, `node.exe`: false, `C:\a.cmd\node`: false} {
		if isBatchFile(program) != want {
			t.Errorf("isBatchFile(%q) = %v", program, !want)
		}
	}
}

func TestChildrenGetProxyAndCertificateSettingsAndNoSecrets(t *testing.T) {
	want := []string{"PATH=/bin", "HTTPS_PROXY=http://p", "https_proxy=http://p", "no_proxy=a", "NODE_EXTRA_CA_CERTS=/c",
		"npm_config_cafile=/c", "SSL_CERT_FILE=/c", "REQUESTS_CA_BUNDLE=/c", "GIT_SSL_CAINFO=/c", "UV_NATIVE_TLS=1"}
	got := needed(append(slices.Clone(want), "API_KEY=k", "npm_config__authToken=k", "PROXY_API_KEY=k", "NODE_TLS_REJECT_UNAUTHORIZED=0",
		"JAVA_OPTS=-Xmx1g", "NODE_OPTIONS=--require x --use-openssl-ca",
		`JAVA_TOOL_OPTIONS=-Dhttps.proxyHost=p -Ddb.password="a b" -Djavax.net.ssl.trustStore="/my store"`))
	want = append(want, "NODE_OPTIONS=--use-openssl-ca", `JAVA_TOOL_OPTIONS=-Dhttps.proxyHost=p -Djavax.net.ssl.trustStore="/my store"`)
	if !slices.Equal(got, want) {
		t.Errorf("a child gets %q, want %q", got, want)
	}
}
