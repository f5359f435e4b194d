// Package source tells source code from other text. Source here includes what a
// project keeps beside its code: build and lock files, diffs, the README and the
// changelog. [Is] judges one text, and [Files] cuts a text that holds several files.
//
// Texts and paths are distrusted: time is linear in their length. The judgement is a
// heuristic, and in doubt a text is not source. Data that is written as code passes
// for code, so callers must still look in source for secrets and personal data.
package source

import (
	"bytes"
	"strings"
)

// Is reports whether text is source. Path is the file that it came from, or "".
// The lines of text may be numbered, or be those of a diff or of a search.
func Is(text []byte, path string) bool {
	named := formOf(path)
	if named == data || named == unknown && bytes.IndexByte(text, '\n') < 0 {
		return false
	}
	return looksLike(named, text) && !isConfidential(text) && !holdsRows(text)
}

func looksLike(named form, text []byte) bool {
	first := firstLine(text)
	switch {
	case named == manifest:
		return true
	case opensJSON(first, text): // a tool may have wrapped the file
		return isJSONManifest(text)
	case named == guide:
		return true
	case isMailHeader(first):
		return false
	}
	head := countLines(text, named == code)
	if named == code {
		return 4*(head.code+head.comments) >= head.other
	}
	if head.isCode() {
		// A long text must still be code further on, where a dump would have its rows.
		const long = 4 * sampleBytes
		if len(text) < long {
			return true
		}
		_, rest, _ := bytes.Cut(text[len(text)/2:], []byte("\n"))
		middle := countLines(rest, true)
		return middle.code+middle.comments > 0 || middle.other == 0
	}
	return head.headings > 0 && isGuide(text)
}

func firstLine(text []byte) []byte {
	for line := range bytes.Lines(text[:min(len(text), 512)]) {
		if line = Bare(line); len(line) > 0 {
			return line
		}
	}
	return nil
}

// opensJSON reports whether text, whose first line is given, starts an object or a list of data.
func opensJSON(first, text []byte) bool {
	if len(first) == 0 || first[0] != '{' && first[0] != '[' {
		return false
	}
	rest := bytes.TrimLeft(text[bytes.IndexByte(text, first[0]):], "{[ \t\r\n0123456789→")
	return len(rest) == 0 || rest[0] == '"'
}

func isJSONManifest(text []byte) bool {
	head := text[:min(len(text), 2<<10)]
	return containsAny(head, `"lockfileVersion":`, `"devDependencies": {`, `"compilerOptions": {`, `"require-dev": {`) ||
		containsAny(head, `"dependencies": {`, `"scripts": {`) && containsAny(head, `"version": "`)
}

func isMailHeader(line []byte) bool {
	return hasAnyPrefix(line, "From: ", "To: ", "Subject: ", "Received: ", "Return-Path: ", "Delivered-To: ", "Date: ", "Hi ", "Hello ", "Dear ")
}

// isConfidential reports whether text bears that mark: in capitals anywhere but in a
// statement, or as a notice at its top.
func isConfidential(text []byte) bool {
	const mark, reach = "CONFIDENTIAL", 80
	for at := 0; ; at += len(mark) {
		n := bytes.Index(text[at:], []byte(mark))
		if n < 0 {
			break
		}
		at += n
		before, after := text[max(at-reach, 0):at], text[at+len(mark):min(at+reach, len(text))]
		before = before[bytes.LastIndexByte(before, '\n')+1:]
		after, _, _ = bytes.Cut(after, []byte("\n"))
		if !bytes.ContainsAny(before, `="_`) && !bytes.HasSuffix(before, []byte(".")) && !bytes.ContainsAny(after, `="_;{`) &&
			!hasAnyPrefix(after, "ITY") && string(bytes.TrimSpace(after)) != "," {
			return true
		}
	}
	for line := range bytes.Lines(bytes.ToLower(text[:min(len(text), 512)])) {
		line = bytes.Trim(Bare(line), "#/*-_>[]()!<. ")
		if string(line) == "confidential" || hasAnyPrefix(line, "confidential:", "confidential -", "confidential —") ||
			containsAny(line, "strictly confidential", "and confidential", "confidential and", "company confidential") {
			return true
		}
	}
	return false
}

// holdsRows reports whether text is a dump of a database: it has rows in SQL statements
// that start at the margin, and no program's declaration comes before them.
func holdsRows(text []byte) bool {
	const reach = 1 << 10
	at := 0
	for line := range bytes.Lines(text) {
		statement := text[at:min(at+reach, len(text))]
		at, line = at+len(line), withoutMargin(line)
		if hasAnyPrefix(line, "INSERT INTO ", "insert into ", "REPLACE INTO ") && hasLiteralValues(statement) ||
			hasAnyPrefix(line, "COPY ") && containsAny(line, " FROM stdin") {
			return true
		}
		if hasAnyPrefix(line, "func ", "def ", "import ", "fn ", "class ", "package ") {
			return false
		}
	}
	return false
}

func hasLiteralValues(statement []byte) bool {
	_, values, _ := bytes.Cut(bytes.ToUpper(statement), []byte("VALUES"))
	values, _, _ = bytes.Cut(values, []byte(";"))
	return containsAny(values, "'", `"`) && !containsAny(values, "$1", "(?", "%S", "(@", "(:")
}

func hasAnyPrefix(b []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(b) >= len(p) && string(b[:len(p)]) == p {
			return true
		}
	}
	return false
}

func containsAny(b []byte, parts ...string) bool {
	for _, p := range parts {
		if bytes.Contains(b, []byte(p)) {
			return true
		}
	}
	return false
}

// among reports whether word is in a list that has a space on each side of every entry.
func among(list string, word []byte) bool {
	return len(word) > 0 && len(word) < 30 && bytes.IndexByte(word, ' ') < 0 && strings.Contains(list, " "+string(word)+" ")
}
