package decode

import (
	"bytes"
	"iter"

	"crosswire/internal/detect/byteset"
	"crosswire/internal/detect/extract"
)

// Unescape undoes the percent escapes, HTML entities, terminal codes and JSON escapes in text,
// even if they were applied twice. It returns nil if text has none of the first three and no \u.
// Like Blobs, it serves text whose writer is not hiding anything, and costs far less than Walk.
func Unescape(text []byte) (l *Layer) {
	for range 2 {
		if bytes.IndexByte(text, '%') < 0 && bytes.IndexByte(text, '&') < 0 && bytes.IndexByte(text, Esc) < 0 && !bytes.Contains(text, []byte(`\u`)) {
			break
		}
		parent := l
		if parent == nil {
			parent = &Layer{Text: text}
		}
		next := unescape(parent)
		if next == nil {
			break
		}
		l, text = next, next.Text
	}
	return l
}

// A Blob is a file or a text that stands as base64 from Start to End in another text.
type Blob struct {
	Start, End int
	Data       []byte
	IsFile     bool // package extract can open Data; otherwise it is text, in UTF-8
}

var base64Symbol = byteset.Of(byteset.Alphanumerics + "+/-_")

// Blobs yields the blobs in text. It passes over images and other binary data.
func Blobs(text []byte) iter.Seq[Blob] {
	const shortest, head = 20, 4 << 10
	return func(yield func(Blob) bool) {
		var symbols []byte
		decode := func(encoded []byte) []byte {
			symbols, _ = radixes[0].read(symbols[:0], encoded, 0)
			return radixes[0].unpack(nil, symbols)
		}
		for at := 0; at+shortest <= len(text); {
			if start := base64Symbol.Start(text, at+shortest); start > at {
				at = start
				continue
			}
			b := Blob{Start: at, End: wrappedEnd(text, at)}
			at = b.End + 1
			b.Data = decode(text[b.Start:min(b.End, b.Start+head)])
			if b.IsFile = extract.Starts(b.Data); !b.IsFile && !IsText(b.Data) {
				continue
			}
			if b.End > b.Start+head {
				b.Data = decode(text[b.Start:b.End])
			}
			if !b.IsFile {
				b.Data = extract.ToUTF8(b.Data)
			}
			if !yield(b) {
				return
			}
		}
	}
}

// wrappedEnd returns the end of the base64 at text[start:], which goes on after each line that is full.
func wrappedEnd(text []byte, start int) int {
	end := base64Symbol.End(text, start)
	for width := end - start; width >= 60 && width <= 128 && end-start == width; {
		next := bytes.TrimPrefix(text[end:], []byte("\r"))
		if len(next) == 0 || next[0] != '\n' {
			break
		}
		start = len(text) - len(bytes.TrimLeft(next[1:], " \t"))
		if base64Symbol.End(text, start) == start {
			break
		}
		end = base64Symbol.End(text, start)
	}
	return end
}

// Contents returns the texts of the files and blobs in text, or of the file that text is.
// They have no terminal codes. If text has some, it is returned too, without them.
func Contents(files *extract.Reader, text []byte) (all [][]byte) {
	if files.Allow(len(text)); extract.Starts(text) {
		all = files.Read(text).Texts
	}
	for b := range Blobs(text) {
		if b.IsFile {
			all = append(all, files.Read(b.Data).Texts...)
		} else {
			all = append(all, b.Data)
		}
	}
	if bytes.IndexByte(text, Esc) >= 0 {
		all = append(all, text)
	}
	for i := range all {
		all[i] = WithoutCodes(all[i])
	}
	return all
}
