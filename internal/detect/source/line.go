package source

import "bytes"

const (
	sampleBytes = 8 << 10
	sampleLines = 120
	longestRead = 240 // bytes of one line
)

// Bare returns a line without its indentation, and without what a tool put before it:
// a line's number, a search's file name, or a diff's sign.
func Bare(line []byte) []byte {
	line = withoutMargin(line)
	if len(line) > 1 && (line[0] == '+' || line[0] == '-') && line[1] != line[0] {
		line = line[1:]
	}
	return bytes.TrimSpace(line)
}

// withoutMargin cuts "  12\t", "12→", "12: ", "12 | " or "dir/main.go:12:" from a line.
func withoutMargin(line []byte) []byte {
	rest := bytes.TrimLeft(line, " ")
	if file := searchedFile(rest); file != nil {
		rest = rest[len(file)+1:]
	}
	digits := 0
	for digits < len(rest) && isDigit(rest[digits]) {
		digits++
	}
	if digits == 0 || digits > 6 {
		return line
	}
	for _, mark := range []string{"\t", "→", ": ", ":", " | ", "| ", "|", " |"} {
		if after, ok := bytes.CutPrefix(rest[digits:], []byte(mark)); ok {
			return after
		}
	}
	return line
}

// searchedFile returns the file's name in a line such as "dir/main.go:12:text", or nil.
func searchedFile(line []byte) []byte {
	at := bytes.IndexByte(line[:min(len(line), longestRead)], ':')
	if at < 3 || at+1 == len(line) || !isDigit(line[at+1]) || !isPath(line[:at]) || !hasAnyPrefix(bytes.TrimLeft(line[at+1:], "0123456789"), ":") {
		return nil
	}
	return line[:at]
}

// isPath reports whether b is one word that ends in a file's extension.
func isPath(b []byte) bool {
	dot := bytes.LastIndexByte(b, '.')
	return dot >= 0 && dot+1 < len(b) && len(b)-dot <= 10 && isLetter(b[dot+1]) && wordEnd(b[dot+1:]) == len(b)-dot-1 && !bytes.ContainsAny(b, " \t\"'(),=@")
}

// lineCounts says how many lines of each sort a sample has. Lines that could be anything,
// such as a closing bracket, are not counted.
type lineCounts struct{ code, comments, headings, fences, other int }

func (c lineCounts) isCode() bool {
	switch {
	case c.fences > 0: // a document that quotes code
		return false
	case c.code >= 3:
		return 3*c.code >= 2*c.other
	}
	return c.code > c.other && 2*c.code+c.comments >= 4+10*c.other
}

// countLines sorts the first lines of text. Unless patient, it gives up on a text that
// starts with nothing like code.
func countLines(text []byte, patient bool) (c lineCounts) {
	const givesUp = 10
	var closer string // of the comment or the long string that is open
	for raw := range bytes.Lines(text[:min(len(text), 4*sampleBytes)]) {
		line := Bare(raw)
		switch {
		case len(line) == 0:
		case closer != "":
			if c.comments++; containsAny(line, closer) {
				closer = ""
			}
		case hasAnyPrefix(withoutMargin(raw), "```"):
			c.headings++
			c.fences++
		case hasAnyPrefix(line, "```", "===", "~~~", "[![", "<h1", "<p align", "<div align"):
			c.headings++
		case hasAnyPrefix(line, "# ", "##", "----"):
			c.headings++
			c.comments++
		case hasAnyPrefix(line, "//", "/*", "-- ", ";;", `"""`, `r"""`, "{-", "(*"):
			c.comments++
			closer = leftOpen(line)
		case isStatement(line):
			c.code++
			closer = leftOpen(line)
		case !isNeutral(line, c.code > 0 && hasAnyPrefix(bytes.TrimLeft(withoutMargin(raw), "+-"), "\t", "  ")):
			c.other++
		}
		if c.code+c.other >= sampleLines || !patient && c.code == 0 && c.other >= givesUp {
			break
		}
	}
	return c
}

// leftOpen returns what ends the comment or string that line opens and does not close.
func leftOpen(line []byte) string {
	switch {
	case hasAnyPrefix(line, "/*") && !containsAny(line, "*/"), bytes.HasSuffix(line, []byte("/*!")):
		return "*/"
	case bytes.Count(line, []byte(`"""`)) == 1:
		return `"""`
	}
	return ""
}

// isNeutral reports whether a line that is no statement says nothing against code.
// Nested means that it is indented, and comes after some code.
func isNeutral(line []byte, nested bool) bool {
	return len(line) <= 4 || nested && (line[len(line)-1] == ',' || bytes.Count(line, []byte(" ")) <= 3 || bytes.Contains(line, []byte("  ")))
}

const (
	// keywords start a statement. They are in lower case, as a sentence's first word is not.
	keywords = " package import from use using require module namespace func fn def defp defmodule class struct enum interface trait impl type typedef" +
		" const let var val local pub public private protected static export extern async await return raise throw yield defer if elif elsif else for while" +
		" switch case try except catch with assert function fun sub my echo set fi done esac end go where instance data library "
	directives = " FROM RUN COPY WORKDIR ENTRYPOINT CMD EXPOSE ARG ENV CREATE ALTER SELECT WHERE JOIN "
)

// isStatement reports whether a bare line reads as code, and not as prose, a record or a setting.
func isStatement(line []byte) bool {
	last := line[len(line)-1]
	line = line[:min(len(line), longestRead)]
	word := line[:wordEnd(line)]
	rest := line[len(word):]
	switch {
	case hasAnyPrefix(line, "#include", "#define", "#if", "#endif", "#pragma", "#!/", "#[", "<?php", "diff --git ", "@@ -", "[[package]]", ".PHONY",
		"'use strict'", `"use strict"`, "@charset ", "@import ", "@media "):
		return true
	case len(line) <= 2 || line[0] == '"' || isWordy(line):
		return false
	case last == '{' || last == '(':
		return true
	case last == ';' && (line[0] >= 'a' || containsAny(line, " = ")): // a clause or a list's entry starts otherwise
		return bytes.Count(line, []byte(";")) <= 3 && bytes.ContainsAny(line, " (=")
	case string(word) == "export" && containsAny(line, "=") && !containsAny(line, " =", "$"): // a setting
		return false
	case len(word) == 0:
		return (line[0] == '.' || line[0] == '@' || line[0] == '$') && bytes.ContainsAny(line, "(=")
	case hasAnyPrefix(rest, " ") && among(directives, word):
		return last != '.'
	case hasAnyPrefix(rest, " ") && among(keywords, word):
		return last != '.' && (bytes.Count(line, []byte(" ")) == 1 || bytes.ContainsAny(line, `(=["_<*+$`) || containsAny(line, " import ") || last == ':')
	case hasAnyPrefix(rest, ":") && !hasAnyPrefix(rest, "::"):
		return false
	}
	return containsAny(line, " := ", " => ", " <- ", " += ", " :: ", " h1:") || isCall(line) ||
		containsAny(line, " = ") && bytes.ContainsAny(line, "([")
}

// isCall reports whether a line starts like "name.method(".
func isCall(line []byte) bool {
	open := bytes.IndexByte(line, '(')
	return open > 1 && isLetter(line[0]) && !bytes.ContainsAny(line[:open], " ,;|\t+")
}

// isWordy reports whether a line has a long run of plain words outside any string or comment.
func isWordy(line []byte) bool {
	const sentence = 6
	run := 0
	for i, c := range line {
		switch {
		case c == ' ' && i > 0 && line[i-1] == ' ':
		case c == ' ':
			if run++; run >= sentence {
				return true
			}
		case c == '"' || c == '`' || c == '#' || c == '/':
			return false
		case !isLetter(c) && c < 0x80:
			run = 0
		}
	}
	return false
}

func wordEnd(b []byte) (n int) {
	for n < len(b) && (isLetter(b[n]) || isDigit(b[n]) || b[n] == '_') {
		n++
	}
	return n
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
