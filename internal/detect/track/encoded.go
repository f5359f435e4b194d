package track

import (
	"bytes"
	"crypto/sha256"
	"net/url"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/extract"
)

// An unwrapping is a reader's state for the encoded parts of one result.
type unwrapping struct {
	files      extract.Reader
	opened     map[[sha256.Size]byte]bool // whether each file was read whole
	searched   bool                       // the text being read is part of one that wrapped has searched
	unescaping bool
	tooLarge   bool // a file was past the limits of extraction
}

// wrapped reads a text that is neither JSON nor base64 as a whole: first the files,
// blobs and HTML in it, and then, by calling read, the text as it stands.
func (r *reader) wrapped(text []byte, f *field, read func()) {
	if r.searched || r.known {
		read()
		return
	}
	if extract.Starts(text) {
		// An email's own lines hold more of its header. The other formats' are only markup.
		if r.file(text, f) && (text[0] == '%' || text[0] == '{') {
			return
		}
	}
	for b := range decode.Blobs(text) {
		if b.IsFile {
			r.file(b.Data, f)
		} else {
			r.apart(b.Data, f)
		}
	}
	r.searched = true
	r.markedFields(text)
	if extract.IsHTML(text) {
		r.apart(extract.HTML(text), f)
	}
	read()
	r.searched = false
}

// apart reads another view of a text with fields of its own, since a field whose values
// repeat is taken for a set of choices.
func (r *reader) apart(text []byte, f *field) {
	fields := r.fields
	r.fields = map[string]*field{}
	r.leaf(text, f, nil)
	r.fields = fields
}

// file reads a file's text, and reports whether it had some and nothing was left unread.
func (r *reader) file(data []byte, f *field) bool {
	sum := sha256.Sum256(data)
	if whole, again := r.opened[sum]; again || r.known {
		return whole
	}
	file := r.files.Read(data)
	whole := len(file.Texts) > 0 && file.Unreadable == "" && file.Exceeded == ""
	if r.opened == nil {
		r.opened = map[[sha256.Size]byte]bool{}
	}
	r.opened[sum], r.tooLarge = whole, r.tooLarge || file.Exceeded != ""
	searched := r.searched
	r.searched = false
	for _, text := range file.Texts {
		r.untracked -= len(text)
		r.apart(text, f)
	}
	r.searched = searched
	return whole
}

// unescaped calls read with text's escapes undone, if it has any. It also reads a
// link's query as named values.
func (r *reader) unescaped(text []byte, read func([]byte)) {
	if r.unescaping {
		return
	}
	plain := decode.Unescape(text)
	if plain == nil {
		return
	}
	r.unescaping = true
	for link := range bytes.FieldsSeq(text) {
		_, query, _ := bytes.Cut(link, []byte("?"))
		for pair := range bytes.SplitSeq(bytes.TrimRight(query, `)>".,`), []byte("&")) {
			if key, value, _ := bytes.Cut(pair, []byte("=")); bytes.ContainsAny(value, "%+") && len(key) <= longestField {
				if value, err := url.QueryUnescape(string(value)); err == nil {
					r.value([]byte(value), r.field(key), nil)
				}
			}
		}
	}
	read(plain.Text)
	r.unescaping = false
}

// jsonInProse reads the JSON that the line at text[at:] holds among other words, or that
// it opens a Markdown fence for. It returns where the next line starts.
func (r *reader) jsonInProse(text []byte, at int, f *field) (end int, ok bool) {
	line, next := lineAt(text, at)
	if fence := []byte("```"); bytes.HasPrefix(line, fence) {
		body, _, _ := bytes.Cut(text[next:], fence)
		return next + len(body), r.embeddedJSON(body, f)
	}
	start := bytes.Index(line, []byte(`{"`))
	if start <= 0 {
		return 0, false
	}
	if end = bytes.LastIndexByte(line, '}') + 1; end <= start || !r.embeddedJSON(line[start:end], f) {
		return 0, false
	}
	r.prose(line[:start], f)
	r.prose(line[end:], f)
	return next, true
}
