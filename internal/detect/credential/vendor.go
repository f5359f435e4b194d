package credential

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"

	"crosswire/internal/detect/byteset"
)

const (
	minToken = 20 // the shortest token of any format, with its prefix
	// maxLead bounds the words glued in front of a token, as in key-sk-….
	// Deep inside a base64url blob, any prefix turns up by chance.
	maxLead = 24
)

// A format is a token that starts with a vendor's prefix.
type format struct {
	name, prefix string
	body         *regexp.Regexp
}

// formats lists, by first byte, the formats to try in order.
var formats = indexFormats([][3]string{
	{"aws-access-key", "AKIA ASIA", `[A-Z0-9]{16}`},
	{"github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `\w{36,}`},
	{"gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent-", `[\w-]{20,}(\.[0-9a-z]{2}\.[0-9a-z]{9})?`},
	{"slack-token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", `\d[\w-]{20,}`},
	{"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", `[A-Za-z0-9]{24,}`},
	{"anthropic-key", "sk-ant-", `[a-z]+\d\d-[\w-]{40,}`},
	{"openai-key", "sk-", `(proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{32,}`},
	{"openrouter-key", "sk-or-v1-", `[0-9a-f]{64}`},
	{"google-api-key", "AIza", `[\w-]{35}`},
	{"google-oauth", "ya29. GOCSPX-", `(c\.)?[\w-]{28,}`},
	{"npm-token", "npm_", `[A-Za-z0-9]{36}`},
	{"pypi-token", "pypi-", `[\w-]{85,}`},
	{"huggingface-token", "hf_", `[A-Za-z0-9]{34,40}`},
	{"sendgrid-key", "SG.", `[\w-]{22}\.[\w-]{43}`},
	{"jwt", "eyJ", `[\w-]{10,}\.eyJ[\w-]{5,}\.[\w-]{40,}`},
})

// Hosts returns the hosts of the vendor that a type of credential names.
func Hosts(kind string) []string { return strings.Fields(vendorHosts[kind]) }

var vendorHosts = map[string]string{
	"github-token": "api.github.com", "gitlab-token": "gitlab.com", "slack-token": "slack.com", "slack-webhook": "hooks.slack.com",
	"stripe-key": "api.stripe.com", "anthropic-key": "api.anthropic.com", "openai-key": "api.openai.com", "openrouter-key": "openrouter.ai",
	"google-api-key": "generativelanguage.googleapis.com maps.googleapis.com", "npm-token": "registry.npmjs.org", "pypi-token": "upload.pypi.org",
	"huggingface-token": "huggingface.co", "sendgrid-key": "api.sendgrid.com",
}

func indexFormats(rows [][3]string) (index [256][]format) {
	for _, row := range rows {
		body := regexp.MustCompile(`^(?:` + row[2] + `)`)
		for prefix := range strings.FieldsSeq(row[1]) {
			index[prefix[0]] = append(index[prefix[0]], format{row[0], prefix, body})
		}
	}
	return index
}

// findVendorTokens looks only at runs long enough for a token. Any such run
// covers one of every minToken bytes, so most of the text is never read.
func findVendorTokens(found []Match, text []byte) []Match {
	for i := minToken - 1; i < len(text); i += minToken {
		if !tokenByte[text[i]] {
			continue
		}
		start, end := tokenByte.Start(text, i), tokenByte.End(text, i)
		if i = end; end-start < minToken {
			continue
		}
		last := start + maxLead
		for at := start; at <= min(last, end-minToken); at++ {
			if formats[text[at]] == nil || !startsWord(text, at) {
				continue
			}
			if m, ok := tokenAt(text, at, end); ok {
				found = append(found, m)
				at, last = m.End, m.End+1
			}
		}
	}
	return found
}

// startsWord also holds after an escape such as \n or %3D.
func startsWord(text []byte, i int) bool {
	return i == 0 || !alnum[text[i-1]] || i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%'
}

func tokenAt(text []byte, start, limit int) (Match, bool) {
	for _, f := range formats[text[start]] {
		if !bytes.HasPrefix(text[start:limit], []byte(f.prefix)) {
			continue
		}
		body := f.body.Find(text[start+len(f.prefix) : limit])
		m := Match{f.name, start, start + len(f.prefix) + len(body)}
		if body == nil || m.End < limit && alnum[text[m.End]] {
			continue
		}
		// Sixteen random capitals can pass for a word, but no word starts with AKIA.
		isWords := f.prefix != "AKIA" && wordPercent(body) >= 90
		return m, !isWords && !isPlaceholder(body) && !isPublic(text, m)
	}
	return Match{}, false
}

// isPublic reports whether a well-formed token is one that is meant to be shown.
func isPublic(text []byte, m Match) bool {
	switch m.Type {
	case "aws-access-key": // a presigned link names its key, and holds no secret
		return endsInAny(text[:m.Start], "X-Amz-Credential=", "AWSAccessKeyId=")
	case "jwt":
		encoded, _, _ := bytes.Cut(text[m.Start:m.End], []byte("."))
		header, _ := base64.RawURLEncoding.AppendDecode(nil, encoded)
		name := nameBefore(text, tokenPadding.Start(text, m.Start))
		return !containsAny(header, `"alg"`) || isPosition(fold(nil, name))
	}
	return false
}

var tokenPadding = byteset.Of(" \"'\\:=")
