package decode

import (
	"unicode/utf8"

	"crosswire/internal/detect/extract"
)

// IsText reports whether data, which was decoded from what may be base64 only by chance,
// starts as text in any character set.
func IsText(data []byte) bool {
	head := data[:min(len(data), 1024)]
	return TextPrefix(head) > len(head)-utf8.UTFMax || isRoughText(head)
}

// isRoughText recognises text that need not be printable UTF-8, because it is in an older
// character set or has terminal codes. A few random bytes often pass extract.IsText, so it
// also asks for many small letters and digits, or for the separators of words and cells.
func isRoughText(data []byte) bool {
	const enoughScore, enoughSeparators, shortestForeign = 16, 5, 48
	if data = data[:min(len(data), 1024)]; len(data) < enoughScore/2 || !extract.IsText(data) {
		return false
	}
	score, separators := 0, 0 // score is about how many bits likelier data is as text than as noise
	for _, c := range data {
		switch {
		case c == ' ' || c == ',' || c == ';' || c == '\t' || c == '\n':
			score, separators = score+2, separators+1
		case c-'a' < 26 || c-'0' < 10:
			score += 2
		case c-'A' >= 26:
			score--
		}
	}
	return score >= enoughScore || len(data) >= shortestForeign && separators >= enoughSeparators
}

// addRough keeps all of data, as UTF-8. Data starts at symbol shift of r.
func (c *collector) addRough(r *run, shift int, data []byte) {
	locate := r.locator(shift)
	for offset := 0; offset < len(data); {
		char, size := extract.DecodeRune(data[offset:])
		if char == Seam {
			char = '\n'
		}
		c.text = utf8.AppendRune(c.text, char)
		for at := locate(offset); c.at.len() < len(c.text); {
			c.at.add(at)
		}
		offset += size
	}
	c.text = append(c.text, '\n')
	c.at.add(locate(len(data)))
}
