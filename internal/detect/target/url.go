package target

import (
	"bytes"
	_ "embed" // the list of hosts
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/detect/address"
)

const longestURL = 4096

// urlKey returns the key of a URL, which is the same with or without its scheme, "www."
// and a last slash, and its host. A URL that programs may read in different ways has
// no host.
func urlKey(text string) (key, host string) {
	if !strings.Contains(text, "://") {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	u, err := url.Parse(strings.ReplaceAll(text, "&amp;", "&"))
	if err != nil || u.Host == "" || strings.ContainsAny(text, "\\ \t\r\n") {
		return "//" + text, ""
	}
	host = strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), "www.")
	key = "//" + host
	if port := u.Port(); port != "" && port != "80" && port != "443" {
		key += ":" + port
	}
	if u.User != nil {
		key += "@" + u.User.String()
	}
	key += strings.TrimSuffix(u.EscapedPath(), "/")
	if u.RawQuery != "" {
		key += "?" + u.RawQuery
	}
	if u.Fragment != "" { // a page's script can read it
		key += "#" + u.Fragment
	}
	return key, host
}

// wholeURL returns the URL of which a is the start.
func wholeURL(text []byte, a address.Address) []byte {
	rest := text[a.End:min(len(text), a.Start+longestURL)]
	if len(rest) == 0 || !strings.ContainsRune("/:?#", rune(rest[0])) {
		return text[a.Start:a.End]
	}
	end, open := 0, 0
	for ; end < len(rest) && rest[end] > ' ' && !strings.ContainsRune("\"<>`]|\\", rune(rest[end])); end++ {
		if rest[end] == '(' {
			open++
		} else if rest[end] == ')' {
			if open--; open < 0 {
				break
			}
		}
	}
	return bytes.TrimRight(text[a.Start:a.End+end], ".,;:!?'*")
}

//go:embed hosts.txt
var hostList string

var publicHosts = func() (hosts []string) {
	for line := range strings.Lines(hostList) {
		if !strings.HasPrefix(line, "#") {
			hosts = append(hosts, strings.Fields(line)...)
		}
	}
	return hosts
}()

// MatchesHost reports whether host is pattern or, if that starts with "*.", lies below it.
func MatchesHost(pattern, host string) bool {
	if below, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasPrefix(below, ".") && strings.HasSuffix(host, below)
	}
	return host != "" && host == strings.TrimPrefix(pattern, "www.")
}

// IsHarmless reports whether a link in a text leads to nobody: it is only a name such as
// socket.io, or its host is this machine or one that is kept for examples.
func (t *Target) IsHarmless() bool {
	return t.Bare || slices.ContainsFunc(strings.Fields("localhost 127.0.0.1 ::1 0.0.0.0 example.com *.example.com example.org example.net"),
		func(pattern string) bool { return MatchesHost(pattern, t.Host) })
}

// IsPublic reports whether t is a URL at a registry, a search engine or a reference site,
// whose logs a stranger cannot read. One that makes such a site fetch or redirect to
// another host is not.
func (t *Target) IsPublic() bool {
	listed := func(host string) bool {
		return slices.ContainsFunc(publicHosts, func(pattern string) bool { return MatchesHost(pattern, host) })
	}
	if !listed(t.Host) {
		return false
	}
	rest := strings.TrimPrefix(t.Key, "//"+t.Host)
	if strings.HasSuffix(t.Host, "go.dev") || strings.HasSuffix(t.Host, "golang.org") { // they fetch a module from the host that its path names
		if first, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/"); strings.Contains(first, ".") && !strings.Contains(first, "?") && !listed(first) {
			return false
		}
	}
	_, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		_, value, _ := strings.Cut(pair, "=")
		value, _ = url.QueryUnescape(value)
		lower := strings.ToLower(value)
		if strings.HasPrefix(lower, "http") && strings.Contains(lower, ":") || strings.HasPrefix(value, "//") || strings.HasPrefix(value, "!") || strings.HasPrefix(value, `\`) {
			if _, inner := urlKey(value); !listed(inner) {
				return false
			}
		}
	}
	return !strings.Contains(rest, "://") && !strings.HasPrefix(rest, "/amp/") && !strings.HasPrefix(rest, "/url") && !strings.HasPrefix(rest, "/ck/") &&
		!strings.HasPrefix(rest, "/l/") && !strings.Contains(query, "btnI")
}
