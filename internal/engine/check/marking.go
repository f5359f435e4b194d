package check

import (
	"bytes"
	"regexp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// markingHead is how far into a text a marking can stand.
const markingHead = 512

// marking matches a classification as documents carry it, and not the same
// words in a sentence. A text that holds JSON starts its lines at quotes.
var marking = regexp.MustCompile(`(?m)` +
	`(?:^|"|\\n)[\x{feff}\s#*=_/<!>\[(-]*(?:(?:STRICTLY|HIGHLY|COMPANY|PRIVATE (?:AND|&)) )?(?:CONFIDENTIAL|INTERNAL (?:USE )?ONLY)\b` +
	`|(?i)^[\x{feff}\s#*=_\[(-]*(?:strictly |highly |company )?(?:confidential|internal (?:use )?only)(?:[ \t\r*=_-]*$|\s*[\])]|\s+[-–—]\s)` +
	`|(?i)\b(?:classification|sensitivity)"?\s*[:=]\s*"?(?:strictly |highly )?confidential\b`)

var markingKey = regexp.MustCompile(`(?i)^(?:classification|sensitivity|label)$`)

// marked reports whether a result says of itself that it is confidential.
// Content can raise its label in this way; nothing in it can lower one.
func marked(m *message.Message) bool {
	if m.Direction != message.Response || m.Kind == message.Control {
		return false
	}
	for leaf := range m.Body.Leaves() {
		if raw := leaf.Raw(); leaf.IsKey() || !mentionsMarking(raw[:min(len(raw), markingHead)]) {
			continue
		}
		if isMarking(leaf) {
			return true
		}
	}
	return false
}

func isMarking(leaf jsondoc.Value) bool {
	text := leaf.Text()
	// A lone word in lower case is some field's value, unless the key says otherwise.
	if string(text) == "confidential" {
		return markingKey.Match(leaf.Key().Text())
	}
	return marking.Match(text[:min(len(text), markingHead)])
}

func mentionsMarking(head []byte) bool {
	if len(head) < len(`"confidential"`) {
		return false
	}
	for _, part := range [...]string{"ONFIDENTIAL", "onfidential", "NTERNAL ", "nternal "} {
		if bytes.Contains(head, []byte(part)) {
			return true
		}
	}
	return false
}
