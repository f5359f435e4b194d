package personal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf16"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/extract"
)

// UnreadableFile is the type of a finding on a file that cannot be searched, and so may hold anything.
const UnreadableFile Type = "UNREADABLE_FILE"

// disguised returns the personal data that shows only once escapes are undone or HTML
// tags are left out. plain is what was found in text as it stands.
func disguised(text []byte, plain []Finding, types []Type) (found []Finding) {
	const cueReach = 32 // the escape may be in the key before a value
	view := decode.Unescape(text)
	if view == nil {
		view = &decode.Layer{Text: text}
	} else {
		coloured := bytes.IndexByte(text, decode.Esc) >= 0
		for _, f := range findPlain(view.Text, types) {
			if f.Start, f.End = view.Span(f.Start, f.End); coloured || bytes.ContainsAny(text[max(f.Start-cueReach, 0):f.End], `%&\`) {
				found = append(found, f)
			}
		}
	}
	if !extract.IsHTML(text) {
		return found
	}
	// Where a value lies among the tags is not known, so its words are masked wherever they stand.
	masked, words := map[string]bool{}, map[string]Type{}
	for _, f := range plain {
		masked[string(text[f.Start:f.End])] = true
	}
	shown := extract.HTML(text)
	for _, f := range findPlain(shown, types) {
		if value := shown[f.Start:f.End]; !masked[string(value)] && f.Type != URL {
			for word := range bytes.FieldsFuncSeq(value, isNotWord) {
				words[string(word)] = f.Type
			}
		}
	}
	for at := 0; at < len(view.Text) && len(words) > 0; {
		between, _, _ := bytes.Cut(view.Text[at:], []byte("<"))
		for word := range bytes.FieldsFuncSeq(between, isNotWord) {
			at += bytes.Index(view.Text[at:], word) + len(word)
			if t, ok := words[string(word)]; ok {
				start, end := view.Span(at-len(word), at)
				found = append(found, Finding{t, start, end})
			}
		}
		tag, _, _ := bytes.Cut(view.Text[at:], []byte(">"))
		at += len(tag) + 1
	}
	return found
}

func isNotWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// inBlobs returns a finding on the whole of each base64 blob in text that holds personal data.
func inBlobs(files *extract.Reader, text []byte, types []Type) (found []Finding) {
	files.Allow(len(text))
	for b := range decode.Blobs(text) {
		found = appendBlob(found, files, b, types)
	}
	return found
}

func appendBlob(found []Finding, files *extract.Reader, b decode.Blob, types []Type) []Finding {
	inner := field{text: b.Data}
	if b.IsFile {
		inner.open(files, types)
	} else {
		inner.found = Find(b.Data, types...)
	}
	if len(inner.found) == 0 {
		return found
	}
	return append(found, Finding{inner.found[0].Type, b.Start, b.End})
}

// open replaces f.text, which is a file, with the file's text, and searches that.
func (f *field) open(files *extract.Reader, types []Type) {
	file := files.Read(f.text)
	f.format = cmp.Or(file.Format, "text")
	if why := cmp.Or(file.Unreadable, file.Exceeded); why != "" {
		f.text, f.unreadable = []byte("-"), why
		f.found = []Finding{{UnreadableFile, 0, 1}}
		return
	}
	f.text = nil
	for _, text := range file.Texts {
		for _, found := range Merge(append(Find(text, types...), inBlobs(files, text, types)...)) {
			f.found = append(f.found, found.moved(len(f.text)))
		}
		if f.text = append(f.text, text...); !bytes.HasSuffix(text, []byte("\n")) {
			f.text = append(f.text, '\n')
		}
	}
	// Among the names of fonts and styles, only a value with an unmistakable form counts.
	for _, found := range Find(file.Rest, types...) {
		if slices.Contains([]Type{Email, Card, IBAN, SSN}, found.Type) || f.format == "email" && found.Type == IP {
			start := len(f.text)
			f.text = append(append(f.text, file.Rest[found.Start:found.End]...), '\n')
			f.found = append(f.found, Finding{found.Type, start, len(f.text) - 1})
		}
	}
}

// instead returns what takes the place of f's file, given its masked text: that text
// where it can stand for the file, and otherwise a note.
func (f *field) instead(masked []byte) []byte {
	switch {
	case f.unreadable != "":
		return fmt.Appendf(nil, "[Crosswire withheld this file, because it cannot be searched for personal data: %s]", f.unreadable)
	case f.format == "utf-16" && f.encoded:
		out := []byte{0xFF, 0xFE}
		for _, unit := range utf16.Encode(bytes.Runes(masked)) {
			out = binary.LittleEndian.AppendUint16(out, unit)
		}
		return out
	case f.format == "text" || f.format == "email" || !f.encoded:
		return masked
	}
	return fmt.Appendf(nil, "[Crosswire withheld this %s file, because it holds personal data and cannot be rewritten]", f.format)
}

// searchBlobs adds the findings of the blobs that start before t.scanned, reading on to their ends.
func (t *textStream) searchBlobs() error {
	for again := true; again && t.blobsFrom < t.scanned; {
		again = false
		from := t.blobsFrom
		for b := range decode.Blobs(t.text[from:]) {
			if b.Start, b.End = from+b.Start, from+b.End; b.Start >= t.scanned {
				break
			}
			if again = !t.ended && b.End > len(t.text)-margin; again {
				break
			}
			t.found, t.blobsFrom = appendBlob(t.found, new(extract.Reader), b, t.Types), b.End
		}
		if again {
			if err := t.read(min(len(t.text), MaxUnit/8)); err != nil {
				return err
			}
		}
	}
	t.blobsFrom = max(t.blobsFrom, t.scanned)
	return nil
}
