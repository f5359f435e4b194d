package credential

import (
	"bytes"
	"slices"
)

// Settings finds the secrets of a file of settings, such as .env: the value of each
// line NAME=value whose name announces one. Unlike Find it takes a value that a person
// chose, so it suits only text that is known to be the user's own.
func Settings(text []byte) (found []Match) {
	const shortest = 8
	for at := range after(text, "=") {
		name := nameBefore(text, at-1)
		before := bytes.TrimSuffix(text[:at-1-len(name)], []byte("export "))
		if len(before) > 0 && !bytes.ContainsAny(before[len(before)-1:], "\n\t+") || slices.ContainsFunc(name, isLower) || !isSecretSetting(name) {
			continue
		}
		rest := text[at:min(at+4096, len(text))]
		value := rest
		if len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
			value, _, _ = bytes.Cut(rest[1:], rest[:1])
			at++
		} else if end := bytes.IndexAny(rest, " \t\r\n"); end >= 0 {
			value = rest[:end]
		}
		if len(value) >= shortest && !bytes.ContainsAny(value, "\n(`") && !bytes.ContainsAny(value[:1], "/.~") && !bytes.Contains(value, []byte("://")) && isPassword(nil, value, false) && !isDefault(value) {
			found = append(found, Match{"setting", at, at + len(value)})
		}
	}
	return found
}

// isDefault reports whether a password is of the sort that development setups use, and that
// ordinary text holds too: one short word in lower case, or "test" and digits.
func isDefault(value []byte) bool {
	const passphrase = 12
	return len(value) < passphrase && !slices.ContainsFunc(value, func(c byte) bool { return !isLower(c) }) ||
		string(bytes.TrimRight(value, "0123456789")) == "test"
}

func isSecretSetting(name []byte) bool {
	folded := fold(nil, name)
	return secretKind(name) != "" || endsInAny(name, "_KEY", "_SALT", "_KEY_BASE") && !containsAny(folded, "public", "publishable", "primary", "partition", "sort", "cache")
}

// NameOf returns the name that text gives the credential m, or "".
func NameOf(text []byte, m Match) string {
	if end := tokenPadding.Start(text, m.Start); bytes.ContainsAny(text[end:m.Start], ":=") && m.Type != "url-password" {
		return string(nameBefore(text, end))
	}
	return ""
}
