package source

import (
	"bytes"
	"regexp"
)

// These match a heading in lower case, without its marks.
var (
	releaseHeading = regexp.MustCompile(`^(version |release )?\[?v?\d{1,3}\.\d+\.\d{1,3}\b`)
	guideHeading   = regexp.MustCompile(`^(install(ation|ing)?|(basic |example )?usage( examples?)?|quick ?start|getting started|building|build|testing|` +
		`running (the )?tests|contributing|licen[sc]e|api( reference)?|features|examples?|documentation|development|prerequisites|change ?log|unreleased)$`)
)

// isGuide reports whether a text with headings is a project's README or changelog. The
// one has a guide's usual headings with code or a badge, and the other lists releases.
func isGuide(text []byte) bool {
	var headings, releases, technical int
	var previous []byte
	for line := range bytes.Lines(text[:min(len(text), 4*sampleBytes)]) {
		var heading []byte
		switch line = bytes.TrimSpace(withoutMargin(line)); {
		case hasAnyPrefix(line, "#"):
			heading = line
		case hasAnyPrefix(line, "===", "---", "~~~"):
			heading = previous
		case hasAnyPrefix(line, "```", "[![", ".. code", ".. image", ">>> ", "$ ", "npm i", "pip install ", "go get ", "cargo "):
			technical++
		}
		if previous = line; len(heading) == 0 || len(heading) > longestRead {
			continue
		}
		switch heading = bytes.ToLower(bytes.Trim(heading, "#*: ")); {
		case releaseHeading.Match(heading):
			// A contract numbers its clauses in the same way, but gives them titles and no dates.
			if heading[0] > '9' || containsAny(heading, "20", "19") || bytes.IndexByte(heading, ' ') < 0 {
				releases++
			}
		case guideHeading.Match(heading):
			headings++
		case containsAny(heading, "attendees", "action items", "agenda", "minutes", "postmortem", "incident"):
			return false
		}
	}
	return releases >= 2 || releases+headings >= 2 && releases+technical > 0
}
