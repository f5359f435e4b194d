package decode

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"strings"

	"crosswire/internal/detect/extract"
)

// openRun reads the file in data, which r spells, if there is one.
func (w *Walker) openRun(r *run, data []byte, files *collector) {
	at := extract.Find(data)
	if at < 0 {
		return
	}
	// A run that an escape cuts short is whole in the layer that undoes the escape.
	after := r.text[r.end:]
	for bytes.HasPrefix(after, []byte(`\\`)) {
		after = after[1:]
	}
	cut := startsWithEscape(after) || startsWithEscape(r.text[max(r.start-1, 0):])
	// A text that was turned and turned back may have been garbled in between.
	cut = cut || strings.Count(r.layer.Encoding, "reverse")+strings.Count(r.layer.Encoding, "rot13") > 1
	w.open(data[at:], r.start, r.end, cut, files)
}

func startsWithEscape(text []byte) bool {
	if len(text) == 0 || escapes[text[0]] == nil {
		return false
	}
	_, used := escapes[text[0]].readAcrossSeams(nil, text)
	return used > 0
}

// openText returns the text of l if l is itself a file, as a raw email or RTF is.
func (w *Walker) openText(l *Layer) *Layer {
	// A file in a run was read when the run was decoded.
	if l.parent != nil && (!l.escaped || l.parent.parent != nil || extract.Starts(l.parent.Text)) || !extract.Starts(l.Text) {
		return nil
	}
	var files collector
	w.open(l.Text, 0, len(l.Text), false, &files)
	return files.layer(l, "")
}

// open adds the text of a file that lies from start to end in some layer. If it may be
// cut, it is not reported as unreadable.
func (w *Walker) open(data []byte, start, end int, cut bool, files *collector) {
	sum := sha256.Sum256(data) // each layer that undoes an escape elsewhere has the file again
	file, again := w.opened[sum]
	if !again {
		file = w.files.Read(data)
		w.Incomplete = cmp.Or(file.Exceeded, w.Incomplete)
		if w.opened == nil {
			w.opened = map[[sha256.Size]byte]extract.File{}
		}
		w.opened[sum] = extract.File{Unreadable: file.Unreadable}
	}
	if !cut {
		w.Unreadable = cmp.Or(w.Unreadable, file.Unreadable)
	}
	if again {
		return
	}
	before := len(files.text)
	for _, text := range append(file.Texts, file.Rest) {
		files.text = append(append(files.text, text...), "\n|\n"...)
	}
	const fileExpansion = 4 // for the file's text, and the encodings in it
	w.spent -= fileExpansion * (len(files.text) - before)
	if files.end == 0 {
		files.start, files.format = start, file.Format
	}
	files.end = end
}

// layer returns the gathered text of files as a child of parent, or nil if there is none.
func (c *collector) layer(parent *Layer, prefix string) *Layer {
	if len(c.text) == 0 {
		return nil
	}
	l := parent.child(prefix+c.format, c.text)
	l.packed = true
	l.at.add(whole(c.start))
	l.at.add(whole(c.end))
	return l
}

// filePiece is about how much of a file's text is walked at a time, since its readings
// take several times its size.
const filePiece = 1 << 20

// pieces yields overlapping parts of l, which is packed. They are cut at a space or a comma after
// a word, where no base64 is broken.
func (l *Layer) pieces(yield func(*Layer) bool) {
	const overlap = 4 << 10
	cut := func(at int) int {
		for at < len(l.Text) && (l.Text[at-1] <= ' ' || l.Text[at] != ' ' && l.Text[at] != ',') {
			at++
		}
		return min(at, len(l.Text))
	}
	for start, end := 0, 0; end < len(l.Text); {
		next, piece := cut(start+filePiece), *l
		end = cut(next + overlap)
		if piece.Text, piece.isPiece = l.Text[start:end], true; !yield(&piece) {
			return
		}
		start = next
	}
}
