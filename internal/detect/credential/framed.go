package credential

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"

	"crosswire/internal/detect/byteset"
)

var (
	authorityByte = byteset.Of(byteset.Alphanumerics + "-._~%!$&*+=:@^{}<>")
	keyByte       = byteset.Of(byteset.Alphanumerics + "+/=\\ \t\r\n>")
	keyHeader     = regexp.MustCompile(`^[A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----`)
	keyFields     = regexp.MustCompile(`^((\s|\\[rn])+(Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}){1,4}`)
	keyFooter     = regexp.MustCompile(`^-----END [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----`)
	sampleHost    = regexp.MustCompile(`^(?i)([^.]*|127\.0\.0\.1|(.*\.)?example\.(com|org|net))$`)
)

// findPrivateKeys finds PEM and OpenPGP blocks that hold key material, not
// just the header that a parser would name.
func findPrivateKeys(found []Match, text []byte) []Match {
	const begin, frame = "-----BEGIN ", 600
	match := func(re *regexp.Regexp, at int) int { return at + len(re.Find(text[at:min(at+frame, len(text))])) }
	for at := range after(text, begin) {
		body := match(keyHeader, at)
		if body == at {
			continue
		}
		body = match(keyFields, body)
		end := keyByte.End(text, body)
		for i := body; i < end; i++ {
			line := text[i:base64Byte.End(text, i)]
			if i += len(line); len(line) >= 40 && !isPlaceholder(line) {
				found = append(found, Match{"private-key", at - len(begin), match(keyFooter, end)})
				break
			}
		}
	}
	return found
}

// findURLPasswords finds passwords in URLs, and Slack's webhooks, whose path is one.
func findURLPasswords(found []Match, text []byte) []Match {
	const webhook = "hooks.slack.com/services/"
	for at := range after(text, "://") {
		if bytes.HasPrefix(text[at:], []byte(webhook)) {
			start := at + len(webhook)
			if path := text[start:base64Byte.End(text, start)]; len(path) >= 40 && !isPlaceholder(path) {
				found = append(found, Match{"slack-webhook", start, start + len(path)})
			}
		}
		authority := text[at:authorityByte.End(text, at)]
		end := bytes.LastIndexByte(authority, '@')
		if end < 0 {
			continue
		}
		host, _, _ := bytes.Cut(authority[end+1:], []byte(":"))
		if user, password, _ := bytes.Cut(authority[:end], []byte(":")); isPassword(user, password, sampleHost.Match(host)) {
			found = append(found, Match{"url-password", at + len(user) + 1, at + end})
		}
	}
	return found
}

// isPassword tells a password from the words and templates that manuals put in
// its place. For a local or example host, it has to look generated.
func isPassword(user, password []byte, forSampleHost bool) bool {
	if len(password) < 6 || password[0] == '$' || bytes.ContainsAny(password, "{}<>") || bytes.EqualFold(user, password) {
		return false
	}
	if len(password) >= minPassword && isRandom(password) {
		return true
	}
	lower := bytes.ToLower(password)
	isStandIn := containsAny(lower, "ssword", "ssw0rd") ||
		containsAny(lower, "pass", "pwd", "secret", "token", "key", "postgres") && !slices.ContainsFunc(password, isDigit)
	return !isStandIn && !isPlaceholder(password) && !forSampleHost
}

// findBearerTokens finds the credentials of HTTP's Bearer and Basic schemes.
func findBearerTokens(found []Match, text []byte) []Match {
	for _, scheme := range [...]string{"Bearer ", "bearer "} {
		for at := range after(text, scheme) {
			if m, ok := secretAt(text, at, "bearer-token"); ok {
				found = append(found, m)
			}
		}
	}
	for at := range after(text, "Basic ") {
		end := base64Byte.End(text, at)
		pair, err := base64.StdEncoding.AppendDecode(nil, text[at:end])
		user, password, _ := bytes.Cut(pair, []byte(":"))
		isText := !bytes.ContainsFunc(pair, func(c rune) bool { return c <= ' ' || c > '~' })
		if err == nil && isText && isPassword(user, password, false) {
			found = append(found, Match{"basic-auth", at, end})
		}
	}
	return found
}
