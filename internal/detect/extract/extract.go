// Package extract turns a file's bytes into text. It reads office documents, PDF, RTF,
// raw email, UTF-16, archives and compressed streams, nested in any order. [Find] says
// whether some bytes hold such a file, and [Reader.Read] returns its text.
//
// It distrusts its input. It goes by what the bytes are, never by a name or a manifest,
// and its limits count work rather than time, so the same input always gives the same
// result. It does not read the words in a picture or a recording.
package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A Reader may produce freeBytes, and expansion more for each byte that it is allowed for.
const (
	freeBytes = 32 << 20
	expansion = 10
	maxBytes  = 64 << 20 // for one file
	maxDepth  = 8        // files inside files
	partCost  = 256      // what opening a member or an object counts as
)

// A File is the text of one file, with that of the files inside it.
type File struct {
	// Format names the outermost format, such as "zip" or "pdf".
	Format string
	// Texts is what a person would read, one text for each document or member.
	// Tables are written as CSV.
	Texts [][]byte
	// Rest is the other text: names of members, attributes in markup, and what is
	// printable in binary data. Unrelated files share much of it.
	Rest []byte
	// Unreadable says which part could not be opened, as in "an encrypted zip archive".
	// It never quotes the file.
	Unreadable string
	// Exceeded says which limit stopped the reading, if one did.
	Exceeded string
}

// A Reader reads the files of one message, which share a budget. The zero Reader is
// ready to use. It is not safe for concurrent use.
type Reader struct {
	spent int
}

// Allow adds to the budget for size more bytes of input.
func (r *Reader) Allow(size int) { r.spent -= expansion * size }

// Read returns as much of data's text as it can. The result does not refer to data.
func (r *Reader) Read(data []byte) (file File) {
	budget := min(freeBytes-r.spent, maxBytes)
	j := job{File: &file, left: budget}
	defer func() {
		if recover() != nil { // the parsers and decompressors are given hostile bytes
			j.cannotRead("a damaged file")
		}
		r.spent += budget - j.left
	}()
	j.read(data)
	return file
}

// A job is the reading of one file.
type job struct {
	*File
	left, depth int
	seen        map[string]bool // the short strings in Rest
}

func (j *job) cannotRead(what string) { j.Unreadable = cmp.Or(j.Unreadable, what) }

// spend counts size bytes of work, and reports whether the job may go on.
func (j *job) spend(size int) bool {
	if j.left -= size; j.left < 0 && j.Exceeded == "" {
		j.Exceeded = fmt.Sprintf("files expand past %d MiB and %d times their size, or one past %d MiB", freeBytes>>20, expansion, maxBytes>>20)
	}
	return j.Exceeded == ""
}

// readAll returns what r gives within the budget, even if it then fails.
func (j *job) readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(max(j.left, 0))+1))
	if !j.spend(len(data)) {
		return nil, nil
	}
	return data, err
}

// read adds the text of data, whatever it is.
func (j *job) read(data []byte) {
	if len(data) == 0 || !j.spend(partCost) {
		return
	}
	if j.depth > maxDepth {
		j.Exceeded = fmt.Sprintf("files are nested more than %d deep", maxDepth)
		return
	}
	j.depth++
	defer func() { j.depth-- }()
	for len(data) > 0 && j.spend(partCost) {
		at, f := find(data)
		if f == nil {
			j.plain(data)
			return
		}
		j.Format = cmp.Or(j.Format, f.name)
		j.plain(data[:at])
		data = j.open(f, data[at:])
	}
}

// open reads the file that data starts with, and returns what follows it.
func (j *job) open(f *format, data []byte) (after []byte) {
	switch f.name {
	case "zip":
		j.zip(data)
	case "tar":
		return j.tar(data)
	case "gzip", "zlib", "bzip2", "xz", "zstd":
		return j.compressed(f.name, data)
	case "pdf":
		j.pdf(data)
	case "rtf":
		j.rtf(data)
	case "email":
		j.mailbox(data)
	case "utf-16":
		if j.spend(len(data)) {
			j.read(fromUTF16(data))
		}
	default:
		j.cannotRead(f.closed)
		j.printable(data)
	}
	return nil
}

// plain adds bytes that are in no format of their own.
func (j *job) plain(data []byte) {
	switch {
	case !IsText(data):
		j.printable(data)
	case isOfficeXML(data) && officeFurniture.Match(data[:min(len(data), 256)]):
		j.rest(j.markup(data, nil))
	case isOfficeXML(data):
		j.text(j.markup(data, nil))
	default:
		j.text(bytes.Clone(ToUTF8(data)))
	}
}

func (j *job) text(text []byte) {
	if len(bytes.TrimSpace(text)) > 0 {
		j.Texts = append(j.Texts, text)
	}
}

// rest adds a line to Rest, unless it is there already.
func (j *job) rest(line []byte) {
	const shortest, longestSeen, mostSeen = 4, 128, 1 << 14
	if len(line) < shortest || j.seen[string(line)] {
		return
	}
	if j.seen == nil {
		j.seen = map[string]bool{}
	}
	if len(line) <= longestSeen && len(j.seen) < mostSeen {
		j.seen[string(line)] = true
	}
	// The bar keeps a decoder from reading neighbouring lines as one wrapped run.
	j.Rest = append(append(j.Rest, line...), " |\n"...)
}

// printable adds to Rest the stretches of binary data that are too long to be text by chance.
func (j *job) printable(data []byte) {
	const shortest = 12
	start := 0
	for i := 0; i <= len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError || isControl(r) {
			if i-start >= shortest {
				j.rest(data[start:i])
			}
			start = i + max(size, 1)
		}
		i += max(size, 1)
	}
}

func isControl(r rune) bool { return r < ' ' && (r < '\t' || r > '\r') && r != 0x1B }

// IsText reports whether data starts as text does, in UTF-8 or an older character set.
func IsText(data []byte) bool {
	data = data[:min(len(data), 1024)]
	controls := 0
	for _, c := range data {
		if isControl(rune(c)) {
			controls++
		}
	}
	return controls <= len(data)/128
}

// DecodeRune returns the first character of text as ToUTF8 reads it, and its size.
func DecodeRune(text []byte) (r rune, size int) {
	if r, size = utf8.DecodeRune(text); size == 1 {
		r = charmap.Windows1252.DecodeByte(text[0])
	}
	return r, size
}

// ToUTF8 reads the bytes that are not UTF-8 as Windows-1252. It may return text itself.
func ToUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	out := make([]byte, 0, len(text)+len(text)/8)
	for len(text) > 0 {
		r, size := DecodeRune(text)
		out, text = utf8.AppendRune(out, r), text[size:]
	}
	return out
}
