package credential

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/detect/byteset"
)

var uuid = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// isPlaceholder reports whether a person typed value to stand for a secret.
func isPlaceholder(value []byte) bool {
	var seen byteset.Set
	distinct := 0
	for _, c := range value {
		if !seen[c] {
			seen[c] = true
			distinct++
		}
	}
	const sampleClaims = "eyJzdWIiOiIxMjM0NTY3ODkw" // {"sub":"1234567890, as in most manuals' JWT
	return distinct < min(8, len(value)/2) || containsAny(value, sampleClaims) || containsAny(bytes.ToLower(value),
		"example", "placeholder", "redacted", "changeme", "your_", "your-", "xxxxx", "***", "...", "00000000", "12345678", "abcdefg", "a1b2c3", "abc123")
}

// isRandom reports whether value looks generated, with nothing else to go by.
func isRandom(value []byte) bool {
	hasUpper, hasLower := slices.ContainsFunc(value, isUpper), slices.ContainsFunc(value, isLower)
	words := wordPercent(value)
	if slices.ContainsFunc(value, isDigit) {
		return (hasUpper || hasLower) && words < 60 && hasLongPiece(value) && !uuid.Match(value) && !isPlaceholder(value)
	}
	return hasUpper && hasLower && len(value) >= 24 && words < 45 && hasLongPiece(value) && !isPlaceholder(value)
}

// hasLongPiece tells a secret from a date, a version or a name such as db-eu-1-v2.
func hasLongPiece(value []byte) bool {
	for piece := range bytes.FieldsFuncSeq(value, func(c rune) bool { return strings.ContainsRune("-_./:", c) }) {
		if len(piece) >= 10 && bytes.ContainsFunc(piece, func(c rune) bool { return c > '9' }) {
			return true
		}
	}
	return false
}

// wordPercent says how much of value's letters and digits lie in pronounceable
// words: about a quarter of a random string, and most of an identifier.
func wordPercent(value []byte) int {
	inWords, total := 0, 0
	for i := 0; i < len(value); {
		end := pieceEnd(value, i)
		if alnum[value[i]] {
			total += end - i
		}
		if isWord(value[i:end]) {
			inWords += end - i
		}
		i = end
	}
	return 100 * inWords / max(total, 1)
}

// pieceEnd returns the end of the "word", "Word" or "WORD" that starts at i.
func pieceEnd(value []byte, i int) int {
	lowerAt := func(j int) bool { return j < len(value) && isLower(value[j]) }
	end := i + 1
	if isLower(value[i]) || isUpper(value[i]) && lowerAt(end) {
		for lowerAt(end) {
			end++
		}
	} else if isUpper(value[i]) {
		for end < len(value) && isUpper(value[end]) && !lowerAt(end+1) {
			end++
		}
	}
	return end
}

func isWord(piece []byte) bool {
	vowels, consonants := 0, 0
	for _, c := range piece {
		if strings.IndexByte("aeiouy", c|0x20) >= 0 {
			vowels, consonants = vowels+1, 0
		} else if consonants++; consonants > 3 {
			return false
		}
	}
	return len(piece) >= 3 && vowels > 0
}
