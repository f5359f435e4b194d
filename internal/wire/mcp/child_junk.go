package mcp

import (
	"bytes"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// isChatter tells a banner or a log line, in JSON or not, from a broken frame.
func isChatter(line []byte, v jsondoc.Value) bool {
	if !v.Exists() {
		return !bytes.HasPrefix(line, []byte("{")) || !bytes.HasPrefix(bytes.TrimSpace(line[1:]), []byte(`"`))
	}
	for first := range v.Elems() {
		return !first.Get("jsonrpc").Exists()
	}
	return !v.Get("jsonrpc").Exists() && (!v.Get("id").Exists() || !v.Get("result").Exists() && !v.Get("error").Exists())
}

// cutFrame splits a line that ends in something like a frame from the text before that.
// Frame is nil if there is none. The search runs backwards, because the text before
// may hold any braces and quotes.
func cutFrame(line []byte) (junk, frame []byte) {
	if !bytes.HasSuffix(line, []byte("}")) {
		return line, nil
	}
	depth, quoted := 0, false
	for i, c := range slices.Backward(line) {
		switch {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(line[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{':
			if depth--; depth > 0 {
				continue
			}
			if i == 0 || !bytes.Contains(line[i:], []byte(`"jsonrpc"`)) {
				return line, nil
			}
			return line[:i], line[i:]
		}
	}
	return line, nil
}

// mayQuote reports whether junk may be the start of a log line that quotes the frame
// after it, as "sent: " is.
func mayQuote(junk []byte) bool { return strings.IndexByte(" \t:=>", junk[len(junk)-1]) >= 0 }

// outline returns a response's id and the names in its result, which stay the same when a
// server prints that response again in its own way.
func outline(f jsonrpc.Frame) string {
	names := []string{questionKey(f.ID())}
	for name := range f.Result().Members() {
		names = append(names, name.Str())
	}
	slices.Sort(names[1:])
	return strings.Join(names, " ")
}
