package extract

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"slices"
	"strings"
)

// isEmail reports whether data starts with the header of a message that has something to decode.
func isEmail(data []byte) bool {
	const longestName, longestHeader = 64, 64 << 10
	if bytes.IndexByte(data[:min(len(data), longestName)], ':') < 0 {
		return false
	}
	first := true
	for line := range bytes.Lines(data[:min(len(data), longestHeader)]) {
		name, value, ok := bytes.Cut(line, []byte(":"))
		switch {
		case first && bytes.HasPrefix(line, []byte("From ")), !first && (line[0] == ' ' || line[0] == '\t'):
		case !ok || len(name) == 0 || len(name) > longestName || bytes.ContainsFunc(name, func(r rune) bool { return r < '-' || r > 'z' }):
			return false
		case bytes.EqualFold(name, []byte("Content-Transfer-Encoding")) && !bytes.Contains(value, []byte("bit")),
			bytes.EqualFold(name, []byte("Content-Type")) && bytes.Contains(bytes.ToLower(value), []byte("multipart/")),
			bytes.Contains(value, []byte(" =?")) && bytes.Contains(value, []byte("?=")):
			return true
		}
		first = false
	}
	return false
}

// mailbox reads one message, or several that each start with a "From " line.
func (j *job) mailbox(data []byte) {
	messages := [][]byte{data}
	if rest, ok := bytes.CutPrefix(data, []byte("From ")); ok {
		messages = bytes.Split(rest, []byte("\nFrom "))
		for i, message := range messages {
			if envelope, after, _ := bytes.Cut(message, []byte("\n")); isEmail(after) {
				j.rest(envelope)
				messages[i] = after
			}
		}
	}
	for _, message := range messages {
		body := bufio.NewReader(bytes.NewReader(message))
		header, err := textproto.NewReader(body).ReadMIMEHeader()
		if err != nil {
			j.plain(message)
			continue
		}
		j.emailPart(header, body, 0)
		// A preamble, an epilogue or a malformed part is in no part's body.
		if j.depth > 1 && j.spend(len(message)) {
			j.rest(message)
		}
	}
}

func (j *job) emailHeader(header textproto.MIMEHeader) {
	words := mime.WordDecoder{CharsetReader: func(_ string, r io.Reader) (io.Reader, error) { return r, nil }}
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if decoded, err := words.DecodeHeader(value); err == nil {
				value = decoded
			}
			line := ToUTF8([]byte(name + ": " + value + "\n"))
			if slices.Contains([]string{"From", "To", "Cc", "Bcc", "Reply-To", "Subject", "Date"}, name) {
				text = append(text, line...)
			} else {
				j.rest(line)
			}
		}
	}
	j.text(text)
}

func (j *job) emailPart(header textproto.MIMEHeader, body io.Reader, depth int) {
	if !j.spend(partCost) {
		return
	}
	j.emailHeader(header)
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if kind == "multipart/encrypted" || strings.HasSuffix(kind, "pkcs7-mime") {
		j.cannotRead("an encrypted email")
	}
	if strings.HasPrefix(kind, "multipart/") && parameters["boundary"] != "" {
		if depth == maxDepth {
			j.Exceeded = "an email's parts are nested too deep"
		}
		for parts := multipart.NewReader(body, parameters["boundary"]); j.spend(0); {
			part, err := parts.NextRawPart()
			if err != nil {
				return
			}
			j.emailPart(part.Header, part, depth+1)
		}
		return
	}
	content, _ := j.readAll(body) // a message that is cut short is read as far as it goes
	switch strings.ToLower(strings.TrimSpace(header.Get("Content-Transfer-Encoding"))) {
	case "base64":
		content, _ = base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(content), nil))
	case "quoted-printable":
		// The decoder stops at a long line or a control character, so it is given one line at a time.
		var decoded []byte
		lines := bufio.NewReaderSize(nil, len(content)+1)
		for line := range bytes.Lines(content) {
			lines.Reset(bytes.NewReader(line))
			if text, err := io.ReadAll(quotedprintable.NewReader(lines)); err == nil {
				line = text
			}
			decoded = append(decoded, line...)
		}
		content = decoded
	}
	if kind == "text/html" && !Starts(content) {
		links := []byte{'\n'}
		text := j.markup(ToUTF8(content), &links)
		j.text(append(text, links...))
		return
	}
	j.read(content)
}
