package credential

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/byteset"
)

const (
	minPassword = 12
	minSecret   = 16
	maxName     = 48
)

var (
	nameByte     = byteset.Of(byteset.Alphanumerics + "_-")
	nameEnding   = byteset.Of("dDeEnNsStTyY") // the last letters of the names in secretKind
	passwordByte = byteset.Of(byteset.Alphanumerics + "-._~+/=!@#$%^&*?")
	signPadding  = byteset.Of(" \t\"'`\\=>") // the rest of := or =>, and an opening quote
)

// Field reports whether value, as a whole, is a secret by virtue of its key.
// Find sees such a pair only where both are in one text.
func Field(key string, value []byte) (Match, bool) {
	kind := secretKind([]byte(key[max(0, len(key)-maxName):]))
	if kind == "" {
		return Match{}, false
	}
	m, ok := secretAt(value, 0, kind)
	return m, ok && m.End == len(value)
}

// findAssignments finds generated values that follow a secret's name and sign.
func findAssignments(found []Match, text []byte, sign byte) []Match {
	for at := 0; ; {
		i := bytes.IndexByte(text[at:], sign)
		if i < 0 {
			return found
		}
		nameEnd := padding.Start(text, at+i)
		if at += i + 1; nameEnd == 0 || !nameEnding[text[nameEnd-1]] {
			continue
		}
		if kind := secretKind(nameBefore(text, nameEnd)); kind != "" {
			m, ok := secretAt(text, signPadding.End(text, at), kind)
			if at = m.End; ok {
				found = append(found, m)
			}
		}
	}
}

// secretAt judges the value at start. The Match spans it either way.
func secretAt(text []byte, start int, kind string) (Match, bool) {
	alphabet, least := bearerByte, minSecret
	if kind == "password" {
		alphabet, least = passwordByte, minPassword
	}
	value := bytes.TrimRight(text[start:alphabet.End(text, start)], ".")
	m := Match{kind, start, start + len(value)}
	if len(value) < least {
		return m, false
	}
	isCode := value[0] == '$' || m.End < len(text) && bytes.ContainsAny(text[m.End:m.End+1], "([{")
	return m, !isCode && isRandom(value)
}

func nameBefore(text []byte, end int) []byte {
	window := text[max(0, end-maxName):end]
	return window[nameByte.Start(window, len(window)):]
}

// fold appends name in lower case and without separators.
func fold(to, name []byte) []byte {
	for _, c := range name {
		if alnum[c] {
			to = append(to, c|0x20)
		}
	}
	return to
}

// secretKind returns the type of credential that name announces, or "". A bare
// "token" or "key" announces none: most are cursors and identifiers.
func secretKind(name []byte) string {
	if len(name) < 3 {
		return ""
	}
	var buffer [maxName]byte
	switch folded := fold(buffer[:0], name); {
	case endsInAny(folded, "password", "passwd", "passphrase") || endsInAny(name, "_PASS", "_PWD", "_pwd"):
		return "password"
	case endsInAny(folded, "key"):
		if endsInAny(folded, "apikey", "secretkey", "secretaccesskey", "privatekey", "accountkey", "sharedaccesskey",
			"authkey", "masterkey", "signingkey", "encryptionkey", "subscriptionkey") {
			return "secret"
		}
	case endsInAny(folded, "token"):
		if endsInAny(folded, "accesstoken", "authtoken", "apitoken", "refreshtoken", "sessiontoken", "bearertoken", "bottoken", "privatetoken", "secrettoken") ||
			endsInAny(name, "_TOKEN") && !slices.ContainsFunc(name, isLower) && !isPosition(folded) {
			return "secret"
		}
	case endsInAny(folded, "secret"):
		return "secret"
	}
	return ""
}

// isPosition reports whether a folded name is that of a place in a listing or a job.
func isPosition(folded []byte) bool {
	return containsAny(folded, "page", "pagination", "next", "cursor", "continu", "sync", "resume", "progress", "idempoten")
}
