package sheet

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

var totalLabel = regexp.MustCompile(`(?i)^(?:grand total|totals?|totale|totaal|sum|summe|gesamt|somme|合計):?$`)

// skipMargins marks a first row of units and a last row of totals, and reports
// whether it found either.
func (s *Sheet) skipMargins(surveys []survey) bool {
	s.skipped = map[int]bool{}
	if s.Count < 3 {
		return false
	}
	skip := func(line int, what string) {
		s.skipped[line] = true
		s.Notes = append(s.Notes, fmt.Sprintf("line %d is skipped as a row of %s", line, what))
	}
	units := isUnits(s.Sample[0], s.Sample[1])
	if units {
		skip(s.firstLine, "units")
	}
	// A firm may be called Total, so the row must also add up or have gaps that the first rows lack.
	addsUp := slices.ContainsFunc(surveys, func(c survey) bool { return c.last != 0 && math.Abs(c.sum/c.last-2) < 1e-3 })
	gaps := slices.Contains(s.last, "") && !slices.Contains(s.Sample[1], "")
	if label := slices.IndexFunc(s.last, func(cell string) bool { return cell != "" }); totalLabel.MatchString(s.last[label]) && (addsUp || gaps || units) {
		skip(s.lastLine, "totals")
	}
	return len(s.skipped) > 0
}

// isUnits reports whether a row has only short words, and only above numbers.
func isUnits(row, next []string) bool {
	for i, cell := range row {
		if !missing(cell) && (len(cell) > 12 || strings.ContainsAny(cell, "0123456789") || !isNumber(next[i])) {
			return false
		}
	}
	return slices.ContainsFunc(row, func(cell string) bool { return !missing(cell) })
}

func isNumber(cell string) bool {
	return parseNumber(cell, '.') != nil || parseNumber(cell, ',') != nil
}
