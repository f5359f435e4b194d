package config

import (
	"fmt"
	"strings"
)

// An Error is one mistake in a file. It never quotes a token, a header value,
// a command or a URL.
type Error struct {
	File    string
	Line    int // 0 if the mistake has no line
	Problem string
	Hint    string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Problem
	case e.Line == 0:
		return e.File + ": " + e.Problem
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem)
}

// Remedy returns the likely fix, or "".
func (e *Error) Remedy() string { return e.Hint }

// mistake returns an Error with no file or line, which the reader fills in.
func mistake(problem, hint string) *Error { return &Error{Problem: problem, Hint: hint} }

// suggest offers the choice nearest to word, or else lists them all.
func suggest(word, plural string, choices []string) string {
	if best, ok := nearest(word, choices); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return fmt.Sprintf("the %s are %s", plural, strings.Join(choices, ", "))
}

func nearest(word string, choices []string) (best string, ok bool) {
	least := max(1, len(word)/3) + 1
	for _, choice := range choices {
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least, ok = choice, d, true
		}
	}
	return best, ok
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(above[j], above[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
