package transport

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// basicVariables are what programs need to find their tools, their home and their locale.
var basicVariables = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LC_ALL LC_CTYPE
	APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE`)

// networkVariables name a company's proxy and the authorities that it trusts, in any
// letter case. Client keys, registry tokens and switches that turn checks off are not among them.
var networkVariables = strings.Fields(`HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY SOCKS_PROXY WS_PROXY WSS_PROXY
	GRPC_PROXY NO_GRPC_PROXY GRPC_DEFAULT_SSL_ROOTS_FILE_PATH
	SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE AWS_CA_BUNDLE CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE
	NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY NODE_USE_SYSTEM_CA DENO_CERT DENO_TLS_CA_STORE
	GLOBAL_AGENT_HTTP_PROXY GLOBAL_AGENT_HTTPS_PROXY GLOBAL_AGENT_NO_PROXY
	NPM_CONFIG_PROXY NPM_CONFIG_HTTP_PROXY NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY NPM_CONFIG_NO_PROXY NPM_CONFIG_CA NPM_CONFIG_CAFILE
	YARN_PROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY YARN_CAFILE YARN_CA_FILE_PATH YARN_HTTPS_CA_FILE_PATH
	REQUESTS_CA_BUNDLE HTTPLIB2_CA_CERTS PIP_CERT PIP_PROXY UV_NATIVE_TLS UV_SYSTEM_CERTS
	GIT_SSL_CAINFO GIT_SSL_CAPATH GIT_PROXY_SSL_CAINFO CARGO_HTTP_PROXY CARGO_HTTP_CAINFO BUNDLE_SSL_CA_CERT`)

// optionVariables hold a runtime's options. Any of those may be a secret or load
// code, so a child gets only the ones that begin with one of networkOptions.
var (
	optionVariables = strings.Fields(`JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS NODE_OPTIONS`)
	networkOptions  = strings.Fields(`-Dhttp.proxy -Dhttps.proxy -Dhttp.nonProxyHosts -DsocksProxy -Djava.net.useSystemProxies
		-Djavax.net.ssl.trustStore --use-openssl-ca --use-system-ca --use-env-proxy`)
	option = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

func (c Command) environment() []string {
	env := os.Environ()
	if !c.InheritEnv {
		env = needed(env)
	}
	for name, value := range c.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// needed returns the part of an environment that every child gets.
func needed(env []string) []string {
	kept := []string{} // to os/exec, nil means the whole environment
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		switch {
		case slices.Contains(networkVariables, upper),
			slices.Contains(basicVariables, upper) && (name == upper || runtime.GOOS == "windows"):
			kept = append(kept, entry)
		case slices.Contains(optionVariables, upper):
			if options := slices.DeleteFunc(option.FindAllString(value, -1), isOtherOption); len(options) > 0 {
				kept = append(kept, name+"="+strings.Join(options, " "))
			}
		}
	}
	return kept
}

func isOtherOption(option string) bool {
	option = strings.TrimLeft(option, `"'`)
	return !slices.ContainsFunc(networkOptions, func(prefix string) bool { return strings.HasPrefix(option, prefix) })
}
