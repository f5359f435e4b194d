package source

import (
	"bytes"
	"iter"
)

// Files yields the files that a tool has joined into text, each with its path. A text
// that names no files is yielded whole, with the path that was given. The pieces cover
// all of text. Only a text that names a file near its start is searched for more.
func Files(text []byte, path string) iter.Seq2[[]byte, string] {
	return func(yield func([]byte, string) bool) {
		const near = 1 << 10
		start, at, ruled, joined := 0, 0, true, false
		for line := range bytes.Lines(text) {
			if name := announced(line, ruled); name != nil && string(name) != path {
				if at > start && !yield(text[start:at], path) {
					return
				}
				start, path, joined = at, string(name), true
			} else if at > near && !joined {
				break
			}
			at += len(line)
			ruled = len(line) <= 2 || hasAnyPrefix(line, "---", "===")
		}
		yield(text[start:], path)
	}
}

// announced returns the path in a line that starts a file, or nil. Ruled says that the
// line comes first, or after a blank line or a rule.
func announced(line []byte, ruled bool) []byte {
	if file := searchedFile(line); file != nil {
		return file
	}
	if len(line) > 2*longestRead {
		return nil
	}
	line = bytes.TrimRight(line, "\r\n")
	switch {
	case hasAnyPrefix(line, "diff --git "):
		return line[bytes.LastIndexByte(line, ' ')+1:]
	case hasAnyPrefix(line, "==> ", "=== ", "--- ", "File: ", "## File: ", `<file path="`):
		line = bytes.Trim(line, "=<>-#\" ")
		line, _, _ = bytes.Cut(line[bytes.LastIndexAny(line, ` "`)+1:], []byte("\t"))
	case ruled && bytes.HasSuffix(line, []byte(":")):
		line = line[:len(line)-1]
	default:
		return nil
	}
	if !isPath(line) && !hasAnyPrefix(line, "/") {
		return nil
	}
	return line
}

// IsExcerpt reports whether source is plainly only a part of its file: the hits of a
// search, or lines whose numbers do not start at 1.
func IsExcerpt(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	number := bytes.Trim(line[:len(line)-len(withoutMargin(line))], " \t→:|")
	return len(number) > 0 && string(number) != "1"
}
