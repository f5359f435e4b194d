package personal

import (
	"bytes"

	"crosswire/internal/detect/decode"
)

// afterCodes moves the start of each finding past a terminal code that it begins in. The
// end of a code looks like the start of a word, as in "\x1b[36mjo@example.com".
func afterCodes(text []byte, found []Finding) []Finding {
	for i, f := range found {
		from := max(f.Start-decode.LongestCode, 0)
		if at := bytes.LastIndexByte(text[from:f.Start], decode.Esc); at >= 0 {
			if end := from + at + decode.CodeSize(text[from+at:]); f.Start < end && end < f.End {
				found[i].Start = end
			}
		}
	}
	return found
}
