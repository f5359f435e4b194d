package source

import (
	"bytes"
	"regexp"
)

// These match a heading in lower case, without its marks.
var (
	releaseHeading = regexp.MustCompile(`^(version |release )?\[?v?\d{1,3}\.\d+\.\d{1,3}\b`)
	// Any document may have a usual heading. Only a guide to software has a telling one.
	usualHeading   = regexp.MustCompile(`^(building|build|testing|running (the )?tests|api( reference)?|features|examples?|documentation|development|prerequisites)$`)
	tellingHeading = regexp.MustCompile(`^(install(ation|ing)?|(basic |example )?usage( examples?)?|quick ?start|getting started|contributing|licen[sc]e|change ?log|unreleased)$`)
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
		case hasAnyPrefix(bytes.TrimLeft(line, "$ `"), "[![", "npm i", "pip install ", "go get ", "go install ", "cargo add ", "gem install "):
			headings += 2
			technical++
		case hasAnyPrefix(line, "```", ".. code", ".. image", ">>> ", "$ "):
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
		case tellingHeading.Match(bytes.TrimLeft(heading, "0123456789. ")):
			headings += 2
		case usualHeading.Match(bytes.TrimLeft(heading, "0123456789. ")):
			headings++
		case containsAny(heading, "attendees", "action items", "agenda", "minutes", "postmortem", "incident", "runbook"):
			return false
		}
	}
	return releases >= 2 || releases+headings >= 2 && releases+technical > 0
}
